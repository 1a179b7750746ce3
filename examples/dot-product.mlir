// A dot product. The launch is outlined, and its constant sizes give the block size.
//
//   mlir-analyzer lower --to llvm-spv examples/dot-product.mlir

func.func @dot(%a: memref<1024xf32>, %b: memref<1024xf32>, %result: memref<f32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %blocks = arith.constant 16 : index
  %threads = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %one, %gz = %one)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %i = gpu.global_id x
    %x = memref.load %a[%i] : memref<1024xf32>
    %y = memref.load %b[%i] : memref<1024xf32>
    %product = arith.mulf %x, %y : f32
    %sum = gpu.subgroup_reduce add %product uniform : (f32) -> f32
    %lane = gpu.lane_id
    %leads = arith.cmpi eq, %lane, %zero : index
    scf.if %leads {
      %old = memref.atomic_rmw addf %sum, %result[] : (f32, memref<f32>) -> f32
    }
    gpu.terminator
  }
  return
}
