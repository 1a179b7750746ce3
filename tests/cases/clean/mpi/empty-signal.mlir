// what: An empty message is a signal; its element type does not matter.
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
    %1 = memref.alloc() : memref<0xi8>
    mpi.send(%1, %c0_i32, %c1_i32, %world) : memref<0xi8>, i32, i32
  } else {
    %2 = arith.cmpi eq, %rank, %c1_i32 : i32
    scf.if %2 {
      %3 = memref.alloc() : memref<4xf32>
      mpi.recv(%3, %c0_i32, %c0_i32, %world) : memref<4xf32>, i32, i32
    }
  }
  %4 = arith.extsi %rank : i32 to i64
  func.call @report(%4) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
