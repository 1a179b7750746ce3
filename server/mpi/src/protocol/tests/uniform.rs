//! Unknown values that are the same on all ranks, and those that are not.

use super::*;

/// Leaves an unknown integer in `%cell`, and in `%local`.
const LOCAL: &str = "
  %cell = memref.alloca() : memref<i32>
  %local = arith.extui %unknown : i1 to i32
  %own = arith.muli %local, %size : i32
  memref.store %own, %cell[] : memref<i32>";
const REDUCE: &str = "
  mpi.allreduce(%cell, %cell, MPI_SUM) : memref<i32>, memref<i32>
  %n = memref.load %cell[] : memref<i32>";
const BROADCAST: &str = r#"
  %p, %length, %t = "mpi.unwrap_memref"(%cell) : (memref<i32>) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.bcast"(%p, %length, %t, %0) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()
  %n = memref.load %cell[] : memref<i32>"#;
const SEND: &str = "
  scf.if %first {
    mpi.send(%cell, %2, %1) : memref<i32>, i32, i32
  } else {
    mpi.recv(%cell, %2, %0) : memref<i32>, i32, i32
  }
  %n = memref.load %cell[] : memref<i32>";

#[test]
fn both_arms_of_a_uniform_branch_are_followed() {
    for spread in [REDUCE, BROADCAST, SEND] {
        for arms in ["HANG\n} else {", "} else {\nHANG"] {
            check_reach(&format!("{LOCAL}{spread}\n%go = arith.cmpi sgt, %n, %0 : i32\nscf.if %go {{\n{arms}\n}}"));
        }
    }
}

#[test]
fn a_uniform_count_runs_its_loop_and_goes_on() {
    let counted = format!("{LOCAL}{REDUCE}\nscf.for %i = %0 to %n step %1 : i32 {{");
    check_reach(&format!("{counted}\nHANG\n}}"));
    check_reach(&format!("{counted}\nmpi.barrier\n}}\nHANG"));
    let shifted =
        "scf.for %i = %rank to %n step %1 : i32 {\n  mpi.barrier\n//^^^^^^^^^^^ warning[mpi-missed-collective]\n}";
    check(2, &format!("{LOCAL}{REDUCE}\n{shifted}"));
}

#[test]
fn conditions_on_one_value_agree() {
    let body = "
  %is_large = arith.cmpi sgt, %n, %2 : i32
  %is_small = arith.cmpi sle, %n, %2 : i32
  scf.if %first {
    scf.if %is_large {
      mpi.send(%a, %0, %1) : !b, i32, i32
    }
  } else {
    scf.if %is_small {
    } else {
      mpi.recv(%a, %0, %0) : !b, i32, i32
    }
  }
HANG";
    check_reach(&format!("{LOCAL}{REDUCE}{body}"));
}

#[test]
fn an_assumed_count_is_not_blamed_for_its_size() {
    let body = "
  scf.for %to = %1 to %n step %1 : i32 {
    %is_mine = arith.cmpi eq, %to, %rank : i32
    scf.if %first {
      mpi.send(%a, %0, %to) : !b, i32, i32
    }
    scf.if %is_mine {
      mpi.recv(%a, %0, %0) : !b, i32, i32
    }
  }";
    check(2, &format!("{LOCAL}{REDUCE}{body}"));
}

#[test]
fn nothing_is_assumed_of_a_value_that_its_sender_does_not_test() {
    let body = "
  %is_work = arith.cmpi sge, %n, %0 : i32
  scf.if %first {
    mpi.recv(%a, %0, %1) : !b, i32, i32
  } else {
    scf.if %is_work {
      mpi.send(%a, %0, %0) : !b, i32, i32
    }
  }";
    check(2, &format!("{LOCAL}{SEND}{body}"));
}

