// what: A copy between memrefs of two sizes.
// SAYS: the source has the size 1, but the destination 5
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %device = gpu.alloc (%five) : memref<?xf32>
  %host = memref.alloc(%c1) : memref<?xf32>
  gpu.memcpy %device, %host : memref<?xf32>, memref<?xf32> // FAULT
  return
}
