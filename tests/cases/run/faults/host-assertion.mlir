// what: Braces in an assertion's text stay as they are.
// SAYS: assertion failed: {} is not 0
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %is_zero = arith.cmpi eq, %five, %c0 : index
  cf.assert %is_zero, "{} is not 0" // FAULT
  return
}
