// what: Two recurrences, of which one is the previous value of the other, give the Fibonacci numbers.
// OUTPUT: 1
// OUTPUT: 2
// OUTPUT: 3
// OUTPUT: 5
// OUTPUT: 8
// OUTPUT: 13

func.func private @report(i64)

func.func @main() -> i32 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  sair.program {
    %I = sair.static_range : !sair.static_range<6>
    %zero = sair.from_scalar %c0 : !sair.value<(), i64>
    %one = sair.from_scalar %c1 : !sair.value<(), i64>
    %older = sair.fby %zero then[d0:%I] %old(d0) : !sair.value<d0:static_range<6>, i64>
    %old = sair.fby %one then[d0:%I] %new(d0) : !sair.value<d0:static_range<6>, i64>
    %new = sair.map[d0:%I] %older(d0), %old(d0) {
    ^bb0(%i: index, %a: i64, %b: i64):
      %sum = arith.addi %a, %b : i64
      func.call @report(%sum) : (i64) -> ()
      sair.return %sum : i64
    } : #sair.shape<d0:static_range<6>>, (i64, i64) -> i64
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
