// Pairs of ranks swap buffers, and both send first. That works while the library buffers the message, and hangs once
// it is too large for that. "Preview: MPI timeline" shows where the ranks are stuck.

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %tag = arith.constant 7 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %partner = arith.xori %rank, %one : i32
  %mine = memref.alloca() : memref<64xf32>
  %theirs = memref.alloca() : memref<64xf32>
  mpi.barrier(%world)
  mpi.send(%mine, %tag, %partner, %world) : memref<64xf32>, i32, i32
  mpi.recv(%theirs, %tag, %partner, %world) : memref<64xf32>, i32, i32
  mpi.finalize
  return %zero : i32
}
