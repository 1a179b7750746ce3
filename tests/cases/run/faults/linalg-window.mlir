// what: A convolution's input is too short for its last window.
// SAYS: index 4 is out of bounds for the size 4
func.func @main() {
  %c4 = arith.constant 4 : index
  %input = memref.alloc(%c4) : memref<?xf32>
  %filter = memref.alloc() : memref<2xf32>
  %output = memref.alloc(%c4) : memref<?xf32>
  linalg.conv_1d ins(%input, %filter : memref<?xf32>, memref<2xf32>) outs(%output : memref<?xf32>) // FAULT
  return
}
