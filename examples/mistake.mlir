// Two mistakes, each with a quick fix: a tag that is not an `i32`, and a misspelt error class.

func.func @stream(%rows: memref<8x64xf32>, %steps: index, %dest: i32) -> i1 {
  %first = arith.constant 0 : index
  %one = arith.constant 1 : index
  %world = mpi.comm_world : !mpi.comm
  scf.for %step = %first to %steps step %one {
    mpi.send(%rows, %step, %dest, %world) : memref<8x64xf32>, index, i32
  }
  %code = mpi.barrier(%world) -> !mpi.retval
  %failed = mpi.retval_check %code = <MPI_ERR_COMMS> : i1
  return %failed : i1
}
