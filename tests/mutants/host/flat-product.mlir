// A matrix in one dimension times a vector, with sizes that only the run knows.
// SWAP: %rows %columns
// SWAP: %i %j %at
// SWAP: %c0 %c1
// SWAP: %matrix %vector %result

memref.global "private" @sizes : memref<2xindex> = dense<[5, 7]>

func.func @main() {
  %c0 = arith.constant 0 : index // KEEP
  %c1 = arith.constant 1 : index // KEEP
  %sizes = memref.get_global @sizes : memref<2xindex>
  %rows = memref.load %sizes[%c0] : memref<2xindex>
  %columns = memref.load %sizes[%c1] : memref<2xindex>
  %count = arith.muli %rows, %columns : index
  %matrix = memref.alloc(%count) : memref<?xindex>
  %vector = memref.alloc(%columns) : memref<?xindex>
  %result = memref.alloc(%rows) : memref<?xindex>
  linalg.fill ins(%c1 : index) outs(%matrix : memref<?xindex>) // KEEP
  %last = arith.subi %columns, %c1 : index
  scf.for %j = %c0 to %columns step %c1 {
    %mirror = arith.subi %last, %j : index
    memref.store %j, %vector[%mirror] : memref<?xindex>
  }
  scf.for %i = %c0 to %rows step %c1 {
    %start = arith.muli %i, %columns : index
    %total = scf.for %j = %c0 to %columns step %c1 iter_args(%sum = %c0) -> index {
      %at = arith.addi %start, %j : index
      %a = memref.load %matrix[%at] : memref<?xindex>
      %b = memref.load %vector[%j] : memref<?xindex>
      %product = arith.muli %a, %b : index
      %next = arith.addi %sum, %product : index
      scf.yield %next : index
    }
    memref.store %total, %result[%i] : memref<?xindex>
    vector.print %total : index
  }
  return
}
