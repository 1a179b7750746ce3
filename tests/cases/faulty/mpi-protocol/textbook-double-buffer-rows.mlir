// what: A consumer receives into row i % 2 while it works on the other row. It reads the row that is still being received.
// RANKS: 2

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c2 = arith.constant 2 : index
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %buf = memref.alloc() : memref<2x4xi32>
  %0 = arith.cmpi eq, %rank, %c0_i32 : i32
  scf.if %0 {
    scf.for %i = %c0 to %c5 step %c1 {
      %1 = arith.index_cast %i : index to i32
      linalg.fill ins(%1 : i32) outs(%buf : memref<2x4xi32>)
      %2 = memref.subview %buf[0, 0] [1, 4] [1, 1] : memref<2x4xi32> to memref<4xi32, strided<[1], offset: 0>>
      mpi.send(%2, %c0_i32, %c1_i32, %world) : memref<4xi32, strided<[1], offset: 0>>, i32, i32
    }
  } else {
    %3 = arith.cmpi eq, %rank, %c1_i32 : i32
    scf.if %3 {
      %4 = memref.subview %buf[0, 0] [1, 4] [1, 1] : memref<2x4xi32> to memref<4xi32, strided<[1], offset: 0>>
      mpi.recv(%4, %c0_i32, %c0_i32, %world) : memref<4xi32, strided<[1], offset: 0>>, i32, i32
      scf.for %i_1 = %c1 to %c5 step %c1 {
        %5 = arith.remui %i_1, %c2 : index
        %6 = memref.subview %buf[%5, 0] [1, 4] [1, 1] : memref<2x4xi32> to memref<4xi32, strided<[1], offset: ?>>
        %r = mpi.irecv(%6, %c0_i32, %c0_i32, %world) : memref<4xi32, strided<[1], offset: ?>>, i32, i32 -> !mpi.request // FAULT
        %7 = arith.remui %i_1, %c2 : index
        %8 = memref.load %buf[%7, %c2] : memref<2x4xi32> // FAULT
        %9 = arith.extsi %8 : i32 to i64
        func.call @report(%9) : (i64) -> () // FAULT
        mpi.wait(%r) : !mpi.request
      }
    }
  }
  mpi.finalize
  return %c0_i32 : i32
}
