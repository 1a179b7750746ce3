// what: One kernel runs with three block sizes, reads its size and reduces over it. Each sum is n (n - 1) / 2 + 100 n n.
// OUTPUT: 903 4921 12155
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %out = memref.alloca() : memref<i32>
  scf.for %n = %c3 to %c12 step %c4 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
      %c100 = arith.constant 100 : index
      %scaled = arith.muli %sx, %c100 : index
      %own = arith.addi %tx, %scaled : index
      %narrow = arith.index_cast %own : index to i32
      %sum = gpu.all_reduce add %narrow uniform {} : (i32) -> i32
      memref.store %sum, %out[] : memref<i32>
      gpu.terminator
    }
    %result = memref.load %out[] : memref<i32>
    vector.print %result : i32
  }
  return
}
