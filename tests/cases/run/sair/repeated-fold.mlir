// what: A loop that only repeats a fold lies between its two reduction loops, and must not add to the result.
// OUTPUT: 0
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 1
// OUTPUT: 2
// OUTPUT: 2
// OUTPUT: 0
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 1
// OUTPUT: 2
// OUTPUT: 2
// OUTPUT: 91

func.func private @report(i64)

func.func @main() -> i32 {
  %c1 = arith.constant 1 : i64
  %r = sair.program {
    %K = sair.static_range : !sair.static_range<2>
    %R = sair.static_range : !sair.static_range<3>
    %one = sair.from_scalar %c1 : !sair.value<(), i64>
    %total = sair.map_reduce %one reduce[d0:%K, d1:%K] attributes {
      instances = [{loop_nest = [
        {name = "a", iter = #sair.mapping_expr<d0>},
        {name = "r", iter = #sair.mapping_expr<none>},
        {name = "b", iter = #sair.mapping_expr<d1>}
      ]}]
    } {
    ^bb0(%a: index, %b: index, %acc: i64):
      %e = arith.index_cast %b : index to i64
      %c3 = arith.constant 3 : i64
      %scaled = arith.muli %acc, %c3 : i64
      %next = arith.addi %scaled, %e : i64
      sair.return %next : i64
    } : #sair.shape<d0:static_range<2> x d1:static_range<2>>, () -> i64
    sair.map[d0:%K, d1:%R, d2:%K] attributes {
      instances = [{loop_nest = [
        {name = "a", iter = #sair.mapping_expr<d0>},
        {name = "r", iter = #sair.mapping_expr<d1>},
        {name = "b", iter = #sair.mapping_expr<d2>}
      ]}]
    } {
    ^bb0(%a: index, %r: index, %b: index):
      %n = arith.index_cast %r : index to i64
      func.call @report(%n) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<2> x d1:static_range<3> x d2:static_range<2>>, () -> ()
    sair.exit %total : i64
  } : i64
  func.call @report(%r) : (i64) -> ()
  %status = arith.constant 0 : i32
  func.return %status : i32
}
