// what: A binomial tree broadcast for any number of ranks. The sender does not check that its child exists.
// RANKS: 6

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c42_i32 = arith.constant 42 : i32
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %c2_i32 = arith.constant 2 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %b = memref.alloc() : memref<1xi32>
  %0 = arith.cmpi eq, %rank, %c0_i32 : i32
  %1 = arith.select %0, %c42_i32, %c0_i32 : i32
  memref.store %1, %b[%c0] : memref<1xi32>
  %m = scf.while (%m_1 = %c1_i32) : (i32) -> (i32) {
    %2 = arith.cmpi slt, %m_1, %size : i32
    scf.condition(%2) %m_1 : i32
  } do {
  ^bb0(%m_2: i32):
    %3 = arith.cmpi slt, %rank, %m_2 : i32
    scf.if %3 {
      %4 = arith.cmpi slt, %rank, %size : i32
      scf.if %4 {
        %5 = arith.addi %rank, %m_2 : i32
        mpi.send(%b, %c0_i32, %5, %world) : memref<1xi32>, i32, i32 // FAULT
      }
    } else {
      %6 = arith.muli %c2_i32, %m_2 : i32
      %7 = arith.cmpi slt, %rank, %6 : i32
      scf.if %7 {
        %8 = arith.subi %rank, %m_2 : i32
        mpi.recv(%b, %c0_i32, %8, %world) : memref<1xi32>, i32, i32
      }
    }
    %m_3 = arith.muli %m_2, %c2_i32 : i32
    scf.yield %m_3 : i32
  }
  %9 = memref.load %b[%c0] : memref<1xi32>
  %10 = arith.extsi %9 : i32 to i64
  func.call @report(%10) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
