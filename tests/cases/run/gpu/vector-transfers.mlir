// what: Transfers that run past both edges of their memrefs, one of them transposed.
// KERNEL: turn
// GRID: 1 1 1
// BLOCK: 2 2 1
// ARG: f32[3x5] = -4 -1 -5 4 3 7 6 9 9 8 -7 -9 0 -3 7
// ARG: f32[5x3] = -1
// ARG: f32[2x2] = 0
// OUTPUT: 1 = -8 14 -14 -2 12 -18 -10 18 0 8 18 -6 6 16 14
// OUTPUT: 2 = 25 14 -17 10.5
gpu.module @kernels {
  gpu.func @turn(%in: memref<3x5xf32>, %out: memref<5x3xf32>, %sums: memref<2x2xf32>) kernel
      attributes {known_block_size = array<i32: 2, 2, 1>} {
    %padding = arith.constant 0.5 : f32
    %zero = arith.constant 0.0 : f32
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %row = affine.apply affine_map<(d0) -> (d0 * 2)>(%y)
    %column = affine.apply affine_map<(d0) -> (d0 * 4)>(%x)
    %tile = vector.transfer_read %in[%row, %column], %padding : memref<3x5xf32>, vector<2x4xf32>
    %twice = arith.addf %tile, %tile : vector<2x4xf32>
    vector.transfer_write %twice, %out[%column, %row] {permutation_map = affine_map<(d0, d1) -> (d1, d0)>}
        : vector<2x4xf32>, memref<5x3xf32>
    %sum = vector.multi_reduction <add>, %tile, %zero [0, 1] : vector<2x4xf32> to f32
    memref.store %sum, %sums[%y, %x] : memref<2x2xf32>
    gpu.return
  }
}
