func.func @many(%a: i32, %x: f32) -> i32 {
  %b = arith.addi %a, %missing : i32
  //                  ^^^^^^^^ error[undefined-value]
  %c = arith.muli %b, : i32
  //                  ^ error[syntax-error]: expected SSA operand
  %d = arith.trunci %c : i32 to i64 loc("model.py":40:1)
  //   ^^^^^^^^^^^^ error[invalid-op]: `arith.trunci` operand type `i32` and result type `i64` are cast incompatible
  %e = arith.addi %x, %x : f32
  //              ^^ error[invalid-op]: `arith.addi` operand #0 must be
  %f = arith.addf %a, %x : f32
  //              ^^ error[type-mismatch]: `%a` is used as `f32` here, but has the type `i32`
  %g = memref.alloc() : memref<4xf33>
  //                            ^^^^ error[syntax-error]
  %h = arith.addi %late, %late : i32
  //              ^^^^^ error[invalid-op]: operand #0 does not dominate this use
  %late = arith.constant 1 : i32
  return %d : i64
//^^^^^^ error[invalid-op]: type of return operand 0
}
