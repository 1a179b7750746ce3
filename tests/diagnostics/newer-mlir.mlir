func.func @newer(%a: i32) -> i32 {
  %b = arith.from_the_future %a : i32
  //   ^^^^^^^^^^^^^^^^^^^^^ warning[unknown-op]: MLIR 22's `arith` dialect has no op
  %c = "gpu.from_the_future"(%b) : (i32) -> i32
  //    ^^^^^^^^^^^^^^^^^^^ warning[unknown-op]
  %d = ub.poison : !gpu.from_the_future
  // ^... warning[unknown-type-or-attribute]
  %e = arith.addi %b, %c {mode = #arith.from_the_future<1>} : i32
  // ^... warning[unknown-type-or-attribute]
  %f = llvm.mlir.zero : !llvm.from_the_future
  // ^... warning[unknown-type-or-attribute]
  return %e : i32
}
