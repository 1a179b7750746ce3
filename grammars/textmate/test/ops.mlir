// SYNTAX TEST "source.mlir"

   func.func private @"a b"(%arg-0: i32)
// ^^^^^^^^^ keyword.other.op.mlir
//           ^^^^^^^ storage.modifier.mlir
//                   ^^^^^^ entity.name.function.symbol.mlir
//                          ^^^^^^ variable.other.value.mlir
//                                  ^^^ support.type.builtin.mlir
   mpi.send(%b#1) -> !mpi.retval
// ^^^^^^^^ keyword.control.op.mpi.mlir
//          ^^^^ variable.other.value.mlir
//                   ^^^^^^^^^^^ entity.name.type.mlir
   mpi.retval_check %r = <MPI_SUCCESS>
//                        ^^^^^^^^^^^ variable.other.constant.mpi.mlir
   %id = gpu.thread_id x
//       ^^^^^^^^^^^^^ keyword.control.op.gpu.mlir
   "sair.map"() {gpu.size = "my.text"}
// ^^^^^^^^^^ keyword.control.op.sair.mlir
//               ^^^^^^^^ entity.other.attribute-name.mlir
//                          ^^^^^^^^^ string.quoted.double.mlir
   "my.op"() [^bb1] mygpu.op
// ^^^^^^^ keyword.other.op.generic.mlir
//            ^^^^ entity.name.tag.block.mlir
//                  ^^^^^^^^ keyword.other.op.mlir
   my.op "left open
//       ^^^^^^^^^^ string.quoted.double.mlir
   return
// ^^^^^^ keyword.other.op.mlir - string.quoted.double.mlir
