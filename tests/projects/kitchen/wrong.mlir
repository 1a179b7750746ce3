// A comment after an op gives the code and the start of the message of its one finding.

func.func @formats(%a: tensor<4xf32>, %pot: !kitchen.pot, %n: i32) {
  kitchen.boill %pot on low // unknown-op: the `kitchen` dialect has no op `kitchen.boill`; did you mean `kitchen.boil`?
  "kitchen.peeel"() : () -> () // unknown-op: the `kitchen` dialect has no op `kitchen.peeel`
  %0 = kitchen.mix %a with %a tensor<4xf32> // syntax-error: expected `:`, but found `tensor`
  %1 = kitchen.mix %a wiht %a : tensor<4xf32> // syntax-error: expected `with`, but found `wiht`; did you mean `with`?
  %2 = kitchen.mix %a with // syntax-error: expected the value `%rhs` after this
  kitchen.boil %pot on low {minutes = 3 i32} // syntax-error: expected `,` or `}`, but found `i32`
  kitchen.weigh %n i32 // syntax-error: expected `:`, but found `i32`
  %3 = kitchen.peel : i32 // syntax-error: expected `"kitchen.peel"() : (types) -> (types)`
  return
}

func.func @counts(%a: tensor<4xf32>, %pot: !kitchen.pot, %n: i32) {
  %0 = "kitchen.mix"(%a) : (tensor<4xf32>) -> tensor<4xf32> // invalid-op: `kitchen.mix` takes `(%lhs, %rhs)`, but this has 1 operand
  %1 = kitchen.weigh %n : i32 // invalid-op: `kitchen.weigh` gives no result, but 1 result is named
  "kitchen.peel"() : () -> () // invalid-op: `kitchen.peel` gives 1 result
  "kitchen.course"() : () -> () // invalid-op: `kitchen.course` takes 1 region, but this has 0
  %2 = "kitchen.pour"(%pot) : (!kitchen.pot) -> index // invalid-op: `kitchen.pour` needs `operandSegmentSizes`
  %3 = "kitchen.pour"(%pot) <{operandSegmentSizes = array<i32: 1, 1>}> : (!kitchen.pot) -> index // invalid-op: these sizes do not divide 1 operand
  kitchen.course {
    kitchen.serve %n, %n : i32 // syntax-error: this lists 1 type for 2 operands
  }
  return
}

func.func @attributes(%pot: !kitchen.pot) {
  kitchen.boil %pot on low // invalid-op: `kitchen.boil` needs the attribute `minutes`
  kitchen.boil %pot on low {minutes = "3"} // invalid-op: expected 32-bit signless integer attribute as `minutes`
  kitchen.boil %pot on hihg {minutes = 3 : i32} // invalid-op: `hihg` is no case of `heat`; did you mean `high`?
  kitchen.boil %pot on low adding Salt|Sugar {minutes = 3 : i32} // invalid-op: `Sugar` is no case of `spices`, which has `Salt`, `Mint`
  "kitchen.boil"(%pot) <{heat = #kitchen<heat warm>, minutes = 3 : i32}> : (!kitchen.pot) -> () // invalid-op: `warm` is no case
  return
}

func.func @types(%a: tensor<4xf32>, %b: tensor<8xf32>, %ints: tensor<4xi8>, %pan: !kitchen.pan, %n: i32) {
  %0 = kitchen.mix %ints with %ints : tensor<4xi8> // invalid-op: the operand `lhs` must be tensor of floating-point values
  %1 = kitchen.mix %a with %b : tensor<4xf32> // type-mismatch: `%b` is used as `tensor<4xf32>` here
  %2 = "kitchen.mix"(%a, %b) : (tensor<4xf32>, tensor<8xf32>) -> tensor<4xf32> // invalid-op: `%b` must have the type of `%a`
  kitchen.boil %pan on low {minutes = 3 : i32} // type-mismatch: `%pan` is used as `!kitchen.pot` here
  %3 = kitchen.taste %a of %n : (i32, tensor<4xf32>) -> i1 // invalid-op: the operand `amount` must be
  %4 = kitchen.taste %n of %n : (i32, i32) -> i8 // invalid-op: `kitchen.taste` gives `i1` here, not `i8`
  %5 = kitchen.mix %a with %a : tensor<4xf32>
  %6 = arith.negf %5 : tensor<8xf32> // type-mismatch: `%5` is used as `tensor<8xf32>` here
  return
}

func.func @places(%n: i32) {
  kitchen.course {
    kitchen.serve // invalid-op: `kitchen.serve` is a terminator
    kitchen.serve
  }
  kitchen.course {
    %0 = arith.addi %n, %n : i32 // invalid-op: a block of `kitchen.course` must end with a terminator
  }
  kitchen.serve // invalid-op: `kitchen.serve` must stand directly in `kitchen.course` or `kitchen.recipe`, not in `func.func`
}
