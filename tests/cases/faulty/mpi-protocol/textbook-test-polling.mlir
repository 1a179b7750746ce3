// what: The receiver polls with test and works meanwhile. It reads the buffer inside the polling loop.
// RANKS: 2

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c5_i32 = arith.constant 5 : i32
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %c1_i1 = arith.constant 1 : i1
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %b = memref.alloc() : memref<1xi32>
  %0 = arith.cmpi eq, %rank, %c0_i32 : i32
  %1 = arith.select %0, %c5_i32, %c0_i32 : i32
  memref.store %1, %b[%c0] : memref<1xi32>
  %2 = arith.cmpi eq, %rank, %c0_i32 : i32
  scf.if %2 {
    mpi.send(%b, %c0_i32, %c1_i32, %world) : memref<1xi32>, i32, i32
  } else {
    %3 = arith.cmpi eq, %rank, %c1_i32 : i32
    scf.if %3 {
      %4 = "mpi.allocate"(%c1_i32) {dtype = !mpi.request} : (i32) -> !mpi.vector<!mpi.request>
      %q = "mpi.vector_get"(%4, %c0_i32) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
      %raw:3 = "mpi.unwrap_memref"(%b) : (memref<1xi32>) -> (!llvm.ptr, i32, !mpi.datatype) // FAULT
      "mpi.irecv"(%raw#0, %raw#1, %raw#2, %c0_i32, %c0_i32, %q) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> () // FAULT
      %work = scf.while (%work_1 = %c0_i32) : (i32) -> (i32) {
        %done:2 = "mpi.test"(%q) : (!mpi.request) -> (i1, !mpi.status)
        %5 = arith.xori %done#0, %c1_i1 : i1
        scf.condition(%5) %work_1 : i32
      } do {
      ^bb0(%work_2: i32):
        %6 = memref.load %b[%c0] : memref<1xi32> // FAULT
        %work_3 = arith.addi %work_2, %6 : i32
        scf.yield %work_3 : i32
      }
      %7 = memref.load %b[%c0] : memref<1xi32>
      %8 = arith.extsi %7 : i32 to i64
      func.call @report(%8) : (i64) -> ()
    }
  }
  mpi.finalize
  return %c0_i32 : i32
}
