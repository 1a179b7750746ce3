// what: Rows are made longer than the allocation allows.
// SAYS: the view from element 0 to 9 is out of bounds for an allocation of 8
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %cells = memref.alloc() : memref<8xf32>
  %rows = memref.reinterpret_cast %cells to offset: [0], sizes: [2, %five], strides: [%five, 1] : memref<8xf32> to memref<2x?xf32, strided<[?, 1]>> // FAULT
  return
}
