// what: Each thread prints a line, which only OpenCL can.
// KERNEL: greet
// GRID: 1 1 1
// BLOCK: 2 1 1
// PRINTS: thread 1 holds -2.25
// REFUSED: vulkan: `gpu.printf` has no counterpart
// ARG: f32[2] = 1.5 -2.25
// OUTPUT: 0 = 1.5 -2.25
gpu.module @kernels {
  gpu.func @greet(%data: memref<2xf32>) kernel
      attributes {known_block_size = array<i32: 2, 1, 1>} {
    %t = gpu.thread_id x
    %small = arith.index_cast %t : index to i8
    %v = memref.load %data[%t] : memref<2xf32>
    gpu.printf "thread %d holds %.2f\n", %small, %v : i8, f32
    gpu.return
  }
}
