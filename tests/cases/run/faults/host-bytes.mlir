// what: A view of bytes ends past them.
// SAYS: a view of 16 bytes from byte 5 is out of bounds for the size 20
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %bytes = memref.alloc() : memref<20xi8>
  %view = memref.view %bytes[%five][] : memref<20xi8> to memref<4xf32> // FAULT
  return
}
