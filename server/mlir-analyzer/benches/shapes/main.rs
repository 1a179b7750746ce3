//! Times `check` beside mlir-opt, and the server's work for a key, on files of real shapes. See docs/performance.md.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/e2e/client.rs"]
mod client;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/e2e/command.rs"]
mod command;
mod files;

use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::Parser;

use crate::client::{Client, span};
use crate::files::SHAPES;

const RUNS: usize = 3;
const KEYS: usize = 5;

/// Longer than the server waits for typing to pause.
const PAUSE: Duration = Duration::from_millis(400);

/// Linux counts CPU time in these.
const TICK_MILLISECONDS: f64 = 10.0;

#[derive(Parser)]
struct Arguments {
    /// All of them if none is named
    #[arg(value_parser = SHAPES.map(|shape| shape.name))]
    shapes: Vec<String>,
    /// The sizes of the files, in tenths of the full one
    #[arg(long, value_delimiter = ',', default_value = "10")]
    tenths: Vec<usize>,
    /// `cargo bench` passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    let columns = ["MB", "check", "mlir-opt", "ratio", "open CPU", "key CPU", "key/open", "peak MiB"];
    println!("{:14}{}", "ms", columns.map(|column| format!("{column:>10}")).concat());
    let shapes = SHAPES.iter().filter(|it| arguments.shapes.is_empty() || arguments.shapes.contains(&it.name.into()));
    for (shape, tenths) in shapes.flat_map(|shape| arguments.tenths.iter().map(move |tenths| (shape, *tenths))) {
        let (text, file) = ((shape.generate)(tenths), tempfile::NamedTempFile::with_suffix(".mlir").unwrap());
        fs::write(&file, &text).unwrap();
        let ours = least_time(Command::new(command::PROGRAM).arg("check").arg(file.path()));
        let reading = ["--emit-bytecode", "-o", "/dev/null"];
        let theirs = least_time(Command::new("mlir-opt-22").args(shape.flags).args(reading).arg(file.path()));
        let (open, key, memory) = in_server(&text);
        println!(
            "{:14}{:10.1}{ours:10.0}{theirs:10.0}{:10.2}{open:10.0}{key:10.0}{:9.1}%{memory:10.0}",
            shape.name,
            text.len() as f64 / 1e6,
            ours / theirs,
            100.0 * key / open
        );
    }
}

/// The command must find no error.
fn least_time(command: &mut Command) -> f64 {
    let time = |_| {
        let (start, output) = (Instant::now(), command.output().unwrap());
        assert!(output.status.success(), "{command:?}: {output:?}");
        start.elapsed().as_secs_f64() * 1e3
    };
    (0..RUNS).map(time).fold(f64::INFINITY, f64::min)
}

/// The CPU time of opening the text and of a letter typed in a comment, and the peak memory.
fn in_server(text: &str) -> (f64, f64, f64) {
    let mut client = Client::start();
    client.open(&format!("// A remark\n{text}"));
    let opened = work_until_idle(&mut client);
    let mut typed = opened;
    for _ in 0..KEYS {
        client.edit(span(0, 11, 11), "s");
        typed = work_until_idle(&mut client);
    }
    (opened, (typed - opened) / KEYS as f64, client.memory("VmHWM"))
}

/// Of the server and its children since their start, those that have ended too.
fn work_until_idle(client: &mut Client) -> f64 {
    client.diagnostics(|_| true);
    let ticks = |id: i32| {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        after_name.split_whitespace().skip(11).take(4).filter_map(|field| field.parse::<u64>().ok()).sum::<u64>()
    };
    let total = || client.children().into_iter().chain([client.process.id() as i32]).map(ticks).sum::<u64>();
    let mut spent = u64::MAX;
    while std::mem::replace(&mut spent, total()) != spent {
        thread::sleep(PAUSE);
    }
    spent as f64 * TICK_MILLISECONDS
}
