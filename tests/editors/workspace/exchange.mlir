// Rank 0 greets rank 1. After the barrier each waits for the other.
func.func @main() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %buffer = memref.alloca() : memref<4xf32>
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %peer = arith.subi %one, %rank : i32
  %first = arith.cmpi eq, %rank, %zero : i32
  scf.if %first {
    mpi.send(%buffer, %zero, %peer, %world) : memref<4xf32>, i32, i32
  } else {
    mpi.recv(%buffer, %zero, %peer, %world) : memref<4xf32>, i32, i32
  }
  mpi.barrier(%world)
  mpi.recv(%buffer, %one, %peer, %world) : memref<4xf32>, i32, i32
  mpi.finalize
  return
}
