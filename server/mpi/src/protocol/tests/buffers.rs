//! Buffers and requests that are in flight.

use super::*;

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
fn views_in_another_shape_reach_the_same_cells() {
    let with = |view: &str, ty: &str, spared: &str, hit: &str| {
        let body = format!(
            "
  %grid = memref.alloc() : memref<2x2xf32>
  %row = memref.subview %grid[0, 0] [1, 2] [1, 1] : memref<2x2xf32> to memref<2xf32, strided<[1]>>
  %r = mpi.irecv(%row, %0, %peer) : memref<2xf32, strided<[1]>>, i32, i32 -> !mpi.request
  mpi.send(%a, %2, %0, %peer) : !b, i32, i32, i32
  %view = {view} : memref<2x2xf32> to {ty}
  memref.store %x, %view[{spared}] : {ty}
  memref.store %x, %view[{hit}] : {ty}
//^^^^^^^^^^^^ warning[mpi-buffer-in-flight]
  mpi.wait(%r) : !mpi.request"
        );
        check(2, &body);
    };
    with("memref.transpose %grid (i, j) -> (j, i)", "memref<2x2xf32, strided<[1, 2]>>", "%c0, %c1", "%c1, %c0");
    let shifted = "memref.reinterpret_cast %grid to offset: [1], sizes: [2], strides: [1]";
    with(shifted, "memref<2xf32, strided<[1], offset: 1>>", "%c1", "%c0");
}

#[test]
fn a_loop_that_may_not_run_spares_a_buffer_that_only_some_ranks_have_in_flight() {
    check(
        2,
        "
  %count = arith.index_castui %unknown : i1 to index
  scf.if %first {
    %r = mpi.irecv(%a, %0, %1) : !b, i32, i32 -> !mpi.request
    scf.for %i = %c0 to %count step %c1 {
      memref.store %x, %a[%i] : !b
    }
    mpi.wait(%r) : !mpi.request
  } else {
    mpi.send(%b, %0, %0) : !b, i32, i32
  }",
    );
}

/// Rank 0 polls for a message with tag 0, and does `work` after each failed test.
fn polling(tag: &str, test_finding: &str, work: &str) -> String {
    format!(
        r#"
  %true = arith.constant true
  scf.if %first {{
    %p, %n, %t = "mpi.unwrap_memref"(%a) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
    %all = "mpi.allocate"(%1) {{dtype = !mpi.request}} : (i32) -> !mpi.vector<!mpi.request>
    %slot = "mpi.vector_get"(%all, %0) : (!mpi.vector<!mpi.request>, i32) -> !mpi.request
    "mpi.irecv"(%p, %n, %t, %1, %0, %slot) : (!llvm.ptr, i32, !mpi.datatype, i32, i32, !mpi.request) -> ()
    scf.while : () -> () {{
      %done, %status = "mpi.test"(%slot) : (!mpi.request) -> (i1, !mpi.status){test_finding}
      %goes_on = arith.xori %done, %true : i1
      scf.condition(%goes_on)
    }} do {{{work}
      scf.yield
    }}
    memref.store %x, %a[%c0] : !b
  }} else {{
    mpi.send(%b, {tag}, %0) : !b, i32, i32
  }}"#
    )
}

#[test]
fn a_failed_test_completes_nothing() {
    check(2, &polling("%0", "", "\nmemref.store %x, %b[%c0] : !b"));
    check(2, &polling("%0", "", "\n  memref.store %x, %a[%c0] : !b\n//^^^^^^^^^^^^ warning[mpi-buffer-in-flight]"));
}

#[test]
fn polling_for_what_never_comes_is_a_deadlock() {
    check(2, &polling("%1", "\n//^... warning[mpi-deadlock]", ""));
}
