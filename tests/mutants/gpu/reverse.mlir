// Reverses the groups of four in a row, with vectors, through workgroup memory.
// SWAP: %start %mirror %t
// SWAP: %c4 %c1
// SWAP: %in %out

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @reverse(%in: memref<64xi32>, %out: memref<64xi32>)
        workgroup(%row: memref<64xi32, #gpu.address_space<workgroup>>) kernel {
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %last = arith.constant 60 : index
      %t = gpu.thread_id x
      %start = arith.muli %t, %c4 : index
      %mirror = arith.subi %last, %start : index
      %own = vector.load %in[%start] : memref<64xi32>, vector<4xi32>
      vector.store %own, %row[%start] : memref<64xi32, #gpu.address_space<workgroup>>, vector<4xi32>
      gpu.barrier
      %other = vector.load %row[%mirror] : memref<64xi32, #gpu.address_space<workgroup>>, vector<4xi32>
      vector.store %other, %out[%start] : memref<64xi32>, vector<4xi32>
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index // KEEP
    %c1 = arith.constant 1 : index // KEEP
    %blocks = arith.constant 1 : index
    %threads = arith.constant 16 : index
    %in = memref.alloc() : memref<64xi32>
    %out = memref.alloc() : memref<64xi32>
    affine.for %cell = 0 to 64 {
      %number = arith.index_cast %cell : index to i32
      %square = arith.muli %number, %number : i32 // KEEP
      memref.store %square, %in[%cell] : memref<64xi32> // KEEP
    }
    %none = arith.constant 0 : i32 // KEEP
    linalg.fill ins(%none : i32) outs(%out : memref<64xi32>) // KEEP
    gpu.launch_func @kernels::@reverse blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1) // KEEP
        args(%in : memref<64xi32>, %out : memref<64xi32>)
    %all = vector.load %out[%c0] : memref<64xi32>, vector<64xi32> // KEEP
    vector.print %all : vector<64xi32>
    return
  }
}
