// what: A manager hands out tasks to whoever answers, with MPI_ANY_SOURCE and the status. The manager stops one worker too few.
// RANKS: 4

module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "MPICH">} {
  func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

  func.func @main() -> i32 {
    %c0_i32 = arith.constant 0 : i32
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c1_i32 = arith.constant 1 : i32
    %c12 = arith.constant 12 : index
    %cm2_i32 = arith.constant -2 : i32
    %c3_i32 = arith.constant 3 : i32
    %c2 = arith.constant 2 : index
    %c2_i32 = arith.constant 2 : i32
    %cm1_i32 = arith.constant -1 : i32
    mpi.init
    %world = mpi.comm_world : !mpi.comm
    %rank = mpi.comm_rank(%world) : i32
    %size = mpi.comm_size(%world) : i32
    %task = memref.alloc() : memref<1xi32>
    %res = memref.alloc() : memref<1xi32>
    %0 = arith.cmpi eq, %rank, %c0_i32 : i32
    scf.if %0 {
      %1 = arith.index_cast %size : i32 to index
      scf.for %w = %c1 to %1 step %c1 {
        %2 = arith.index_cast %w : index to i32
        memref.store %2, %task[%c0] : memref<1xi32>
        %3 = arith.index_cast %w : index to i32
        mpi.send(%task, %c1_i32, %3, %world) : memref<1xi32>, i32, i32
      }
      %4 = arith.index_cast %size : i32 to index
      %total = scf.for %n = %4 to %c12 step %c1 iter_args(%total_1 = %c0_i32) -> (i32) {
        %raw:3 = "mpi.unwrap_memref"(%res) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype)
        %st = "mpi.recv"(%raw#0, %raw#1, %raw#2, %cm2_i32, %c3_i32) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> !mpi.status
        %5 = memref.load %res[%c0] : memref<1xi32>
        %total_2 = arith.addi %total_1, %5 : i32
        %6 = arith.index_cast %n : index to i32
        memref.store %6, %task[%c0] : memref<1xi32>
        %7 = "mpi.status.get"(%st) {field = "MPI_SOURCE"} : (!mpi.status) -> i32
        mpi.send(%task, %c1_i32, %7, %world) : memref<1xi32>, i32, i32
        scf.yield %total_2 : i32
      }
      %8 = arith.index_cast %size : i32 to index
      %total_3 = scf.for %w_1 = %c1 to %8 step %c1 iter_args(%total_4 = %total) -> (i32) {
        mpi.recv(%res, %c3_i32, %cm2_i32, %world) : memref<1xi32>, i32, i32
        %9 = memref.load %res[%c0] : memref<1xi32>
        %total_5 = arith.addi %total_4, %9 : i32
        scf.yield %total_5 : i32
      }
      %10 = arith.index_cast %size : i32 to index
      scf.for %w_2 = %c2 to %10 step %c1 {
        %11 = arith.index_cast %w_2 : index to i32
        mpi.send(%task, %c2_i32, %11, %world) : memref<1xi32>, i32, i32 // FAULT
      }
      %12 = arith.extsi %total_3 : i32 to i64
      func.call @report(%12) : (i64) -> ()
    } else {
      %tag = scf.while (%tag_1 = %c1_i32) : (i32) -> (i32) {
        %13 = arith.cmpi eq, %tag_1, %c1_i32 : i32
        scf.condition(%13) %tag_1 : i32
      } do {
      ^bb0(%tag_2: i32):
        %raw_1:3 = "mpi.unwrap_memref"(%task) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype) // FAULT
        %st_1 = "mpi.recv"(%raw_1#0, %raw_1#1, %raw_1#2, %c0_i32, %cm1_i32) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> !mpi.status // FAULT
        %tag_3 = "mpi.status.get"(%st_1) {field = "MPI_TAG"} : (!mpi.status) -> i32
        %14 = arith.cmpi eq, %tag_3, %c1_i32 : i32
        scf.if %14 {
          %15 = memref.load %task[%c0] : memref<1xi32>
          %16 = memref.load %task[%c0] : memref<1xi32>
          %17 = arith.muli %15, %16 : i32
          memref.store %17, %res[%c0] : memref<1xi32>
          mpi.send(%res, %c3_i32, %c0_i32, %world) : memref<1xi32>, i32, i32
        }
        scf.yield %tag_3 : i32
      }
    }
    mpi.finalize // FAULT
    return %c0_i32 : i32
  }
}