/// The start of a solver whose array is too large to compute with. `@sweep` swaps its edges and gives a residual.
fn solver(body: &str) -> String {
    format!(
        "
  %tolerance = arith.constant 1.0e-6 : f32
  %u = memref.alloc() : memref<100000xf32>
  %start = arith.sitofp %rank : i32 to f32
  linalg.fill ins(%start : f32) outs(%u : memref<100000xf32>){body}
---
func.func @sweep(%u: memref<100000xf32>, %peer: i32) -> f32 {{
  %tag = arith.constant 9 : i32
  %zero = arith.constant 0.0 : f32
  %edge = memref.subview %u[1] [1] [1] : memref<100000xf32> to memref<1xf32, strided<[1], offset: 1>>
  %ghost = memref.subview %u[0] [1] [1] : memref<100000xf32> to memref<1xf32, strided<[1]>>
  %r = mpi.irecv(%ghost, %tag, %peer) : memref<1xf32, strided<[1]>>, i32, i32 -> !mpi.request
  mpi.send(%edge, %tag, %peer) : memref<1xf32, strided<[1], offset: 1>>, i32, i32
  mpi.wait(%r) : !mpi.request
  %sum = affine.for %i = 1 to 100000 iter_args(%partial = %zero) -> f32 {{
    %old = affine.load %u[%i - 1] : memref<100000xf32>
    affine.store %old, %u[%i] : memref<100000xf32>
    %next = arith.addf %partial, %old : f32
    affine.yield %next : f32
  }}
  return %sum : f32
}}
func.func @norm(%local: f32) -> f32 {{
  %cell = memref.alloca() : memref<f32>
  memref.store %local, %cell[] : memref<f32>
  mpi.allreduce(%cell, %cell, MPI_SUM) : memref<f32>, memref<f32>
  %sum = memref.load %cell[] : memref<f32>
  %root = math.sqrt %sum : f32
  return %root : f32
}}"
    )
}

const ROUND: &str = "
    %local = func.call @sweep(%u, %peer) : (memref<100000xf32>, i32) -> f32
    %residual = func.call @norm(%local) : (f32) -> f32";

#[test]
fn a_solver_is_followed_through_its_loop_and_past_it() {
    for (inside, after) in [("HANG", ""), ("", "HANG")] {
        check_reach(&solver(&format!(
            "
  %last = scf.while (%error = %x) : (f32) -> f32 {{
    %goes_on = arith.cmpf ogt, %error, %tolerance : f32
    scf.condition(%goes_on) %error : f32
  }} do {{
  ^body(%error: f32):{ROUND}
    %is_slow = arith.cmpf ogt, %residual, %tolerance : f32
    scf.if %is_slow {{
{inside}
    }}
    scf.yield %residual : f32
  }}
{after}"
        )));
        check_reach(&solver(&format!(
            "
  cf.br ^round
^round:{ROUND}
  %is_done = arith.cmpf olt, %residual, %tolerance : f32
  cf.cond_br %is_done, ^done, ^again
^again:
{inside}
  cf.br ^round
^done:
{after}"
        )));
    }
}

#[test]
fn a_loop_on_a_residual_that_is_not_reduced_may_be_left_apart() {
    let text = program(&solver(
        "
  scf.while : () -> () {
    %local = func.call @sweep(%u, %peer) : (memref<100000xf32>, i32) -> f32
    %goes_on = arith.cmpf ogt, %local, %tolerance : f32
    scf.condition(%goes_on)
  } do {
    scf.yield
  }",
    ));
    let codes: Vec<_> = testing::findings(&text, &ranks(2)).iter().map(|finding| finding.rule.code).collect();
    assert_eq!(codes, ["mpi-divergent-condition"]);
}

#[test]
fn the_rank_that_holds_the_maximum_may_act_alone() {
    check(
        2,
        &solver(&format!(
            "{ROUND}
  %is_holder = arith.cmpf oeq, %local, %residual : f32
  %r = mpi.irecv(%a, %0, %peer) : !b, i32, i32 -> !mpi.request
  scf.if %is_holder {{
    mpi.send(%b, %0, %peer) : !b, i32, i32
  }}
  mpi.wait(%r) : !mpi.request"
        )),
    );
}

