// what: A tree search for the position of the maximum.
gpu.module @kernels {
  gpu.func @argmax(%a: memref<64xf32>, %o: memref<1xi32>)
      workgroup(%s: memref<64xf32, 3>, %at: memref<64xi32, 3>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %1 = gpu.thread_id x
    %2 = memref.load %a[%1] : memref<64xf32>
    %3 = gpu.thread_id x
    memref.store %2, %s[%3] : memref<64xf32, 3>
    %4 = gpu.thread_id x
    %5 = gpu.thread_id x
    %6 = arith.index_cast %4 : index to i32
    memref.store %6, %at[%5] : memref<64xi32, 3>
    gpu.barrier
    %7 = gpu.block_dim x
    %8 = arith.divui %7, %c2 : index
    %9 = scf.while (%10 = %8) : (index) -> (index) {
      %11 = arith.cmpi sgt, %10, %c0 : index
      scf.condition(%11) %10 : index
    } do {
    ^bb0(%12: index):
      %13 = gpu.thread_id x
      %14 = arith.cmpi slt, %13, %12 : index
      scf.if %14 {
        %15 = gpu.thread_id x
        %16 = arith.addi %15, %12 : index
        %17 = memref.load %s[%16] : memref<64xf32, 3>
        %18 = gpu.thread_id x
        %19 = memref.load %s[%18] : memref<64xf32, 3>
        %20 = arith.cmpf ogt, %17, %19 : f32
        scf.if %20 {
          %21 = gpu.thread_id x
          %22 = arith.addi %21, %12 : index
          %23 = memref.load %s[%22] : memref<64xf32, 3>
          %24 = gpu.thread_id x
          memref.store %23, %s[%24] : memref<64xf32, 3>
          %25 = gpu.thread_id x
          %26 = arith.addi %25, %12 : index
          %27 = memref.load %at[%26] : memref<64xi32, 3>
          %28 = gpu.thread_id x
          memref.store %27, %at[%28] : memref<64xi32, 3>
        }
      }
      gpu.barrier // NEEDED: gpu-missing-barrier
      %29 = arith.divui %12, %c2 : index
      scf.yield %29 : index
    }
    %30 = gpu.thread_id x
    %31 = arith.cmpi eq, %30, %c0 : index
    scf.if %31 {
      %32 = memref.load %at[%c0] : memref<64xi32, 3>
      memref.store %32, %o[%c0] : memref<1xi32>
    }
    gpu.return
  }
}
