Args: compiler --mlir-print-ir-after-all model.mlir
[info] loading "model (1).mlir" {
// -----// IR Dump After CSE (cse) ('func.func' operation: @main) //----- //
func.func @main() -> tensor<4xf32> {
  %weights = arith.constant dense_resource<__elided__> : tensor<4xf32>
  %result = call @elsewhere(%weights) : (tensor<4xf32>) -> tensor<4xf32> loc(#loc3)
  return %result : tensor<4xf32>
}

model.mlir:3:5: remark: it's been "tiled
  %0 = linalg.matmul ins(
       ^
// -----// IR Dump Before CanonicalizerPass: canonicalize{top-down=true} //----- //
gpu.func @kernel() kernel {
  %i = gpu.thread_id x
  %narrow = arith.trunci %i : index to i64
  //                     ^^ error[invalid-op]
  gpu.return
}

// -----// IR Dump After Inliner (inline) //----- //
module {
  func.func @old() -> tensor<4xf32> {
    %elided = arith.constant opaque<"elided", "0xDEADBEEF"> : tensor<4xf32>
    // ^... error[syntax-error]
    call @missing() : () -> ()
    //   ^^^^^^^^ error[undefined-symbol]
    return %elided : tensor<4xf32>
  }
}
