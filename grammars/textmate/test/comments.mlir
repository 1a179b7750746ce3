// SYNTAX TEST "source.mlir"

   // RUN: mlir-opt %s
//    ^^^^ keyword.control.directive.run.mlir
//                  ^^ variable.other.substitution.mlir
   // GPU-NEXT: %[[A:.*]] = {{.*}}
//    ^^^^^^^^^ keyword.control.directive.check.mlir
//               ^^^^^^^^ variable.other.check.mlir
//                          ^^^^^^ string.regexp.check.mlir
   // expected-error @+1 {{no}}
//    ^^^^^^^^^^^^^^ keyword.control.directive.expected.mlir
   // NOTE: mpi.send
//    ^^^^^^^^^^^^^^ comment.line.double-slash.mlir - keyword.control.directive.check.mlir keyword.control.op.mpi.mlir
   // -----
// ^^^^^^^^ markup.heading.split.mlir
   // ------- banner
//            ^^^^^^ - markup.heading.split.mlir
   my.op "// RUN: \22"
//           ^^^^ string.quoted.double.mlir - comment.line.double-slash.mlir
//                ^^^ constant.character.escape.mlir
