// what: The ranks reduce buffers of different sizes.
// SAYS: `mpi.allreduce` of 4 bytes with `MPI_SUM` meets `mpi.allreduce` of 0 bytes
// RANKS: 2
memref.global "private" @numbers : memref<i32> = dense<0>
func.func @main() {
  %numbers = memref.get_global @numbers : memref<i32>
  %zero = memref.load %numbers[] : memref<i32>
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %sum = arith.addi %rank, %zero : i32
  %count = arith.index_cast %sum : i32 to index
  %from = memref.alloc(%count) : memref<?xi32>
  %to = memref.alloc(%count) : memref<?xi32>
  mpi.allreduce(%from, %to, MPI_SUM, %world) : memref<?xi32>, memref<?xi32> // FAULT
  mpi.finalize
  return
}
