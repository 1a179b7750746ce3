// The loop runs one cell too far, which only the data shows.
memref.global "private" @size : memref<index> = dense<3>

func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %global = memref.get_global @size : memref<index>
  %size = memref.load %global[] : memref<index>
  %cells = memref.alloc() : memref<3xindex>
  %end = arith.addi %size, %one : index
  scf.for %i = %zero to %end step %one {
    vector.print %i : index
    memref.store %i, %cells[%i] : memref<3xindex>
  }
  return
}
