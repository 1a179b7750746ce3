// Exchanges ghost cells with both neighbours until all ranks agree that the residual is small.
// RANKS: 3
// SWAP: %up %down
// SWAP: %left %right
// SWAP: %has_left %has_right
// SWAP: %total %cell

func.func @main() {
  %zero = arith.constant 0 : i32 // KEEP
  %one = arith.constant 1 : i32 // KEEP
  %rounds = arith.constant 6 : i32
  %up = arith.constant 10 : i32
  %down = arith.constant 11 : i32
  %start = arith.constant 40 : i32
  mpi.init // KEEP
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %left = arith.subi %rank, %one : i32
  %right = arith.addi %rank, %one : i32
  %has_left = arith.cmpi sgt, %rank, %zero : i32
  %has_right = arith.cmpi slt, %right, %size : i32
  %cell = memref.alloca() : memref<i32>
  %ghost = memref.alloca() : memref<i32>
  %total = memref.alloca() : memref<i32>
  %first = arith.muli %start, %rank : i32
  memref.store %first, %cell[] : memref<i32> // KEEP
  %end:2 = scf.while (%residual = %start, %round = %zero) : (i32, i32) -> (i32, i32) {
    %is_large = arith.cmpi sgt, %residual, %one : i32
    %has_time = arith.cmpi slt, %round, %rounds : i32 // KEEP
    %goes_on = arith.andi %is_large, %has_time : i1 // KEEP
    scf.condition(%goes_on) %residual, %round : i32, i32
  } do {
  ^bb0(%residual: i32, %round: i32):
    scf.if %has_right {
      mpi.send(%cell, %up, %right, %world) : memref<i32>, i32, i32
    }
    scf.if %has_left {
      mpi.recv(%ghost, %up, %left, %world) : memref<i32>, i32, i32
      mpi.send(%cell, %down, %left, %world) : memref<i32>, i32, i32
    }
    scf.if %has_right {
      mpi.recv(%ghost, %down, %right, %world) : memref<i32>, i32, i32
    }
    %old = memref.load %cell[] : memref<i32>
    %new = arith.shrsi %old, %one : i32
    memref.store %new, %cell[] : memref<i32>
    mpi.allreduce(%cell, %total, MPI_MAX, %world) : memref<i32>, memref<i32> // KEEP
    %greatest = memref.load %total[] : memref<i32>
    %next = arith.addi %round, %one : i32 // KEEP
    scf.yield %greatest, %next : i32, i32
  }
  mpi.barrier(%world)
  mpi.finalize // KEEP
  return
}
