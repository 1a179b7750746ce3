//! What `check` says of faulty and of correct MPI programs, and whether real runs agree.

use std::cell::Cell;
use std::fmt::Write;
use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::client::{Client, position};
use crate::command::{check, in_repository};
use crate::mpi_libraries::{Library, seeded_runner};
use crate::mpi_programs::{cases, header};

/// The findings with the file's number of ranks, and with that left to the analysis.
fn findings(text: &str) -> [Vec<Value>; 2] {
    let ranks: Vec<_> = header(text, "RANKS").into_iter().flat_map(|count| ["--ranks", count]).collect();
    [check(text, &ranks), check(text, &[])]
}

#[test]
fn each_fault_is_reported_once_on_a_marked_line() {
    for (name, text) in [cases("faulty/mpi"), cases("faulty/mpi-protocol")].concat() {
        for rows in findings(&text) {
            let [row] = &rows[..] else { panic!("{name}: {rows:#?}") };
            let line = text.lines().nth(row["line"].as_u64().unwrap() as usize - 1).unwrap();
            assert!(line.contains("// FAULT") && row["code"].as_str().unwrap().starts_with("mpi-"), "{name}: {row}");
        }
    }
}

#[test]
fn correct_programs_draw_no_warning() {
    for (name, text) in [cases("clean/mpi"), cases("run/mpi")].concat() {
        let [with_size, without] = findings(&text);
        // That a function without a body makes MPI calls, or that a program is meant for some sizes only, may be so.
        let is_doubt = |row: &Value| row["message"].as_str().unwrap().starts_with("unless");
        let others = without.into_iter().filter(|row| row["code"] != "mpi-size-dependent");
        let rows: Vec<_> = with_size.into_iter().chain(others).filter(|row| !is_doubt(row)).collect();
        assert_eq!(rows, Vec::<Value>::new(), "{name}");
    }
}

#[test]
fn the_timeline_leads_to_the_source() {
    let text = fs::read_to_string(in_repository("examples/deadlock.mlir")).unwrap();
    let send = text.lines().position(|line| line.contains("mpi.send")).unwrap();
    let mut client = Client::start();
    client.open(&text);
    let params = json!({"position": position(send as u32, 4), "target": "mpi-timeline"});
    let preview = client.ask("mlir-analyzer/preview", params);
    assert_eq!(preview["timeline"]["summary"], "With 2 ranks: deadlock");
    let stuck = preview["timeline"]["events"].as_array().unwrap().iter().filter(|event| event["stuck"] == true);
    let places: Vec<_> =
        stuck.map(|event| json!([event["rank"], event["kind"], event["range"]["start"]["line"]])).collect();
    assert_eq!(places, [json!([0, "send", send]), json!([1, "send", send])]);
    let stage = &preview["stages"][0];
    let line = stage["text"].as_str().unwrap().lines().position(|line| line.contains("STUCK")).unwrap();
    let origin = stage["sourceMap"].as_array().unwrap().iter().find(|origin| origin["line"] == line).unwrap();
    assert_eq!(origin["range"]["start"]["line"], send);
}

#[derive(Clone, Copy, Debug)]
enum Call {
    Message { is_send: bool, is_blocking: bool, peer: usize, tag: usize },
    Barrier,
}

/// The calls of each rank: a schedule that works, and then a few slips that may or may not break it.
fn schedule() -> impl Strategy<Value = Vec<Vec<Call>>> {
    let exchange = (0..12_usize, 0..12_usize, 0..2_usize, any::<[bool; 2]>(), prop::bool::weighted(0.15));
    let slip = (0..12_usize, 0..60_usize, 0..6_u8);
    (2..4_usize, prop::collection::vec(exchange, 3..8), prop::collection::vec(slip, 0..3)).prop_map(
        |(size, exchanges, slips)| {
            let mut ranks = vec![Vec::new(); size];
            for (from, distance, tag, blocks, is_barrier) in exchanges {
                let (from, to) = (from % size, (from + 1 + distance % (size - 1)) % size);
                ranks[from].push(Call::Message { is_send: true, is_blocking: blocks[0], peer: to, tag });
                ranks[to].push(Call::Message { is_send: false, is_blocking: blocks[1], peer: from, tag });
                ranks.iter_mut().filter(|_| is_barrier).for_each(|calls| calls.push(Call::Barrier));
            }
            for (rank, at, kind) in slips {
                let calls = &mut ranks[rank % size];
                let Some(at) = at.checked_rem(calls.len()) else { continue };
                match (kind, &mut calls[at]) {
                    (0, _) => drop(calls.remove(at)),
                    (1, Call::Message { tag, .. }) => *tag = 1 - *tag,
                    _ => calls[at..].rotate_left(1),
                }
            }
            ranks
        },
    )
}

/// Each rank waits for its requests at the end.
fn program(ranks: &[Vec<Call>]) -> String {
    let mut text = "func.func @main() -> i32 {\n  mpi.init\n  %rank = mpi.comm_rank : i32\n".to_string();
    (0..4).for_each(|number| writeln!(text, "  %{number} = arith.constant {number} : i32").unwrap());
    for (rank, calls) in ranks.iter().enumerate() {
        writeln!(text, "  %is{rank} = arith.cmpi eq, %rank, %{rank} : i32\n  scf.if %is{rank} {{").unwrap();
        let mut waits = String::new();
        for (index, call) in calls.iter().enumerate() {
            let Call::Message { is_send, is_blocking, peer, tag } = *call else {
                text += "    mpi.barrier\n";
                continue;
            };
            let rest = format!(
                "{}(%b{index}, %{tag}, %{peer}) : memref<i32>, i32, i32",
                if is_send { "send" } else { "recv" }
            );
            writeln!(text, "    %b{index} = memref.alloca() : memref<i32>").unwrap();
            if is_blocking {
                writeln!(text, "    mpi.{rest}").unwrap();
            } else {
                writeln!(text, "    %r{index} = mpi.i{rest} -> !mpi.request").unwrap();
                writeln!(waits, "    mpi.wait(%r{index}) : !mpi.request").unwrap();
            }
        }
        writeln!(text, "{waits}  }}").unwrap();
    }
    text + "  mpi.finalize\n  return %0 : i32\n}\n"
}

#[test]
fn a_program_hangs_on_mpich_exactly_when_we_say_so() {
    let verdicts = [Cell::new(0), Cell::new(0)];
    let property = |ranks: Vec<Vec<Call>>| {
        let text = program(&ranks);
        let rows = check(&text, &["--ranks", &ranks.len().to_string()]);
        let hangs = ["mpi-deadlock", "mpi-unmatched-message", "mpi-missed-collective"];
        prop_assert!(
            rows.len() <= 1 && rows.iter().all(|row| hangs.iter().any(|code| row["code"] == *code)),
            "{rows:?}"
        );
        // Only a run that should hang is cut short, so a slow machine cannot fail the test.
        let patience = if rows.is_empty() { "-DPATIENCE=60" } else { "-DPATIENCE=1" };
        let output = Library::mpich().launch(&text, ranks.len(), &[patience]);
        let has_hung = String::from_utf8_lossy(&output.stdout).contains("hangs");
        prop_assert_eq!(
            (has_hung, output.status.success()),
            (!rows.is_empty(), rows.is_empty()),
            "{:?}\n{}",
            rows,
            text
        );
        verdicts[rows.len()].update(|count| count + 1);
        Ok(())
    };
    seeded_runner(1, 24).run(&schedule(), property).unwrap();
    assert!(verdicts.iter().all(|count| count.get() >= 5), "too few of one verdict: {verdicts:?}");
}
