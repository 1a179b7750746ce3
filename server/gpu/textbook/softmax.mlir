// what: A softmax of each row.
gpu.module @kernels {
  gpu.func @softmax(%a: memref<?x?xf32>, %o: memref<?x?xf32>, %n: index)
      workgroup(%s: memref<128xf32, 3>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>, known_grid_size = array<i32: 4, 1, 1>} {
    %cm1000_0_f32 = arith.constant -1000.0 : f32
    %c128 = arith.constant 128 : index
    %c0 = arith.constant 0 : index
    %c7 = arith.constant 7 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %c0_0_f32 = arith.constant 0.0 : f32
    %3 = gpu.thread_id x
    %1 = scf.for %4 = %3 to %n step %c128 iter_args(%2 = %cm1000_0_f32) -> (f32) {
      %5 = gpu.block_id x
      %6 = memref.load %a[%5, %4] : memref<?x?xf32>
      %7 = arith.maximumf %2, %6 : f32
      scf.yield %7 : f32
    }
    %8 = gpu.thread_id x
    memref.store %1, %s[%8] : memref<128xf32, 3>
    gpu.barrier
    scf.for %9 = %c0 to %c7 step %c1 {
      %10 = arith.shrui %c64, %9 : index
      %11 = gpu.thread_id x
      %12 = arith.cmpi slt, %11, %10 : index
      scf.if %12 {
        %13 = gpu.thread_id x
        %14 = memref.load %s[%13] : memref<128xf32, 3>
        %15 = gpu.thread_id x
        %16 = arith.addi %15, %10 : index
        %17 = memref.load %s[%16] : memref<128xf32, 3>
        %18 = arith.maximumf %14, %17 : f32
        %19 = gpu.thread_id x
        memref.store %18, %s[%19] : memref<128xf32, 3>
      }
      gpu.barrier
    }
    %20 = memref.load %s[%c0] : memref<128xf32, 3>
    gpu.barrier // NEEDED: gpu-missing-barrier
    %23 = gpu.thread_id x
    %21 = scf.for %24 = %23 to %n step %c128 iter_args(%22 = %c0_0_f32) -> (f32) {
      %25 = gpu.block_id x
      %26 = memref.load %a[%25, %24] : memref<?x?xf32>
      %27 = arith.subf %26, %20 : f32
      %28 = math.exp %27 : f32
      %29 = arith.addf %22, %28 : f32
      scf.yield %29 : f32
    }
    %30 = gpu.thread_id x
    memref.store %21, %s[%30] : memref<128xf32, 3>
    gpu.barrier
    scf.for %31 = %c0 to %c7 step %c1 {
      %32 = arith.shrui %c64, %31 : index
      %33 = gpu.thread_id x
      %34 = arith.cmpi slt, %33, %32 : index
      scf.if %34 {
        %35 = gpu.thread_id x
        %36 = memref.load %s[%35] : memref<128xf32, 3>
        %37 = gpu.thread_id x
        %38 = arith.addi %37, %32 : index
        %39 = memref.load %s[%38] : memref<128xf32, 3>
        %40 = arith.addf %36, %39 : f32
        %41 = gpu.thread_id x
        memref.store %40, %s[%41] : memref<128xf32, 3>
      }
      gpu.barrier
    }
    %42 = gpu.thread_id x
    scf.for %43 = %42 to %n step %c128 {
      %44 = gpu.block_id x
      %45 = memref.load %a[%44, %43] : memref<?x?xf32>
      %46 = arith.subf %45, %20 : f32
      %47 = math.exp %46 : f32
      %48 = memref.load %s[%c0] : memref<128xf32, 3>
      %49 = arith.divf %47, %48 : f32
      %50 = gpu.block_id x
      memref.store %49, %o[%50, %43] : memref<?x?xf32>
    }
    gpu.return
  }
}
