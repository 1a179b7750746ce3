// what: Row sums of a matrix whose sizes only the host knows.
// KERNEL: row_sums
// GRID: 1 1 1
// BLOCK: 4 1 1
// ARG: i32[3x5] = -1 0 5 9 -9 -7 6 9 -5 -4 7 -1 -4 6 -5
// ARG: i32[4] = -1
// OUTPUT: 1 = 4 -1 3 -1
gpu.module @kernels {
  gpu.func @row_sums(%in: memref<?x?xi32>, %out: memref<?xi32>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %t = gpu.thread_id x
    %rows = memref.dim %in, %c0 : memref<?x?xi32>
    %columns = memref.dim %in, %c1 : memref<?x?xi32>
    %inside = arith.cmpi ult, %t, %rows : index
    scf.if %inside {
      %sum = scf.for %j = %c0 to %columns step %c1 iter_args(%total = %zero) -> i32 {
        %v = memref.load %in[%t, %j] : memref<?x?xi32>
        %next = arith.addi %total, %v : i32
        scf.yield %next : i32
      }
      memref.store %sum, %out[%t] : memref<?xi32>
    }
    gpu.return
  }
}
