// what: A view ends past its source.
// SAYS: the view from index 5 to 8 is out of bounds for the size 8
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %cells = memref.alloc() : memref<8xf32>
  %view = memref.subview %cells[%five] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>> // FAULT
  return
}
