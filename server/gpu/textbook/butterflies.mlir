// what: The butterflies of a Walsh-Hadamard transform.
gpu.module @kernels {
  gpu.func @butterflies(%re: memref<64xf32>)
      workgroup(%s: memref<64xf32, 3>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %c32 = arith.constant 32 : index
    %c0 = arith.constant 0 : index
    %c6 = arith.constant 6 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %1 = gpu.thread_id x
    %2 = memref.load %re[%1] : memref<64xf32>
    %3 = gpu.thread_id x
    memref.store %2, %s[%3] : memref<64xf32, 3>
    %4 = gpu.thread_id x
    %5 = arith.addi %4, %c32 : index
    %6 = memref.load %re[%5] : memref<64xf32>
    %7 = gpu.thread_id x
    %8 = arith.addi %7, %c32 : index
    memref.store %6, %s[%8] : memref<64xf32, 3>
    gpu.barrier
    scf.for %9 = %c0 to %c6 step %c1 {
      %10 = arith.shli %c1, %9 : index
      %11 = gpu.thread_id x
      %12 = arith.divui %11, %10 : index
      %13 = arith.muli %12, %c2 : index
      %14 = arith.muli %13, %10 : index
      %15 = gpu.thread_id x
      %16 = arith.remui %15, %10 : index
      %17 = arith.addi %14, %16 : index
      %18 = memref.load %s[%17] : memref<64xf32, 3>
      %19 = arith.addi %17, %10 : index
      %20 = memref.load %s[%19] : memref<64xf32, 3>
      %21 = arith.addf %18, %20 : f32
      memref.store %21, %s[%17] : memref<64xf32, 3>
      %22 = arith.subf %18, %20 : f32
      %23 = arith.addi %17, %10 : index
      memref.store %22, %s[%23] : memref<64xf32, 3>
      gpu.barrier // NEEDED: gpu-missing-barrier
    }
    %24 = gpu.thread_id x
    %25 = memref.load %s[%24] : memref<64xf32, 3>
    %26 = gpu.thread_id x
    memref.store %25, %re[%26] : memref<64xf32>
    %27 = gpu.thread_id x
    %28 = arith.addi %27, %c32 : index
    %29 = memref.load %s[%28] : memref<64xf32, 3>
    %30 = gpu.thread_id x
    %31 = arith.addi %30, %c32 : index
    memref.store %29, %re[%31] : memref<64xf32>
    gpu.return
  }
}
