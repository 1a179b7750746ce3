//! How far a rank is followed.

use super::*;

#[test]
fn affine_control_is_followed() {
    check(
        3,
        "
  %r = arith.index_cast %rank : i32 to index
  %s = arith.index_cast %size : i32 to index
  affine.if affine_set<()[s0] : (s0 == 0)>()[%r] {
    affine.for %i = 1 to min affine_map<()[s0] -> (s0 - 1, 10)>()[%s] {
      %from = index.casts %i : index to i32
      mpi.recv(%a, %0, %from) : !b, i32, i32
    }
  } else {
    %to = affine.apply affine_map<(d0) -> ((d0 * 2) mod 2)>(%r)
    %dest = index.castu %to : index to i32
    mpi.send(%a, %0, %dest) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-unmatched-message]: with 3 ranks, rank 2
  }",
    );
}

#[test]
fn branches_and_while_loops_are_followed() {
    check(2, "
  cf.br ^loop(%0 : i32)
^loop(%i: i32):
  mpi.barrier
//^^^^^^^^^^^ warning[mpi-missed-collective]: with 2 ranks, rank 1 waits in `mpi.barrier` for rank 0, which finishes without calling it
  %j = arith.addi %i, %1 : i32
  %more = arith.cmpi ule, %j, %rank : i32
  cf.cond_br %unknown, ^compute, ^decide
^compute:
  memref.store %x, %a[%c0] : !b
  cf.br ^decide
^decide:
  cf.cond_br %more, ^loop(%j : i32), ^done
^done:");
    check(
        2,
        "
  cf.switch %rank : i32, [default: ^done, 1: ^alone]
^alone:
  mpi.barrier
//^^^^^^^^^^^ warning[mpi-missed-collective]: with 2 ranks, rank 1
  cf.br ^done
^done:",
    );
    check(
        2,
        "
  %end = scf.while (%i = %0) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %rank : i32
    scf.condition(%more) %i : i32
  } do {
  ^body(%i: i32):
    %j = arith.addi %i, %1 : i32
    scf.yield %j : i32
  }
  %case = arith.index_cast %end : i32 to index
  scf.index_switch %case
  case 1 {
    mpi.barrier
//  ^^^^^^^^^^^ warning[mpi-missed-collective]: with 2 ranks, rank 1
    scf.yield
  }
  default {
    scf.yield
  }",
    );
}

#[test]
fn what_depends_on_the_unknown_is_quiet() {
    check(
        2,
        "
  scf.if %unknown {
    mpi.send(%a, %0, %peer) : !b, i32, i32
  }
  mpi.recv(%a, %0, %peer) : !b, i32, i32",
    );
    check(
        2,
        "
  func.call @exchange() : () -> ()
  mpi.recv(%a, %0, %peer) : !b, i32, i32
//^^^^^^^^ information[mpi-deadlock]: unless `@exchange`, which has no body, makes MPI calls: with 2 ranks
---
func.func private @exchange()",
    );
    check(
        2,
        "
  acme.exchange
//^^^^^^^^^^^^^ information[unknown-dialect]
  mpi.recv(%a, %0, %peer) : !b, i32, i32",
    );
    check(
        2,
        "
  %r = mpi.isend(%a, %0, %peer) : !b, i32, i32 -> !mpi.request
  scf.if %unknown {
    mpi.wait(%r) : !mpi.request
  } else {
    mpi.wait(%r) : !mpi.request
  }
  memref.store %x, %a[%c0] : !b",
    );
    check(
        2,
        "
  %r = mpi.irecv(%a, %0, %peer) : !b, i32, i32 -> !mpi.request
  mpi.send(%b, %0, %pere) : !b, i32, i32
  //               ^^^^^ error[undefined-value]
  mpi.wait(%r) : !mpi.request",
    );
}

