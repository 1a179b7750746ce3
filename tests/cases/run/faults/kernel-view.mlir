// what: The last thread of the last block takes a view that is too long.
// SAYS: the view from index 24 to 25 is out of bounds for the size 25, in thread (4, 0, 0) of block (4, 0, 0)
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %cells = memref.alloc() : memref<25xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %five, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %five, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %pair = memref.subview %cells[%i] [2] [1] : memref<25xf32> to memref<2xf32, strided<[1], offset: ?>> // FAULT
    %cell = memref.load %pair[%c1] : memref<2xf32, strided<[1], offset: ?>>
    gpu.terminator
  }
  return
}
