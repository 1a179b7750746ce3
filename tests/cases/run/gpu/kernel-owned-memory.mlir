// what: An alloca with no memory space, a workgroup alloc, a workgroup global, a constant table and a copy.
// KERNEL: owned
// GRID: 1 1 1
// BLOCK: 8 1 1
// ARG: i32[8] = -5 -3 6 2 0 3 0 9
// ARG: i32[8] = -1
// OUTPUT: 1 = 24 6 14 0 13 54 3 -35
!tile = memref<8xi32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  memref.global "private" constant @weights : memref<8xi32> = dense<[3, 1, 4, 1, 5, 9, 2, 6]>
  memref.global "private" @ring : !tile = uninitialized

  gpu.func @owned(%in: memref<8xi32>, %out: memref<8xi32>) kernel
      attributes {known_block_size = array<i32: 8, 1, 1>} {
    %t = gpu.thread_id x
    %tile = memref.alloc() : !tile
    %ring = memref.get_global @ring : !tile
    %weights = memref.get_global @weights : memref<8xi32>
    %own = memref.alloca() : memref<8xi32>
    memref.copy %weights, %own : memref<8xi32> to memref<8xi32>
    %v = memref.load %in[%t] : memref<8xi32>
    memref.store %v, %tile[%t] : !tile
    memref.store %v, %ring[%t] : !tile
    gpu.barrier
    %mirrored = affine.load %tile[7 - symbol(%t)] : !tile
    %next = affine.load %ring[(symbol(%t) + 1) mod 8] : !tile
    %weight = memref.load %own[%t] : memref<8xi32>
    %product = arith.muli %mirrored, %weight : i32
    %sum = arith.addi %product, %next : i32
    memref.store %sum, %out[%t] : memref<8xi32>
    memref.dealloc %tile : !tile
    gpu.return
  }
}
