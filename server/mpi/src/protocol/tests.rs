use ir::Op;
use rules::Context;
use rules::settings::{Given, Settings};

use crate::testing;

/// A `@main` with the usual values around `body`, and any other functions after it.
pub(super) fn program(body: &str) -> String {
    let (body, others) = body.split_once("\n---").unwrap_or((body, ""));
    format!(
        "!b = memref<4xf32>
func.func @main(%unknown: i1) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.constant 2 : i32
  %x = arith.constant 1.0 : f32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %first = arith.cmpi eq, %rank, %0 : i32
  %peer = arith.xori %rank, %1 : i32
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b{body}
  mpi.finalize
  return
}}{others}"
    )
}

pub(super) fn ranks(size: u32) -> Settings {
    Settings { ranks: Given::Flag(size), ..Settings::default() }
}

#[track_caller]
fn check(size: u32, body: &str) {
    testing::check_with(&program(body), &ranks(size));
}

#[track_caller]
fn check_any_size(body: &str) {
    testing::check(&program(body));
}

#[test]
fn a_deadlock_tells_its_story() {
    check(2, "
  scf.if %first {
    mpi.recv(%a, %2, %1) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-deadlock]: with 2 ranks, rank 0 waits here for tag 2 from rank 1, which waits to send tag 1 to rank 0
  } else {
    mpi.send(%a, %1, %0) : !b, i32, i32
  }");
    check(2, "
  %r = mpi.isend(%a, %0, %peer, %world) : !b, i32, i32 -> !mpi.request
  mpi.wait(%r) : !mpi.request
//^^^^^^^^ warning[mpi-deadlock]: with 2 ranks, rank 0 waits here to send tag 0 to rank 1, which waits to send tag 0 to rank 0; this finishes only if the library buffers
  mpi.recv(%b, %0, %peer, %world) : !b, i32, i32");
}

#[test]
fn a_ring_of_sends_is_wrong_at_every_size() {
    check_any_size(
        "
  %up = arith.addi %rank, %1 : i32
  %next = arith.remui %up, %size : i32
  %around = arith.addi %rank, %size : i32
  %down = arith.subi %around, %1 : i32
  %back = arith.remui %down, %size : i32
  mpi.send(%a, %0, %next) : !b, i32, i32
//^^^^^^^^ warning[mpi-deadlock]: with 2 ranks
  mpi.recv(%b, %0, %back) : !b, i32, i32",
    );
}

#[test]
fn a_program_for_one_size_is_quiet_without_a_size() {
    check_any_size(
        "
  %last = arith.constant 40 : i32
  %is_last = arith.cmpi eq, %rank, %last : i32
  scf.if %first {
    mpi.send(%a, %0, %last) : !b, i32, i32
  }
  scf.if %is_last {
    mpi.recv(%a, %0, %0) : !b, i32, i32
  }",
    );
    check_any_size(
        "
  %all = memref.alloc() : memref<25x4xf32>
  mpi.allgather(%a, %all, %world) : !b, memref<25x4xf32>",
    );
}

#[test]
fn the_size_that_a_program_is_written_for_is_reported() {
    check_any_size(
        "
  %last = arith.constant 40 : i32
  %is_last = arith.cmpi eq, %rank, %last : i32
  scf.if %first {
    mpi.send(%a, %0, %last) : !b, i32, i32
  }
  scf.if %is_last {
    mpi.recv(%a, %2, %0, %0) : !b, i32, i32, i32
//  ^^^^^^^^ warning[mpi-truncation]: with 41 ranks, rank 40 has room for 2 elements here, but rank 0 sends 4
  }",
    );
}

#[test]
fn an_assertion_excludes_sizes() {
    check_any_size(
        r#"
  %is_pair = arith.cmpi eq, %size, %2 : i32
  cf.assert %is_pair, "two ranks"
  mpi.recv(%a, %0, %peer) : !b, i32, i32
//^^^^^^^^ warning[mpi-deadlock]: with 2 ranks"#,
    );
}

#[test]
fn a_guarded_rank_is_no_mistake() {
    check(
        2,
        "
  %has_third = arith.cmpi sgt, %size, %2 : i32
  scf.if %has_third {
    mpi.send(%a, %0, %2) : !b, i32, i32
  }",
    );
    check(
        2,
        "
  scf.if %first {
    mpi.send(%a, %0, %2) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-rank-out-of-range]: with 2 ranks, rank 0 sends to rank 2, but the last rank is 1
  }",
    );
}

