// what: A fold in generic form, with its types and decisions behind aliases.
// OUTPUT: 192

!range = !sair.static_range<4>
!scalar = !sair.value<(), i64>
!row = !sair.value<d0:static_range<4>, i64>
#shape = #sair.shape<d0:static_range<4>>
#fused = {loop_nest = [{name = "i", iter = #sair.mapping_expr<d0>}]}

func.func private @report(i64)

func.func @main() -> i32 {
  %c2 = arith.constant 2 : i64
  %r = sair.program {
    %I = "sair.static_range"() : () -> !range
    %two = "sair.from_scalar"(%c2) : (i64) -> !scalar
    %v = "sair.map"(%I) <{
      mapping_array = [], operandSegmentSizes = array<i32: 1, 0>, shape = #shape, instances = [#fused]
    }> ({
    ^bb0(%i: index):
      %n = arith.index_cast %i : index to i64
      %square = arith.muli %n, %n : i64
      "sair.return"(%square) : (i64) -> ()
    }) : (!range) -> !row
    %total = "sair.map_reduce"(%I, %two, %v) <{
      mapping_array = [#sair.mapping<1>, #sair.mapping<1 : d0>], operandSegmentSizes = array<i32: 0, 1, 1, 1>,
      shape = #shape, instances = [#fused]
    }> ({
    ^bb0(%i: index, %acc: i64, %e: i64):
      %c3 = arith.constant 3 : i64
      %scaled = arith.muli %acc, %c3 : i64
      %next = arith.addi %scaled, %e : i64
      sair.return %next : i64
    }) : (!range, !scalar, !row) -> !scalar
    "sair.exit"(%total) <{mapping_array = [#sair.mapping<0>]}> : (!scalar) -> ()
  } : i64
  func.call @report(%r) : (i64) -> ()
  %status = arith.constant 0 : i32
  func.return %status : i32
}
