// The difference to the next element, with more threads than elements.
// SWAP: %i %next
// SWAP: %c0 %c1
// SWAP: %in %out

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @differences(%in: memref<40xi32>, %out: memref<40xi32>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = arith.constant 40 : index
      %i = gpu.global_id x
      %next = arith.addi %i, %c1 : index
      %inside = arith.cmpi ult, %next, %n : index
      scf.if %inside {
        %a = memref.load %in[%i] : memref<40xi32>
        %b = memref.load %in[%next] : memref<40xi32>
        %difference = arith.subi %b, %a : i32
        memref.store %difference, %out[%i] : memref<40xi32>
      }
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index // KEEP
    %c1 = arith.constant 1 : index // KEEP
    %blocks = arith.constant 3 : index
    %threads = arith.constant 16 : index
    %in = memref.alloc() : memref<40xi32>
    %out = memref.alloc() : memref<40xi32>
    affine.for %cell = 0 to 40 {
      %number = arith.index_cast %cell : index to i32
      %square = arith.muli %number, %number : i32 // KEEP
      memref.store %square, %in[%cell] : memref<40xi32> // KEEP
    }
    %none = arith.constant 0 : i32 // KEEP
    linalg.fill ins(%none : i32) outs(%out : memref<40xi32>) // KEEP
    gpu.launch_func @kernels::@differences blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1) // KEEP
        args(%in : memref<40xi32>, %out : memref<40xi32>)
    %all = vector.load %out[%c0] : memref<40xi32>, vector<40xi32> // KEEP
    vector.print %all : vector<40xi32>
    return
  }
}
