// what: Device memory is freed twice.
// SAYS: is freed already
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %device = gpu.alloc (%five) : memref<?xf32>
  gpu.dealloc %device : memref<?xf32>
  gpu.dealloc %device : memref<?xf32> // FAULT
  return
}