#[test]
fn only_the_cause_is_reported() {
    check(3, "
  scf.if %first {
    mpi.send(%a, %0, %2) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-unmatched-message]: with 3 ranks, rank 0 waits to send tag 0 to rank 2, which finishes without receiving it
  }
  %second = arith.cmpi eq, %rank, %1 : i32
  scf.if %second {
    mpi.recv(%a, %0, %0) : !b, i32, i32
  }");
}

#[test]
fn splits_are_followed() {
    check(4, "
  %color = arith.remsi %rank, %2 : i32
  %key = arith.subi %0, %rank : i32
  %half = mpi.comm_split(%world, %color, %key) : !mpi.comm
  %inner = mpi.comm_rank(%half) : i32
  %leads = arith.cmpi eq, %inner, %0 : i32
  %again = mpi.comm_split(%half, %0, %0) : !mpi.comm
  scf.if %leads {
    mpi.send(%a, %0, %1, %again) : !b, i32, i32
  } else {
    mpi.recv(%a, %0, %0, %half) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-deadlock]: with 4 ranks, rank 0 waits here for tag 0 from rank 2, which waits to send tag 0 to rank 0 on another communicator
  }");
    check(4, "
  %color = arith.remsi %rank, %2 : i32
  %key = arith.subi %0, %rank : i32
  %half = mpi.comm_split(%world, %color, %key) : !mpi.comm
  %inner = mpi.comm_rank(%half) : i32
  %leads = arith.cmpi eq, %inner, %0 : i32
  %is_even = arith.cmpi eq, %color, %0 : i32
  scf.if %is_even {
    mpi.barrier(%half)
  }
  scf.if %leads {
    mpi.send(%a, %0, %2, %half) : !b, i32, i32
//  ^^^^^^^^ warning[mpi-rank-out-of-range]: with 4 ranks, rank 2 sends to rank 2, but the last rank of this communicator is 1
  }");
    check(
        4,
        "
  scf.if %first {
    %part = mpi.comm_split(%world, %0, %0) : !mpi.comm
  //        ^^^^^^^^^^^^^^ warning[mpi-missed-collective]
  }",
    );
}

#[test]
fn collectives_must_agree() {
    check(
        2,
        "
  %count = arith.addi %rank, %1 : i32
  mpi.allreduce(%a, %b, %count, <MPI_SUM>) : !b, !b
//^^^^^^^^^^^^^ warning[mpi-collective-mismatch]: with 2 ranks, rank 1 counts 2 elements here, but rank 0 counts 1",
    );
    check(
        2,
        r#"
  %p, %n, %t = "mpi.unwrap_memref"(%a) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %q, %m, %u = "mpi.unwrap_memref"(%b) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.gather"(%p, %n, %t, %q, %m, %u, %0) : (!llvm.ptr, i32, !mpi.datatype, !llvm.ptr, i32, !mpi.datatype, i32) -> ()
//^^^^^^^^^^^^ warning[mpi-invalid-count]: with 2 ranks, rank 0 needs 8 elements here, but the buffer holds 4"#,
    );
    check(2, "
  scf.if %first {
    mpi.barrier
//  ^^^^^^^^^^^ warning[mpi-collective-mismatch]: with 2 ranks, rank 0 calls `mpi.barrier` here, but rank 1 calls `mpi.allreduce`
  }
  mpi.allreduce(%a, %b, MPI_SUM) : !b, !b");
}

#[test]
fn the_buffers_of_a_reduction_are_the_same_or_apart() {
    check(
        2,
        "
  %low = memref.subview %a[0] [2] [1] : !b to memref<2xf32, strided<[1]>>
  %middle = memref.subview %a[1] [2] [1] : !b to memref<2xf32, strided<[1], offset: 1>>
  %high = memref.subview %a[2] [2] [1] : !b to memref<2xf32, strided<[1], offset: 2>>
  mpi.allreduce(%low, %a, MPI_SUM) : memref<2xf32, strided<[1]>>, !b
  mpi.allreduce(%high, %a, MPI_SUM) : memref<2xf32, strided<[1], offset: 2>>, !b
  mpi.allreduce(%middle, %a, MPI_SUM) : memref<2xf32, strided<[1], offset: 1>>, !b
//^^^^^^^^^^^^^ warning[mpi-buffer-mismatch]: with 2 ranks, rank 0 passes buffers that overlap",
    );
}

#[test]
fn a_run_too_long_to_follow_must_still_finalize() {
    testing::check(
        "func.func @main() {
  mpi.init
  affine.for %step = 0 to 100000000 {
    mpi.barrier
  }
  return
//^^^^^^ warning[mpi-missing-finalize]: the program returns here
}",
    );
}

#[test]
fn wildcards_take_any_sender() {
    check(
        3,
        "
  %any = arith.constant -1 : i32
  scf.if %first {
    affine.for %i = 0 to 2 {
      mpi.recv(%a, %any, %any) : !b, i32, i32
//                       ^^^^ error[mpi-unnamed-library]
    }
  } else {
    mpi.send(%a, %rank, %0) : !b, i32, i32
  }",
    );
}

#[test]
fn a_computed_null_process_needs_a_named_library() {
    check(
        2,
        "
  %below = arith.subi %rank, %1 : i32
  mpi.send(%a, %0, %below) : !b, i32, i32
//^^^^^^^^ error[mpi-unnamed-library]: with 2 ranks, rank 0 passes a negative destination: -1 is `MPI_PROC_NULL` in MPICH
  scf.if %first {
    mpi.recv(%a, %0, %1) : !b, i32, i32
  }",
    );
}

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
        let finding = if is_harmless { "//^^^^^^^^ warning[mpi-deadlock]" } else { "" };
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

#[test]
fn cells_in_flight_are_told_from_their_neighbours() {
    check(
        2,
        "
  %grid = memref.alloc() : memref<4x4xf32>
  %edge = memref.subview %grid[0, 3] [4, 1] [1, 1] : memref<4x4xf32> to memref<4xf32, strided<[4], offset: 3>>
  %r = mpi.irecv(%edge, %0, %peer) : memref<4xf32, strided<[4], offset: 3>>, i32, i32 -> !mpi.request
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 3 {
      affine.store %x, %grid[%i, %j] : memref<4x4xf32>
      %right = affine.load %grid[%i, %j + 1] : memref<4x4xf32>
  //           ^^^^^^^^^^^ warning[mpi-buffer-in-flight]: this reads memory that `mpi.irecv` may still be receiving into
    }
  }
  mpi.send(%a, %0, %peer) : !b, i32, i32
  mpi.wait(%r) : !mpi.request",
    );
    check(
        2,
        "
  %r = mpi.isend(%a, %2, %0, %peer) : !b, i32, i32, i32 -> !mpi.request
  %c2 = arith.constant 2 : index
  memref.store %x, %a[%c2] : !b
  memref.copy %a, %b : !b to !b
  mpi.recv(%b, %0, %peer) : !b, i32, i32
  linalg.fill ins(%x : f32) outs(%a : !b)
//^^^^^^^^^^^ warning[mpi-buffer-in-flight]: this writes memory that `mpi.isend` may still be sending
  mpi.wait(%r) : !mpi.request",
    );
    check(
        2,
        "
  %r = func.call @start(%peer) : (i32) -> !mpi.request
  mpi.send(%a, %0, %peer) : !b, i32, i32
  mpi.wait(%r) : !mpi.request
---
func.func @start(%peer: i32) -> !mpi.request {
  %tag = arith.constant 0 : i32
  %local = memref.alloca() : !b
  %r = mpi.irecv(%local, %tag, %peer) : !b, i32, i32 -> !mpi.request
  return %r : !mpi.request
//^^^^^^ warning[mpi-buffer-in-flight]: this frees
}",
    );
}

