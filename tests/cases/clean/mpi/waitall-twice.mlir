// what: A correct program: waitall twice.
// RANKS: 2
// OUTPUT: 2
// OUTPUT: 2

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c2_i32 = arith.constant 2 : i32
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %a = memref.alloc() : memref<1xi32>
  %b = memref.alloc() : memref<1xi32>
  %rs = "mpi.allocate"(%c2_i32) {dtype = !mpi.request} : (i32) -> !mpi.vector<!mpi.request>
  %0 = "mpi.vector_get"(%rs, %c0_i32) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  "mpi.request_null"(%0) : (!mpi.request) -> ()
  %1 = "mpi.vector_get"(%rs, %c1_i32) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  "mpi.request_null"(%1) : (!mpi.request) -> ()
  scf.for %i = %c0 to %c3 step %c1 {
    "mpi.waitall"(%rs, %c2_i32) : (!mpi.vector<!mpi.request>, i32) -> ()
    %2 = arith.index_cast %i : index to i32
    memref.store %2, %a[%c0] : memref<1xi32>
    %3 = arith.xori %rank, %c1_i32 : i32
    %4 = "mpi.vector_get"(%rs, %c0_i32) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
    %raw:3 = "mpi.unwrap_memref"(%b) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype)
    "mpi.irecv"(%raw#0, %raw#1, %raw#2, %3, %c0_i32, %4) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
    %5 = arith.xori %rank, %c1_i32 : i32
    %6 = "mpi.vector_get"(%rs, %c1_i32) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
    %raw_1:3 = "mpi.unwrap_memref"(%a) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype)
    "mpi.isend"(%raw_1#0, %raw_1#1, %raw_1#2, %5, %c0_i32, %6) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
  }
  "mpi.waitall"(%rs, %c2_i32) : (!mpi.vector<!mpi.request>, i32) -> ()
  %7 = memref.load %b[%c0] : memref<1xi32>
  %8 = arith.extsi %7 : i32 to i64
  func.call @report(%8) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
