// what: A transpose through a padded tile.
gpu.module @kernels {
  gpu.func @transpose(%a: memref<?xf32>, %o: memref<?xf32>, %w: index, %h: index)
      workgroup(%s: memref<32x33xf32, 3>) kernel
      attributes {known_block_size = array<i32: 32, 8, 1>, known_grid_size = array<i32: 2, 2, 1>} {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c8 = arith.constant 8 : index
    scf.for %1 = %c0 to %c32 step %c8 {
      %2 = gpu.block_id x
      %3 = arith.muli %2, %c32 : index
      %4 = gpu.thread_id x
      %5 = arith.addi %3, %4 : index
      %6 = arith.cmpi slt, %5, %w : index
      %7 = gpu.block_id y
      %8 = arith.muli %7, %c32 : index
      %9 = gpu.thread_id y
      %10 = arith.addi %8, %9 : index
      %11 = arith.addi %10, %1 : index
      %12 = arith.cmpi slt, %11, %h : index
      %13 = arith.andi %6, %12 : i1
      scf.if %13 {
        %14 = gpu.block_id y
        %15 = arith.muli %14, %c32 : index
        %16 = gpu.thread_id y
        %17 = arith.addi %15, %16 : index
        %18 = arith.addi %17, %1 : index
        %19 = arith.muli %18, %w : index
        %20 = gpu.block_id x
        %21 = arith.muli %20, %c32 : index
        %22 = arith.addi %19, %21 : index
        %23 = gpu.thread_id x
        %24 = arith.addi %22, %23 : index
        %25 = memref.load %a[%24] : memref<?xf32>
        %26 = gpu.thread_id y
        %27 = arith.addi %26, %1 : index
        %28 = gpu.thread_id x
        memref.store %25, %s[%27, %28] : memref<32x33xf32, 3>
      }
    }
    gpu.barrier // NEEDED: gpu-missing-barrier
    scf.for %29 = %c0 to %c32 step %c8 {
      %30 = gpu.block_id y
      %31 = arith.muli %30, %c32 : index
      %32 = gpu.thread_id x
      %33 = arith.addi %31, %32 : index
      %34 = arith.cmpi slt, %33, %h : index
      %35 = gpu.block_id x
      %36 = arith.muli %35, %c32 : index
      %37 = gpu.thread_id y
      %38 = arith.addi %36, %37 : index
      %39 = arith.addi %38, %29 : index
      %40 = arith.cmpi slt, %39, %w : index
      %41 = arith.andi %34, %40 : i1
      scf.if %41 {
        %42 = gpu.thread_id x
        %43 = gpu.thread_id y
        %44 = arith.addi %43, %29 : index
        %45 = memref.load %s[%42, %44] : memref<32x33xf32, 3>
        %46 = gpu.block_id x
        %47 = arith.muli %46, %c32 : index
        %48 = gpu.thread_id y
        %49 = arith.addi %47, %48 : index
        %50 = arith.addi %49, %29 : index
        %51 = arith.muli %50, %h : index
        %52 = gpu.block_id y
        %53 = arith.muli %52, %c32 : index
        %54 = arith.addi %51, %53 : index
        %55 = gpu.thread_id x
        %56 = arith.addi %54, %55 : index
        memref.store %45, %o[%56] : memref<?xf32>
      }
    }
    gpu.return
  }
}