/// A program in which `access` runs while the first cell of `%a` is being received.
#[track_caller]
fn check_in_flight(access: &str) {
    let start = "%r = mpi.irecv(%a, %1, %0, %peer) : !b, i32, i32, i32 -> !mpi.request";
    check(
        2,
        &format!("\n{start}\nmpi.send(%b, %1, %0, %peer) : !b, i32, i32, i32{access}\nmpi.wait(%r) : !mpi.request"),
    );
}

#[test]
fn an_indexing_map_may_avoid_the_cells_in_flight() {
    let generic = |index: &str, report: &str| {
        format!(
            r#"
  %out = memref.alloc() : memref<2xf32>
  linalg.generic {{indexing_maps = [affine_map<(i, j) -> ({index})>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>],{report}
      iterator_types = ["parallel", "reduction"]}} ins(%a, %out : !b, memref<2xf32>) outs(%b : !b) {{
  ^body(%in: f32, %weight: f32, %old: f32):
    linalg.yield %in : f32
  }}"#
        )
    };
    check_in_flight(&generic("i + 1", ""));
    check_in_flight(&generic("3", ""));
    check_in_flight(&generic("j", "\n//^^^^^^^^^^^^^^ warning[mpi-buffer-in-flight]"));
}

#[test]
fn a_vector_transfer_touches_its_first_cell_unless_masked() {
    check_in_flight(
        "
  %v = vector.transfer_read %a[%c1], %x : !b, vector<2xf32>
  %mask = vector.broadcast %unknown : i1 to vector<2xi1>
  %masked = vector.transfer_read %a[%c0], %x, %mask : !b, vector<2xf32>
  vector.transfer_write %v, %a[%c0] : vector<2xf32>, !b
//^^^^^^^^^^^^^^^^^^^^^ warning[mpi-buffer-in-flight]: this writes",
    );
}

