// what: A correct program: index i64.
// RANKS: 2
// OUTPUT: 0
// OUTPUT: 1

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %0 = arith.cmpi eq, %rank, %c0_i32 : i32
  scf.if %0 {
    %1 = memref.alloc() : memref<2xindex>
    mpi.send(%1, %c0_i32, %c1_i32, %world) : memref<2xindex>, i32, i32
    %2 = memref.alloc() : memref<2xsi32>
    mpi.send(%2, %c0_i32, %c1_i32, %world) : memref<2xsi32>, i32, i32
    %3 = memref.alloc() : memref<2xf16>
    mpi.send(%3, %c0_i32, %c1_i32, %world) : memref<2xf16>, i32, i32
  } else {
    %4 = arith.cmpi eq, %rank, %c1_i32 : i32
    scf.if %4 {
      %5 = memref.alloc() : memref<2xi64>
      mpi.recv(%5, %c0_i32, %c0_i32, %world) : memref<2xi64>, i32, i32
      %6 = memref.alloc() : memref<2xi32>
      mpi.recv(%6, %c0_i32, %c0_i32, %world) : memref<2xi32>, i32, i32
      %7 = memref.alloc() : memref<2xf16>
      mpi.recv(%7, %c0_i32, %c0_i32, %world) : memref<2xf16>, i32, i32
    }
  }
  %8 = arith.extsi %rank : i32 to i64
  func.call @report(%8) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
