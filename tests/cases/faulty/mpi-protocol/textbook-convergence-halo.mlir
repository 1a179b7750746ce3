// what: A convergence loop that exchanges ghost cells in each round. Inside the loop every rank sends before it receives.
// RANKS: 4

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c9_f32 = arith.constant 9.000000e+00 : f32
  %c0_i32 = arith.constant 0 : i32
  %c0p01_f32 = arith.constant 1.000000e-02 : f32
  %c1_i32 = arith.constant 1 : i32
  %c0p25_f32 = arith.constant 2.500000e-01 : f32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %u = memref.alloc() : memref<1xf32>
  %ghost = memref.alloc() : memref<1xf32>
  %total = memref.alloc() : memref<1xf32>
  %0 = arith.sitofp %rank : i32 to f32
  memref.store %0, %u[%c0] : memref<1xf32>
  %err, %n = scf.while (%err_1 = %c9_f32, %n_1 = %c0_i32) : (f32, i32) -> (f32, i32) {
    %1 = arith.cmpf ogt, %err_1, %c0p01_f32 : f32
    scf.condition(%1) %err_1, %n_1 : f32, i32
  } do {
  ^bb0(%err_2: f32, %n_2: i32):
    %2 = arith.addi %rank, %c1_i32 : i32
    %3 = arith.remsi %2, %size : i32
    mpi.send(%u, %c0_i32, %3, %world) : memref<1xf32>, i32, i32 // FAULT
    %4 = arith.addi %rank, %size : i32
    %5 = arith.subi %4, %c1_i32 : i32
    %6 = arith.remsi %5, %size : i32
    mpi.recv(%ghost, %c0_i32, %6, %world) : memref<1xf32>, i32, i32
    %7 = memref.load %u[%c0] : memref<1xf32>
    %8 = memref.load %ghost[%c0] : memref<1xf32>
    %9 = arith.addf %7, %8 : f32
    %10 = arith.mulf %9, %c0p25_f32 : f32
    memref.store %10, %u[%c0] : memref<1xf32>
    mpi.allreduce(%u, %total, MPI_MAX, %world) : memref<1xf32>, memref<1xf32>
    %err_3 = memref.load %total[%c0] : memref<1xf32>
    %n_3 = arith.addi %n_2, %c1_i32 : i32
    scf.yield %err_3, %n_3 : f32, i32
  }
  %11 = arith.extsi %n : i32 to i64
  func.call @report(%11) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
