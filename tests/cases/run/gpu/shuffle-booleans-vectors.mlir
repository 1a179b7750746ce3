// what: Shuffles of an i1 and of a vector, with a width that is an argument, inside a device function.
// KERNEL: neighbours
// GRID: 1 1 1
// BLOCK: 8 1 1
// ARG: i32 = 6
// ARG: i8 = 1
// ARG: i8[8] = 1 0 0 1 1 1 0 1
// ARG: i32[8x3] = 6 -8 3 5 5 7 -6 1 6 -3 -6 0 -8 -5 7 3 7 6 7 -4 -1 2 -4 8
// OUTPUT: 2 = 1 1 0 0 0 0 1 0
// OUTPUT: 3 = 5 5 7 -6 1 6 -3 -6 0 -8 -5 7 3 7 6 3 7 6 7 -4 -1 2 -4 8
gpu.module @kernels {
  func.func private @from_next(%flag: i1, %row: vector<3xi32>, %width: i32) -> (i1, vector<3xi32>) {
    %one = arith.constant 1 : i32
    %next_flag, %valid = gpu.shuffle down %flag, %one, %width : i1
    %next_row, %also_valid = gpu.shuffle down %row, %one, %width : vector<3xi32>
    %kept_flag = arith.select %valid, %next_flag, %flag : i1
    %kept_row = arith.select %also_valid, %next_row, %row : vector<3xi32>
    return %kept_flag, %kept_row : i1, vector<3xi32>
  }

  gpu.func @neighbours(%width: i32, %invert: i1, %flags: memref<8xi1>, %rows: memref<8x3xi32>) kernel
      attributes {known_block_size = array<i32: 8, 1, 1>} {
    %c0 = arith.constant 0 : index
    %t = gpu.thread_id x
    %flag = memref.load %flags[%t] : memref<8xi1>
    %row = vector.load %rows[%t, %c0] : memref<8x3xi32>, vector<3xi32>
    %next:2 = func.call @from_next(%flag, %row, %width) : (i1, vector<3xi32>, i32) -> (i1, vector<3xi32>)
    %result = arith.xori %next#0, %invert : i1
    memref.store %result, %flags[%t] : memref<8xi1>
    vector.store %next#1, %rows[%t, %c0] : memref<8x3xi32>, vector<3xi32>
    gpu.return
  }
}
