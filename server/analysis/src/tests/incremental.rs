//! After any edits, a document has the diagnostics that it would get if it were opened anew.

use std::ops::Range;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use syntax::{Token, TokenKind};

use super::programs::PROGRAMS;
use super::{Session, summary};
use crate::{Analysis, Config, Pace, parse};

const MIXED: &str = r#"!buffer = memref<4xf32>
module attributes {dlti.map = #dlti.map<"MPI:comm_world_size" = 4>} {
  func.func private @helper(i32)
  func.func @exchange(%buffer: !buffer, %n: index) {
    %far = arith.constant 7 : index
    %rank = arith.index_cast %far : index to i32
    %tag = arith.constant -1 : i32
    %comm = mpi.comm_world : !mpi.comm
    mpi.send(%buffer, %tag, %rank, %comm) : !buffer, i32, i32
    scf.for %i = %n to %n step %n {
      %inner = acme.mix %i with %tag
      acme.loop %j in %inner {
        func.call @helper(%j) : (i32) -> ()
      }
    }
    cf.br ^exit(%tag : i32)
  ^exit(%last: i32):
    %narrow = arith.trunci %last : i32 to i64
    return
  }
  gpu.module @kernels {
    gpu.func @fill() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %x = gpu.thread_id x upper_bound 32
      gpu.return
    }
  }
  func.func @launch() {
    %one = arith.constant 1 : index
    gpu.launch_func @kernels::@fill blocks in (%one, %one, %one) threads in (%one, %one, %one)
    other.op %one
    acme.done
    return
  }
}
// -----
%a = arith.trunci %b : i32 to i64
%b = acme.make
"#;

const TYPED: &[&str] = &[
    "",
    "",
    "x",
    "1",
    "-",
    "{",
    "}",
    "(",
    "\"",
    "\n",
    " ",
    "%tag",
    "%n = ",
    "%i",
    ",",
    "^exit",
    "@helper",
    "//",
    "\n// -----\n",
    ".",
    "\n    %tag = arith.constant 1 : i32",
    "\n  func.func private @helper()",
    "\n    acme.first",
    "\n^exit:",
];

/// Findings that depend on a header, on the block that an op is in, and on the names that are taken.
const HEADERS: &str = r#"module attributes {dlti.map = #dlti.map<"MPI:comm_world_size" = 2>} {
  func.func @root(%buffer: memref<4xf32>, %tag: i32, %peer: index, %comm: !mpi.comm) {
    %far = arith.constant 5 : i32
    %p, %n, %t = "mpi.unwrap_memref"(%buffer) : (memref<4xf32>) -> (!llvm.ptr, i32, !mpi.datatype)
    mpi.send(%buffer, %tag, %far, %comm) : memref<4xf32>, i32, i32
    mpi.send(%buffer, %tag, %peer, %comm) : memref<4xf32>, i32, index
    "mpi.bcast"(%p, %far, %t, %far) : (!llvm.ptr, i32, !mpi.datatype, i32) -> ()
    return
  }
  func.func private @leaf(%buffer: memref<4xf32>, %tag: i32, %comm: !mpi.comm) {
    %far = arith.constant 5 : i32
    mpi.recv(%buffer, %tag, %far, %comm) : memref<4xf32>, i32, i32
    return
  }
  gpu.module @kernels {
    gpu.func @fill(%out: memref<2xf32>) workgroup(%tile: memref<?xf32, 3>) kernel {
      %x = gpu.thread_id x upper_bound 1
      %value = memref.load %out[%x] : memref<2xf32>
      gpu.printf "%d", %value : f32
      gpu.return
    }
  }
  func.func @launch(%out: memref<2xf32>) {
    %one = arith.constant 1 : index
    %four = arith.constant 4 : index
    gpu.launch_func @kernels::@fill blocks in (%one, %one, %one) threads in (%four, %one, %one) args(%out : memref<2xf32>)
    return
  }
}
"#;

