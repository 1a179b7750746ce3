// mlir-analyzer: allow(unknown-op)
%a = arith.future : i32
%b = arith.future : i32 // mlir-analyzer: allow(not-verified, unknown-op)
%c = arith.future : i32
//   ^^^^^^^^^^^^ warning[unknown-op]
