// what: The rows of a ragged domain end where a memref of indices says.
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 20
// OUTPUT: 21
// OUTPUT: 22

memref.global "private" constant @ends : memref<3xindex> = dense<[2, 0, 3]>
func.func private @report(i64)

func.func @main() -> i32 {
  %ends = memref.get_global @ends : memref<3xindex>
  sair.program {
    %I = sair.static_range : !sair.static_range<3>
    %ref = sair.from_scalar %ends : !sair.value<(), memref<3xindex>>
    %end = sair.from_memref %ref memref[d0:%I] {buffer_name = "ends"} : #sair.shape<d0:static_range<3>>, memref<3xindex>
    %J = sair.dyn_range[d0:%I] %end(d0) : !sair.dyn_range<d0:static_range<3>>
    sair.map[d0:%I, d1:%J] {
    ^bb0(%i: index, %j: index):
      %c10 = arith.constant 10 : index
      %tens = arith.muli %i, %c10 : index
      %both = arith.addi %tens, %j : index
      %n = arith.index_cast %both : index to i64
      func.call @report(%n) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<3> x d1:dyn_range(d0)>, () -> ()
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
