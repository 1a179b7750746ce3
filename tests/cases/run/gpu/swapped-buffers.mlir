// what: A prefix sum that swaps two workgroup buffers through iter_args, and picks its output by select.
// KERNEL: scan
// GRID: 1 1 1
// BLOCK: 8 1 1
// ARG: i32[8] = -5 -9 5 -8 -4 0 0 -7
// ARG: i32[8] = 0
// ARG: i32[8] = 0
// OUTPUT: 1 = -5 -14 -9 -17 0 0 0 0
// OUTPUT: 2 = 0 0 0 0 -21 -21 -21 -28
!tile = memref<8xi32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @scan(%in: memref<8xi32>, %low: memref<8xi32>, %high: memref<8xi32>)
      workgroup(%first: !tile, %second: !tile) kernel
      attributes {known_block_size = array<i32: 8, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %v = memref.load %in[%t] : memref<8xi32>
    memref.store %v, %first[%t] : !tile
    gpu.barrier
    %last:2 = scf.for %round = %c0 to %c3 step %c1 iter_args(%from = %first, %to = %second) -> (!tile, !tile) {
      %distance = arith.shli %c1, %round : index
      %own = memref.load %from[%t] : !tile
      %reaches = arith.cmpi uge, %t, %distance : index
      %sum = scf.if %reaches -> i32 {
        %left = arith.subi %t, %distance : index
        %other = memref.load %from[%left] : !tile
        %both = arith.addi %own, %other : i32
        scf.yield %both : i32
      } else {
        scf.yield %own : i32
      }
      memref.store %sum, %to[%t] : !tile
      gpu.barrier
      scf.yield %to, %from : !tile, !tile
    }
    %is_low = arith.cmpi ult, %t, %c4 : index
    %out = arith.select %is_low, %low, %high : memref<8xi32>
    %total = memref.load %last#0[%t] : !tile
    memref.store %total, %out[%t] : memref<8xi32>
    gpu.return
  }
}
