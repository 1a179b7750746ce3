//! Runs the command line.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_mlir-analyzer");

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Runs `mlir-analyzer` with `input` on its standard input.
pub fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
    run_command(Command::new(PROGRAM).args(arguments), input)
}

pub fn run_command(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // It may exit without reading.
    _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output { status: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

impl Output {
    /// The objects of `--format json`.
    pub fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// What `check` says of a text.
pub fn check(text: &str, options: &[&str]) -> Vec<Value> {
    let output = run(&[&["check", "--format", "json", "-"], options].concat(), text);
    assert!(output.status < 2, "{}", output.stderr);
    output.rows()
}
