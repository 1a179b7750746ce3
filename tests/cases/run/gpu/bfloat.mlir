// what: bf16 is rounded after each op. The buffers hold its bits.
// KERNEL: scaled
// GRID: 1 1 1
// BLOCK: 8 1 1
// ARG: i16[8] = 16256 16457 -16742 17280 14979 17097 16630 -15742
// ARG: i16[8] = 15232 16429 16658 16256 16448 16005 16294 16179
// ARG: f32[8] = 0
// OUTPUT: 1 = 16320 16652 16724 17344 16528 17176 16728 -15678
// OUTPUT: 2 = 0 2.703125 9.125 0 3 0.5 1.3125 0.5
gpu.module @kernels {
  gpu.func @scaled(%a: memref<8xbf16>, %b: memref<8xbf16>, %back: memref<8xf32>) kernel
      attributes {known_block_size = array<i32: 8, 1, 1>} {
    %factor = arith.constant 1.5 : bf16
    %t = gpu.thread_id x
    %x = memref.load %a[%t] : memref<8xbf16>
    %y = memref.load %b[%t] : memref<8xbf16>
    %sum = arith.addf %x, %y : bf16
    %product = arith.mulf %sum, %factor : bf16
    memref.store %product, %b[%t] : memref<8xbf16>
    %difference = arith.subf %sum, %x : bf16
    %wide = arith.extf %difference : bf16 to f32
    memref.store %wide, %back[%t] : memref<8xf32>
    gpu.return
  }
}
