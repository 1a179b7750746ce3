// what: The root deals out 11 elements in blocks of uneven size. The receivers forget the remainder, so one message is truncated.
// RANKS: 3

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c4_i32 = arith.constant 4 : i32
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %c11_i32 = arith.constant 11 : i32
  %c1_i32 = arith.constant 1 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %all = memref.alloc() : memref<11xi32>
  linalg.fill ins(%c4_i32 : i32) outs(%all : memref<11xi32>)
  %0 = arith.cmpi eq, %rank, %c0_i32 : i32
  scf.if %0 {
    %1 = arith.index_cast %size : i32 to index
    %at = scf.for %p = %c1 to %1 step %c1 iter_args(%at_1 = %c0_i32) -> (i32) {
      %2 = arith.divsi %c11_i32, %size : i32
      %3 = arith.index_cast %p : index to i32
      %4 = arith.remsi %c11_i32, %size : i32
      %5 = arith.cmpi slt, %3, %4 : i32
      %6 = arith.select %5, %c1_i32, %c0_i32 : i32
      %n = arith.addi %2, %6 : i32
      %7 = arith.index_cast %at_1 : i32 to index
      %8 = arith.index_cast %n : i32 to index
      %9 = memref.subview %all[%7] [%8] [1] : memref<11xi32> to memref<?xi32, strided<[1], offset: ?>>
      %10 = arith.index_cast %p : index to i32
      mpi.send(%9, %c0_i32, %10, %world) : memref<?xi32, strided<[1], offset: ?>>, i32, i32 // FAULT
      %at_2 = arith.addi %at_1, %n : i32
      scf.yield %at_2 : i32
    }
  } else {
    %n_1 = arith.divsi %c11_i32, %size : i32
    %11 = arith.index_cast %n_1 : i32 to index
    %mine = memref.alloc(%11) : memref<?xi32>
    mpi.recv(%mine, %c0_i32, %c0_i32, %world) : memref<?xi32>, i32, i32 // FAULT
    %12 = arith.extsi %n_1 : i32 to i64
    func.call @report(%12) : (i64) -> ()
  }
  mpi.finalize
  return %c0_i32 : i32
}
