// what: The output of a structured op is shorter than its input.
// SAYS: dimension 0 of operand 1 has the size 1, but must match dimension 0 of operand 0, whose size is 5
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %long = memref.alloc(%five) : memref<?xf32>
  %short = memref.alloc(%c1) : memref<?xf32>
  linalg.exp ins(%long : memref<?xf32>) outs(%short : memref<?xf32>) // FAULT
  return
}
