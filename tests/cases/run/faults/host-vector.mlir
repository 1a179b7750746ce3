// what: The last lane is outside.
// SAYS: 4 lanes from index 5 are out of bounds for the size 8
memref.global "private" @numbers : memref<index> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = memref.get_global @numbers : memref<index>
  %five = memref.load %numbers[] : memref<index>
  %cells = memref.alloc() : memref<8xf32>
  %pad = arith.constant 0.0 : f32
  %padded = vector.transfer_read %cells[%five], %pad : memref<8xf32>, vector<4xf32>
  vector.transfer_write %padded, %cells[%five] {in_bounds = [true]} : vector<4xf32>, memref<8xf32> // FAULT
  return
}
