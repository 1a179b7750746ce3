// what: A value over a tile range and a point range is read from a plain range through a striped access.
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
    %I = sair.static_range : !sair.static_range<6>
    %T = sair.static_range : !sair.static_range<6, 2>
    %size = sair.from_scalar %c2 : !sair.value<(), index>
    %P = sair.dyn_range[d0:%T] %size : !sair.dyn_range<d0:static_range<6, 2>>
    %v = sair.map[d0:%T, d1:%P] attributes {
      instances = [{storage = [{space = "memory", name = "v", layout = #sair.named_mapping<[d0:"i"] -> (d0)>}], loop_nest = [
        {name = "i", iter = #sair.mapping_expr<unstripe(d0, d1, [2, 1])>}
      ]}]
    } {
    ^bb0(%t: index, %p: index):
      %c10 = arith.constant 10 : index
      %tens = arith.muli %t, %c10 : index
      %both = arith.addi %tens, %p : index
      %n = arith.index_cast %both : index to i64
      sair.return %n : i64
    } : #sair.shape<d0:static_range<6, 2> x d1:dyn_range(d0)>, () -> i64
    sair.map[d0:%I] %v(stripe(d0, [2]), stripe(d0, [2, 1])) {
    ^bb0(%i: index, %e: i64):
      func.call @report(%e) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<6>>, (i64) -> ()
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
