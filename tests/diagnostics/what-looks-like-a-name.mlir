// The body of a dialect's type or attribute holds no values and no blocks.
func.func @area(%side: !units.unit<m^2>) {
  %one = arith.constant {share = #units.ratio<%of, 2^10>} 1 : i32
  return
}

// -----

func.func @after_a_body() {
  cf.br ^nowhere {share = #units.ratio<2^10>}
  //    ^^^^^^^^ error[undefined-block]
}

// -----

// Two spellings of one symbol.
func.func private @"caf\C3\A9"()
func.func @visit() {
  call @"café"() : () -> ()
  call @"th\C3\A9"() : () -> ()
  //   ^^^^^^^^^^^ error[undefined-symbol]
  return
}

// -----

// A unit attribute on a line of its own is no op.
func.func @marked() {
  %cell = memref.alloc() {
    scf.marked
  } : memref<f32>
  scf.execute_region {
    scf.yeild
  //^^^^^^^^^ warning[unknown-op]
  }
  return
}

// -----

func.func @slip(%a: i32) -> i32 {
  %b = acme.use %a : i32
  //   ^^^^^^^^ information[unknown-dialect]
    retrun %a
  acme.declare @f
  returns i32
  retrun %b : i32
//^^^^^^ warning[unknown-op]: MLIR 22 has no op `retrun` here; did you mean `return`?
}
