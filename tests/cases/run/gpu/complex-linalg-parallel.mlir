// what: Complex numbers, a linalg op and a parallel loop with a reduction, all inside one thread.
// KERNEL: mixed
// GRID: 1 1 1
// BLOCK: 1 1 1
// LAYOUT: 0 = 0 4 1
// ARG: f32[4x2] = 3 7 5 6 7 -4 -5 -8
// ARG: f32[2x2] = 5 6 -1 -6
// ARG: f32[2x2] = 1
// ARG: f32[1] = 0
// OUTPUT: 0 = -37 35 -6 54 40 -52 -44 88
// OUTPUT: 2 = 20 -5 2 31
// OUTPUT: 3 = 32.9222617
gpu.module @kernels {
  gpu.func @mixed(%zs: memref<4xcomplex<f32>>, %m: memref<2x2xf32>, %square: memref<2x2xf32>,
                  %length: memref<1xf32>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %zero = arith.constant 0.0 : f32
    linalg.matmul ins(%m, %m : memref<2x2xf32>, memref<2x2xf32>) outs(%square : memref<2x2xf32>)
    %total = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%zero) -> f32 {
      %z = memref.load %zs[%i] : memref<4xcomplex<f32>>
      %product = complex.mul %z, %z : complex<f32>
      %mirrored = complex.conj %z : complex<f32>
      %sum = complex.add %product, %mirrored : complex<f32>
      memref.store %sum, %zs[%i] : memref<4xcomplex<f32>>
      %size = complex.abs %z : complex<f32>
      scf.reduce(%size : f32) {
      ^bb0(%a: f32, %b: f32):
        %both = arith.addf %a, %b : f32
        scf.reduce.return %both : f32
      }
    }
    memref.store %total, %length[%c0] : memref<1xf32>
    gpu.return
  }
}
