// what: Odd-even transposition sort, with MPI_PROC_NULL at the ends.
// RANKS: 5
// OUTPUT: 0
// OUTPUT: 101
// OUTPUT: 202
// OUTPUT: 303
// OUTPUT: 404

module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "MPICH">} {
  func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

  func.func @main() -> i32 {
    %c7_i32 = arith.constant 7 : i32
    %c3_i32 = arith.constant 3 : i32
    %c5_i32 = arith.constant 5 : i32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2_i32 = arith.constant 2 : i32
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %cm1_i32 = arith.constant -1 : i32
    %c100_i32 = arith.constant 100 : i32
    mpi.init
    %world = mpi.comm_world : !mpi.comm
    %rank = mpi.comm_rank(%world) : i32
    %size = mpi.comm_size(%world) : i32
    %a = memref.alloc() : memref<1xi32>
    %b = memref.alloc() : memref<1xi32>
    %0 = arith.muli %rank, %c7_i32 : i32
    %1 = arith.addi %0, %c3_i32 : i32
    %2 = arith.remsi %1, %c5_i32 : i32
    memref.store %2, %a[%c0] : memref<1xi32>
    %3 = arith.index_cast %size : i32 to index
    scf.for %phase = %c0 to %3 step %c1 {
      %4 = arith.index_cast %phase : index to i32
      %5 = arith.addi %4, %rank : i32
      %6 = arith.remsi %5, %c2_i32 : i32
      %7 = arith.cmpi eq, %6, %c0_i32 : i32
      %8 = arith.addi %rank, %c1_i32 : i32
      %9 = arith.subi %rank, %c1_i32 : i32
      %p = arith.select %7, %8, %9 : i32
      %10 = arith.cmpi sge, %p, %size : i32
      %p_1 = scf.if %10 -> (i32) {
        scf.yield %cm1_i32 : i32
      } else {
        scf.yield %p : i32
      }
      %r = mpi.isend(%a, %c0_i32, %p_1, %world) : memref<1xi32>, i32, i32 -> !mpi.request
      mpi.recv(%b, %c0_i32, %p_1, %world) : memref<1xi32>, i32, i32
      mpi.wait(%r) : !mpi.request
      %11 = arith.cmpi sge, %p_1, %c0_i32 : i32
      scf.if %11 {
        %12 = arith.cmpi slt, %rank, %p_1 : i32
        %13 = memref.load %a[%c0] : memref<1xi32>
        %14 = memref.load %b[%c0] : memref<1xi32>
        %15 = arith.minsi %13, %14 : i32
        %16 = memref.load %a[%c0] : memref<1xi32>
        %17 = memref.load %b[%c0] : memref<1xi32>
        %18 = arith.maxsi %16, %17 : i32
        %19 = arith.select %12, %15, %18 : i32
        memref.store %19, %a[%c0] : memref<1xi32>
      }
    }
    %20 = arith.muli %rank, %c100_i32 : i32
    %21 = memref.load %a[%c0] : memref<1xi32>
    %22 = arith.addi %20, %21 : i32
    %23 = arith.extsi %22 : i32 to i64
    func.call @report(%23) : (i64) -> ()
    mpi.finalize
    return %c0_i32 : i32
  }
}
