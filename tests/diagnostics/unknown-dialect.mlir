#shared = #acme.space<1>
  acme.global @weights : tensor<4xf32>
//^^^^^^^^^^^ information[unknown-dialect]: the `acme` dialect is unknown

acme.func @theirs(%x: f32) -> f32 {
  %wide = arith.extf %x : f32 to f16
  //      ^^^^^^^^^^ error[invalid-op]
  acme.return %x : f32
}

func.func private @helper(f32) -> f32

func.func @ours(%m: memref<4xf32>, %tile: memref<4x!acme.pixel, #shared>, %x: f32) -> f32 {
  %n, %y = acme.split %x along [0] : !acme.pair<index, f32>
  %z = call @theirs(%y) : (f32) -> f32
  %pixel = memref.load %tile[%n] : memref<4x!acme.pixel, #shared>
  acme.repeat %i below %n {
    %cell = affine.load %m[%i] : memref<4xf32>
    %more = func.call @helper(%cell) : (f32) -> f32
    scf.yield
  }
  "acme.scope"(%x) ({
    %inner = func.call @helper(%z) : (f32) -> f32
  }) {} : (f32) -> ()
  "acme.use"(%x) : (i32) -> ()
  //         ^^ error[type-mismatch]
  %sum = scf.for %i = %n to %n step %n iter_args(%partial = %x) -> f32 {
    acme.yield %partial
  }
  acme.debug #shared = %x
  llvm.call_intrinsic "llvm.trap"() : () -> ()
  return %sum : f32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @script(%root: !transform.any_op {transform.readonly}) {
    transform.foreach %root : !transform.any_op {
    ^bb0(%one: !transform.any_op):
      %found = acme.match %one
      transform.print %found : !transform.any_op
    }
    acme.finish
  }
}

{-# dialect_resources: { acme: { weights: "0x04000000" } } #-}
