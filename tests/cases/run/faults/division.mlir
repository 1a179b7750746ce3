// what: A division by a zero from memory.
// SAYS: division by zero
memref.global "private" @numbers : memref<2xi32> = dense<[6, 0]>
func.func @main() {
  %numbers = memref.get_global @numbers : memref<2xi32>
  %six = affine.load %numbers[0] : memref<2xi32>
  %zero = affine.load %numbers[1] : memref<2xi32>
  %quotient = arith.divsi %six, %zero : i32 // FAULT
  vector.print %quotient : i32
  return
}
