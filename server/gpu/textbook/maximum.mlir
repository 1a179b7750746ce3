// what: A tree of maxima.
gpu.module @kernels {
  gpu.func @maximum(%a: memref<256xf32>, %o: memref<2xf32>)
      workgroup(%s: memref<128xf32, 3>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %1 = gpu.global_id x
    %2 = memref.load %a[%1] : memref<256xf32>
    %3 = gpu.thread_id x
    memref.store %2, %s[%3] : memref<128xf32, 3>
    gpu.barrier
    %4 = gpu.block_dim x
    %5 = arith.divui %4, %c2 : index
    %6 = scf.while (%7 = %5) : (index) -> (index) {
      %8 = arith.cmpi sgt, %7, %c0 : index
      scf.condition(%8) %7 : index
    } do {
    ^bb0(%9: index):
      %10 = gpu.thread_id x
      %11 = arith.cmpi slt, %10, %9 : index
      scf.if %11 {
        %12 = gpu.thread_id x
        %13 = memref.load %s[%12] : memref<128xf32, 3>
        %14 = gpu.thread_id x
        %15 = arith.addi %14, %9 : index
        %16 = memref.load %s[%15] : memref<128xf32, 3>
        %17 = arith.maximumf %13, %16 : f32
        %18 = gpu.thread_id x
        memref.store %17, %s[%18] : memref<128xf32, 3>
      }
      gpu.barrier // NEEDED: gpu-missing-barrier
      %19 = arith.divui %9, %c2 : index
      scf.yield %19 : index
    }
    %20 = gpu.thread_id x
    %21 = arith.cmpi eq, %20, %c0 : index
    scf.if %21 {
      %22 = memref.load %s[%c0] : memref<128xf32, 3>
      %23 = gpu.block_id x
      memref.store %22, %o[%23] : memref<2xf32>
    }
    gpu.return
  }
}
