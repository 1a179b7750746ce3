// what: After a ring shift only rank 0 enters the barrier. It hangs with any number of ranks above one.

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c1_i32 = arith.constant 1 : i32
  %c0_i32 = arith.constant 0 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %a = memref.alloc() : memref<1xi32>
  %b = memref.alloc() : memref<1xi32>
  %0 = arith.addi %rank, %size : i32
  %1 = arith.subi %0, %c1_i32 : i32
  %2 = arith.remsi %1, %size : i32
  %r = mpi.irecv(%b, %c0_i32, %2, %world) : memref<1xi32>, i32, i32 -> !mpi.request
  %3 = arith.addi %rank, %c1_i32 : i32
  %4 = arith.remsi %3, %size : i32
  mpi.send(%a, %c0_i32, %4, %world) : memref<1xi32>, i32, i32
  mpi.wait(%r) : !mpi.request
  %5 = arith.cmpi eq, %rank, %c0_i32 : i32
  scf.if %5 {
    mpi.barrier(%world) // FAULT
  }
  mpi.finalize
  return %c0_i32 : i32
}
