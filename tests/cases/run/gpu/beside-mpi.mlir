// what: A launch amid MPI calls that MLIR 22 cannot read, which gives the kernel a buffer and the rank.
// KERNEL: main_kernel
// GRID: 1 1 1
// BLOCK: 4 1 1
// ARG: i32[4] = -7 -2 5 -3
// ARG: i32 = 3
// OUTPUT: 0 = -8 2 16 0
func.func private @twice(%x: i32) -> i32 {
  %sum = arith.addi %x, %x : i32
  return %sum : i32
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  "mpi.init"() : () -> ()
  %rank = "mpi.comm.rank"() : () -> i32
  %data = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %v = memref.load %data[%t] : memref<4xi32>
    %shifted = arith.addi %v, %rank : i32
    %doubled = func.call @twice(%shifted) : (i32) -> i32
    memref.store %doubled, %data[%t] : memref<4xi32>
    gpu.terminator
  }
  "mpi.finalize"() : () -> ()
  return
}
