// what: An allreduce by recursive doubling, ordered by rank. Both partners receive first.
// RANKS: 8

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %c0_i32 = arith.constant 0 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %a = memref.alloc() : memref<1xi32>
  %b = memref.alloc() : memref<1xi32>
  memref.store %rank, %a[%c0] : memref<1xi32>
  %m = scf.while (%m_1 = %c1_i32) : (i32) -> (i32) {
    %0 = arith.cmpi slt, %m_1, %size : i32
    scf.condition(%0) %m_1 : i32
  } do {
  ^bb0(%m_2: i32):
    %p = arith.xori %rank, %m_2 : i32
    %1 = arith.cmpi slt, %rank, %c0_i32 : i32
    scf.if %1 {
      mpi.send(%a, %m_2, %p, %world) : memref<1xi32>, i32, i32
      mpi.recv(%b, %m_2, %p, %world) : memref<1xi32>, i32, i32
    } else {
      mpi.recv(%b, %m_2, %p, %world) : memref<1xi32>, i32, i32 // FAULT
      mpi.send(%a, %m_2, %p, %world) : memref<1xi32>, i32, i32
    }
    %2 = memref.load %a[%c0] : memref<1xi32>
    %3 = memref.load %b[%c0] : memref<1xi32>
    %4 = arith.addi %2, %3 : i32
    memref.store %4, %a[%c0] : memref<1xi32>
    %m_3 = arith.shli %m_2, %c1_i32 : i32
    scf.yield %m_3 : i32
  }
  %5 = memref.load %a[%c0] : memref<1xi32>
  %6 = arith.extsi %5 : i32 to i64
  func.call @report(%6) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
