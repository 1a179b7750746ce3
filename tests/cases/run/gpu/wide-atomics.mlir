// what: Atomics on 64-bit integers and floats.
// KERNEL: totals
// GRID: 1 1 1
// BLOCK: 8 1 1
// ARG: i64[8] = 1099511627768 1099511627775 1099511627779 1099511627781 1099511627783 1099511627771 1099511627778 1099511627782
// ARG: i64[1] = 0
// ARG: f64[1] = 0
// OUTPUT: 1 = 8796093022217
// OUTPUT: 2 = 8.79609302e+12
gpu.module @kernels {
  gpu.func @totals(%in: memref<8xi64>, %exact: memref<1xi64>, %rounded: memref<1xf64>) kernel
      attributes {known_block_size = array<i32: 8, 1, 1>} {
    %c0 = arith.constant 0 : index
    %t = gpu.thread_id x
    %v = memref.load %in[%t] : memref<8xi64>
    %f = arith.sitofp %v : i64 to f64
    %0 = memref.atomic_rmw addi %v, %exact[%c0] : (i64, memref<1xi64>) -> i64
    %1 = memref.atomic_rmw addf %f, %rounded[%c0] : (f64, memref<1xf64>) -> f64
    gpu.return
  }
}
