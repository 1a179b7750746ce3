// what: A block that no device has.
// SAYS: is too large
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %huge = affine.apply affine_map<()[n] -> (n * 10000)>()[%five]
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %huge, %sy = %c1, %sz = %c1) { // FAULT
    gpu.terminator
  }
  return
}
