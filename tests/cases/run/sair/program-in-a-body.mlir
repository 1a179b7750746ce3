// what: A body holds a whole program, which reuses its names, and an undefined value that it does not use.
// OUTPUT: 0
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 1

func.func private @report(i64)

func.func @main() -> i32 {
  sair.program {
    %I = sair.static_range : !sair.static_range<2>
    sair.map[d0:%I] {
    ^bb0(%i: index):
      %unused = sair.undef : f32
      %n = arith.index_cast %i : index to i64
      sair.program {
        %J = sair.static_range : !sair.static_range<2>
        %x = sair.from_scalar %n : !sair.value<(), i64>
        sair.map[d0:%J] %x {
        ^bb0(%i: index, %e: i64):
          func.call @report(%e) : (i64) -> ()
          sair.return
        } : #sair.shape<d0:static_range<2>>, (i64) -> ()
        sair.exit
      }
      sair.return
    } : #sair.shape<d0:static_range<2>>, () -> ()
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
