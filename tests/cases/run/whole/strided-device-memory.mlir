// what: Fills and copies of columns leave their neighbours alone, tokens pass through a loop, and the host reads shared memory.
// OUTPUT: ( 1, 7, 1, 1, 7, 1 )
// OUTPUT: ( 7, 7 )
!matrix = memref<2x3xi16, #gpu.address_space<global>>
!column = memref<2xi16, strided<[3], offset: 1>, #gpu.address_space<global>>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i16
  %seven = arith.constant 7 : i16
  %matrix = gpu.alloc () : !matrix
  gpu.memset %matrix, %one : !matrix, i16
  %column = memref.subview %matrix[0, 1] [2, 1] [1, 1] : !matrix to !column
  %start = gpu.wait async
  %end = scf.for %i = %c0 to %c2 step %c1 iter_args(%token = %start) -> (!gpu.async.token) {
    %next = gpu.memset async [%token] %column, %seven : !column, i16
    scf.yield %next : !gpu.async.token
  }
  gpu.wait [%end]
  %all = gpu.alloc host_shared () : memref<2x3xi16>
  gpu.memcpy %all, %matrix : memref<2x3xi16>, !matrix
  %flat = memref.collapse_shape %all [[0, 1]] : memref<2x3xi16> into memref<6xi16>
  %cells = vector.load %flat[%c0] : memref<6xi16>, vector<6xi16>
  vector.print %cells : vector<6xi16>
  %part = memref.alloca() : memref<2xi16>
  gpu.memcpy %part, %column : memref<2xi16>, !column
  %pair = vector.load %part[%c0] : memref<2xi16>, vector<2xi16>
  vector.print %pair : vector<2xi16>
  gpu.dealloc %all : memref<2x3xi16>
  gpu.dealloc %matrix : !matrix
  return
}
