// what: More workgroup memory than any device has.
// SAYS: bytes of workgroup memory, and the device has
!tile = memref<1048576xi32, #gpu.address_space<workgroup>>
func.func @main() {
  %c1 = arith.constant 1 : index
  %cells = memref.alloc() : memref<1xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) workgroup(%tile : !tile) { // FAULT
    %own = arith.index_cast %tx : index to i32
    memref.store %own, %tile[%tx] : !tile
    gpu.barrier
    %read = memref.load %tile[%bx] : !tile
    memref.store %read, %cells[%tx] : memref<1xi32>
    gpu.terminator
  }
  return
}
