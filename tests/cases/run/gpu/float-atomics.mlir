// what: Float atomics, a generic atomic and an exchange, on global and workgroup memory.
// KERNEL: statistics
// GRID: 2 1 1
// BLOCK: 16 1 1
// ARG: f32[32] = 2.25 1.25 2.25 -2 1 -1 0.25 2 -1 1 -1.5 -0.75 2.25 -0.25 0 -1 -1.75 -0.25 0.5 -0.25 1.25 -0.75 0.5 1.25 2 -0.25 -2.25 1 0.25 1.75 -0.25 -0.75
// ARG: f32[4] = 0 -100 0 0
// ARG: i32[3] = 100 0 0
// OUTPUT: 1 = 6.75 2.25 53.9375 2.5
// OUTPUT: 2 = -9 -3 0
!cell = memref<f32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @statistics(%in: memref<32xf32>, %floats: memref<4xf32>, %ints: memref<3xi32>)
      workgroup(%partial: !cell) kernel
      attributes {known_block_size = array<i32: 16, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %zero = arith.constant 0.0 : f32
    %mark = arith.constant 2.5 : f32
    %four = arith.constant 4.0 : f32
    %t = gpu.thread_id x
    %g = gpu.global_id x
    %v = memref.load %in[%g] : memref<32xf32>
    %leads = arith.cmpi eq, %t, %c0 : index
    scf.if %leads {
      memref.store %zero, %partial[] : !cell
    }
    gpu.barrier
    %0 = memref.atomic_rmw addf %v, %partial[] : (f32, !cell) -> f32
    gpu.barrier
    scf.if %leads {
      %sum = memref.load %partial[] : !cell
      %old = memref.atomic_rmw addf %sum, %floats[%c0] : (f32, memref<4xf32>) -> f32
    }
    %1 = memref.atomic_rmw maximumf %v, %floats[%c1] : (f32, memref<4xf32>) -> f32
    %2 = memref.generic_atomic_rmw %floats[%c2] : memref<4xf32> {
    ^bb0(%old: f32):
      %new = math.fma %v, %v, %old : f32
      memref.atomic_yield %new : f32
    }
    %3 = memref.atomic_rmw assign %mark, %floats[%c3] : (f32, memref<4xf32>) -> f32
    %scaled = arith.mulf %v, %four : f32
    %whole = arith.fptosi %scaled : f32 to i32
    %4 = memref.atomic_rmw mins %whole, %ints[%c0] : (i32, memref<3xi32>) -> i32
    %5 = memref.atomic_rmw xori %whole, %ints[%c1] : (i32, memref<3xi32>) -> i32
    gpu.return
  }
}
