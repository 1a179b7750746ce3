func.func @send(%buffer: memref<8xf32>, %peer: i32) -> i1 {
  %world = mpi.comm_world : !mpi.comm
  %tag = arith.constant 7 : i32
  %status = mpi.send(%buffer, %tag, %peer, %world) : memref<8xf32>, i32, i32 -> !mpi.retval
  %bad_tag = mpi.retval_check %status = <MPI_ERR_TAGG> : i1
  return %bad_tag : i1
}

gpu.module @kernels {
  gpu.func @double(%data: memref<64xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %old = memref.load %data[%i] : memref<64xf32>
    %new = arith.addf %old, %old : f32
    memref.store %new, %data[%i] : memref<64xf32>
    gpu.return
  }
}
