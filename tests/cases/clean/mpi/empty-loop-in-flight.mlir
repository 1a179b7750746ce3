// what: The loop that fills the buffer runs over a count from memory, which is zero for the rank that receives.
// RANKS: 2
// OUTPUT: 5
// OUTPUT: 5

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c4_i32 = arith.constant 4 : i32
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %c1 = arith.constant 1 : index
  %c5_i32 = arith.constant 5 : i32
  %c3 = arith.constant 3 : index
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %n = memref.alloc() : memref<1xi32>
  %b = memref.alloc() : memref<4xi32>
  %0 = arith.cmpi eq, %rank, %c0_i32 : i32
  %1 = arith.select %0, %c4_i32, %c0_i32 : i32
  memref.store %1, %n[%c0] : memref<1xi32>
  %2 = "mpi.allocate"(%c1_i32) {dtype = !mpi.request} : (i32) -> !mpi.vector<!mpi.request>
  %q = "mpi.vector_get"(%2, %c0_i32) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  "mpi.request_null"(%q) : (!mpi.request) -> ()
  %3 = arith.cmpi eq, %rank, %c1_i32 : i32
  scf.if %3 {
    %raw:3 = "mpi.unwrap_memref"(%b) : (memref<4xi32>) -> (!llvm.ptr, i32, !mpi.datatype)
    "mpi.irecv"(%raw#0, %raw#1, %raw#2, %c0_i32, %c0_i32, %q) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
  }
  %4 = memref.load %n[%c0] : memref<1xi32>
  %5 = arith.index_cast %4 : i32 to index
  scf.for %i = %c0 to %5 step %c1 {
    memref.store %c5_i32, %b[%i] : memref<4xi32>
  }
  %6 = arith.cmpi eq, %rank, %c0_i32 : i32
  scf.if %6 {
    %raw_1:3 = "mpi.unwrap_memref"(%b) : (memref<4xi32>) -> (!llvm.ptr, i32, !mpi.datatype)
    "mpi.isend"(%raw_1#0, %raw_1#1, %raw_1#2, %c1_i32, %c0_i32, %q) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
  }
  "mpi.wait"(%q) : (!mpi.request) -> ()
  %7 = memref.load %b[%c3] : memref<4xi32>
  %8 = arith.extsi %7 : i32 to i64
  func.call @report(%8) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
