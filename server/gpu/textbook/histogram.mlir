// what: A histogram in workgroup memory, merged with atomics.
gpu.module @kernels {
  gpu.func @histogram(%a: memref<?xi32>, %h: memref<256xi32>, %n: index)
      workgroup(%s: memref<256xi32, 3>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %1 = gpu.thread_id x
    memref.store %c0_i32, %s[%1] : memref<256xi32, 3>
    gpu.barrier // NEEDED: gpu-missing-barrier
    %2 = gpu.global_id x
    %3 = arith.cmpi slt, %2, %n : index
    scf.if %3 {
      %4 = gpu.global_id x
      %5 = memref.load %a[%4] : memref<?xi32>
      %6 = arith.index_cast %5 : i32 to index
      %7 = memref.atomic_rmw addi %c1_i32, %s[%6] : (i32, memref<256xi32, 3>) -> i32
    }
    gpu.barrier
    %8 = gpu.thread_id x
    %9 = gpu.thread_id x
    %10 = memref.load %s[%9] : memref<256xi32, 3>
    %11 = memref.atomic_rmw addi %10, %h[%8] : (i32, memref<256xi32>) -> i32
    gpu.return
  }
}
