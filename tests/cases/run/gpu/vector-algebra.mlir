// what: A contraction, an outer product, and ops that rearrange lanes.
// KERNEL: algebra
// GRID: 1 1 1
// BLOCK: 1 1 1
// ARG: index = 2
// ARG: i32[2x3] = 6 -1 1 2 7 -9
// ARG: i32[3x4] = 0 3 -1 8 9 6 -1 7 -8 3 -4 -5
// ARG: i32[12x4] = -1
// OUTPUT: 3 = -17 135 16 22 -7 29 39 113 -17 16 -7 39 135 -7 29 113 -17 34 -13 87 135 28 27 129 -17 135 16 22 -7 29 39 113 135 22 29 113 113 -17 22 -7 135 22 -7 113 654311424 -100663297 268435456 -268435457
gpu.module @kernels {
  gpu.func @algebra(%lane: index, %as: memref<2x3xi32>, %bs: memref<3x4xi32>, %out: memref<12x4xi32>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c6 = arith.constant 6 : index
    %zeros = arith.constant dense<0> : vector<4xi32>
    %a = vector.load %as[%c0, %c0] : memref<2x3xi32>, vector<2x3xi32>
    %b = vector.load %bs[%c0, %c0] : memref<3x4xi32>, vector<3x4xi32>
    %steps = vector.step : vector<4xindex>
    %offsets = arith.index_cast %steps : vector<4xindex> to vector<4xi32>
    %start = vector.broadcast %offsets : vector<4xi32> to vector<2x4xi32>
    %c = vector.contract {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]
    } %a, %b, %start : vector<2x3xi32>, vector<3x4xi32> into vector<2x4xi32>
    %turned = vector.transpose %c, [1, 0] : vector<2x4xi32> to vector<4x2xi32>
    %flat = vector.shape_cast %turned : vector<4x2xi32> to vector<2x4xi32>
    vector.store %flat, %out[%c0, %c0] : memref<12x4xi32>, vector<2x4xi32>

    %pair = vector.extract %turned[%lane] : vector<2xi32> from vector<4x2xi32>
    %patched = vector.insert_strided_slice %pair, %c {offsets = [1, 1], strides = [1]} : vector<2xi32> into vector<2x4xi32>
    vector.store %patched, %out[%c2, %c0] : memref<12x4xi32>, vector<2x4xi32>

    %slice = vector.extract_strided_slice %a {offsets = [0, 0], sizes = [2, 1], strides = [1, 1]}
        : vector<2x3xi32> to vector<2x1xi32>
    %column = vector.shape_cast %slice : vector<2x1xi32> to vector<2xi32>
    %row = vector.extract %b[0] : vector<4xi32> from vector<3x4xi32>
    %outer = vector.outerproduct %column, %row, %c : vector<2xi32>, vector<4xi32>
    vector.store %outer, %out[%c4, %c0] : memref<12x4xi32>, vector<2x4xi32>

    %top = vector.extract %c[0] : vector<4xi32> from vector<2x4xi32>
    %bottom = vector.extract %c[1] : vector<4xi32> from vector<2x4xi32>
    %woven = vector.interleave %top, %bottom : vector<4xi32> -> vector<8xi32>
    %rows = vector.shape_cast %woven : vector<8xi32> to vector<2x4xi32>
    vector.store %rows, %out[%c6, %c0] : memref<12x4xi32>, vector<2x4xi32>

    %largest = vector.multi_reduction <maxsi>, %c, %zeros [0] : vector<2x4xi32> to vector<4xi32>
    %mixed = vector.shuffle %top, %bottom [7, 0, 5, 2] : vector<4xi32>, vector<4xi32>
    %picked = vector.extract %top[%lane] : i32 from vector<4xi32>
    %replaced = vector.insert %picked, %bottom[%lane] : i32 into vector<4xi32>
    %bytes = vector.bitcast %top : vector<4xi32> to vector<16xi8>
    %reversed = vector.shuffle %bytes, %bytes [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]
        : vector<16xi8>, vector<16xi8>
    %words = vector.bitcast %reversed : vector<16xi8> to vector<4xi32>
    affine.vector_store %largest, %out[8, 0] : memref<12x4xi32>, vector<4xi32>
    affine.vector_store %mixed, %out[9, 0] : memref<12x4xi32>, vector<4xi32>
    affine.vector_store %replaced, %out[10, 0] : memref<12x4xi32>, vector<4xi32>
    affine.vector_store %words, %out[11, 0] : memref<12x4xi32>, vector<4xi32>
    gpu.return
  }
}
