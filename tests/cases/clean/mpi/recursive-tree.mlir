// what: A correct program: recursive tree.
// RANKS: 7
// OUTPUT: 1
// OUTPUT: 1
// OUTPUT: 1
// OUTPUT: 1
// OUTPUT: 3
// OUTPUT: 3
// OUTPUT: 7

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c1_i32 = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %c2_i32 = arith.constant 2 : i32
  %c3_i32 = arith.constant 3 : i32
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %a = memref.alloc() : memref<1xi32>
  memref.store %c1_i32, %a[%c0] : memref<1xi32>
  %0 = arith.muli %c2_i32, %rank : i32
  %1 = arith.addi %0, %c1_i32 : i32
  %2 = arith.muli %c2_i32, %rank : i32
  %3 = arith.addi %2, %c3_i32 : i32
  %4 = arith.minsi %3, %size : i32
  %5 = arith.index_cast %1 : i32 to index
  %6 = arith.index_cast %4 : i32 to index
  scf.for %c = %5 to %6 step %c1 {
    %b = memref.alloca() : memref<1xi32>
    %7 = arith.index_cast %c : index to i32
    mpi.recv(%b, %c0_i32, %7, %world) : memref<1xi32>, i32, i32
    %8 = memref.load %a[%c0] : memref<1xi32>
    %9 = memref.load %b[%c0] : memref<1xi32>
    %10 = arith.addi %8, %9 : i32
    memref.store %10, %a[%c0] : memref<1xi32>
  }
  %11 = arith.cmpi sgt, %rank, %c0_i32 : i32
  scf.if %11 {
    %12 = arith.subi %rank, %c1_i32 : i32
    %13 = arith.divsi %12, %c2_i32 : i32
    mpi.send(%a, %c0_i32, %13, %world) : memref<1xi32>, i32, i32
  }
  %14 = memref.load %a[%c0] : memref<1xi32>
  %15 = arith.extsi %14 : i32 to i64
  func.call @report(%15) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
