// Sorts in place, in loops of jumps whose conditions depend on the data.
// SWAP: %c0 %c1
// SWAP: %i %j %before
// SWAP: %n %last

memref.global "private" @data : memref<6xi32> = dense<[6, 5, 4, 3, 2, 1]>

func.func @main() {
  %c0 = arith.constant 0 : index // KEEP
  %c1 = arith.constant 1 : index // KEEP
  %n = arith.constant 6 : index
  %last = arith.subi %n, %c1 : index
  %data = memref.get_global @data : memref<6xi32>
  cf.br ^outer(%c1 : index)
^outer(%i: index):
  %has_more = arith.cmpi slt, %i, %n : index
  cf.cond_br %has_more, ^take, ^done
^take:
  %key = memref.load %data[%i] : memref<6xi32>
  cf.br ^inner(%i : index)
^inner(%j: index):
  %has_before = arith.cmpi sgt, %j, %c0 : index
  cf.cond_br %has_before, ^compare, ^put
^compare:
  %before = arith.subi %j, %c1 : index // KEEP
  %other = memref.load %data[%before] : memref<6xi32>
  %is_greater = arith.cmpi sgt, %other, %key : i32
  cf.cond_br %is_greater, ^shift, ^put
^shift:
  memref.store %other, %data[%j] : memref<6xi32>
  cf.br ^inner(%before : index) // KEEP
^put:
  memref.store %key, %data[%j] : memref<6xi32>
  %next = arith.addi %i, %c1 : index // KEEP
  cf.br ^outer(%next : index) // KEEP
^done:
  %greatest = memref.load %data[%last] : memref<6xi32>
  vector.print %greatest : i32
  return
}
