// what: After a convergence loop, rank 0 collects the results. The collecting loop starts at rank 0, which never sends.
// RANKS: 4

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c8_i32 = arith.constant 8 : i32
  %c0 = arith.constant 0 : index
  %c9_f32 = arith.constant 9.000000e+00 : f32
  %c2_f32 = arith.constant 2.000000e+00 : f32
  %c0p5_f32 = arith.constant 5.000000e-01 : f32
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %c5_i32 = arith.constant 5 : i32
  %c4_f32 = arith.constant 4.000000e+00 : f32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %u = memref.alloc() : memref<1xf32>
  %total = memref.alloc() : memref<1xf32>
  %0 = arith.muli %rank, %c8_i32 : i32
  %1 = arith.sitofp %0 : i32 to f32
  memref.store %1, %u[%c0] : memref<1xf32>
  %err = scf.while (%err_1 = %c9_f32) : (f32) -> (f32) {
    %2 = arith.cmpf ogt, %err_1, %c2_f32 : f32
    scf.condition(%2) %err_1 : f32
  } do {
  ^bb0(%err_2: f32):
    %3 = memref.load %u[%c0] : memref<1xf32>
    %4 = arith.mulf %3, %c0p5_f32 : f32
    memref.store %4, %u[%c0] : memref<1xf32>
    mpi.allreduce(%u, %total, MPI_MAX, %world) : memref<1xf32>, memref<1xf32>
    %err_3 = memref.load %total[%c0] : memref<1xf32>
    scf.yield %err_3 : f32
  }
  %5 = arith.cmpi eq, %rank, %c0_i32 : i32
  scf.if %5 {
    %6 = arith.index_cast %size : i32 to index
    scf.for %p = %c0 to %6 step %c1 {
      %7 = arith.index_cast %p : index to i32
      mpi.recv(%total, %c5_i32, %7, %world) : memref<1xf32>, i32, i32 // FAULT
      %8 = memref.load %total[%c0] : memref<1xf32>
      %9 = arith.mulf %8, %c4_f32 : f32
      %10 = arith.fptosi %9 : f32 to i64
      func.call @report(%10) : (i64) -> ()
    }
  } else {
    mpi.send(%u, %c5_i32, %c0_i32, %world) : memref<1xf32>, i32, i32
  }
  mpi.finalize
  return %c0_i32 : i32
}
