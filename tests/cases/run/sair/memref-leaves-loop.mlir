// what: A memref, which has no zero constant, leaves a loop through a projection.
// OUTPUT: 4

func.func private @report(i64)

func.func @main() -> i32 {
  %r = sair.program {
    %I = sair.static_range : !sair.static_range<3>
    %cells = sair.map[d0:%I] {
    ^bb0(%i: index):
      %n = arith.index_cast %i : index to i64
      %square = arith.muli %n, %n : i64
      %cell = memref.alloc() : memref<i64>
      memref.store %square, %cell[] : memref<i64>
      sair.return %cell : memref<i64>
    } : #sair.shape<d0:static_range<3>>, () -> memref<i64>
    %last = sair.proj_last of[d0:%I] %cells(d0) : #sair.shape<d0:static_range<3>>, memref<i64>
    sair.exit %last : memref<i64>
  } : memref<i64>
  %kept = memref.load %r[] : memref<i64>
  func.call @report(%kept) : (i64) -> ()
  %status = arith.constant 0 : i32
  func.return %status : i32
}
