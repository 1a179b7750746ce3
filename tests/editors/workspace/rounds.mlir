// Each rank passes a buffer to the next, a thousand times.
func.func @main() {
  %first = arith.constant 0 : index
  %last = arith.constant 1000 : index
  %step = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %mine = memref.alloca() : memref<4xf32>
  %theirs = memref.alloca() : memref<4xf32>
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %up = arith.addi %rank, %one : i32
  %next = arith.remsi %up, %size : i32
  %around = arith.addi %rank, %size : i32
  %down = arith.subi %around, %one : i32
  %previous = arith.remsi %down, %size : i32
  scf.for %round = %first to %last step %step {
    %arrival = mpi.irecv(%theirs, %one, %previous, %world) : memref<4xf32>, i32, i32 -> !mpi.request
    mpi.send(%mine, %one, %next, %world) : memref<4xf32>, i32, i32
    mpi.wait(%arrival) : !mpi.request
    mpi.barrier(%world)
  }
  mpi.finalize
  return
}
