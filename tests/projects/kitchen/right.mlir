func.func @cook(%a: tensor<4xf32>, %any: tensor<?xf32>, %pot: !kitchen.pot, %n: i32, %w: !kitchen.weight<32>) -> tensor<4xf32> {
  %mixed = kitchen.mix %a with %a {kitchen.serve} : tensor<4xf32>
  %loose = "kitchen.mix"(%a, %any) : (tensor<4xf32>, tensor<?xf32>) -> tensor<?xf32>
  kitchen.boil %pot on low {minutes = 3 : i32}
  kitchen.boil %pot on #kitchen<heat high> adding "Salt|Mint" {minutes = 3 : i32, tags = [{a = 1 : i8}]}
  kitchen.boil %pot
    on high
    adding Salt|Mint {minutes = 3 : i32}
  "kitchen.boil"(%pot) <{heat = #kitchen<heat low>, minutes = 3 : i32, spices = 3 : i32}> : (!kitchen.pot) -> ()
  %good = kitchen.taste %n of %a : (tensor<4xf32>, i32) -> i1
  kitchen.weigh %w : i32
  kitchen.weigh %w : 32 bits
  kitchen.stack (%a, %n), (), (%n) : (tensor<4xf32>, i32), (), (i32)
  %drops = kitchen.pour %a into %pot : (tensor<4xf32>) -> index
  %more = kitchen.pour %a into %spill as !kitchen.pot -> index
  %sum = arith.addi %drops, %more : index
  %slice = kitchen.slice [%sum, 2] : ml250
  kitchen.menu starter {
    kitchen.serve
  }
  %wide = arith.extui %n nneg : i32 to i64
  %shelf = memref.alloca() : memref<2x!llvm.ptr>
  kitchen.course {
    %twice = arith.addf %mixed, %mixed : tensor<4xf32>
    kitchen.serve %twice : tensor<4xf32>
  }
  "kitchen.unregistered"() : () -> ()
  call @soup(%n) : (i32) -> ()
  return %mixed : tensor<4xf32>
}

kitchen.recipe @soup(%n: i32) {
  %twice = arith.addi %n, %n : i32
  stir %twice
  repeat %time in %n {
    rest
  }
  %one = constant 1
  repeat %turn in %one {
    rest
  }
  serve
}

kitchen.note @soup as @first {}
kitchen.note @soup as @second {urgent}
kitchen.note @soup as @third "more salt"
