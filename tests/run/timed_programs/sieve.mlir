// Counts the primes below 16 million, with branches and strided stores.
!flags = memref<16000000xi1>
func.func private @rtclock() -> f64
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %limit = arith.constant 16000000 : index
  %true = arith.constant true
  %false = arith.constant false
  %is_prime = memref.alloc() : !flags
  linalg.fill ins(%true : i1) outs(%is_prime : !flags)
  %start = call @rtclock() : () -> f64
  %count = scf.for %n = %c2 to %limit step %c1 iter_args(%found = %c0) -> (index) {
    %flag = memref.load %is_prime[%n] : !flags
    %next = scf.if %flag -> (index) {
      %square = arith.muli %n, %n : index
      scf.for %multiple = %square to %limit step %n {
        memref.store %false, %is_prime[%multiple] : !flags
      }
      %more = arith.addi %found, %c1 : index
      scf.yield %more : index
    } else {
      scf.yield %found : index
    }
    scf.yield %next : index
  }
  %end = call @rtclock() : () -> f64
  vector.print %count : index
  %took = arith.subf %end, %start : f64
  vector.print %took : f64
  return
}
