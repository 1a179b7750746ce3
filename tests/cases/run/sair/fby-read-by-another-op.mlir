// what: A second op reads a recurrence after its next value is made, and a projection takes its last point.
// OUTPUT: 0
// OUTPUT: 0
// OUTPUT: 1
// OUTPUT: 5
// OUTPUT: 14
// OUTPUT: 14
// OUTPUT: 30

func.func private @report(i64)

func.func @main() -> i32 {
  %c0 = arith.constant 0 : i64
  %r:2 = sair.program {
    %I = sair.static_range : !sair.static_range<5>
    %zero = sair.from_scalar %c0 : !sair.value<(), i64>
    %before = sair.fby %zero then[d0:%I] %after(d0) : !sair.value<d0:static_range<5>, i64>
    %after = sair.map[d0:%I] %before(d0) attributes {
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<d0>, unroll = 2}
      ]}]
    } {
    ^bb0(%i: index, %e: i64):
      %n = arith.index_cast %i : index to i64
      %square = arith.muli %n, %n : i64
      %next = arith.addi %e, %square : i64
      sair.return %next : i64
    } : #sair.shape<d0:static_range<5>>, (i64) -> i64
    sair.map[d0:%I] %before(d0) attributes {
      instances = [{loop_nest = [
        {name = "i", iter = #sair.mapping_expr<d0>, unroll = 2}
      ]}]
    } {
    ^bb0(%i: index, %e: i64):
      func.call @report(%e) : (i64) -> ()
      sair.return
    } : #sair.shape<d0:static_range<5>>, (i64) -> ()
    %last_before = sair.proj_last of[d0:%I] %before(d0) : #sair.shape<d0:static_range<5>>, i64
    %last_after = sair.proj_last of[d0:%I] %after(d0) : #sair.shape<d0:static_range<5>>, i64
    sair.exit %last_before, %last_after : i64, i64
  } : i64, i64
  func.call @report(%r#0) : (i64) -> ()
  func.call @report(%r#1) : (i64) -> ()
  %status = arith.constant 0 : i32
  func.return %status : i32
}