#[test]
fn a_loop_with_unknown_indices_touches_a_buffer_but_an_unknown_branch_need_not() {
    check(
        2,
        "
  %r = mpi.irecv(%a, %0, %peer) : !b, i32, i32 -> !mpi.request
  mpi.send(%b, %0, %peer) : !b, i32, i32
  scf.if %unknown {
    memref.store %x, %a[%c0] : !b
  }
  scf.forall (%i) in (4) {
    memref.store %x, %a[%i] : !b
//  ^^^^^^^^^^^^ warning[mpi-buffer-in-flight]
  }
  mpi.wait(%r) : !mpi.request",
    );
}

#[test]
fn a_test_whose_answer_is_ignored_completes_nothing() {
    let with = |rest: &str| {
        format!(
            r#"
  %p, %n, %t = "mpi.unwrap_memref"(%a) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %all = "mpi.allocate"(%1) {{dtype = !mpi.request}} : (i32) -> !mpi.vector<!mpi.request>
  %slot = "mpi.vector_get"(%all, %0) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  "mpi.irecv"(%p, %n, %t, %peer, %0, %slot) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
  mpi.send(%b, %0, %peer) : !b, i32, i32
  %done, %status = "mpi.test"(%slot) : (!mpi.request) -> (i1, !mpi.status){rest}
  "mpi.wait"(%slot) : (!mpi.request) -> ()"#
        )
    };
    check(2, &with("\n  cf.assert %done, \"late\"\n  memref.store %x, %a[%c0] : !b"));
    check(2, &with("\n  memref.store %x, %a[%c0] : !b\n//^^^^^^^^^^^^ warning[mpi-buffer-in-flight]"));
}

