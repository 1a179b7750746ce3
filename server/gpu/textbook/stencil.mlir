// what: A five-point stencil on a tile with a halo.
gpu.module @kernels {
  gpu.func @stencil(%a: memref<34x34xf32>, %o: memref<32x32xf32>)
      workgroup(%s: memref<18x18xf32, 3>) kernel
      attributes {known_block_size = array<i32: 16, 16, 1>, known_grid_size = array<i32: 2, 2, 1>} {
    %c16 = arith.constant 16 : index
    %c324 = arith.constant 324 : index
    %c256 = arith.constant 256 : index
    %c18 = arith.constant 18 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %1 = gpu.thread_id y
    %2 = arith.muli %1, %c16 : index
    %3 = gpu.thread_id x
    %4 = arith.addi %2, %3 : index
    scf.for %5 = %4 to %c324 step %c256 {
      %6 = gpu.block_id y
      %7 = arith.muli %6, %c16 : index
      %8 = arith.divui %5, %c18 : index
      %9 = arith.addi %7, %8 : index
      %10 = gpu.block_id x
      %11 = arith.muli %10, %c16 : index
      %12 = arith.remui %5, %c18 : index
      %13 = arith.addi %11, %12 : index
      %14 = memref.load %a[%9, %13] : memref<34x34xf32>
      %15 = arith.divui %5, %c18 : index
      %16 = arith.remui %5, %c18 : index
      memref.store %14, %s[%15, %16] : memref<18x18xf32, 3>
    }
    gpu.barrier // NEEDED: gpu-missing-barrier
    %17 = gpu.thread_id y
    %18 = gpu.thread_id x
    %19 = arith.addi %18, %c1 : index
    %20 = memref.load %s[%17, %19] : memref<18x18xf32, 3>
    %21 = gpu.thread_id y
    %22 = arith.addi %21, %c2 : index
    %23 = gpu.thread_id x
    %24 = arith.addi %23, %c1 : index
    %25 = memref.load %s[%22, %24] : memref<18x18xf32, 3>
    %26 = arith.addf %20, %25 : f32
    %27 = gpu.thread_id y
    %28 = arith.addi %27, %c1 : index
    %29 = gpu.thread_id x
    %30 = memref.load %s[%28, %29] : memref<18x18xf32, 3>
    %31 = arith.addf %26, %30 : f32
    %32 = gpu.thread_id y
    %33 = arith.addi %32, %c1 : index
    %34 = gpu.thread_id x
    %35 = arith.addi %34, %c2 : index
    %36 = memref.load %s[%33, %35] : memref<18x18xf32, 3>
    %37 = arith.addf %31, %36 : f32
    %38 = gpu.global_id y
    %39 = gpu.global_id x
    memref.store %37, %o[%38, %39] : memref<32x32xf32>
    gpu.return
  }
}
