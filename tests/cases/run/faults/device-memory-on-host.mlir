// what: The host stores to device memory.
// SAYS: the host touches device memory
memref.global "private" @numbers : memref<i32> = dense<0>
func.func @main() {
  %numbers = memref.get_global @numbers : memref<i32>
  %zero = memref.load %numbers[] : memref<i32>
  %device = gpu.alloc () : memref<i32>
  memref.store %zero, %device[] : memref<i32> // FAULT
  return
}
