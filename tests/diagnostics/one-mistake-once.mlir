func.func @wrong_definition() {
  %n = arith.constant 1 : i64
  %a = arith.addi %n, %n : i32
  //              ^^ error[type-mismatch]
  %b = arith.muli %n, %a : i32
  return
}

// -----

func.func @lost_argument(%a: i32: i32) -> i32 {
  //                            ^ error[syntax-error]: expected `)`
  return %b : i32
}

// -----

func.func @lost_brace(%n: index) {
  scf.for %i = %n to %n step %n
  //                         ^^ error[syntax-error]: expected `{`
    %next = arith.addi %i, %n : index
    scf.yield
  }
  return
}

// -----

func.func @unclosed(%n: index) {
  scf.for %i = %n to %n step %n {
  //                            ^ error[syntax-error]: this `{` is never closed
    %next = arith.addi %i, %n : index
  return
}

// -----

func.func @lost_equals() -> i32 {
  %one arith.constant 1 : i32
//^^^^ error[syntax-error]: expected `=`
  return %one : i32
}

// -----

func.func @bad_dimension() {
  %i = gpu.thread_id w
  //                 ^ error[syntax-error]
  %j = arith.addi %i, %i : index
  return
}

// -----

func.func @broken_terminator(%n: index, %x: f32) {
  %sum = scf.for %i = %n to %n step %n iter_args(%partial = %x) -> f32 {
    scf.yield %partail : f32
    //        ^^^^^^^^ error[undefined-value]
  }
  return
}

// -----

func.func @defined_twice() -> index {
  %a = arith.constant 1 : i32
  %a = arith.constant 1 : index
//^^ error[redefined-value]
  return %a : index
}

// -----

func.func @lost_parenthesis(%a: i32,
                            %b: i32 {
  //                                ^ error[syntax-error]: a `(` is still open where this region starts
  %c = arith.addi %a, %b : i32
  return
}

// -----

func.func @lost_in_a_map(%m: memref<8xf32>, %n: index) {
  affine.for %i = affine_map<(d0 -> (d0)>(%n) to 8 {
  //                             ^^ error[syntax-error]
    %cell = affine.load %m[%i] : memref<8xf32>
  }
  return
}

// -----

func.func @bad_result_name(%a: i32) {
  %low, %1high = arith.mulsi_extended %a, %a : i32
  // ^... error[syntax-error]
  return
}

// -----

func.func @spare_brace(%n: index, %c: i1) {
  scf.if %c {
    %next = arith.addi %n, %n : index}
    //                               ^ error[syntax-error]: this `}` closes nothing
    %last = arith.addi %next, %n : index
  } else {
  }
  cf.br ^end
^end:
  return
}

// -----

func.func @braces_that_end_lines(%c: i1, %a: i32, %n: index) -> i32 {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %b = arith.addi %i, %j : index
  }}
  %r = scf.if %c -> i32 {
    scf.yield %a : i32 } else {
    scf.yield %a : i32 }
  return %r : i32 }
func.func @and_a_spare_one_elsewhere() {
  return
} }
//^ error[syntax-error]: this `}` closes nothing

// -----

func.func @brace_in_a_comment_without_slashes() {
  CHECK-LABEL: func @f(%a) {
  // ^... error[syntax-error]
  scf.execute_region {
  scf.yield
  }
  return
}
