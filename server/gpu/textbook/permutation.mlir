// what: A scatter by a permutation.
gpu.module @kernels {
  gpu.func @permutation(%p: memref<64xi32>, %x: memref<64xf32>, %y: memref<64xf32>)
      workgroup(%s: memref<64xf32, 3>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %1 = gpu.thread_id x
    %2 = memref.load %x[%1] : memref<64xf32>
    %3 = gpu.thread_id x
    %4 = memref.load %p[%3] : memref<64xi32>
    %5 = arith.index_cast %4 : i32 to index
    memref.store %2, %s[%5] : memref<64xf32, 3>
    gpu.barrier // NEEDED: gpu-missing-barrier
    %6 = gpu.thread_id x
    %7 = memref.load %s[%6] : memref<64xf32, 3>
    %8 = gpu.thread_id x
    memref.store %7, %y[%8] : memref<64xf32>
    gpu.return
  }
}
