// what: A convolution whose number of taps the caller keeps small.
gpu.module @kernels {
  gpu.func @convolution(%a: memref<?xf32>, %w: memref<?xf32>, %o: memref<?xf32>, %n: index, %taps: index)
      workgroup(%sw: memref<16xf32, 3>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
    %c0_0_f32 = arith.constant 0.0 : f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %1 = gpu.thread_id x
    %2 = arith.cmpi slt, %1, %taps : index
    scf.if %2 {
      %3 = gpu.thread_id x
      %4 = memref.load %w[%3] : memref<?xf32>
      %5 = gpu.thread_id x
      memref.store %4, %sw[%5] : memref<16xf32, 3>
    }
    gpu.barrier // NEEDED: gpu-missing-barrier
    %6 = gpu.global_id x
    %7 = arith.cmpi slt, %6, %n : index
    scf.if %7 {
      %8 = scf.for %10 = %c0 to %taps step %c1 iter_args(%9 = %c0_0_f32) -> (f32) {
        %11 = gpu.global_id x
        %12 = arith.addi %11, %10 : index
        %13 = memref.load %a[%12] : memref<?xf32>
        %14 = memref.load %sw[%10] : memref<16xf32, 3>
        %15 = arith.mulf %13, %14 : f32
        %16 = arith.addf %9, %15 : f32
        scf.yield %16 : f32
      }
      %17 = gpu.global_id x
      memref.store %8, %o[%17] : memref<?xf32>
    }
    gpu.return
  }
}
