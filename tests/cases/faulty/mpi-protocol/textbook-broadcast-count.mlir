// what: The root broadcasts a length, and every rank then runs that many rounds of allreduce. Rank 0 runs one round more than the others.
// RANKS: 3

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c3_i32 = arith.constant 3 : i32
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %c1 = arith.constant 1 : index
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %n = memref.alloc() : memref<1xi32>
  %v = memref.alloc() : memref<1xi32>
  %0 = arith.cmpi eq, %rank, %c0_i32 : i32
  %1 = arith.select %0, %c3_i32, %c0_i32 : i32
  memref.store %1, %n[%c0] : memref<1xi32>
  memref.store %c1_i32, %v[%c0] : memref<1xi32>
  %raw:3 = "mpi.unwrap_memref"(%n) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.bcast"(%raw#0, %raw#1, %raw#2, %c0_i32) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()
  %2 = arith.cmpi eq, %rank, %c0_i32 : i32
  %3 = arith.select %2, %c0_i32, %c1_i32 : i32
  %4 = memref.load %n[%c0] : memref<1xi32>
  %5 = arith.index_cast %3 : i32 to index
  %6 = arith.index_cast %4 : i32 to index
  scf.for %i = %5 to %6 step %c1 {
    mpi.allreduce(%v, %v, MPI_SUM, %world) : memref<1xi32>, memref<1xi32> // FAULT
  }
  %7 = memref.load %v[%c0] : memref<1xi32>
  %8 = arith.extsi %7 : i32 to i64
  func.call @report(%8) : (i64) -> ()
  mpi.finalize // FAULT
  return %c0_i32 : i32
}
