// what: Masked, gathering and compressing accesses, a vector argument, and a memref of vectors.
// KERNEL: masks
// GRID: 1 1 1
// BLOCK: 1 1 1
// LAYOUT: 3 = 0 4 1
// ARG: i32[4] = 6 1 4 3
// ARG: index = 3
// ARG: i32[8] = 10 11 12 13 14 15 16 17
// ARG: i32[4x4] = -1
// ARG: i32[8] = 0
// OUTPUT: 3 = 10 11 12 3 16 11 14 3 10 1 11 3 10 11 12 9
// OUTPUT: 4 = 6 4 0 0 0 0 0 0
gpu.module @kernels {
  gpu.func @masks(%offsets: vector<4xi32>, %count: index, %in: memref<8xi32>, %out: memref<4xvector<4xi32>>,
                  %packed: memref<8xi32>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %nine = arith.constant 9 : i32
    %even = arith.constant dense<[true, false, true, false]> : vector<4xi1>
    %mask = vector.create_mask %count : vector<4xi1>
    %0 = vector.maskedload %in[%c0], %mask, %offsets : memref<8xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %1 = vector.gather %in[%c0][%offsets], %mask, %offsets
        : memref<8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %2 = vector.expandload %in[%c0], %even, %offsets : memref<8xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %3 = vector.mask %mask { vector.transfer_read %in[%c0], %nine : memref<8xi32>, vector<4xi32> }
        : vector<4xi1> -> vector<4xi32>
    affine.store %0, %out[0] : memref<4xvector<4xi32>>
    affine.store %1, %out[1] : memref<4xvector<4xi32>>
    affine.store %2, %out[2] : memref<4xvector<4xi32>>
    affine.store %3, %out[3] : memref<4xvector<4xi32>>
    vector.compressstore %packed[%c0], %even, %offsets : memref<8xi32>, vector<4xi1>, vector<4xi32>
    gpu.return
  }
}