/// Findings that depend on aliases, also through other aliases, operands, arguments and callees.
const ALIASES: &str = r#"!cell = f32
!buffer = memref<4x!cell>
!rank = i32
#ranks = #dlti.map<"MPI:comm_world_size" = 2>
#far = 5 : !rank
#place = loc("a.c":1:2)
#call = loc(callsite(#place at #place))
module attributes {dlti.map = #ranks} {
  func.func private @make() -> !rank loc(#place)
  func.func @send(%buffer: !buffer, %tag: !rank, %comm: !mpi.comm) {
    %far = arith.constant #far
    %near = "arith.constant"() <{value = 1 : i32}> : () -> !rank
    mpi.send(%buffer, %tag, %far, %comm) : memref<4xf32>, i32, i32
    mpi.send(%buffer, %tag, %near, %comm) : memref<4xf32>, i32, i32
    return
  }
  func.func @narrow() {
    %made = call @make() : () -> i32
    %wide = arith.trunci %made : i32 to i64 loc(#call)
    return
  }
}
"#;

const ANNOTATED: &str = "// RUN: mlir-opt %s -split-input-file -verify-diagnostics | FileCheck %s --check-prefix=out
// expected-error @+1 {{wrong type}}
%a = arith.trunci %a : i32 to i64
// -----
// A remark.
// out [[A]]
%a = arith.trunci %a : i32 to i64 // expected-error {{other words}}
// -----
%a = arith.addi %a, %b : i32
// expected-error @above {{undeclared}}
// expected-warning @+9 {{nothing}}
// -----
// expected-error-re @unknown {{w{{.*}}e}}
// NOTE-NEXT: this
%a = arith.trunci %a : i32 to i64
// -----
// expected-error @below {{wrong}}
// expected-eror {{wrong}}
func.func private @f()
// -----
// out: [[B]]
";

const SAIR: &str = include_str!("../../../../tests/cases/faulty/sair/memref-rank-mismatch.mlir");

/// Many units in each of several batches, and one unit above the size of a batch.
fn large() -> String {
    let function = |n: usize, length| {
        let (chain, cast) = (super::chain(length), if n.is_multiple_of(2) { "trunci" } else { "extsi" });
        format!(
            "func.func @f{n}(%v0: i32, %k: i32, %c: i1) {{\n  scf.if %c {{\n    %w = arith.{cast} %k : i32 to i64\n  }}\n\
             {chain}  call @f{}(%v0, %k, %c) : (i32, i32, i1) -> ()\n  return\n}}\n",
            n + 1
        )
    };
    let functions = |range: Range<usize>| range.map(|n| function(n, if n == 4 { 20 } else { 1 })).collect::<String>();
    format!("module {{\n{}}}\n{}", functions(0..6), functions(6..8))
}

const HEADER_WORDS: &[&str] = &[
    "private ",
    "kernel ",
    "unsigned ",
    "@other ",
    "(%tag: index) ",
    "-> i32 ",
    "attributes {sym_visibility = \"private\"} ",
    "attributes {known_block_size = array<i32: 1, 1, 1>} ",
    "attributes {dlti.map = #dlti.map<\"MPI:comm_world_size\" = 8>} ",
];

const LINES: &[&str] = &["{\n", "}\n", "  }\n", "module {\n", "  scf.if %c {\n", "^late:\n", "%peer_i32 = acme.make\n"];

#[derive(Clone, Debug)]
enum Change {
    Anywhere { removed: usize, typed: &'static str },
    TypeInHeader(&'static str),
    DeleteFromHeader,
    AddLine(&'static str),
    DeleteBrace,
    DeleteLine,
    Digit(&'static str),
}

impl Change {
    /// What to replace and with what, at one of the places where the change can be made.
    fn edit(&self, session: &Session, place: Index) -> Option<(Range<usize>, &'static str)> {
        let text = &session.text;
        let choose = |places: Vec<Range<usize>>| (!places.is_empty()).then(|| place.get(&places).clone());
        let places_of = |wanted: &[char]| text.match_indices(wanted).map(|(at, _)| at..at + 1).collect();
        Some(match *self {
            Self::Anywhere { removed, typed } => {
                let start = text.floor_char_boundary(place.index(text.len() + 1));
                (start..text.floor_char_boundary(start + removed), typed)
            }
            Self::TypeInHeader(word) => {
                choose(header_tokens(session, |_| true)).map(|it| (it.start..it.start, word))?
            }
            Self::DeleteFromHeader => (choose(header_tokens(session, |_| true))?, ""),
            Self::AddLine(line) => choose(places_of(&['\n'])).map(|it| (it.end..it.end, line))?,
            Self::DeleteLine => {
                let breaks: Vec<Range<usize>> = places_of(&['\n']);
                (choose(breaks.iter().tuple_windows().map(|(above, own)| above.end..own.end).collect())?, "")
            }
            Self::Digit(digit) => (choose(places_of(&['1', '3', '4', '8']))?, digit),
            Self::DeleteBrace => (choose(places_of(&['{', '}']))?, ""),
        })
    }
}

/// The wanted tokens among those that follow the name of an op with regions.
fn header_tokens(session: &Session, is_wanted: impl Fn(&Token<'_>) -> bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    session.analysis.tree().walk(&mut |item| {
        if item.is_op() && item.region_count() > 0 {
            found.extend(item.body_tokens().filter(&is_wanted).map(|token| Range::from(token.range)));
        }
    });
    found
}

fn any_change() -> impl Strategy<Value = Change> {
    let anywhere = (select(&[0, 0, 1, 1, 3, 50][..]), select(TYPED));
    prop_oneof![
        4 => anywhere.prop_map(|(removed, typed)| Change::Anywhere { removed, typed }),
        1 => select(HEADER_WORDS).prop_map(Change::TypeInHeader),
        1 => Just(Change::DeleteFromHeader),
        1 => select(LINES).prop_map(Change::AddLine),
        1 => Just(Change::DeleteBrace),
    ]
}

fn misplaced_brace() -> impl Strategy<Value = Change> {
    prop_oneof![select(LINES).prop_map(Change::AddLine), Just(Change::DeleteBrace)]
}

fn with_verdicts(session: &mut Session) -> Vec<String> {
    let verdicts = session.analysis.verdicts().into_iter().map(|verdict| format!("{verdict:?}"));
    verdicts.chain(summary(session)).collect()
}

fn compare_with_fresh(session: &mut Session) -> Result<(), String> {
    session.analysis.finish(&session.mlir);
    assert!(session.analysis.is_settled());
    let (kept, fresh) = (with_verdicts(session), with_verdicts(&mut Session::open(&session.text)));
    let only = |one: &[String], other: &[String]| one.iter().filter(|it| !other.contains(it)).join("\n  ");
    if kept == fresh {
        return Ok(());
    }
    Err(format!("stale: {}\nmissing: {}\n{}", only(&kept, &fresh), only(&fresh, &kept), session.text))
}

#[track_caller]
fn assert_fresh(session: &mut Session) {
    compare_with_fresh(session).unwrap_or_else(|difference| panic!("{difference}"));
}

fn edit_at_random(sample: &str, change: impl Strategy<Value = Change>, seed: u64, cases: u32) {
    let config =
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Default::default() };
    let edits = prop::collection::vec((change, any::<Index>(), 0..6_u8), 1..8);
    let result = TestRunner::new(config).run(&edits, |edits| {
        let mut session = Session::open(sample);
        let mut running = Vec::new();
        if edits.len() % 2 == 0 {
            // The first edit comes while the file is still opening.
            session.analysis = Analysis::new(parse(dialects::built_in(), sample), Config::default());
            let jobs = session.analysis.take_jobs(Pace::AfterPause).into_iter();
            running.extend(jobs.map(|job| job.run(&session.mlir, &|_| {})));
            session.analysis.work_off_backlog(&|| edits.len() % 4 == 0);
        }
        for (change, place, pace) in edits {
            let Some((range, typed)) = change.edit(&session, place) else { continue };
            session.analysis.verdicts();
            session.edit(range.start, range.end, typed);
            // The next edit may come before the checks, while jobs are running, after they are done, or after a pause.
            if pace > 0 {
                session.analysis.refresh();
                let jobs = session.analysis.take_jobs(Pace::Immediate).into_iter();
                running.extend(jobs.map(|job| job.run(&session.mlir, &|_| {})));
            }
            if pace > 1 {
                running.drain(..).for_each(|done| _ = session.analysis.accept(done));
            }
            // A short pause gets as far as listing the subjects, or as analysing them.
            for _ in 2..pace.min(4) {
                running.drain(..).for_each(|done| _ = session.analysis.accept(done));
                let jobs = session.analysis.take_jobs(Pace::AfterPause).into_iter();
                running.extend(jobs.map(|job| job.run(&session.mlir, &|_| {})));
            }
            if pace > 4 {
                running.drain(..).for_each(|done| _ = session.analysis.accept(done));
                session.analysis.finish(&session.mlir);
            }
        }
        running.drain(..).for_each(|done| _ = session.analysis.accept(done));
        compare_with_fresh(&mut session).map_err(TestCaseError::fail)
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

/// `EDIT_ROUNDS=50` searches further.
fn seeds() -> Range<u64> {
    0..std::env::var("EDIT_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap())
}

#[test]
fn random_edits() {
    for (number, sample) in (0..).zip([MIXED, HEADERS, SAIR, &large(), ALIASES, ANNOTATED]) {
        seeds().for_each(|seed| edit_at_random(sample, any_change(), 6 * seed + number, 40));
    }
}

/// Edits that mostly leave the text valid, so that the analyses have something to say.
fn change_of_meaning_or_layout() -> impl Strategy<Value = Change> {
    const ADDED: &[&str] = &["\n", "// note\n", "  ", "//", "gpu.barrier\n", "mpi.finalize\n", "// -----\n"];
    prop_oneof![
        3 => select(ADDED).prop_map(Change::AddLine),
        3 => select(&["1", "3", "9"][..]).prop_map(Change::Digit),
        2 => Just(Change::DeleteLine),
        2 => any_change(),
    ]
}

#[test]
fn random_edits_of_kernels_and_programs() {
    let racy = PROGRAMS.replace("    func.call @sync() : () -> ()\n", "");
    for (number, sample) in (0..).zip([PROGRAMS, &racy]) {
        seeds().for_each(|seed| edit_at_random(sample, change_of_meaning_or_layout(), 2 * seed + number, 40));
    }
}

#[test]
fn no_verdict_is_current_that_an_edit_has_changed() {
    for seed in seeds() {
        let config = ProptestConfig { cases: 80, rng_seed: RngSeed::Fixed(seed), ..Default::default() };
        let mut runner = TestRunner::new(ProptestConfig { failure_persistence: None, ..config });
        let result = runner.run(&(change_of_meaning_or_layout(), any::<Index>()), |(change, place)| {
            let mut session = Session::open(PROGRAMS);
            prop_assert!(!session.analysis.verdicts().is_empty());
            let Some((range, typed)) = change.edit(&session, place) else { return Ok(()) };
            session.edit(range.start, range.end, typed);
            let fresh = Session::open(&session.text).analysis.verdicts();
            for kept in session.analysis.verdicts().iter().filter(|kept| kept.is_current) {
                prop_assert!(fresh.iter().any(|it| it.verdict == kept.verdict), "{kept:?}\n{}", session.text);
            }
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{failure}"));
    }
}

#[test]
fn misplaced_braces_in_a_file_of_many_batches() {
    seeds().for_each(|seed| edit_at_random(&large(), misplaced_brace(), seed, 40));
}

#[test]
fn words_typed_into_headers_and_deleted_again() {
    let mut session = Session::open(HEADERS);
    let before = summary(&session);
    for place in header_tokens(&session, |token| matches!(token.kind, TokenKind::Symbol | TokenKind::RegionOpen)) {
        for word in HEADER_WORDS {
            session.edit(place.start, place.start, word);
            assert_fresh(&mut session);
            session.edit(place.start, place.start + word.len(), "");
            session.analysis.finish(&session.mlir);
            assert_eq!(summary(&session), before, "after `{word}` at {}", place.start);
        }
    }
}

#[test]
fn words_deleted_from_headers_and_typed_again_by_the_letter() {
    let mut session = Session::open(HEADERS);
    let before = summary(&session);
    for place in header_tokens(&session, |token| matches!(token.kind, TokenKind::Ident | TokenKind::Integer)) {
        session.edit(place.start, place.end, "");
        assert_fresh(&mut session);
        for at in place.clone() {
            session.edit(at, at, &HEADERS[at..=at]);
            session.analysis.refresh();
        }
        session.analysis.finish(&session.mlir);
        assert_eq!(summary(&session), before, "after `{}`", &HEADERS[place]);
    }
}

#[test]
fn letters_of_aliases_and_comments_deleted_and_typed_again() {
    for (text, end) in [(ALIASES, ALIASES.find("module").unwrap()), (ANNOTATED, ANNOTATED.len())] {
        let mut session = Session::open(text);
        let before = summary(&session);
        for at in (0..end).step_by(3) {
            session.edit(at, at + 1, "");
            assert_fresh(&mut session);
            session.edit(at, at, &text[at..=at]);
            session.analysis.finish(&session.mlir);
            assert_eq!(summary(&session), before, "at {at}");
        }
    }
}

#[test]
fn equal_lines_are_told_apart_by_their_places() {
    let line = "  acme.use %nothing\n";
    let mut session = Session::open(&format!("func.func @f() {{\n{}}}\n", line.repeat(9)));
    let start = session.text.find(line).unwrap() + line.len();
    for (end, typed) in [(start + line.len(), ""), (start, line), (start + line.len(), &line.repeat(3))] {
        session.edit(start, end, typed);
        assert_fresh(&mut session);
    }
}

#[test]
fn a_region_loses_a_definition_along_with_its_brace() {
    let mut session = Session::open("func.func @f() acme.op {%a = acme.make\n %a = acme.make\n}\n");
    let header_end = session.text.find("acme.op").unwrap();
    session.edit(header_end, header_end, "{\n  ");
    assert_fresh(&mut session);
}

#[test]
fn the_type_of_an_unknown_ops_result_does_not_depend_on_its_operands() {
    let mut session = Session::open("%n = acme.make\n%comm = acme.loop %n {\n}\nmpi.comm_rank(%comm)\n");
    session.edit(1, 2, "m");
    assert_fresh(&mut session);
}

#[test]
fn an_op_that_a_brace_moves_is_not_taken_for_an_equal_one() {
    let mut session = Session::open("module {\n  return\n}\nreturn\nreturn\n}\n");
    let brace = session.text.find('}').unwrap();
    session.edit(brace, brace + 1, "");
    assert_fresh(&mut session);
}
