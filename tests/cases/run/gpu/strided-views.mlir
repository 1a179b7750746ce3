// what: A strided argument read through a subview and a transpose, and written through a reshape.
// KERNEL: views
// GRID: 1 1 1
// BLOCK: 4 2 1
// LAYOUT: 0 = 2 3 4 7 2
// ARG: i32[24] = -2 3 1 -8 -9 7 5 6 1 6 -3 -1 5 -7 -4 -7 -1 9 -7 -2 -2 8 -6 0
// ARG: i32[8] = -1
// OUTPUT: 1 = 6 -1 -1 -7 -7 -2 -7 -6
!whole = memref<3x4xi32, strided<[?, ?], offset: ?>>
!rows = memref<2x4xi32, strided<[?, ?], offset: ?>>
!turned = memref<4x2xi32, strided<[?, ?], offset: ?>>
gpu.module @kernels {
  gpu.func @views(%in: !whole, %out: memref<8xi32>) kernel
      attributes {known_block_size = array<i32: 4, 2, 1>} {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %rows = memref.subview %in[1, 0] [2, 4] [1, 1] : !whole to !rows
    %turned = memref.transpose %rows (i, j) -> (j, i) : !rows to !turned
    %grid = memref.expand_shape %out [[0, 1]] output_shape [4, 2] : memref<8xi32> into memref<4x2xi32>
    %v = memref.load %turned[%x, %y] : !turned
    memref.store %v, %grid[%x, %y] : memref<4x2xi32>
    gpu.return
  }
}
