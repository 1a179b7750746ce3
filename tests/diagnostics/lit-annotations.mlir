// RUN: mlir-opt %s --split-input-file \
// RUN:   --verify-diagnostics

// ------- A banner does not split.
func.func @expected(%a: i32) {
  // expected-error @below {{cast incompatible}}
  %b = arith.trunci %a : i32 to i64
  %c = arith.trunci %a : i32 to i48 // expected-error-re {{type 'i{{[0-9]+}}' and result}}
  %d = arith.trunci %a : i32 to i56
  // expected-error @above {{cast incompatible}}
  // expected-error@+2 {{use of undeclared SSA value name}}

  %e = arith.addi %a, %nothing : i32
  %unexpected = arith.trunci %a : i32 to i40
  //            ^^^^^^^^^^^^ error[invalid-op]
  return
}

// -----

func.func @with_note(%a: i32) -> i64 { // expected-note {{prior use here}}
  // expected-error @below {{expects different type than prior uses}}
  return %a : i64
}

// -----

func.func @unmet() {
  // expected-error @below {{never happens}}
  // ^... warning[unmet-expectation]: there is no such error
  return
}
