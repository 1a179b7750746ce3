// what: An inclusive scan in one buffer.
gpu.module @kernels {
  gpu.func @scan(%a: memref<64xi32>, %o: memref<64xi32>)
      workgroup(%s: memref<64xi32, 3>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %c1 = arith.constant 1 : index
    %c0_i32 = arith.constant 0 : i32
    %c2 = arith.constant 2 : index
    %1 = gpu.thread_id x
    %2 = memref.load %a[%1] : memref<64xi32>
    %3 = gpu.thread_id x
    memref.store %2, %s[%3] : memref<64xi32, 3>
    gpu.barrier
    %4 = scf.while (%5 = %c1) : (index) -> (index) {
      %6 = gpu.block_dim x
      %7 = arith.cmpi slt, %5, %6 : index
      scf.condition(%7) %5 : index
    } do {
    ^bb0(%8: index):
      %11 = gpu.thread_id x
      %12 = arith.cmpi sge, %11, %8 : index
      %9 = scf.if %12 -> (i32) {
        %13 = gpu.thread_id x
        %14 = arith.subi %13, %8 : index
        %15 = memref.load %s[%14] : memref<64xi32, 3>
        scf.yield %15 : i32
      } else {
        scf.yield %c0_i32 : i32
      }
      gpu.barrier // NEEDED: gpu-missing-barrier
      %16 = gpu.thread_id x
      %17 = memref.load %s[%16] : memref<64xi32, 3>
      %18 = arith.addi %17, %9 : i32
      %19 = gpu.thread_id x
      memref.store %18, %s[%19] : memref<64xi32, 3>
      gpu.barrier
      %20 = arith.muli %8, %c2 : index
      scf.yield %20 : index
    }
    %21 = gpu.thread_id x
    %22 = memref.load %s[%21] : memref<64xi32, 3>
    %23 = gpu.thread_id x
    memref.store %22, %o[%23] : memref<64xi32>
    gpu.return
  }
}
