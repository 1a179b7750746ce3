// what: A correct program: tag from data range.
// RANKS: 2
// OUTPUT: 0
// OUTPUT: 1

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c1_i32 = arith.constant 1 : i32
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c7_i32 = arith.constant 7 : i32
  %c2_i32 = arith.constant 2 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %a = memref.alloc() : memref<4xi32>
  linalg.fill ins(%rank : i32) outs(%a : memref<4xi32>)
  %0 = memref.subview %a[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 0>>
  %1 = arith.xori %rank, %c1_i32 : i32
  %r = mpi.isend(%0, %c0_i32, %1, %world) : memref<2xi32, strided<[1], offset: 0>>, i32, i32 -> !mpi.request
  %2 = memref.load %a[%c0] : memref<4xi32>
  %k = arith.andi %2, %c1_i32 : i32
  %3 = arith.addi %c2_i32, %k : i32
  %4 = arith.index_cast %3 : i32 to index
  memref.store %c7_i32, %a[%4] : memref<4xi32>
  %5 = memref.alloc() : memref<2xi32>
  %6 = arith.xori %rank, %c1_i32 : i32
  mpi.recv(%5, %c0_i32, %6, %world) : memref<2xi32>, i32, i32
  mpi.wait(%r) : !mpi.request
  %7 = memref.load %a[%c0] : memref<4xi32>
  %8 = arith.extsi %7 : i32 to i64
  func.call @report(%8) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
