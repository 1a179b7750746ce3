// what: With errors returned, a code is told from its class, and a count that is too large fails the call.
// RANKS: 1
// OUTPUT: 1
// OUTPUT: 1
// OUTPUT: 1
// OUTPUT: 1
// OUTPUT: 0

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func private @show(%value: i32) {
  %wide = arith.extsi %value : i32 to i64
  func.call @report(%wide) : (i64) -> ()
  return
}

func.func private @return_errors()

func.func private @push(%buf: memref<4xi8>, %count: i32, %dest: i32) -> !mpi.retval {
  %code = mpi.send(%buf, %count, %count, %dest) : memref<4xi8>, i32, i32, i32 -> !mpi.retval
  return %code : !mpi.retval
}

func.func private @push_all(%buf: memref<?xi8>, %dest: i32) -> !mpi.retval {
  %code = mpi.send(%buf, %dest, %dest) : memref<?xi8>, i32, i32 -> !mpi.retval
  return %code : !mpi.retval
}

// Cut to 32 bits, this size would be 1.
memref.global "private" @huge_size : memref<index> = dense<4294967297>

func.func @main() -> i32 {
  %i0 = arith.constant 0 : i32
  %i1 = arith.constant 1 : i32
  %i5 = arith.constant 5 : i32
  mpi.init
  func.call @return_errors() : () -> ()
  %size = mpi.comm_size : i32
  %buf = memref.alloca() : memref<4xi8>
  %bad_rank = func.call @push(%buf, %i1, %size) : (memref<4xi8>, i32, i32) -> !mpi.retval
  %is_rank = mpi.retval_check %bad_rank = <MPI_ERR_RANK> : i1
  %is_rank_i32 = arith.extui %is_rank : i1 to i32
  func.call @show(%is_rank_i32) : (i32) -> ()
  %is_tag = mpi.retval_check %bad_rank = <MPI_ERR_TAG> : i1
  %is_tag_i32 = arith.extui %is_tag : i1 to i32
  func.call @show(%is_tag_i32) : (i32) -> ()
  %class = mpi.error_class %bad_rank : !mpi.retval
  %is_still_rank = mpi.retval_check %class = <MPI_ERR_RANK> : i1
  %is_still_rank_i32 = arith.extui %is_still_rank : i1 to i32
  func.call @show(%is_still_rank_i32) : (i32) -> ()
  %past_the_end = func.call @push(%buf, %i5, %i0) : (memref<4xi8>, i32, i32) -> !mpi.retval
  %is_count = mpi.retval_check %past_the_end = <MPI_ERR_COUNT> : i1
  %is_count_i32 = arith.extui %is_count : i1 to i32
  func.call @show(%is_count_i32) : (i32) -> ()
  %cell = memref.get_global @huge_size : memref<index>
  %huge_size = memref.load %cell[] : memref<index>
  %huge = memref.reinterpret_cast %buf to offset: [0], sizes: [%huge_size], strides: [1] : memref<4xi8> to memref<?xi8>
  %past_an_int = func.call @push_all(%huge, %i0) : (memref<?xi8>, i32) -> !mpi.retval
  %is_count_too = mpi.retval_check %past_an_int = <MPI_ERR_COUNT> : i1
  %is_count_too_i32 = arith.extui %is_count_too : i1 to i32
  func.call @show(%is_count_too_i32) : (i32) -> ()
  mpi.finalize
  return %i0 : i32
}
