// what: The ranks reduce as many bytes, but of different types.
// SAYS: `mpi.allreduce` of 8 bytes as `MPI_DOUBLE` with `MPI_SUM` meets `mpi.allreduce` of 8 bytes as `MPI_FLOAT`
// RANKS: 2
func.func @main() {
  %zero = arith.constant 0 : i32
  %singles = memref.alloc() : memref<2xf32>
  %double = memref.alloc() : memref<1xf64>
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %is_first = arith.cmpi eq, %rank, %zero : i32
  scf.if %is_first {
    mpi.allreduce(%singles, %singles, MPI_SUM, %world) : memref<2xf32>, memref<2xf32>
  } else {
    mpi.allreduce(%double, %double, MPI_SUM, %world) : memref<1xf64>, memref<1xf64> // FAULT
  }
  mpi.finalize
  return
}
