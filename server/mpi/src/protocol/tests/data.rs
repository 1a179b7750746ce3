//! Numbers that go through memory, messages and collectives.

use super::*;

/// `body` computes `%got`, which must be `expected` on every rank that uses it.
#[track_caller]
fn check_value(body: &str, expected: i32) {
    let (body, others) = body.split_once("\n---").unwrap_or((body, ""));
    let text = format!(
        "
  %cell = memref.alloca() : memref<i32>
  %pair = memref.alloca() : memref<2xi32>{body}
  %expected = arith.constant {expected} : i32
  %is_right = arith.cmpi eq, %got, %expected : i32
  %is_alone = arith.andi %is_right, %first : i1
  scf.if %is_alone {{
    mpi.barrier
//  ^^^^^^^^^^^ warning[mpi-missed-collective]
  }}
---{others}"
    );
    check(2, &text);
}

#[test]
fn integers_go_through_memory() {
    check_value(
        "
  linalg.fill ins(%2 : i32) outs(%pair : memref<2xi32>)
  %copy = memref.alloc() : memref<2xi32>
  memref.copy %pair, %copy : memref<2xi32> to memref<2xi32>
  func.call @double(%copy, %c1) : (memref<2xi32>, index) -> ()
  %got = memref.load %copy[%c1] : memref<2xi32>
---
func.func @double(%m: memref<2xi32>, %at: index) {
  %old = memref.load %m[%at] : memref<2xi32>
  %new = arith.addi %old, %old : i32
  memref.store %new, %m[%at] : memref<2xi32>
  return
}",
        4,
    );
}

#[test]
fn integers_come_from_tables() {
    check_value(
        "
  %table = memref.get_global @table : memref<2xi32>
  %got = memref.load %table[%c1] : memref<2xi32>
---
memref.global \"private\" constant @table : memref<2xi32> = dense<[5, 7]>",
        7,
    );
}

#[test]
fn integers_go_through_messages() {
    check_value(
        "
  memref.store %size, %cell[] : memref<i32>
  %r = mpi.irecv(%pair, %0, %peer) : memref<2xi32>, i32, i32 -> !mpi.request
  mpi.send(%cell, %0, %peer) : memref<i32>, i32, i32
  mpi.wait(%r) : !mpi.request
  %got = memref.load %pair[%c0] : memref<2xi32>",
        2,
    );
}

#[test]
fn integers_go_through_collectives() {
    let own = "\n%own = arith.addi %rank, %2 : i32\nmemref.store %own, %cell[] : memref<i32>";
    for (reduction, expected) in [("SUM", 5), ("PROD", 6), ("MAX", 3), ("MIN", 2), ("BXOR", 1), ("LAND", 1)] {
        let call = format!("mpi.allreduce(%cell, %cell, MPI_{reduction}) : memref<i32>, memref<i32>");
        check_value(&format!("{own}\n{call}\n%got = memref.load %cell[] : memref<i32>"), expected);
    }
    let call = "mpi.allgather(%cell, %pair, %world) : memref<i32>, memref<2xi32>";
    check_value(&format!("{own}\n{call}\n%got = memref.load %pair[%c1] : memref<2xi32>"), 3);
    let call = r#"%p, %n, %t = "mpi.unwrap_memref"(%cell) : (memref<i32>) -> (!llvm.ptr, i32, !mpi.datatype)
"mpi.bcast"(%p, %n, %t, %1) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()"#;
    check_value(&format!("{own}\n{call}\n%got = memref.load %cell[] : memref<i32>"), 3);
}

