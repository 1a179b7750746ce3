// what: A radix sort by splits.
gpu.module @kernels {
  gpu.func @radix_sort(%a: memref<64xi32>)
      workgroup(%s: memref<64xi32, 3>, %f: memref<64xi32, 3>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    %c1_i32 = arith.constant 1 : i32
    %c64 = arith.constant 64 : index
    %c0_i32 = arith.constant 0 : i32
    %c2 = arith.constant 2 : index
    %c63 = arith.constant 63 : index
    %1 = gpu.thread_id x
    %2 = memref.load %a[%1] : memref<64xi32>
    %3 = scf.for %5 = %c0 to %c4 step %c1 iter_args(%4 = %2) -> (i32) {
      %6 = arith.index_cast %5 : index to i32
      %7 = arith.shrui %4, %6 : i32
      %8 = arith.andi %7, %c1_i32 : i32
      %9 = arith.subi %c1_i32, %8 : i32
      %10 = gpu.thread_id x
      memref.store %9, %f[%10] : memref<64xi32, 3>
      gpu.barrier
      %11 = scf.while (%12 = %c1) : (index) -> (index) {
        %13 = arith.cmpi slt, %12, %c64 : index
        scf.condition(%13) %12 : index
      } do {
      ^bb0(%14: index):
        %17 = gpu.thread_id x
        %18 = arith.cmpi sge, %17, %14 : index
        %15 = scf.if %18 -> (i32) {
          %19 = gpu.thread_id x
          %20 = arith.subi %19, %14 : index
          %21 = memref.load %f[%20] : memref<64xi32, 3>
          scf.yield %21 : i32
        } else {
          scf.yield %c0_i32 : i32
        }
        gpu.barrier
        %22 = gpu.thread_id x
        %23 = memref.load %f[%22] : memref<64xi32, 3>
        %24 = arith.addi %23, %15 : i32
        %25 = gpu.thread_id x
        memref.store %24, %f[%25] : memref<64xi32, 3>
        gpu.barrier
        %26 = arith.muli %14, %c2 : index
        scf.yield %26 : index
      }
      %27 = arith.cmpi eq, %9, %c1_i32 : i32
      %28 = gpu.thread_id x
      %29 = memref.load %f[%28] : memref<64xi32, 3>
      %30 = arith.subi %29, %c1_i32 : i32
      %31 = gpu.thread_id x
      %32 = gpu.thread_id x
      %33 = memref.load %f[%32] : memref<64xi32, 3>
      %34 = arith.index_cast %33 : i32 to index
      %35 = arith.subi %31, %34 : index
      %36 = memref.load %f[%c63] : memref<64xi32, 3>
      %37 = arith.index_cast %36 : i32 to index
      %38 = arith.addi %35, %37 : index
      %39 = arith.index_cast %30 : i32 to index
      %40 = arith.select %27, %39, %38 : index
      memref.store %4, %s[%40] : memref<64xi32, 3>
      gpu.barrier // NEEDED: gpu-missing-barrier
      %41 = gpu.thread_id x
      %42 = memref.load %s[%41] : memref<64xi32, 3>
      gpu.barrier
      scf.yield %42 : i32
    }
    %43 = gpu.thread_id x
    memref.store %3, %a[%43] : memref<64xi32>
    gpu.return
  }
}
