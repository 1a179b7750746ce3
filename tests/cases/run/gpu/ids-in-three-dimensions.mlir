// what: Every id and size along every axis.
// KERNEL: ids
// GRID: 2 1 3
// BLOCK: 1 2 2
// ARG: index[6x2x2] = 0
// OUTPUT: 0 = 320000 320001 320010 320011 320100 320101 320110 320111 321000 321001 321010 321011 321100 321101 321110 321111 322000 322001 322010 322011 322100 322101 322110 322111
gpu.module @kernels {
  gpu.func @ids(%out: memref<6x2x2xindex>) kernel
      attributes {known_block_size = array<i32: 1, 2, 2>} {
    %x = gpu.global_id x
    %y = gpu.global_id y
    %z = gpu.global_id z
    %bx = gpu.block_id x
    %ty = gpu.thread_id y
    %tz = gpu.thread_id z
    %bz = gpu.block_id z
    %height = gpu.block_dim y
    %depth = gpu.grid_dim z
    %digits = affine.linearize_index [%depth, %height, %bz, %tz, %ty, %bx] by (10, 10, 10, 10, 10) : index
    memref.store %digits, %out[%z, %y, %x] : memref<6x2x2xindex>
    gpu.return
  }
}