#[test]
fn computing_and_printing_hide_nothing() {
    check(
        2,
        "
  %many = arith.constant 1000000000 : index
  %sum = scf.for %i = %c0 to %many step %c1 iter_args(%partial = %0) -> i32 {
    scf.if %unknown {
      memref.store %x, %a[%c0] : !b
    }
    scf.yield %partial : i32
  }
  func.call @print_i32(%sum) : (i32) -> ()
  mpi.recv(%a, %0, %peer) : !b, i32, i32
//^^^^^^^^ warning[mpi-deadlock]
---
func.func private @print_i32(i32) attributes {mlir_analyzer.no_mpi}",
    );
}

#[test]
fn a_function_without_a_body_may_communicate_unless_its_declaration_says_otherwise() {
    let with = |call: &str, declaration: &str, is_harmless: bool| {
        let finding = format!("//^^^^^^^^ {}[mpi-deadlock]", if is_harmless { "warning" } else { "information" });
        check(2, &format!("\n  {call}\n  mpi.recv(%a, %0, %peer) : !b, i32, i32\n{finding}\n---\n{declaration}"));
    };
    for (name, attributes, is_harmless) in [
        ("report", "", false),
        ("print_i32", "", false),
        ("log", "", false),
        ("srand", "", true),
        ("report", "attributes {mlir_analyzer.no_mpi}", true),
        ("report", "attributes {mlir_analyzer.no_mpi = false}", false),
        ("report", "attributes {llvm.readnone}", true),
    ] {
        let call = format!("func.call @{name}(%0) : (i32) -> ()");
        with(&call, &format!("func.func private @{name}(i32) {attributes}"), is_harmless);
    }
    with("%y = func.call @log(%x) : (f32) -> f32", "func.func private @log(f32) -> f32", true);
    for (other, is_harmless) in [("none", true), ("readwrite", false)] {
        let effects = format!(
            "#llvm.memory_effects<other = {other}, argMem = readwrite, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>"
        );
        with(
            "llvm.call @f() : () -> ()",
            &format!("llvm.func @f() attributes {{memory_effects = {effects}}}"),
            is_harmless,
        );
    }
}

#[test]
fn a_function_without_a_body_hides_only_what_it_could_change() {
    let declared =
        |body: &str| check(2, &format!("{body}\n---\nfunc.func private @work()\nfunc.func private @use(!mpi.comm)"));
    declared(
        "
  %r = mpi.irecv(%a, %0, %peer) : !b, i32, i32 -> !mpi.request
  mpi.send(%b, %0, %peer) : !b, i32, i32
  func.call @work() : () -> ()
  memref.store %x, %a[%c0] : !b
//^^^^^^^^^^^^ warning[mpi-buffer-in-flight]
  mpi.wait(%r) : !mpi.request",
    );
    for (call, severity) in [("@work() : ()", "warning"), ("@use(%own) : (!mpi.comm)", "information")] {
        declared(&format!(
            "
  %own = mpi.comm_split(%world, %0, %rank) : !mpi.comm
  func.call {call} -> ()
  mpi.recv(%a, %0, %peer, %own) : !b, i32, i32
//^^^^^^^^ {severity}[mpi-deadlock]"
        ));
    }
}

#[test]
fn only_its_keyword_makes_a_loop_unsigned() {
    for (keyword, end, value, runs) in
        [("", "%n_unsigned", 1, true), ("", "%n", 200, false), ("unsigned", "%n", 200, true)]
    {
        let finding = if runs { "//  ^^^^^^^^ warning[mpi-deadlock]" } else { "" };
        let body = format!(
            "
  %from = arith.constant 0 : i8
  %by = arith.constant 100 : i8
  {end} = arith.constant {value} : i8
  scf.for {keyword} %i = %from to {end} step %by : i8 {{
    mpi.recv(%a, %0, %peer) : !b, i32, i32
{finding}
  }}"
        );
        check(2, &body);
    }
}

#[test]
fn endless_programs_end_the_check() {
    check_any_size(
        "
  cf.br ^forever
^forever:
  mpi.barrier
  cf.br ^forever
^never:",
    );
    check_any_size(
        "
  func.call @again() : () -> ()
---
func.func @again() {
  mpi.barrier
  func.call @again() : () -> ()
  func.call @again() : () -> ()
  return
}",
    );
}
