// RUN: mlir-opt %s
func.func @send(%buffer: memref<4xf32>, %comm: !mpi.comm) {
// <- function.builtin
  //      ^ function
  //                     ^ type.builtin
  //                            ^ number
  //                                           ^ type
  %tag = arith.constant 7 : i32
  // <- variable
  //     ^ function.builtin
  //                    ^ number
  %status = mpi.send(%buffer, %tag, %tag, %comm) : memref<4xf32>, i32, i32 -> !mpi.retval
  //        ^ keyword.coroutine
  %ok = mpi.retval_check %status = <MPI_SUCCESS> : i1
  //                                ^ constant.builtin
  "sair.exit"() {name = "a"} : () -> ()
  // <- keyword.coroutine
  //             ^ property
  //                    ^ string
  %id = gpu.thread_id x
  //    ^ keyword.coroutine
  cf.br ^next
  //    ^ label
^next(%argument: i32):
  //  ^ variable.parameter
  return %argument : i32
  //     ^ variable.parameter
}
