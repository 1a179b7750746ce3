// RUN: mlir-opt %s --cse --convert-linalg-to-loops --convert-scf-to-cf
func.func @product(%a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%b : memref<4x4xf32>)
  return
}