/// Loops of `%n` rounds, and loops that end by a reduction, with `body` in each round that `period` divides.
fn periodic(period: u32, body: &str) -> [String; 3] {
    let start = format!("{LOCAL}{REDUCE}\n%period = arith.constant {period} : i32");
    let due = "%rest = arith.remsi %k, %period : i32\n%is_due = arith.cmpi eq, %rest, %0 : i32";
    let again = "mpi.allreduce(%cell, %cell, MPI_SUM) : memref<i32>, memref<i32>
  %left = memref.load %cell[] : memref<i32>
  %goes_on = arith.cmpi sgt, %left, %0 : i32
  %next = arith.addi %k, %1 : i32";
    [
        format!("{start}\nscf.for %k = %1 to %n step %1 : i32 {{\n{due}\nscf.if %is_due {{\n{body}\n}}\n}}"),
        format!(
            "{start}\n%last = scf.while (%k = %1) : (i32) -> i32 {{\n{due}\nscf.if %is_due {{\n{body}\n}}\n{again}
  scf.condition(%goes_on) %next : i32\n}} do {{\n^on(%later: i32):\nscf.yield %later : i32\n}}"
        ),
        format!(
            "{start}\ncf.br ^round(%1 : i32)\n^round(%k: i32):\n{due}\ncf.cond_br %is_due, ^due, ^on
^due:\n{body}\ncf.br ^on\n^on:\n{again}\ncf.cond_br %goes_on, ^round(%next : i32), ^done\n^done:"
        ),
    ]
}

#[test]
fn a_loop_is_followed_up_to_what_only_some_rounds_do() {
    periodic(100, "HANG").iter().for_each(|body| check_reach(body));
}

#[test]
fn what_no_tried_round_does_is_not_vouched_for() {
    for text in periodic(5000, "mpi.barrier").map(|body| program(&body)) {
        let stop = verdict(&text, &ranks(2)).stop.unwrap();
        assert!(stop.cause.contains("no round that was tried"), "{}", stop.cause);
    }
}

#[test]
fn an_arm_that_no_round_can_take_is_not_missed() {
    check_reach(&format!(
        "{LOCAL}{REDUCE}
  scf.for %k = %0 to %n step %1 : i32 {{
    %is_alone = arith.cmpi eq, %size, %1 : i32
    scf.if %is_alone {{
      mpi.barrier
    }}
  }}
HANG"
    ));
}

#[test]
fn an_unknown_root_is_vouched_for_only_if_the_ranks_share_it() {
    for (root, is_shared) in [("%n", true), ("%local", false)] {
        let text = program(&format!(
            r#"{LOCAL}{REDUCE}
  %p, %length, %t = "mpi.unwrap_memref"(%a) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.bcast"(%p, %length, %t, {root}) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()"#
        ));
        assert_eq!(verdict(&text, &ranks(2)).stop.is_none(), is_shared);
    }
}

#[test]
fn a_factor_of_what_is_reduced_may_be_the_same_on_all_ranks() {
    let branches = [
        "scf.if %is_large {\nmpi.barrier\n}",
        "cf.cond_br %is_large, ^sync, ^on\n^sync:\nmpi.barrier\ncf.br ^on\n^on:",
    ];
    let cases = [("%factor", &[][..]), ("%weighted", &["mpi-divergent-condition"][..])];
    for (branch, (tested, expected)) in itertools::iproduct!(branches, cases) {
        let text = program(&format!(
            "
  %factor = func.call @read() : () -> f32
  %part = func.call @read() : () -> f32
  %weighted = arith.mulf %part, %factor : f32
  %cell = memref.alloca() : memref<f32>
  memref.store %weighted, %cell[] : memref<f32>
  mpi.allreduce(%cell, %cell, MPI_SUM) : memref<f32>, memref<f32>
  %is_large = arith.cmpf oge, {tested}, %x : f32
  {branch}
---
func.func private @read() -> f32 attributes {{mlir_analyzer.no_mpi}}"
        ));
        let codes: Vec<_> = testing::findings(&text, &ranks(2)).iter().map(|finding| finding.rule.code).collect();
        assert_eq!(codes, expected);
    }
}

#[test]
fn a_fault_of_a_later_round_is_not_put_down_to_the_size() {
    let [counted, ..] = periodic(20, "scf.if %first {\nmpi.barrier\n}");
    assert_eq!(verdict(&program(&counted), &Settings::default()).result, "missed collective with 2 to 8 ranks");
}
