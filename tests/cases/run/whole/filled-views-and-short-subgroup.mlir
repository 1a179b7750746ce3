// what: `mlir-runner`'s functions fill a matrix and a column, and a block of two shuffles with a width that it never reaches.
// OUTPUT: ( ( 7, 1 ), ( 1, 7 ) )
// OUTPUT: 2.5
!column = memref<2xi32, strided<[2], offset: 1>>
memref.global "private" @width : memref<i32> = dense<32>
func.func private @fillResource1DInt(!column, i32)
func.func private @fillResource2DInt(memref<2x2xi32>, i32)
func.func private @fillResource3DFloat(memref<2x2x2xf32>, f32)
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %cell = memref.get_global @width : memref<i32>
  %width = memref.load %cell[] : memref<i32>
  %cells = memref.alloc() : memref<2x2xi32>
  %column = memref.subview %cells[0, 1] [2, 1] [1, 1] : memref<2x2xi32> to !column
  call @fillResource2DInt(%cells, %one) : (memref<2x2xi32>, i32) -> ()
  call @fillResource1DInt(%column, %seven) : (!column, i32) -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %own = memref.load %cells[%c0, %tx] : memref<2x2xi32>
    %other, %valid = gpu.shuffle xor %own, %one, %width : i32
    memref.store %other, %cells[%c0, %tx] : memref<2x2xi32>
    gpu.terminator
  }
  %all = vector.transfer_read %cells[%c0, %c0], %one : memref<2x2xi32>, vector<2x2xi32>
  vector.print %all : vector<2x2xi32>

  %cube = memref.alloc() : memref<2x2x2xf32>
  %value = arith.constant 2.5 : f32
  call @fillResource3DFloat(%cube, %value) : (memref<2x2x2xf32>, f32) -> ()
  %last = memref.load %cube[%c1, %c1, %c1] : memref<2x2x2xf32>
  vector.print %last : f32
  return
}
