// what: Collatz step counts with cf branches, an early return, a switch and an assertion.
// KERNEL: collatz
// GRID: 1 1 1
// BLOCK: 8 1 1
// ARG: i32[8] = 1 6 0 7 27 -3 9 2
// ARG: i32[8] = -1
// OUTPUT: 1 = 100 208 -1 16 211 -1 19 1
gpu.module @kernels {
  gpu.func @collatz(%in: memref<8xi32>, %out: memref<8xi32>) kernel
      attributes {known_block_size = array<i32: 8, 1, 1>} {
    %c4 = arith.constant 4 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    %t = gpu.thread_id x
    %start = memref.load %in[%t] : memref<8xi32>
    %positive = arith.cmpi sgt, %start, %zero : i32
    cf.cond_br %positive, ^test(%start, %zero : i32, i32), ^leave
  ^leave:
    gpu.return
  ^test(%n: i32, %count: i32):
    cf.assert %positive, "the start is positive"
    %done = arith.cmpi eq, %n, %one : i32
    cf.cond_br %done, ^store, ^step
  ^step:
    %more = arith.addi %count, %one : i32
    %parity = arith.andi %n, %one : i32
    cf.switch %parity : i32, [default: ^odd, 0: ^even]
  ^even:
    %half = arith.shrui %n, %one : i32
    cf.br ^test(%half, %more : i32, i32)
  ^odd:
    %triple = arith.muli %n, %three : i32
    %next = arith.addi %triple, %one : i32
    cf.br ^test(%next, %more : i32, i32)
  ^store:
    %which = index.remu %t, %c4
    %bonus = scf.index_switch %which -> i32
    case 0 {
      %hundred = arith.constant 100 : i32
      scf.yield %hundred : i32
    }
    case 1 {
      %twice = arith.constant 200 : i32
      scf.yield %twice : i32
    }
    default {
      scf.yield %zero : i32
    }
    %result = arith.addi %count, %bonus : i32
    memref.store %result, %out[%t] : memref<8xi32>
    gpu.return
  }
}
