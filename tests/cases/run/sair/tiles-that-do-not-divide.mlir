// what: With the factors 5, 3 and 1, an inner tile ends with the outer one, so each point runs once.
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 2
// OUTPUT: 3
// OUTPUT: 4
// OUTPUT: 5
// OUTPUT: 6
// OUTPUT: 7
// OUTPUT: 8
// OUTPUT: 9
// OUTPUT: 10
// OUTPUT: 11

func.func private @report(i64)

func.func @main() -> i32 {
  sair.program {
    %I = sair.static_range : !sair.static_range<12>
    sair.map[d0:%I] attributes {
      instances = [{loop_nest = [
        {name = "outer", iter = #sair.mapping_expr<stripe(d0, [5])>},
        {name = "inner", iter = #sair.mapping_expr<stripe(d0, [5, 3])>},
        {name = "point", iter = #sair.mapping_expr<stripe(d0, [5, 3, 1])>}
      ]}]
    } {
    ^bb0(%i: index):
      %n = arith.index_cast %i : index to i64
      func.call @report(%n) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<12>>, () -> ()
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
