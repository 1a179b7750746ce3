use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rules::preview::{EventKind, Fold, Timeline};

use super::text;
use crate::protocol::tests::{PING, op_at, program, ranks};

fn timeline(size: u32, body: &str) -> Timeline {
    super::of(&op_at(&program(body), "mpi.init"), &ranks(size)).unwrap()
}

fn repeated(times: usize, body: &str) -> String {
    format!("\n%times = arith.constant {times} : index\nscf.for %i = %c0 to %times step %c1 {{{body}\n}}")
}

/// How many time steps the rows stand for.
fn steps(timeline: &Timeline) -> usize {
    let folded: usize = timeline.folds.iter().map(|fold| fold.rows * (fold.times - 1)).sum();
    timeline.events.last().unwrap().row + 1 + folded + timeline.gaps.iter().map(|gap| gap.steps).sum::<usize>()
}

#[test]
fn the_stuck_ops_come_first_and_a_loop_is_shown_once() {
    let body = repeated(50, "\nmpi.barrier") + PING;
    let timeline = timeline(2, &body);
    let (table, origins) = text(&timeline);
    insta::assert_snapshot!(table, @r"
    // With 2 ranks: deadlock
    // rank 0 is stuck at: recv from 1, tag 0
    // rank 1 is stuck at: recv from 0, tag 0
    rank 0                    | rank 1
    ------------------------- | -------------------------
    init                      | init
    // 50 times {
    barrier                   | barrier
    // }
    send to 1, tag 2          | recv from 0, tag 2
    allreduce MPI_MAX         | allreduce MPI_MAX
    STUCK: recv from 1, tag 0 | STUCK: recv from 0, tag 0

    // with 2 ranks, rank 0 waits here for tag 0 from rank 1, which waits for tag 0 from rank 0
    ");
    let source = program(&body);
    let on_send = origins.iter().find(|(_, place)| source[usize::from(*place)..].starts_with("mpi.send")).unwrap();
    assert!(table.lines().nth(on_send.0 as usize).unwrap().starts_with("send to 1"));
    let [(from, to)] = timeline.messages[..] else { panic!("one message") };
    assert_eq!((timeline.events[from].rank, timeline.events[to].rank, timeline.is_complete), (0, 1, true));
}

#[test]
fn an_outer_loop_is_folded_with_the_one_inside_it() {
    let inner = "\n%three = arith.constant 3 : index\nscf.for %j = %c0 to %three step %c1 {\nmpi.barrier\n}";
    let timeline = timeline(8, &repeated(40, &format!("{inner}\nmpi.allreduce(%a, %a, MPI_MAX) : !b, !b")));
    assert_eq!(timeline.folds, [Fold { row: 1, rows: 4, times: 40 }]);
    assert_eq!((timeline.ranks, steps(&timeline)), (8, 162));
}

#[test]
fn a_timeline_that_is_cut_short_says_so() {
    let tagged = "
  %tag = arith.index_cast %i : index to i32
  scf.if %first {
    mpi.send(%a, %tag, %1) : !b, i32, i32
  } else {
    mpi.recv(%b, %tag, %0) : !b, i32, i32
  }";
    let long = timeline(2, &repeated(500, tagged));
    assert_eq!((steps(&long), long.is_complete), (502, false));
    assert_eq!(long.summary, "With 2 ranks: every rank finishes (cut short)");
    assert!(text(&long).0.contains("// 302 steps are left out here\n"));

    let unknown = timeline(2, "\nscf.if %unknown {\nmpi.barrier\n}");
    assert!(!unknown.is_complete && unknown.summary.ends_with("(cut short)"));
    assert_eq!(unknown.notes, ["all ranks are followed only up to a branch, call or value that is unknown"]);
}

#[test]
fn a_message_for_an_early_irecv_arrives_at_its_wait() {
    let timeline = timeline(
        2,
        "
  scf.if %first {
    %r = mpi.irecv(%a, %0, %1, %world) : !b, i32, i32 -> !mpi.request
    mpi.barrier
    mpi.wait(%r) : !mpi.request
  } else {
    mpi.barrier
    mpi.send(%b, %0, %0) : !b, i32, i32
  }",
    );
    let [(_, to)] = timeline.messages[..] else { panic!("one message") };
    assert_eq!(timeline.events[to].label, "wait");
}

/// A message to the rank `shift` further on. Each side is posted at one time, and waited for some time later, or
/// blocks if that is 0. Only the ranks below `senders` take part.
type Exchange = (u32, u32, [(usize, usize); 2]);

fn body_of(exchanges: &[Exchange]) -> String {
    let (mut values, mut timed) = (String::new(), Vec::new());
    for (n, (shift, senders, sides)) in exchanges.iter().enumerate() {
        values += &format!(
            "
  %tag{n} = arith.constant {n} : i32
  %shift{n} = arith.constant {shift} : i32
  %senders{n} = arith.constant {senders} : i32
  %send_peer{n} = arith.addi %rank, %shift{n} : i32
  %recv_peer{n} = arith.subi %rank, %shift{n} : i32
  %below{n} = arith.cmpi ult, %rank, %senders{n} : i32
  %inside{n} = arith.cmpi ult, %send_peer{n}, %size : i32
  %send_if{n} = arith.andi %below{n}, %inside{n} : i1
  %recv_if{n} = arith.cmpi ult, %recv_peer{n}, %senders{n} : i32"
        );
        for (side, (time, delay)) in ["send", "recv"].into_iter().zip(sides) {
            let name = format!("{side}{n}");
            values += &format!("\n%{name} = memref.alloc() : !b");
            let call = format!("{side}(%{name}, %tag{n}, %{side}_peer{n}, %world) : !b, i32, i32");
            // A request cannot leave its `scf.if`, so a rank that has no peer talks to the null process.
            let request = format!(
                "\n%to_{name} = arith.select %{side}_if{n}, %{side}_peer{n}, %nobody : i32\n%r_{name} = mpi.i{} -> !mpi.request",
                call.replace(&format!("%{side}_peer{n}"), &format!("%to_{name}"))
            );
            match delay {
                0 => timed.push((*time, format!("\nscf.if %{side}_if{n} {{\nmpi.{call}\n}}"))),
                _ => timed.extend([(*time, request), (time + delay, format!("\nmpi.wait(%r_{name}) : !mpi.request"))]),
            }
        }
    }
    let ops = timed.into_iter().sorted_by_key(|(time, _)| *time).map(|(_, op)| op).join("");
    format!("\n%nobody = arith.constant -1 : i32{values}{ops}")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn arrows_never_point_back_in_time(
        size in 2u32..=8,
        times in 1usize..6,
        exchanges in prop::collection::vec((0u32..3, 1u32..9, [(0usize..6, 0usize..4), (0usize..6, 0usize..4)]), 1..5),
    ) {
        let mut settings = ranks(size);
        settings.mpi = rules::settings::Given::Flag(rules::settings::MpiLibrary::Mpich);
        let source = program(&repeated(times, &body_of(&exchanges)));
        let timeline = super::of(&op_at(&source, "mpi.init"), &settings).unwrap();
        let events = &timeline.events;
        prop_assert!(!timeline.summary.contains("unknown"), "{}", timeline.summary);
        prop_assert!(events.iter().tuple_windows().all(|(a, b)| (a.row, a.rank) < (b.row, b.rank) && b.row <= a.row + 1));
        for (from, to) in timeline.messages.iter().map(|(from, to)| (&events[*from], &events[*to])) {
            prop_assert!(from.row <= to.row, "{}", text(&timeline).0);
            prop_assert!(from.kind == EventKind::Send && (to.kind == EventKind::Recv || to.label == "wait"));
            prop_assert!(from.label.contains(&format!("to {},", to.rank)), "{} {}", from.label, to.rank);
        }
        if times == 1 && timeline.summary.ends_with("every rank finishes") {
            let sends = events.iter().filter(|event| event.kind == EventKind::Send).count();
            prop_assert_eq!(timeline.messages.len(), sends);
        }
        let last_row = events.last().unwrap().row;
        prop_assert!(events.iter().all(|event| !event.is_stuck || event.row == last_row));
        prop_assert!(timeline.folds.iter().tuple_windows().all(|(a, b)| a.row + a.rows <= b.row));
    }
}
