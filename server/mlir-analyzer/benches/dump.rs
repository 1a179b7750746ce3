//! Times the features for pass dumps, on one that IREE prints. See docs/performance.md.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/e2e/client.rs"]
mod client;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/e2e/command.rs"]
mod command;

use std::fmt::Write as _;
use std::fs::{self, File};
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::client::{Client, position};

/// The widths of a perceptron. Each layer becomes a kernel of its own.
const WIDTHS: [usize; 9] = [128, 256, 96, 192, 48, 160, 80, 64, 32];

/// How many diffs and histories are asked for, evenly spread over the dump.
const SAMPLES: usize = 100;

fn model() -> String {
    let layers = || WIDTHS.windows(2).enumerate().map(|(layer, widths)| (layer, widths[0], widths[1]));
    let weights: String = layers().map(|(layer, from, to)| format!(", %w{layer}: tensor<{from}x{to}xf32>")).collect();
    let (first, last, count) = (WIDTHS[0], WIDTHS[WIDTHS.len() - 1], WIDTHS.len() - 1);
    let mut text = format!("func.func @main(%x0: tensor<64x{first}xf32>{weights}) -> tensor<64x{last}xf32> {{\n");
    text += "%zero = arith.constant 0.0 : f32\n";
    for (layer, from, to) in layers() {
        let (result, next) = (format!("tensor<64x{to}xf32>"), layer + 1);
        _ = writeln!(
            text,
            "%empty{layer} = tensor.empty() : {result}
            %zeros{layer} = linalg.fill ins(%zero : f32) outs(%empty{layer} : {result}) -> {result}
            %sums{layer} = linalg.matmul ins(%x{layer}, %w{layer} : tensor<64x{from}xf32>, tensor<{from}x{to}xf32>)
              outs(%zeros{layer} : {result}) -> {result}
            %x{next} = math.absf %sums{layer} : {result}"
        );
    }
    text + &format!("return %x{count} : tensor<64x{last}xf32>\n}}\n")
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1e3)
}

fn row(name: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    println!("{name:36}{:10.1}{:10.1}", times[times.len() / 2], times[times.len() - 1]);
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let [source, path] = ["model.mlir", "dump.mlir"].map(|name| folder.path().join(name));
    fs::write(&source, model()).unwrap();
    let mut compiler = Command::new("iree-compile");
    compiler.arg(&source).arg("-o").arg(folder.path().join("model.vmfb")).stderr(File::create(&path).unwrap());
    compiler.args(["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]);
    compiler.args(["--iree-llvmcpu-target-cpu=generic", "--mlir-print-ir-after-all"]);
    assert!(compiler.status().expect("`make bench-dump` installs iree-compile").success());
    let text = fs::read_to_string(&path).unwrap();
    println!("{:.1} MB, {} pieces", text.len() as f64 / 1e6, text.matches(syntax::DUMP_HEADER).count());
    println!("{:36}{:>10}{:>10}", "ms", "median", "slowest");

    let list = || assert_eq!(command::run(&["dump", path.to_str().unwrap()], "").status, 0);
    row("`dump`, process start included", (0..5).map(|_| timed(list).1).collect());

    // The server verifies the dump all the while, as it does for a user.
    let mut client = Client::start();
    client.open(&text);
    let opened = client.last_sent;
    let list = client.ask("mlir-analyzer/dumpPasses", json!({}));
    row("opening, to the list of passes", vec![opened.elapsed().as_secs_f64() * 1e3]);
    let mut ask = |method: &str, params: Value| {
        client.forget_received();
        timed(|| client.ask(method, params)).1
    };
    for method in ["codeLens", "documentSymbol", "foldingRange"] {
        row(method, (0..5).map(|_| ask(&format!("textDocument/{method}"), json!({}))).collect());
    }

    let line = |pass: &Value, end: &str| pass["range"][end]["line"].as_u64().unwrap() as u32;
    let is_compared = |pass: &&Value| pass["unchanged"] == false && !pass["summary"].to_string().contains("no earlier");
    let mut changed: Vec<_> = list["passes"].as_array().unwrap().iter().filter(is_compared).collect();
    // From the longest piece down, so that the worst case is among the samples.
    changed.sort_by_key(|pass| std::cmp::Reverse(line(pass, "end") - line(pass, "start")));
    let samples = || changed.iter().step_by(changed.len().div_ceil(SAMPLES));
    let at = |line| json!({"position": position(line, 0)});
    row("diff", samples().map(|pass| ask("mlir-analyzer/dumpDiff", at(line(pass, "start")))).collect());
    let lines: Vec<_> = text.lines().collect();
    let op_in = |pass: &&Value| {
        let (start, end) = (line(pass, "start"), line(pass, "end"));
        ((start + end) / 2..end).find(|line| lines[*line as usize].trim_start().starts_with('%'))
    };
    row("history", samples().filter_map(op_in).map(|line| ask("mlir-analyzer/history", at(line))).collect());
    row("test", samples().map(|pass| ask("mlir-analyzer/dumpTest", at(line(pass, "start")))).collect());
}
