//! What is claimed of a program.

use super::*;

/// The result, and the op at which it stops.
fn summary(body: &str, settings: &Settings) -> (String, Option<String>) {
    let text = program(body);
    let verdict = verdict(&text, settings);
    (verdict.result, verdict.stop.map(|stop| text[stop.range].to_owned()))
}

#[test]
fn the_sizes_that_were_shown_to_pass_are_named() {
    let unset = Settings::default();
    assert_eq!(summary("\nmpi.barrier", &unset), ("no deadlock with 2 to 8 ranks".into(), None));
    assert_eq!(summary("\nmpi.barrier", &ranks(1)), ("no deadlock with 1 rank".into(), None));
    let pairs = "
  %r = mpi.irecv(%a, %0, %peer) : !b, i32, i32 -> !mpi.request
  mpi.send(%b, %0, %peer) : !b, i32, i32
  mpi.wait(%r) : !mpi.request";
    let both = "no deadlock with 2, 4, 6 and 8 ranks, but fails with 3, 5 and 7 ranks";
    assert_eq!(summary(pairs, &unset), (both.into(), None));
    assert_eq!(summary(PING, &ranks(2)), ("deadlock with 2 ranks".into(), None));
}

#[test]
fn the_first_op_that_is_not_followed_is_named() {
    for (body, stop) in [
        ("\nscf.if %unknown {\nmpi.barrier\n}", "scf.if"),
        ("\n%to = arith.extui %unknown : i1 to i32\nmpi.send(%a, %0, %to) : !b, i32, i32", "mpi.send"),
        ("\nmpi.barrier\nacme.exchange", "acme.exchange"),
        ("\nfunc.call @f() : () -> ()\n---\nfunc.func private @f()", "func.call"),
    ] {
        assert_eq!(summary(body, &ranks(2)).1.as_deref(), Some(stop));
    }
    assert!(summary("\naffine.for %step = 0 to 100000000 {\nmpi.barrier\n}", &ranks(2)).1.is_some());
}

#[test]
fn a_fragment_is_never_called_free_of_deadlock() {
    let verdict = verdict("func.func @f() {\n  mpi.barrier\n  return\n}", &Settings::default());
    assert_eq!((verdict.result.as_str(), verdict.stop.is_some()), ("only requests and buffers checked", true));
}

#[test]
fn each_way_to_end_the_process_is_an_abort() {
    for name in ["exit", "_exit", "_Exit", "quick_exit"] {
        let body = format!("\nfunc.call @{name}(%1) : (i32) -> ()\n---\nfunc.func private @{name}(i32)");
        assert_eq!(summary(&body, &ranks(2)).0, "aborts with 2 ranks");
    }
}

#[test]
fn unknown_counts_are_listed_as_an_assumption() {
    let is_listed = |body| verdict(&program(body), &ranks(2)).details.iter().any(|it| it.contains("of elements"));
    assert!(!is_listed("\nmpi.barrier\nmpi.allreduce(%a, %b, MPI_SUM) : !b, !b"));
    assert!(is_listed(
        "
  %n = arith.select %unknown, %c0, %c1 : index
  %some = memref.alloc(%n) : memref<?xf32>
  mpi.allreduce(%some, %some, MPI_SUM) : memref<?xf32>, memref<?xf32>"
    ));
}

#[test]
fn the_timeline_shows_the_size_that_the_findings_are_of() {
    let text = program(
        "
  func.call @f() : () -> ()
  %is_pair = arith.cmpi eq, %size, %2 : i32
  scf.if %is_pair {
    mpi.recv(%a, %0, %peer) : !b, i32, i32
  }
---
func.func private @f()",
    );
    assert!(testing::findings(&text, &Settings::default()).is_empty());
    let shown = crate::protocol::run_around(&op_at(&text, "mpi.init"), &Settings::default()).unwrap();
    assert_eq!((shown.size(), shown.findings.len()), (4, 0));
}

#[test]
fn a_long_list_of_sizes_is_counted_and_then_named() {
    let even = Settings { ranks: Given::Flag("2,4,6,8,10,12,16".parse().unwrap()), ..Settings::default() };
    for (body, outcome, detail) in
        [("\nmpi.barrier", "no deadlock", "No deadlock shows"), (PING, "deadlock", "It fails")]
    {
        let verdict = verdict(&program(body), &even);
        assert_eq!(verdict.result, format!("{outcome} with 7 sizes between 2 and 16 ranks"));
        assert_eq!(verdict.details[0], format!("{detail} with 2, 4, 6, 8, 10, 12 and 16 ranks."));
    }
}
