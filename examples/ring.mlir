// A token goes round all ranks, and each adds its own number to it. To run it on MPICH:
//
//   mlir-analyzer lower --to llvm-ir examples/ring.mlir -o ring.ll
//   clang-22 -c -Wno-override-module ring.ll && mpicc.mpich ring.o -o ring && mpiexec.mpich -n 4 ./ring

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %tag = arith.constant 7 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32

  %up = arith.addi %rank, %one : i32
  %next = arith.remsi %up, %size : i32
  %around = arith.addi %rank, %size : i32
  %down = arith.subi %around, %one : i32
  %previous = arith.remsi %down, %size : i32

  %incoming = memref.alloca() : memref<i32>
  %outgoing = memref.alloca() : memref<i32>
  %arrival = mpi.irecv(%incoming, %tag, %previous, %world) : memref<i32>, i32, i32 -> !mpi.request
  %is_first = arith.cmpi eq, %rank, %zero : i32
  scf.if %is_first {
    memref.store %rank, %outgoing[] : memref<i32>
    mpi.send(%outgoing, %tag, %next, %world) : memref<i32>, i32, i32
    mpi.wait(%arrival) : !mpi.request
    %sum = memref.load %incoming[] : memref<i32>
    func.call @print_sum(%sum) : (i32) -> ()
  } else {
    mpi.wait(%arrival) : !mpi.request
    %partial = memref.load %incoming[] : memref<i32>
    %sum = arith.addi %partial, %rank : i32
    memref.store %sum, %outgoing[] : memref<i32>
    mpi.send(%outgoing, %tag, %next, %world) : memref<i32>, i32, i32
  }
  mpi.finalize
  return %zero : i32
}

func.func private @print_sum(%sum: i32) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %sum) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  return
}

llvm.mlir.global private constant @format("sum of ranks: %d\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
