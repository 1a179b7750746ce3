// what: One loop runs over a tile range and its point range together, and the body still sees both indices.
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 22
// OUTPUT: 23
// OUTPUT: 44
// OUTPUT: 45

func.func private @report(i64)

func.func @main() -> i32 {
  %c2 = arith.constant 2 : index
  sair.program {
    %T = sair.static_range : !sair.static_range<6, 2>
    %size = sair.from_scalar %c2 : !sair.value<(), index>
    %P = sair.dyn_range[d0:%T] %size : !sair.dyn_range<d0:static_range<6, 2>>
    sair.map[d0:%T, d1:%P] attributes {
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<unstripe(d0, d1, [2, 1])>}
      ]}]
    } {
    ^bb0(%t: index, %p: index):
      %c10 = arith.constant 10 : index
      %tens = arith.muli %t, %c10 : index
      %both = arith.addi %tens, %p : index
      %n = arith.index_cast %both : index to i64
      func.call @report(%n) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<6, 2> x d1:dyn_range(d0)>, () -> ()
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
