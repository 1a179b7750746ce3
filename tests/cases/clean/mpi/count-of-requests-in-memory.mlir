// what: A correct program: count of requests in memory.
// RANKS: 2
// OUTPUT: 3
// OUTPUT: 3

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c3_i32 = arith.constant 3 : i32
  %c8_i32 = arith.constant 8 : i32
  %c1_i32 = arith.constant 1 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %a = memref.alloc() : memref<1xi32>
  %b = memref.alloc() : memref<1xi32>
  %n = memref.alloca() : memref<1xi32>
  memref.store %c0_i32, %n[%c0] : memref<1xi32>
  memref.store %c3_i32, %a[%c0] : memref<1xi32>
  %rs = "mpi.allocate"(%c8_i32) {dtype = !mpi.request} : (i32) -> !mpi.vector<!mpi.request>
  %0 = arith.xori %rank, %c1_i32 : i32
  %1 = memref.load %n[%c0] : memref<1xi32>
  %2 = "mpi.vector_get"(%rs, %1) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  %raw:3 = "mpi.unwrap_memref"(%b) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.irecv"(%raw#0, %raw#1, %raw#2, %0, %c0_i32, %2) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
  %3 = memref.load %n[%c0] : memref<1xi32>
  %4 = arith.addi %3, %c1_i32 : i32
  memref.store %4, %n[%c0] : memref<1xi32>
  %5 = arith.xori %rank, %c1_i32 : i32
  %6 = memref.load %n[%c0] : memref<1xi32>
  %7 = "mpi.vector_get"(%rs, %6) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  %raw_1:3 = "mpi.unwrap_memref"(%a) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.isend"(%raw_1#0, %raw_1#1, %raw_1#2, %5, %c0_i32, %7) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
  %8 = memref.load %n[%c0] : memref<1xi32>
  %9 = arith.addi %8, %c1_i32 : i32
  memref.store %9, %n[%c0] : memref<1xi32>
  %10 = memref.load %n[%c0] : memref<1xi32>
  "mpi.waitall"(%rs, %10) : (!mpi.vector<!mpi.request>, i32) -> ()
  %11 = memref.load %b[%c0] : memref<1xi32>
  %12 = arith.extsi %11 : i32 to i64
  func.call @report(%12) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
