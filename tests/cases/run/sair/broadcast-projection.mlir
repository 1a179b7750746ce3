// what: A projection has a dimension that its operand lacks, so one register serves a reader in another loop.
// OUTPUT: 9
// OUTPUT: 9

func.func private @report(i64)

func.func @main() -> i32 {
  sair.program {
    %I = sair.static_range : !sair.static_range<4>
    %J = sair.static_range : !sair.static_range<2>
    %v = sair.map[d0:%I] {
    ^bb0(%i: index):
      %n = arith.index_cast %i : index to i64
      %square = arith.muli %n, %n : i64
      sair.return %square : i64
    } : #sair.shape<d0:static_range<4>>, () -> i64
    %last = sair.proj_last[d0:%J] of[d1:%I] %v(d1) : #sair.shape<d0:static_range<2> x d1:static_range<4>>, i64
    sair.map[d0:%J] %last(d0) {
    ^bb0(%j: index, %e: i64):
      func.call @report(%e) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<2>>, (i64) -> ()
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
