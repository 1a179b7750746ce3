// Smooths a row between two buffers, with guards at its ends.
// SWAP: %n %last
// SWAP: %i %left %right
// SWAP: %c0 %c1 %c2

func.func @smooth(%from: memref<?xindex>, %to: memref<?xindex>) {
  %c0 = arith.constant 0 : index // KEEP
  %c1 = arith.constant 1 : index // KEEP
  %c2 = arith.constant 2 : index
  %n = memref.dim %from, %c0 : memref<?xindex> // KEEP
  %last = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %n step %c1 {
    %left = arith.subi %i, %c1 : index
    %right = arith.addi %i, %c1 : index
    %has_left = arith.cmpi sgt, %i, %c0 : index
    %has_right = arith.cmpi slt, %i, %last : index
    %inside = arith.andi %has_left, %has_right : i1
    scf.if %inside {
      %a = memref.load %from[%left] : memref<?xindex>
      %b = memref.load %from[%right] : memref<?xindex>
      %sum = arith.addi %a, %b : index
      memref.store %sum, %to[%i] : memref<?xindex>
    } else {
      memref.store %c2, %to[%i] : memref<?xindex>
    }
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index // KEEP
  %c1 = arith.constant 1 : index // KEEP
  %c2 = arith.constant 2 : index
  %n = arith.constant 500 : index
  %last = arith.subi %n, %c1 : index
  %old = memref.alloc(%n) : memref<?xindex>
  %new = memref.alloc(%n) : memref<?xindex>
  scf.for %i = %c0 to %n step %c1 {
    memref.store %i, %old[%i] : memref<?xindex>
  }
  scf.for %round = %c0 to %c2 step %c1 {
    func.call @smooth(%old, %new) : (memref<?xindex>, memref<?xindex>) -> ()
    memref.copy %new, %old : memref<?xindex> to memref<?xindex>
  }
  %end = memref.load %old[%last] : memref<?xindex>
  vector.print %end : index
  return
}
