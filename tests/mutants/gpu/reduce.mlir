// Each block sums its part in a tree, in workgroup memory.
// SWAP: %t %other %global %block
// SWAP: %c0 %c1
// SWAP: %half %width

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @reduce(%in: memref<64xi32>, %out: memref<2xi32>)
        workgroup(%sums: memref<32xi32, #gpu.address_space<workgroup>>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index // KEEP
      %half = arith.constant 16 : index
      %levels = arith.constant 5 : index
      %t = gpu.thread_id x
      %block = gpu.block_id x
      %global = gpu.global_id x
      %own = memref.load %in[%global] : memref<64xi32>
      memref.store %own, %sums[%t] : memref<32xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      scf.for %level = %c0 to %levels step %c1 {
        %width = arith.shrui %half, %level : index
        %adds = arith.cmpi ult, %t, %width : index
        scf.if %adds {
          %other = arith.addi %t, %width : index
          %a = memref.load %sums[%t] : memref<32xi32, #gpu.address_space<workgroup>>
          %b = memref.load %sums[%other] : memref<32xi32, #gpu.address_space<workgroup>>
          %sum = arith.addi %a, %b : i32
          memref.store %sum, %sums[%t] : memref<32xi32, #gpu.address_space<workgroup>>
        }
        gpu.barrier
      }
      %leads = arith.cmpi eq, %t, %c0 : index
      scf.if %leads {
        %total = memref.load %sums[%c0] : memref<32xi32, #gpu.address_space<workgroup>>
        memref.store %total, %out[%block] : memref<2xi32>
      }
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index // KEEP
    %c1 = arith.constant 1 : index // KEEP
    %blocks = arith.constant 2 : index
    %threads = arith.constant 32 : index
    %in = memref.alloc() : memref<64xi32>
    %out = memref.alloc() : memref<2xi32>
    affine.for %cell = 0 to 64 {
      %number = arith.index_cast %cell : index to i32
      %square = arith.muli %number, %number : i32 // KEEP
      memref.store %square, %in[%cell] : memref<64xi32> // KEEP
    }
    %none = arith.constant 0 : i32 // KEEP
    linalg.fill ins(%none : i32) outs(%out : memref<2xi32>) // KEEP
    gpu.launch_func @kernels::@reduce blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1) // KEEP
        args(%in : memref<64xi32>, %out : memref<2xi32>)
    %all = vector.load %out[%c0] : memref<2xi32>, vector<2xi32> // KEEP
    vector.print %all : vector<2xi32>
    return
  }
}
