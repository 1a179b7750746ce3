#map = affine_map<(d0) -> (d0 + 1)>
memref.global "private" constant @table : memref<4xf32> = dense<1.0>
func.func @product(%a: memref<4x4xf32>, %b: memref<4x4xf32>, %i: index) -> index {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 1 : index
  %dead = arith.muli %i, %i : index
  %x = arith.addi %i, %c1 : index
  %y = arith.addi %i, %c2 : index
  %z = affine.apply #map(%x)
  %w = arith.subi %z, %y : index
  linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%b : memref<4x4xf32>)
  call @clear(%a) : (memref<4x4xf32>) -> ()
  %g = memref.get_global @table : memref<4xf32>
  call @use(%g) : (memref<4xf32>) -> ()
  return %w : index
}
func.func private @use(memref<4xf32>)
func.func @clear(%a: memref<4x4xf32>) {
  %z = arith.constant 0.0 : f32
  linalg.fill ins(%z : f32) outs(%a : memref<4x4xf32>)
  return
}
