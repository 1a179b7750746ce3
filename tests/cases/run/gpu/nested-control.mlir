// what: Loops and branches nested in each other, also inside the condition of a while loop.
// KERNEL: nested
// GRID: 1 1 1
// BLOCK: 5 1 1
// ARG: index[4x4] = -9 4 5 -6 1 -2 0 -9 3 -5 1 -1 2 -7 -3 3
// ARG: index[5] = -1
// OUTPUT: 1 = 0 0 2 6 9
gpu.module @kernels {
  gpu.func @nested(%in: memref<4x4xindex>, %out: memref<5xindex>) kernel
      attributes {known_block_size = array<i32: 5, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %total = scf.for %i = %c0 to %t step %c1 iter_args(%outer = %c0) -> index {
      %limit = index.add %i, %c2
      %last:2 = scf.while (%j = %c0, %sum = %outer) : (index, index) -> (index, index) {
        %parity = index.and %j, %c1
        %odd = index.cmp ne(%parity, %c0)
        %weight = scf.if %odd -> index {
          %double = index.mul %j, %c2
          scf.yield %double : index
        } else {
          scf.yield %j : index
        }
        %more = index.cmp slt(%weight, %limit)
        scf.condition(%more) %j, %sum : index, index
      } do {
      ^bb0(%j: index, %sum: index):
        %column = index.rems %j, %c4
        %v = memref.load %in[%i, %column] : memref<4x4xindex>
        %positive = index.cmp sgt(%v, %c0)
        %term = scf.if %positive -> index {
          scf.yield %v : index
        } else {
          %triangle = scf.for %k = %c0 to %j step %c1 iter_args(%partial = %c0) -> index {
            %grown = index.add %partial, %k
            scf.yield %grown : index
          }
          scf.yield %triangle : index
        }
        %next_sum = index.add %sum, %term
        %next = index.add %j, %c1
        scf.yield %next, %next_sum : index, index
      }
      scf.yield %last#1 : index
    }
    memref.store %total, %out[%t] : memref<5xindex>
    gpu.return
  }
}
