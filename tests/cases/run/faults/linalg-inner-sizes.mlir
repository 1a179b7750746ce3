// what: A product's second factor has a row too many, which no access would reach.
// SAYS: dimension 0 of operand 1 has the size 4, but must match dimension 1 of operand 0, whose size is 3
func.func @main() {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %left = memref.alloc() : memref<2x3xf32>
  %right = memref.alloc(%c4, %c3) : memref<?x?xf32>
  %product = memref.alloc(%c3) : memref<2x?xf32>
  linalg.matmul ins(%left, %right : memref<2x3xf32>, memref<?x?xf32>) outs(%product : memref<2x?xf32>) // FAULT
  return
}
