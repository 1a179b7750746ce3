// what: Shuffles within each subgroup, then a sum of their results.
gpu.module @kernels {
  gpu.func @subgroup_sums(%x: memref<256xf32>, %o: memref<2xf32>)
      workgroup(%s: memref<4xf32, 3>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c5 = arith.constant 5 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c32_i32 = arith.constant 32 : i32
    %c32 = arith.constant 32 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %1 = gpu.global_id x
    %2 = memref.load %x[%1] : memref<256xf32>
    %3 = scf.for %5 = %c0 to %c5 step %c1 iter_args(%4 = %2) -> (f32) {
      %6 = arith.shrui %c16, %5 : index
      %7 = arith.index_cast %6 : index to i32
      %8, %9 = gpu.shuffle down %4, %7, %c32_i32 : f32
      %10 = arith.addf %4, %8 : f32
      scf.yield %10 : f32
    }
    %11 = gpu.thread_id x
    %12 = arith.remui %11, %c32 : index
    %13 = arith.cmpi eq, %12, %c0 : index
    scf.if %13 {
      %14 = gpu.thread_id x
      %15 = arith.divui %14, %c32 : index
      memref.store %3, %s[%15] : memref<4xf32, 3>
    }
    gpu.barrier // NEEDED: gpu-missing-barrier
    %16 = gpu.thread_id x
    %17 = arith.cmpi eq, %16, %c0 : index
    scf.if %17 {
      %18 = memref.load %s[%c0] : memref<4xf32, 3>
      %19 = memref.load %s[%c1] : memref<4xf32, 3>
      %20 = arith.addf %18, %19 : f32
      %21 = memref.load %s[%c2] : memref<4xf32, 3>
      %22 = arith.addf %20, %21 : f32
      %23 = memref.load %s[%c3] : memref<4xf32, 3>
      %24 = arith.addf %22, %23 : f32
      %25 = gpu.block_id x
      memref.store %24, %o[%25] : memref<2xf32>
    }
    gpu.return
  }
}
