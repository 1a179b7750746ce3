// what: A kernel reads through one view what it wrote through another, in host memory and in device memory.
// OUTPUT: 42 43 42 43
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @relay(%low: memref<4xi32>, %high: memref<4xi32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %answer = arith.constant 42 : i32
      %one = arith.constant 1 : i32
      memref.store %answer, %low[%c3] : memref<4xi32>
      %seen = memref.load %high[%c0] : memref<4xi32>
      %next = arith.addi %seen, %one : i32
      memref.store %next, %high[%c1] : memref<4xi32>
      gpu.return
    }
  }
  func.func private @relay_in(%bytes: memref<64xi8>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c16 = arith.constant 16 : index
    %low = memref.view %bytes[%c4][] : memref<64xi8> to memref<4xi32>
    %high = memref.view %bytes[%c16][] : memref<64xi8> to memref<4xi32>
    gpu.launch_func @kernels::@relay blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%low : memref<4xi32>, %high : memref<4xi32>)
    %back = memref.alloca() : memref<4xi32>
    gpu.memcpy %back, %high : memref<4xi32>, memref<4xi32>
    affine.for %i = 0 to 2 {
      %cell = affine.load %back[%i] : memref<4xi32>
      vector.print %cell : i32
    }
    return
  }
  func.func @main() {
    %host = memref.alloc() : memref<64xi8>
    call @relay_in(%host) : (memref<64xi8>) -> ()
    %device = gpu.alloc () : memref<64xi8>
    call @relay_in(%device) : (memref<64xi8>) -> ()
    gpu.dealloc %device : memref<64xi8>
    return
  }
}
