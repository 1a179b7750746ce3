// what: Copies and instances leave their sources to the defaults, and an op without instances does not run.
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 4
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 4

func.func private @report(i64)

func.func @main() -> i32 {
  sair.program {
    %I = sair.static_range : !sair.static_range<3>
    sair.map attributes {instances = []} {
      %never = arith.constant 99 : i64
      func.call @report(%never) : (i64) -> ()
      sair.return
    } : #sair.shape<()>, () -> ()
    %v = sair.map[d0:%I] attributes {copies = [[{}, {copy_of = #sair.copy<0>}]]} {
    ^bb0(%i: index):
      %n = arith.index_cast %i : index to i64
      %square = arith.muli %n, %n : i64
      sair.return %square : i64
    } : #sair.shape<d0:static_range<3>>, () -> i64
    sair.map[d0:%I] %v(d0) attributes {instances = [{}, {operands = [unit, #sair.copy<1>]}]} {
    ^bb0(%i: index, %e: i64):
      func.call @report(%e) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<3>>, (i64) -> ()
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