#[test]
fn a_fragment_is_blamed_for_numbers_that_it_computes_from_constants() {
    let text = "func.func @f(%peer: i32) {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %two = arith.constant 2 : index
  %a = memref.alloc(%two) : memref<?xf32>
  %minus_two = arith.subi %one, %three : i32
  mpi.recv(%a, %minus_two, %peer) : memref<?xf32>, i32, i32
//^^^^^^^^ error[mpi-unnamed-library]: this passes a negative tag: -2 is
  mpi.send(%a, %minus_two, %peer) : memref<?xf32>, i32, i32
//^^^^^^^^ warning[mpi-invalid-tag]: this passes -2 as a tag
  mpi.send(%a, %three, %one, %peer) : memref<?xf32>, i32, i32, i32
//^^^^^^^^ warning[mpi-invalid-count]: this needs 3 elements here, but the buffer holds 2
  %rank = mpi.comm_rank : i32
  %below = arith.subi %rank, %one : i32
  mpi.send(%a, %below, %peer) : memref<?xf32>, i32, i32
  return
}";
    testing::check(text);
    testing::check_with(text, &ranks(2));
}

#[test]
fn a_helper_that_touches_a_buffer_is_blamed_at_its_call() {
    check(
        2,
        "
  %r = mpi.irecv(%a, %0, %peer) : !b, i32, i32 -> !mpi.request
  mpi.send(%b, %0, %peer) : !b, i32, i32
  func.call @peek(%a, %c1) : (!b, index) -> f32
//^^^^^^^^^ warning[mpi-buffer-in-flight]: this reads
  mpi.wait(%r) : !mpi.request
---
func.func @peek(%a: !b, %at: index) -> f32 {
  %cell = memref.load %a[%at] : !b
  return %cell : f32
}",
    );
}

#[test]
fn slots_of_xdsl_are_followed() {
    check(
        2,
        r#"
  %p, %n, %t = "mpi.unwrap_memref"(%a) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %q, %m, %u = "mpi.unwrap_memref"(%b) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %all = "mpi.allocate"(%2) {dtype = !mpi.request} : (i32) -> !mpi.vector<!mpi.request>
  %s0 = "mpi.vector_get"(%all, %0) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  %s1 = "mpi.vector_get"(%all, %1) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  "mpi.isend"(%p, %n, %t, %peer, %0, %s0) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
  "mpi.irecv"(%q, %m, %u, %peer, %0, %s1) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
//^^^^^^^^^^^ warning[mpi-unwaited-request]: with 2 ranks, rank 0 starts a request that is still open at `mpi.finalize`
  "mpi.waitall"(%all, %1) : (!mpi.vector<!mpi.request>, i32) -> ()
  "mpi.wait"(%s0) : (!mpi.request) -> ()"#,
    );
    check(
        2,
        r#"
  %p, %n, %t = "mpi.unwrap_memref"(%a) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %q, %m, %u = "mpi.unwrap_memref"(%b) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %all = "mpi.allocate"(%2) {dtype = !mpi.request} : (i32) -> !mpi.vector<!mpi.request>
  %s0 = "mpi.vector_get"(%all, %0) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  %s1 = "mpi.vector_get"(%all, %1) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
  "mpi.irecv"(%q, %m, %u, %peer, %0, %s1) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
  "mpi.send"(%p, %n, %t, %peer, %0) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> ()
  "mpi.waitall"(%all, %2) : (!mpi.vector<!mpi.request>, i32) -> ()
//^^^^^^^^^^^^^ warning[mpi-stale-request]: with 2 ranks, rank 0 waits on a slot that holds no request"#,
    );
}

