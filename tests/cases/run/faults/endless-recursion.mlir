// what: A function calls itself for ever.
// SAYS: the stack is used up
func.func @main() {
  call @main() : () -> () // FAULT
  return
}