#[test]
fn a_status_tells_the_sender_and_the_tag() {
    for (field, expected) in [("SOURCE", 1), ("TAG", 2)] {
        let body = format!(
            r#"
  %r = mpi.isend(%a, %2, %peer) : !b, i32, i32 -> !mpi.request
  %p, %n, %t = "mpi.unwrap_memref"(%b) : (!b) -> (!llvm.ptr, i32, !mpi.datatype)
  %status = "mpi.recv"(%p, %n, %t, %peer, %2) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> !mpi.status
  mpi.wait(%r) : !mpi.request
  %got = "mpi.status.get"(%status) {{field = "MPI_{field}"}} : (!mpi.status) -> i32"#
        );
        check_value(&body, expected);
    }
}

#[test]
fn floats_are_computed_where_they_steer() {
    check_value(
        "
  %count = arith.sitofp %size : i32 to f32
  %more = arith.addf %count, %x : f32
  %square = arith.mulf %more, %more : f32
  %root = math.sqrt %square : f32
  %got = arith.fptosi %root : f32 to i32",
        3,
    );
}

/// After `change`, the first cell of `%pair` may hold anything, so no rank is known to call the barrier.
#[track_caller]
fn check_forgotten(change: &str) {
    let body = format!(
        "
  %pair = memref.alloc() : memref<2xi32>
  %other = memref.alloc() : memref<2xi32>
  %anywhere = arith.index_castui %unknown : i1 to index
  %many = arith.constant 1000000 : index
  memref.store %rank, %pair[%c0] : memref<2xi32>{change}
  %got = memref.load %pair[%c0] : memref<2xi32>
  %is_zero = arith.cmpi eq, %got, %0 : i32
  scf.if %is_zero {{
    mpi.barrier
  }}
---
func.func private @fill(memref<2xi32>) attributes {{mlir_analyzer.no_mpi}}"
    );
    check(2, &body);
}

#[test]
fn what_may_have_been_overwritten_is_forgotten() {
    let store = "memref.store %0, %pair[%c0] : memref<2xi32>";
    check_forgotten("\nmemref.store %0, %pair[%anywhere] : memref<2xi32>");
    check_forgotten(&format!("\nscf.if %unknown {{\n{store}\n}}"));
    check_forgotten(&format!("\nscf.for %i = %c0 to %many step %c1 {{\n{store}\n}}"));
    check_forgotten(&format!("\nscf.forall (%i) in (2) {{\n{store}\n}}"));
    check_forgotten(&format!("\ncf.cond_br %unknown, ^yes, ^on\n^yes:\n{store}\ncf.br ^on\n^on:"));
    check_forgotten("\n%old = memref.atomic_rmw assign %0, %pair[%c0] : (i32, memref<2xi32>) -> i32");
    check_forgotten("\nfunc.call @fill(%pair) : (memref<2xi32>) -> ()");
    check_forgotten(
        "
  %either = arith.select %unknown, %pair, %other : memref<2xi32>
  memref.store %rank, %pair[%c0] : memref<2xi32>
  memref.store %0, %either[%c0] : memref<2xi32>",
    );
    check_forgotten(
        "
  func.call @fill(%pair) : (memref<2xi32>) -> ()
  memref.store %rank, %pair[%c0] : memref<2xi32>
  func.call @fill(%other) : (memref<2xi32>) -> ()",
    );
}

#[test]
fn a_long_loop_leaves_other_memory_alone() {
    check_value(
        "
  %many = arith.constant 1000000 : index
  memref.store %2, %cell[] : memref<i32>
  scf.for %i = %c0 to %many step %c1 {
    %read = memref.load %cell[] : memref<i32>
    memref.store %read, %pair[%c0] : memref<2xi32>
  }
  %got = memref.load %cell[] : memref<i32>",
        2,
    );
}

#[test]
fn a_special_number_from_memory_is_no_error() {
    check(
        2,
        "
  %none = arith.constant -1 : i32
  %cell = memref.alloca() : memref<i32>
  memref.store %none, %cell[] : memref<i32>
  %to = memref.load %cell[] : memref<i32>
  mpi.send(%a, %0, %to) : !b, i32, i32
//^^^^^^^^ warning[mpi-unnamed-library]",
    );
}
