// what: Broadcasts from a given lane and from the first active one, and ids that add up to the thread id.
// KERNEL: spread
// GRID: 1 1 1
// BLOCK: 8 1 1
// ARG: i32[8] = -9 6 3 -5 4 -2 6 9
// ARG: i32[4x8] = -1
// OUTPUT: 1 = -2 -2 -2 -2 -2 -2 -2 -2 -1 -1 -1 -5 -5 -5 -5 -5 0 1 2 3 4 5 6 7 1 1 1 1 1 1 1 1
gpu.module @kernels {
  gpu.func @spread(%in: memref<8xi32>, %out: memref<4x8xi32>) kernel
      attributes {known_block_size = array<i32: 8, 1, 1>} {
    %c3 = arith.constant 3 : index
    %five = arith.constant 5 : i32
    %t = gpu.thread_id x
    %v = memref.load %in[%t] : memref<8xi32>
    %fifth = gpu.subgroup_broadcast %v, specific_lane %five : i32
    affine.store %fifth, %out[0, symbol(%t)] : memref<4x8xi32>
    %late = arith.cmpi uge, %t, %c3 : index
    scf.if %late {
      %first = gpu.subgroup_broadcast %v, first_active_lane : i32
      affine.store %first, %out[1, symbol(%t)] : memref<4x8xi32>
    }
    %lane = gpu.lane_id
    %subgroup = gpu.subgroup_id : index
    %size = gpu.subgroup_size : index
    %subgroups = gpu.num_subgroups : index
    %before = index.mul %subgroup, %size
    %thread = index.add %before, %lane
    %thread32 = index.castu %thread : index to i32
    %subgroups32 = index.castu %subgroups : index to i32
    affine.store %thread32, %out[2, symbol(%t)] : memref<4x8xi32>
    affine.store %subgroups32, %out[3, symbol(%t)] : memref<4x8xi32>
    gpu.return
  }
}
