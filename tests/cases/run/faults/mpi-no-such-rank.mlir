// what: The last rank sends to the one after it.
// SAYS: on rank 1, there is no rank 2
// RANKS: 2
memref.global "private" @numbers : memref<i32> = dense<0>
func.func @main() {
  %numbers = memref.get_global @numbers : memref<i32>
  %zero = memref.load %numbers[] : memref<i32>
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %sum = arith.addi %rank, %zero : i32
  %one = arith.constant 1 : i32
  %next = arith.addi %sum, %one : i32
  mpi.send(%numbers, %zero, %next, %world) : memref<i32>, i32, i32 // FAULT
  mpi.finalize
  return
}
