//! Times mlir-analyzer beside mlir-lsp-server, through LSP, on the same files and edits. See docs/performance.md.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/e2e/client.rs"]
mod client;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/e2e/command.rs"]
mod command;
mod program;
mod session;

use std::process::Command;
use std::time::Instant;

use clap::Parser;
use serde_json::json;

use crate::client::position;
use crate::program::Shape;
use crate::session::{Session, median};

#[derive(Parser)]
struct Arguments {
    /// The lengths of the files
    #[arg(long, value_delimiter = ',', default_value = "2000,200000")]
    lines: Vec<usize>,
    /// The server to compare with
    #[arg(long, default_value = "mlir-lsp-server-22")]
    peer: String,
    /// Leave the peer out, as for files that take it minutes
    #[arg(long)]
    alone: bool,
    /// `cargo bench` passes this
    #[arg(long, hide = true)]
    bench: bool,
}

type Rows = Vec<(&'static str, f64)>;

fn main() {
    let arguments = Arguments::parse();
    for (&lines, shape) in arguments.lines.iter().flat_map(|lines| [(lines, Shape::Functions), (lines, Shape::Single)])
    {
        let text = program::generate(lines, shape);
        let (mut ours, mut session) = shared_rows(command::PROGRAM, &text);
        ours.extend(our_rows(&mut session, program::middle(&text).0[0]));
        ours.push(("heap after closing", session.memory_after_closing()));
        let peer = if arguments.alone { Vec::new() } else { shared_rows(&arguments.peer, &text).0 };
        println!("\n{lines} lines, {:.1} MB, {shape}", text.len() as f64 / 1e6);
        println!("{:24}{:>10}{:>10}{:>12}", "ms, or MiB", "ours", "peer", "peer/ours");
        for (index, (name, ours)) in ours.iter().enumerate() {
            let compared = peer.get(index).map(|(_, peer)| format!("{peer:10.1}{:11.1}x", peer / ours));
            println!("{name:24}{ours:10.2}{}", compared.unwrap_or_default());
        }
    }
    println!("\n`check` of a Sair program, process start included");
    for maps in ["100", "1000"] {
        let text = Command::new(command::in_repository("scripts/sair-chain.sh")).arg(maps).output().unwrap().stdout;
        let time = median(|_| {
            let start = Instant::now();
            assert_eq!(command::run(&["check", "-"], &text).status, 0);
            start.elapsed().as_secs_f64() * 1e3
        });
        println!("{:24}{time:10.2}", format!("{maps} chained maps"));
    }
}

/// What both servers can do.
fn shared_rows(server: &str, text: &str) -> (Rows, Session) {
    let (faulty, fault_line) = program::with_late_fault(text);
    let start = median(|_| Session::open(server, "").start);
    // Each round has a new server.
    let verify = median(|_| Session::open(server, &faulty).until_error(fault_line));
    let (mixes, weight) = program::middle(text);
    let open = median(|_| Session::open(server, text).ask("definition", weight, json!({})));
    let mut session = Session::open(server, text);
    session.settle();
    let mut break_and_mend = |right: &str, wrong: &str| {
        median(|round| {
            let line = mixes[round];
            session.replace(line, right, wrong);
            let broken = session.until_error(line);
            session.replace(line, wrong, right);
            (broken + session.until_no_error()) / 2.0
        })
    };
    let (name, ty) = (break_and_mend("%seed", "%seek"), break_and_mend("mulf", "muli"));
    let hover = median(|round| {
        session.replace(mixes[round], ": f64", ":  f64");
        session.ask("hover", (mixes[round], 4), json!({}))
    });
    session.settle();
    let rows = [
        ("start", start),
        ("open", open),
        ("verify", verify),
        ("name edit", name),
        ("type edit", ty),
        ("hover", hover),
        ("peak memory", session.client.memory("VmHWM")),
        ("proportional memory", session.client.memory("Pss")),
    ];
    (rows.into(), session)
}

/// Edits that are hard on an incremental parser, each until its diagnostics arrive, and requests that the peer lacks.
fn our_rows(session: &mut Session, line: usize) -> Rows {
    let header = session.last_line_before(line, "func.func");
    let paste: String = (0..60).map(|index| program::step(usize::MAX - index)).collect();
    let edits = [
        ("new line at the top", 0, "module", "\nmodule"),
        ("unclosed brace", line, "  %mix", "  scf.if %seed {\n  %mix"),
        ("unclosed quote", line, "= arith", "= \"arith"),
        ("changed signature", header, "%count: index", "%count: i64"),
        ("paste of 1,000 lines", line, "  %mix", &format!("{paste}  %mix")),
    ];
    let mut rows: Rows = Vec::new();
    for (name, line, old, new) in edits {
        session.settle();
        let there_and_back = |_| {
            session.replace(line, old, new);
            let there = session.until_diagnostics();
            session.replace(line, new, old);
            (there + session.until_diagnostics()) / 2.0
        };
        rows.push((name, median(there_and_back)));
    }
    session.settle();
    let visible = json!({"range": {"start": position(line as u32, 0), "end": position(line as u32 + 80, 0)}});
    let value = session.find(line, "%weight");
    let requests = [
        ("completion", "completion", json!({})),
        ("visible inlay hints", "inlayHint", visible.clone()),
        ("visible semantic tokens", "semanticTokens/range", visible),
    ];
    for (name, method, more) in requests {
        let after_keystroke = |_| {
            session.replace(line, " f64", "  f64");
            session.ask(method, value, more.clone())
        };
        rows.push((name, median(after_keystroke)));
    }
    let small = session.last_line_before(usize::MAX, "func.func @small");
    rows.push(("preview of 100 lines", median(|_| session.preview(small))));
    rows
}
