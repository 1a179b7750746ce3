// what: Gaussian elimination, with a row for each thread.
gpu.module @kernels {
  gpu.func @elimination(%a: memref<32x32xf32>)
      workgroup(%s: memref<32x32xf32, 3>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c1 = arith.constant 1 : index
    scf.for %1 = %c0 to %c32 step %c1 {
      %2 = gpu.thread_id x
      %3 = memref.load %a[%2, %1] : memref<32x32xf32>
      %4 = gpu.thread_id x
      memref.store %3, %s[%4, %1] : memref<32x32xf32, 3>
    }
    gpu.barrier
    scf.for %5 = %c0 to %c32 step %c1 {
      %6 = gpu.thread_id x
      %7 = arith.cmpi sgt, %6, %5 : index
      scf.if %7 {
        %8 = gpu.thread_id x
        %9 = memref.load %s[%8, %5] : memref<32x32xf32, 3>
        %10 = memref.load %s[%5, %5] : memref<32x32xf32, 3>
        %11 = arith.divf %9, %10 : f32
        scf.for %12 = %5 to %c32 step %c1 {
          %13 = gpu.thread_id x
          %14 = memref.load %s[%13, %12] : memref<32x32xf32, 3>
          %15 = memref.load %s[%5, %12] : memref<32x32xf32, 3>
          %16 = arith.mulf %11, %15 : f32
          %17 = arith.subf %14, %16 : f32
          %18 = gpu.thread_id x
          memref.store %17, %s[%18, %12] : memref<32x32xf32, 3>
        }
      }
      gpu.barrier // NEEDED: gpu-missing-barrier
    }
    scf.for %19 = %c0 to %c32 step %c1 {
      %20 = gpu.thread_id x
      %21 = memref.load %s[%20, %19] : memref<32x32xf32, 3>
      %22 = gpu.thread_id x
      memref.store %21, %a[%22, %19] : memref<32x32xf32>
    }
    gpu.return
  }
}
