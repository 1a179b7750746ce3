// A matrix transpose through a tile in workgroup memory.
//
//   mlir-analyzer lower --to spirv-asm --api vulkan examples/transpose.mlir
//
// Remove the barrier to see the warning about the race that it prevents.

!matrix = memref<64x64xf32>
!tile = memref<16x16xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  gpu.func @transpose(%in: !matrix, %out: !matrix) workgroup(%tile : !tile) kernel
      attributes {known_block_size = array<i32: 16, 16, 1>, known_grid_size = array<i32: 4, 4, 1>} {
    %size = arith.constant 16 : index
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %block_x = gpu.block_id x
    %block_y = gpu.block_id y
    %left = arith.muli %block_x, %size : index
    %top = arith.muli %block_y, %size : index

    %row = arith.addi %top, %y : index
    %column = arith.addi %left, %x : index
    %value = memref.load %in[%row, %column] : !matrix
    memref.store %value, %tile[%y, %x] : !tile
    gpu.barrier

    %new_row = arith.addi %left, %y : index
    %new_column = arith.addi %top, %x : index
    %turned = memref.load %tile[%x, %y] : !tile
    memref.store %turned, %out[%new_row, %new_column] : !matrix
    gpu.return
  }
}
