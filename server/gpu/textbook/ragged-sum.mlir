// what: A tree of sums over an input of any length.
gpu.module @kernels {
  gpu.func @ragged_sum(%a: memref<?xf32>, %o: memref<?xf32>, %n: index)
      workgroup(%s: memref<256xf32, 3>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>, known_grid_size = array<i32: 4, 1, 1>} {
    %c0_0_f32 = arith.constant 0.0 : f32
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %1 = gpu.block_id x
    %2 = gpu.block_dim x
    %3 = arith.muli %1, %2 : index
    %4 = gpu.thread_id x
    %5 = arith.addi %3, %4 : index
    %6 = gpu.thread_id x
    memref.store %c0_0_f32, %s[%6] : memref<256xf32, 3> // NEEDED: gpu-unwritten-read
    %7 = arith.cmpi slt, %5, %n : index
    scf.if %7 {
      %8 = memref.load %a[%5] : memref<?xf32>
      %9 = gpu.thread_id x
      memref.store %8, %s[%9] : memref<256xf32, 3>
    }
    gpu.barrier
    %10 = gpu.block_dim x
    %11 = arith.divui %10, %c2 : index
    %12 = scf.while (%13 = %11) : (index) -> (index) {
      %14 = arith.cmpi sgt, %13, %c0 : index
      scf.condition(%14) %13 : index
    } do {
    ^bb0(%15: index):
      %16 = gpu.thread_id x
      %17 = arith.cmpi slt, %16, %15 : index
      scf.if %17 {
        %18 = gpu.thread_id x
        %19 = memref.load %s[%18] : memref<256xf32, 3>
        %20 = gpu.thread_id x
        %21 = arith.addi %20, %15 : index
        %22 = memref.load %s[%21] : memref<256xf32, 3>
        %23 = arith.addf %19, %22 : f32
        %24 = gpu.thread_id x
        memref.store %23, %s[%24] : memref<256xf32, 3>
      }
      gpu.barrier
      %25 = arith.divui %15, %c2 : index
      scf.yield %25 : index
    }
    %26 = gpu.thread_id x
    %27 = arith.cmpi eq, %26, %c0 : index
    scf.if %27 {
      %28 = memref.load %s[%c0] : memref<256xf32, 3>
      %29 = gpu.block_id x
      memref.store %28, %o[%29] : memref<?xf32>
    }
    gpu.return
  }
}
