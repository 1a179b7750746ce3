// Passes blocks round a ring, with the receive posted first, and gathers a sum on rank 0.
// RANKS: 3
// SWAP: %next %previous %rank
// SWAP: %zero %one
// SWAP: %block %incoming %small
// SWAP: %tag %last_tag

func.func @main() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32 // KEEP
  %tag = arith.constant 3 : i32
  %last_tag = arith.constant 4 : i32
  mpi.init // KEEP
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %four = arith.constant 4 : index
  %two = arith.constant 2 : index
  %block = memref.alloc(%four) : memref<?xi32>
  %incoming = memref.alloc(%four) : memref<?xi32>
  %small = memref.alloc(%two) : memref<?xi32>
  %above = arith.addi %rank, %one : i32
  %next = arith.remsi %above, %size : i32
  %around = arith.addi %rank, %size : i32
  %below = arith.subi %around, %one : i32
  %previous = arith.remsi %below, %size : i32
  scf.for %step = %one to %size step %one : i32 {
    %arrival = mpi.irecv(%incoming, %tag, %previous, %world) : memref<?xi32>, i32, i32 -> !mpi.request
    mpi.send(%block, %tag, %next, %world) : memref<?xi32>, i32, i32
    mpi.wait(%arrival) : !mpi.request
  }
  %is_root = arith.cmpi eq, %rank, %zero : i32
  scf.if %is_root {
    scf.for %worker = %one to %size step %one : i32 {
      mpi.recv(%small, %last_tag, %worker, %world) : memref<?xi32>, i32, i32
    }
  } else {
    mpi.send(%small, %last_tag, %zero, %world) : memref<?xi32>, i32, i32
  }
  mpi.barrier(%world)
  mpi.finalize // KEEP
  return
}
