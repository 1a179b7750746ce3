// what: A kernel and a function that it calls print values of each kind, in order with the host's own output.
// OUTPUT: before
// OUTPUT: 3 -7 -5000000000 ff 1
// OUTPUT: 0.50 1.000000e+100 1.5 100%
// OUTPUT: after
func.func private @floats(%single: f32, %double: f64) {
  %half = arith.constant 1.5 : f16
  gpu.printf "%.2f %e %g 100%%\n", %single, %double, %half : f32, f64, f16
  return
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  vector.print str "before\n"
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %c3 = arith.constant 3 : index
    %is_last = arith.cmpi eq, %tx, %c3 : index
    scf.if %is_last {
      %word = arith.constant -7 : i32
      %long = arith.constant -5000000000 : i64
      %byte = arith.constant -1 : i8
      gpu.printf "%lld %d %lld %hhx %d\n", %tx, %word, %long, %byte, %is_last : index, i32, i64, i8, i1
      %single = arith.constant 0.5 : f32
      %double = arith.constant 1.0e100 : f64
      func.call @floats(%single, %double) : (f32, f64) -> ()
    }
    gpu.terminator
  }
  vector.print str "after\n"
  return
}
