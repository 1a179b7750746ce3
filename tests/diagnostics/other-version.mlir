func.func @printed(%arg0: i32) {
  %0 = arith.addi %arg0, %arg0 saturating : i32
  //                           ^^^^^^^^^^ warning[other-version]: MLIR 22 cannot read `saturating` in `arith.addi`, here and in 2 more places
  %1 = arith.addi %0, %arg0 saturating : i32
  %2 = arith.addi %1, %arg0 saturating : i32
  %3 = arith.muli %2, %arg0 saturating : i32
  // ^... error[syntax-error]
  %4 = arith.trunci %3 : i32 to i64
  // ^... error[invalid-op]
  return
}

// -----

func.func @written_by_hand(%x: i32) {
  %once = arith.subi %x, %x saturating : i32
  // ^... error[syntax-error]
  %twice = arith.subi %once, %x saturating : i32
  // ^... error[syntax-error]
  %thrice = arith.subi %twice, %x saturating : i32
  // ^... error[syntax-error]
  return
}

// -----

func.func @slips(%arg0: i32) {
  %0 = arith.xori %arg0, %arg0 i32
  // ^... error[syntax-error]
  %1 = arith.xori %0, %arg0 i32
  // ^... error[syntax-error]
  %2 = arith.xori %1, %arg0 i32
  // ^... error[syntax-error]
  %3 = arith.shli %2, %arg0 overflwo<nsw> : i32
  // ^... error[syntax-error]
  %4 = arith.shli %3, %arg0 overflwo<nsw> : i32
  // ^... error[syntax-error]
  %5 = arith.shli %4, %arg0 overflwo<nsw> : i32
  // ^... error[syntax-error]
  return
}

// -----

func.func @letters_too_many(%arg0: i32) {
  %0 = arith.andi %arg0, %arg0 : i32
  %1 = arith.ori %0, %0q : i32
  // ^... error[syntax-error]
  %2 = arith.ori %0, %0q : i32
  // ^... error[syntax-error]
  %3 = arith.ori %0, %0q : i32
  // ^... error[syntax-error]
  return
}

// -----

func.func @new_brackets(%arg0: f32) {
  %0 = math.sqrt(%arg0) : f32
  //            ^ warning[other-version]: MLIR 22 cannot read `(` in `math.sqrt`
  %1 = math.sqrt(%0) : f32
  %2 = math.sqrt(%1) : f32
  return
}
