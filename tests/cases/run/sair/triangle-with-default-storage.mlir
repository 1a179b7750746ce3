// what: Row i folds a tiled range of i points. Its bound and its row buffer are placed by default, and the empty row gives its init.
// OUTPUT: 7
// OUTPUT: 21
// OUTPUT: 64
// OUTPUT: 196

func.func private @report(i64)

func.func @main() -> i32 {
  %c7 = arith.constant 7 : i64
  sair.program {
    %I = sair.static_range : !sair.static_range<4>
    %seven = sair.from_scalar %c7 : !sair.value<(), i64>
    %length = sair.map[d0:%I] attributes {
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<d0>}
      ]}]
    } {
    ^bb0(%i: index):
      sair.return %i : index
    } : #sair.shape<d0:static_range<4>>, () -> index
    %J = sair.dyn_range[d0:%I] %length(d0) : !sair.dyn_range<d0:static_range<4>>
    %row = sair.map[d0:%I, d1:%J] attributes {
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<d0>},
        {name = "fill", iter = #sair.mapping_expr<d1>}
      ]}]
    } {
    ^bb0(%r: index, %i: index):
      %n = arith.index_cast %i : index to i64
      %square = arith.muli %n, %n : i64
      sair.return %square : i64
    } : #sair.shape<d0:static_range<4> x d1:dyn_range(d0)>, () -> i64
    %total = sair.map_reduce[d0:%I] %seven reduce[d1:%J] %row(d0, d1) attributes {
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<d0>},
        {name = "tile", iter = #sair.mapping_expr<stripe(d1, [2])>},
        {name = "point", iter = #sair.mapping_expr<stripe(d1, [2, 1])>, unroll = 2}
      ]}]
    } {
    ^bb0(%i: index, %j: index, %acc: i64, %e: i64):
      %c3 = arith.constant 3 : i64
      %scaled = arith.muli %acc, %c3 : i64
      %next = arith.addi %scaled, %e : i64
      sair.return %next : i64
    } : #sair.shape<d0:static_range<4> x d1:dyn_range(d0)>, (i64) -> i64
    sair.map[d0:%I] %total(d0) attributes {
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<d0>}
      ]}]
    } {
    ^bb0(%i: index, %e: i64):
      func.call @report(%e) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<4>>, (i64) -> ()
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
