// what: One thread of the first block reads before the start, and all meet at a barrier.
// SAYS: index -1 is out of bounds for the size 25, in thread (0, 0, 0) of block (0, 0, 0)
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %cells = memref.alloc() : memref<25xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %five, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %five, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %before = arith.subi %i, %c1 : index
    %cell = memref.load %cells[%before] : memref<25xf32> // FAULT
    gpu.barrier
    gpu.terminator
  }
  return
}
