mod buffers;
mod control;
mod data;
mod matching;
mod uniform;
mod verdicts;

use ir::Op;
use rules::Context;
use rules::settings::{Given, Ranks, Settings};

use crate::testing;

/// A `@main` with the usual values around `body`, and any other functions after it. Each rank has its own `%unknown`.
pub(crate) fn program(body: &str) -> String {
    let (body, others) = body.split_once("\n---").unwrap_or((body, ""));
    format!(
        "!b = memref<4xf32>
func.func private @coin() -> i1 attributes {{mlir_analyzer.no_mpi}}
func.func @main() {{
  %unknown = func.call @coin() : () -> i1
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

pub(crate) fn ranks(size: u32) -> Settings {
    Settings { ranks: Given::Flag(Ranks::one(size)), ..Settings::default() }
}

#[track_caller]
fn check(size: u32, body: &str) {
    testing::check_with(&program(body), &ranks(size));
}

/// Puts an exchange that hangs on two ranks, and its finding, in place of the line `HANG`.
#[track_caller]
fn check_reach(body: &str) {
    let hang = "  mpi.recv(%a, %0, %peer) : !b, i32, i32\n//^^^^^^^^ warning[mpi-deadlock]";
    check(2, &body.replace("HANG", hang));
    let right = "  mpi.barrier";
    check(2, &body.replace("HANG", right));
    assert_eq!(verdict(&program(&body.replace("HANG", right)), &ranks(2)).stop, None);
}

fn verdict(text: &str, settings: &Settings) -> rules::Verdict {
    let mut context = Context::new(settings, &|| false);
    context.check_piece(&Op::of(op_at(text, "mpi.").piece()));
    context.take_verdicts().pop().unwrap()
}

#[track_caller]
fn check_any_size(body: &str) {
    testing::check(&program(body));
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
    super::check_entry(&mut Context::new(&settings, &is_cancelled), op.parent_op().unwrap());
    assert_eq!(polls.get(), 1);
}

#[test]
fn a_huge_piece_is_read_only_from_its_main() {
    let filler: String = (0..10_000).map(|n| format!("\nfunc.func @f{n}() {{\n  mpi.barrier\n  return\n}}")).collect();
    let op = op_at(&(program(PING) + &filler), "mpi.init");
    assert_eq!(super::Program::new(&Op::of(op.piece()), &Settings::default()).functions.len(), 1);
}
