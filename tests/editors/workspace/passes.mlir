// -----// IR Dump After LinalgElementwiseOpFusionPass (linalg-fuse-elementwise-ops) //----- //
func.func @product(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) {
  linalg.matmul ins(%arg0, %arg0 : memref<4x4xf32>, memref<4x4xf32>) outs(%arg1 : memref<4x4xf32>)
  return
}

// -----// IR Dump After CSE (cse) //----- //
func.func @product(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) {
  linalg.matmul ins(%arg0, %arg0 : memref<4x4xf32>, memref<4x4xf32>) outs(%arg1 : memref<4x4xf32>)
  return
}

// -----// IR Dump After SCCP (sccp) //----- //
func.func @product(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) {
  linalg.matmul ins(%arg0, %arg0 : memref<4x4xf32>, memref<4x4xf32>) outs(%arg1 : memref<4x4xf32>)
  return
}

// -----// IR Dump After Canonicalizer (canonicalize) //----- //
func.func @product(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) {
  linalg.matmul ins(%arg0, %arg0 : memref<4x4xf32>, memref<4x4xf32>) outs(%arg1 : memref<4x4xf32>)
  return
}

// -----// IR Dump After ConvertLinalgToLoopsPass (convert-linalg-to-loops) //----- //
func.func @product(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  scf.for %arg2 = %c0 to %c4 step %c1 {
    scf.for %arg3 = %c0 to %c4 step %c1 {
      scf.for %arg4 = %c0 to %c4 step %c1 {
        %0 = memref.load %arg0[%arg2, %arg4] : memref<4x4xf32>
        %1 = memref.load %arg0[%arg4, %arg3] : memref<4x4xf32>
        %2 = memref.load %arg1[%arg2, %arg3] : memref<4x4xf32>
        %3 = arith.mulf %0, %1 : f32
        %4 = arith.addf %2, %3 : f32
        memref.store %4, %arg1[%arg2, %arg3] : memref<4x4xf32>
      }
    }
  }
  return
}

// -----// IR Dump After LoopInvariantCodeMotion (loop-invariant-code-motion) //----- //
func.func @product(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  scf.for %arg2 = %c0 to %c4 step %c1 {
    scf.for %arg3 = %c0 to %c4 step %c1 {
      scf.for %arg4 = %c0 to %c4 step %c1 {
        %0 = memref.load %arg0[%arg2, %arg4] : memref<4x4xf32>
        %1 = memref.load %arg0[%arg4, %arg3] : memref<4x4xf32>
        %2 = memref.load %arg1[%arg2, %arg3] : memref<4x4xf32>
        %3 = arith.mulf %0, %1 : f32
        %4 = arith.addf %2, %3 : f32
        memref.store %4, %arg1[%arg2, %arg3] : memref<4x4xf32>
      }
    }
  }
  return
}

// -----// IR Dump After SCFToControlFlowPass (convert-scf-to-cf) //----- //
func.func @product(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  cf.br ^bb1(%c0 : index)
^bb1(%0: index):  // 2 preds: ^bb0, ^bb8
  %1 = arith.cmpi slt, %0, %c4 : index
  cf.cond_br %1, ^bb2, ^bb9
^bb2:  // pred: ^bb1
  cf.br ^bb3(%c0 : index)
^bb3(%2: index):  // 2 preds: ^bb2, ^bb7
  %3 = arith.cmpi slt, %2, %c4 : index
  cf.cond_br %3, ^bb4, ^bb8
^bb4:  // pred: ^bb3
  cf.br ^bb5(%c0 : index)
^bb5(%4: index):  // 2 preds: ^bb4, ^bb6
  %5 = arith.cmpi slt, %4, %c4 : index
  cf.cond_br %5, ^bb6, ^bb7
^bb6:  // pred: ^bb5
  %6 = memref.load %arg0[%0, %4] : memref<4x4xf32>
  %7 = memref.load %arg0[%4, %2] : memref<4x4xf32>
  %8 = memref.load %arg1[%0, %2] : memref<4x4xf32>
  %9 = arith.mulf %6, %7 : f32
  %10 = arith.addf %8, %9 : f32
  memref.store %10, %arg1[%0, %2] : memref<4x4xf32>
  %11 = arith.addi %4, %c1 : index
  cf.br ^bb5(%11 : index)
^bb7:  // pred: ^bb5
  %12 = arith.addi %2, %c1 : index
  cf.br ^bb3(%12 : index)
^bb8:  // pred: ^bb3
  %13 = arith.addi %0, %c1 : index
  cf.br ^bb1(%13 : index)
^bb9:  // pred: ^bb1
  return
}

