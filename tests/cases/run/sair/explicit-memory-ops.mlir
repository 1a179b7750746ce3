// what: A memref is allocated, stored to over a range with a step, loaded from in a loop that a placeholder joins, and freed.
// OUTPUT: 4
// OUTPUT: 25
// OUTPUT: 64

func.func private @report(i64)

func.func @main() -> i32 {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  sair.program {
    %lower = sair.from_scalar %c2 : !sair.value<(), index>
    %size = sair.from_scalar %c3 : !sair.value<(), index>
    %upper = sair.from_scalar %c9 : !sair.value<(), index>
    %I = sair.dyn_range %lower, %upper step 3 : !sair.dyn_range
    %P = sair.placeholder : !sair.dyn_range
    %m = sair.alloc %size : !sair.value<(), memref<?xi64>>
    %v = sair.map[d0:%I] {
    ^bb0(%i: index):
      %n = arith.index_cast %i : index to i64
      %square = arith.muli %n, %n : i64
      sair.return %square : i64
    } : #sair.shape<d0:dyn_range>, () -> i64
    sair.store_to_memref[d0:%I] %m, %v(d0) {layout = #sair.mapping<1 : d0>} : #sair.shape<d0:dyn_range>, memref<?xi64>
    %w = sair.load_from_memref[d0:%P] %m {
      layout = #sair.mapping<1 : d0>,
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<d0>}
      ]}]
    } : memref<?xi64> -> !sair.value<d0:dyn_range, i64>
    sair.map[d0:%I] %w(d0) attributes {
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<d0>}
      ]}]
    } {
    ^bb0(%i: index, %e: i64):
      func.call @report(%e) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:dyn_range>, (i64) -> ()
    sair.free %m : !sair.value<(), memref<?xi64>>
    sair.exit
  }
  %status = arith.constant 0 : i32
  func.return %status : i32
}
