// what: A shuffle whose width is known only at run time is wider than any subgroup.
// SAYS: the shuffle spans 256 lanes, but a subgroup has
memref.global "private" @width : memref<i32> = dense<256>
func.func @main() {
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %cell = memref.get_global @width : memref<i32>
  %width = memref.load %cell[] : memref<i32>
  %cells = memref.alloc() : memref<256xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    %own = arith.index_cast %tx : index to i32
    %half = arith.constant 128 : i32
    %other, %valid = gpu.shuffle xor %own, %half, %width : i32 // FAULT
    memref.store %other, %cells[%tx] : memref<256xi32>
    gpu.terminator
  }
  return
}
