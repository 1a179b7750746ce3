// what: A matrix is written through its transpose while it is being sent.
// RANKS: 2

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c1_i32 = arith.constant 1 : i32
  %c0_i32 = arith.constant 0 : i32
  %c7_i32 = arith.constant 7 : i32
  %c1 = arith.constant 1 : index
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %a = memref.alloc() : memref<2x4xi32>
  %0 = arith.xori %rank, %c1_i32 : i32
  %turned = memref.transpose %a (i, j) -> (j, i) : memref<2x4xi32> to memref<4x2xi32, strided<[1, 4]>>
  %r = mpi.isend(%a, %c0_i32, %0, %world) : memref<2x4xi32>, i32, i32 -> !mpi.request // FAULT
  memref.store %c7_i32, %turned[%c1, %c1] : memref<4x2xi32, strided<[1, 4]>> // FAULT
  %1 = memref.alloc() : memref<2x4xi32>
  %2 = arith.xori %rank, %c1_i32 : i32
  mpi.recv(%1, %c0_i32, %2, %world) : memref<2x4xi32>, i32, i32
  mpi.wait(%r) : !mpi.request
  mpi.finalize
  return %c0_i32 : i32
}
