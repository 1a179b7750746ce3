// A product of matrices, in the order in which the inner loop can be vectorised.
!matrix = memref<768x768xf32>
func.func private @rtclock() -> f64
func.func @main() {
  %a = memref.alloc() : !matrix
  %c = memref.alloc() : !matrix
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 768 {
    affine.for %j = 0 to 768 {
      %mixed = affine.apply affine_map<(i, j) -> ((i + 3 * j) mod 7)>(%i, %j)
      %whole = arith.index_cast %mixed : index to i32
      %value = arith.sitofp %whole : i32 to f32
      affine.store %value, %a[%i, %j] : !matrix
      affine.store %zero, %c[%i, %j] : !matrix
    }
  }
  %start = call @rtclock() : () -> f64
  affine.for %i = 0 to 768 {
    affine.for %k = 0 to 768 {
      %left = affine.load %a[%i, %k] : !matrix
      affine.for %j = 0 to 768 {
        %right = affine.load %a[%k, %j] : !matrix
        %old = affine.load %c[%i, %j] : !matrix
        %term = arith.mulf %left, %right : f32
        %new = arith.addf %old, %term : f32
        affine.store %new, %c[%i, %j] : !matrix
      }
    }
  }
  %end = call @rtclock() : () -> f64
  %result = affine.load %c[700, 33] : !matrix
  vector.print %result : f32
  %took = arith.subf %end, %start : f64
  vector.print %took : f64
  return
}
