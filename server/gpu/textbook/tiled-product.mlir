// what: A tiled product of matrices of any size.
gpu.module @kernels {
  gpu.func @tiled_product(%a: memref<?x?xf32>, %m: memref<?x?xf32>, %c: memref<?x?xf32>, %M: index, %N: index, %K: index)
      workgroup(%sa: memref<16x16xf32, 3>, %sb: memref<16x16xf32, 3>) kernel
      attributes {known_block_size = array<i32: 16, 16, 1>, known_grid_size = array<i32: 4, 4, 1>} {
    %c0_0_f32 = arith.constant 0.0 : f32
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c1 = arith.constant 1 : index
    %1 = scf.for %3 = %c0 to %K step %c16 iter_args(%2 = %c0_0_f32) -> (f32) {
      %6 = gpu.global_id y
      %7 = arith.cmpi slt, %6, %M : index
      %8 = gpu.thread_id x
      %9 = arith.addi %3, %8 : index
      %10 = arith.cmpi slt, %9, %K : index
      %11 = arith.andi %7, %10 : i1
      %4 = scf.if %11 -> (f32) {
        %12 = gpu.global_id y
        %13 = gpu.thread_id x
        %14 = arith.addi %3, %13 : index
        %15 = memref.load %a[%12, %14] : memref<?x?xf32>
        scf.yield %15 : f32
      } else {
        scf.yield %c0_0_f32 : f32
      }
      %16 = gpu.thread_id y
      %17 = gpu.thread_id x
      memref.store %4, %sa[%16, %17] : memref<16x16xf32, 3>
      %20 = gpu.thread_id y
      %21 = arith.addi %3, %20 : index
      %22 = arith.cmpi slt, %21, %K : index
      %23 = gpu.global_id x
      %24 = arith.cmpi slt, %23, %N : index
      %25 = arith.andi %22, %24 : i1
      %18 = scf.if %25 -> (f32) {
        %26 = gpu.thread_id y
        %27 = arith.addi %3, %26 : index
        %28 = gpu.global_id x
        %29 = memref.load %m[%27, %28] : memref<?x?xf32>
        scf.yield %29 : f32
      } else {
        scf.yield %c0_0_f32 : f32
      }
      %30 = gpu.thread_id y
      %31 = gpu.thread_id x
      memref.store %18, %sb[%30, %31] : memref<16x16xf32, 3>
      gpu.barrier
      %32 = scf.for %34 = %c0 to %c16 step %c1 iter_args(%33 = %2) -> (f32) {
        %35 = gpu.thread_id y
        %36 = memref.load %sa[%35, %34] : memref<16x16xf32, 3>
        %37 = gpu.thread_id x
        %38 = memref.load %sb[%34, %37] : memref<16x16xf32, 3>
        %39 = arith.mulf %36, %38 : f32
        %40 = arith.addf %33, %39 : f32
        scf.yield %40 : f32
      }
      gpu.barrier // NEEDED: gpu-missing-barrier
      scf.yield %32 : f32
    }
    %41 = gpu.global_id y
    %42 = arith.cmpi slt, %41, %M : index
    %43 = gpu.global_id x
    %44 = arith.cmpi slt, %43, %N : index
    %45 = arith.andi %42, %44 : i1
    scf.if %45 {
      %46 = gpu.global_id y
      %47 = gpu.global_id x
      memref.store %1, %c[%46, %47] : memref<?x?xf32>
    }
    gpu.return
  }
}
