// what: All shortest paths. Row and column k are written back unchanged.
gpu.module @kernels {
  gpu.func @shortest_paths(%a: memref<8x8xi32>)
      workgroup(%s: memref<8x8xi32, 3>) kernel
      attributes {known_block_size = array<i32: 8, 8, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c1 = arith.constant 1 : index
    %1 = gpu.thread_id y
    %2 = gpu.thread_id x
    %3 = memref.load %a[%1, %2] : memref<8x8xi32>
    %4 = gpu.thread_id y
    %5 = gpu.thread_id x
    memref.store %3, %s[%4, %5] : memref<8x8xi32, 3>
    gpu.barrier
    scf.for %6 = %c0 to %c8 step %c1 {
      %7 = gpu.thread_id y
      %8 = gpu.thread_id x
      %9 = memref.load %s[%7, %8] : memref<8x8xi32, 3>
      %10 = gpu.thread_id y
      %11 = memref.load %s[%10, %6] : memref<8x8xi32, 3>
      %12 = gpu.thread_id x
      %13 = memref.load %s[%6, %12] : memref<8x8xi32, 3>
      %14 = arith.addi %11, %13 : i32
      %15 = arith.minsi %9, %14 : i32
      %16 = gpu.thread_id y
      %17 = gpu.thread_id x
      memref.store %15, %s[%16, %17] : memref<8x8xi32, 3>
      gpu.barrier // NEEDED: gpu-missing-barrier
    }
    %18 = gpu.thread_id y
    %19 = gpu.thread_id x
    %20 = memref.load %s[%18, %19] : memref<8x8xi32, 3>
    %21 = gpu.thread_id y
    %22 = gpu.thread_id x
    memref.store %20, %a[%21, %22] : memref<8x8xi32>
    gpu.return
  }
}
