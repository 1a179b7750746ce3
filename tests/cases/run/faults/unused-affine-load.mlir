// what: A load whose value nobody uses is checked too.
// SAYS: index 7 is out of bounds for dimension 1, whose size is 6
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %cells = memref.alloc() : memref<2x6xf32>
  %cell = affine.load %cells[0, symbol(%five) + 2] : memref<2x6xf32> // FAULT
  return
}
