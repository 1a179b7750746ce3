// what: Rank-reducing and strided subviews, a collapse, bytes viewed as integers, and a masked reduction.
// KERNEL: reshaped
// GRID: 1 1 1
// BLOCK: 2 1 1
// ARG: i32[2x3x4] = 5 -2 -9 4 0 3 -6 -1 7 7 -3 3 -8 6 -4 -3 9 1 7 -6 5 9 -8 -5
// ARG: i8[16] = 5 0 0 0 -3 -1 -1 -1 8 0 0 0 2 0 0 0
// ARG: i32[3x2] = -1
// OUTPUT: 2 = 3 -5 6 -4 -3 -24
gpu.module @kernels {
  gpu.func @reshaped(%in: memref<2x3x4xi32>, %bytes: memref<16xi8>, %out: memref<3x2xi32>) kernel
      attributes {known_block_size = array<i32: 2, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %odd = memref.subview %in[%t, 2, 1] [1, 1, 2] [1, 1, 2] : memref<2x3x4xi32> to memref<1x2xi32, strided<[4, 2], offset: ?>>
    %0 = memref.load %odd[%c0, %c1] : memref<1x2xi32, strided<[4, 2], offset: ?>>
    %flat = memref.collapse_shape %in [[0], [1, 2]] : memref<2x3x4xi32> into memref<2x12xi32>
    %count = arith.addi %t, %c1 : index
    %1 = memref.load %flat[%c1, %count] : memref<2x12xi32>
    %words = memref.view %bytes[%c4][] : memref<16xi8> to memref<3xi32>
    %all = vector.load %words[%c0] : memref<3xi32>, vector<3xi32>
    %mask = vector.create_mask %count : vector<3xi1>
    %2 = vector.mask %mask { vector.reduction <mul>, %all : vector<3xi32> into i32 } : vector<3xi1> -> i32
    affine.store %0, %out[0, symbol(%t)] : memref<3x2xi32>
    affine.store %1, %out[1, symbol(%t)] : memref<3x2xi32>
    affine.store %2, %out[2, symbol(%t)] : memref<3x2xi32>
    gpu.return
  }
}
