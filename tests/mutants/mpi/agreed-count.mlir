// The ranks agree on a number of rounds, and pairs of them then exchange in each.
// RANKS: 4
// SWAP: %own %agreed
// SWAP: %zero %one %two
// SWAP: %partner %rank
// SWAP: MPI_MAX MPI_MIN
// SWAP: mpi.send mpi.recv

func.func @exchange(%buffer: memref<i32>, %tag: i32, %partner: i32, %is_first: i1, %world: !mpi.comm) {
  scf.if %is_first {
    mpi.send(%buffer, %tag, %partner, %world) : memref<i32>, i32, i32
    mpi.recv(%buffer, %tag, %partner, %world) : memref<i32>, i32, i32
  } else {
    mpi.recv(%buffer, %tag, %partner, %world) : memref<i32>, i32, i32
    mpi.send(%buffer, %tag, %partner, %world) : memref<i32>, i32, i32
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32 // KEEP
  %two = arith.constant 2 : i32
  mpi.init // KEEP
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %own = memref.alloca() : memref<i32>
  %agreed = memref.alloca() : memref<i32>
  %wish = arith.addi %rank, %two : i32
  memref.store %wish, %own[] : memref<i32> // KEEP
  memref.store %wish, %agreed[] : memref<i32> // KEEP
  mpi.allreduce(%own, %agreed, MPI_MAX, %world) : memref<i32>, memref<i32>
  %rounds = memref.load %agreed[] : memref<i32>
  %partner = arith.xori %rank, %one : i32
  %is_first = arith.cmpi slt, %rank, %partner : i32
  scf.for %round = %zero to %rounds step %one : i32 {
    func.call @exchange(%own, %round, %partner, %is_first, %world) : (memref<i32>, i32, i32, i1, !mpi.comm) -> ()
    mpi.barrier(%world)
  }
  mpi.finalize // KEEP
  return
}
