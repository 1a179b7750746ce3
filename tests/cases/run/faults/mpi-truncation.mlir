// what: A message is longer than its buffer.
// SAYS: on rank 1, MPI reports an error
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
  %c1 = arith.constant 1 : index
  %other = arith.xori %sum, %one : i32
  %wide = arith.index_cast %other : i32 to index
  %count = arith.addi %wide, %c1 : index
  %cells = memref.alloc(%count) : memref<?xi32>
  %is_first = arith.cmpi eq, %sum, %zero : i32
  scf.if %is_first {
    mpi.send(%cells, %zero, %other, %world) : memref<?xi32>, i32, i32
  } else {
    mpi.recv(%cells, %zero, %other, %world) : memref<?xi32>, i32, i32 // FAULT
  }
  mpi.finalize
  return
}
