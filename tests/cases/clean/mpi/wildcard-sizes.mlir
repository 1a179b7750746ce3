// what: A small wildcard receive can only meet the small message, because the large one is sent after a barrier.
// RANKS: 3
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 2

module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "MPICH">} {
  func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

  func.func @main() -> i32 {
    %c0_i32 = arith.constant 0 : i32
    %cm2_i32 = arith.constant -2 : i32
    %c1_i32 = arith.constant 1 : i32
    %c2_i32 = arith.constant 2 : i32
    mpi.init
    %world = mpi.comm_world : !mpi.comm
    %rank = mpi.comm_rank(%world) : i32
    %size = mpi.comm_size(%world) : i32
    %s = memref.alloc() : memref<1xi32>
    %l = memref.alloc() : memref<8xi32>
    %0 = arith.cmpi eq, %rank, %c0_i32 : i32
    scf.if %0 {
      %r = mpi.irecv(%s, %c0_i32, %cm2_i32, %world) : memref<1xi32>, i32, i32 -> !mpi.request
      mpi.wait(%r) : !mpi.request
      mpi.send(%s, %c1_i32, %c1_i32, %world) : memref<1xi32>, i32, i32
      mpi.recv(%l, %c0_i32, %cm2_i32, %world) : memref<8xi32>, i32, i32
    } else {
      %1 = arith.cmpi eq, %rank, %c1_i32 : i32
      scf.if %1 {
        mpi.recv(%s, %c1_i32, %c0_i32, %world) : memref<1xi32>, i32, i32
        mpi.send(%l, %c0_i32, %c0_i32, %world) : memref<8xi32>, i32, i32
      } else {
        %2 = arith.cmpi eq, %rank, %c2_i32 : i32
        scf.if %2 {
          mpi.send(%s, %c0_i32, %c0_i32, %world) : memref<1xi32>, i32, i32
        }
      }
    }
    %3 = arith.extsi %rank : i32 to i64
    func.call @report(%3) : (i64) -> ()
    mpi.finalize
    return %c0_i32 : i32
  }
}
