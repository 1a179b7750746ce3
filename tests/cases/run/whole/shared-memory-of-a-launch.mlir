// what: Dynamic shared memory reverses a block's values.
// OUTPUT: ( 3, 2, 1, 0 )
!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!cells = memref<?xi32, #gpu.address_space<workgroup>>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %size = arith.constant 16 : i32
  %out = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %size {
    %c3 = arith.constant 3 : index
    %bytes = gpu.dynamic_shared_memory : !bytes
    %cells = memref.view %bytes[%c0][%sx] : !bytes to !cells
    %own = arith.index_cast %tx : index to i32
    memref.store %own, %cells[%tx] : !cells
    gpu.barrier
    %mirror = arith.subi %c3, %tx : index
    %other = memref.load %cells[%mirror] : !cells
    memref.store %other, %out[%tx] : memref<4xi32>
    gpu.terminator
  }
  %all = vector.load %out[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}