#[test]
fn the_lifetime_is_checked_on_each_rank() {
    testing::check(
        "func.func @main() {
  %zero = arith.constant 0 : i32
  mpi.init
  %rank = mpi.comm_rank : i32
  %first = arith.cmpi eq, %rank, %zero : i32
  scf.if %first {
    mpi.finalize
    %size = mpi.comm_size : i32
  //        ^^^^^^^^^^^^^ warning[mpi-not-initialized]: `mpi.comm_size` runs after `mpi.finalize`
    mpi.barrier
  }
  return
//^^^^^^ warning[mpi-missing-finalize]: with 2 ranks, rank 1 returns here without `mpi.finalize`
}",
    );
}

#[test]
fn a_fragment_gets_only_what_is_certain() {
    testing::check(
        "func.func @halo(%a: memref<?xf32>, %b: memref<?xf32>, %peer: i32, %n: index, %x: f32) -> !mpi.request {
  mpi.recv(%a, %peer, %peer) : memref<?xf32>, i32, i32
  scf.for %i = %n to %n step %n {
    %r = mpi.isend(%a, %peer, %peer) : memref<?xf32>, i32, i32 -> !mpi.request
    memref.store %x, %b[%i] : memref<?xf32>
    memref.store %x, %a[%i] : memref<?xf32>
//  ^^^^^^^^^^^^ warning[mpi-buffer-in-flight]
    mpi.wait(%r) : !mpi.request
  }
  %kept = mpi.irecv(%a, %peer, %peer) : memref<?xf32>, i32, i32 -> !mpi.request
  return %kept : !mpi.request
}",
    );
    testing::check(
        "func.func @every_op_once(%a: memref<4xf32>) {
  mpi.init
  %rank = mpi.comm_rank : i32
  mpi.send(%a, %rank, %rank) : memref<4xf32>, i32, i32
  %sent = mpi.isend(%a, %rank, %rank) : memref<4xf32>, i32, i32 -> !mpi.request
  %received = mpi.irecv(%a, %rank, %rank) : memref<4xf32>, i32, i32 -> !mpi.request
  mpi.finalize
  return
}",
    );
}

pub(super) const PING: &str = "
  scf.if %first {
    mpi.send(%a, %2, %1) : !b, i32, i32
  } else {
    mpi.recv(%b, %2, %0) : !b, i32, i32
  }
  mpi.allreduce(%a, %a, MPI_MAX) : !b, !b
  mpi.recv(%a, %0, %peer) : !b, i32, i32";

pub(super) fn op_at(text: &str, needle: &str) -> ir::Op {
    let language = crate::testing::language();
    Op::of(&language.parse(text).item_at(syntax::size(text.find(needle).unwrap())))
}

#[test]
fn a_send_and_its_receive_lead_to_each_other() {
    let text = program(PING);
    let partners = |needle| super::partners(&op_at(&text, needle), &Settings::default());
    assert_eq!(partners("mpi.send"), [op_at(&text, "mpi.recv(%b").name_range()]);
    assert_eq!(partners("mpi.recv(%b"), [op_at(&text, "mpi.send").name_range()]);
    assert_eq!(partners("mpi.recv(%a"), []);
}

#[test]
fn a_cancelled_check_stops_at_its_first_poll() {
    let (text, polls) = (program("\ncf.br ^on\n^on:\nmpi.barrier\ncf.br ^on\n^never:"), std::cell::Cell::new(0));
    let is_cancelled = || polls.replace(polls.get() + 1) < u32::MAX;
    let (op, settings) = (op_at(&text, "mpi.init"), ranks(2));
    super::check(&mut Context::new(&settings, &is_cancelled), &Op::of(op.piece()));
    assert_eq!(polls.get(), 1);
}

#[test]
fn a_huge_piece_is_read_only_from_its_main() {
    let filler: String = (0..10_000).map(|n| format!("\nfunc.func @f{n}() {{\n  mpi.barrier\n  return\n}}")).collect();
    let op = op_at(&(program(PING) + &filler), "mpi.init");
    assert_eq!(super::Program::new(&Op::of(op.piece()), &Settings::default()).functions.len(), 1);
}
