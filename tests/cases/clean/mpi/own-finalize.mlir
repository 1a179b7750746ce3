// what: A correct program: own finalize.
// RANKS: 2
// OUTPUT: 0
// OUTPUT: 1

llvm.func @MPI_Finalize() -> i32
func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0_i32 = arith.constant 0 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  mpi.barrier(%world)
  %0 = arith.extsi %rank : i32 to i64
  func.call @report(%0) : (i64) -> ()
  %rc = llvm.call @MPI_Finalize() : () -> i32
  return %c0_i32 : i32
}
