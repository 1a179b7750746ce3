//! A project with stand-ins for its opt tools, and a user whose answers go to a folder of their own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;
use crate::command::{Output, PROGRAM, run_command};

/// Rejects each line that starts with `acme.bad`.
pub const VERIFIER: &str =
    r#"awk '/^acme\.bad/ { print "<stdin>:" NR ":1: error: a bad op"; bad = 1 } END { exit bad }' "$input" >&2"#;

pub struct Project {
    folder: TempDir,
}

impl Project {
    pub fn new() -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap() };
        project.write("mlir-analyzer.toml", "");
        project
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join("project").join(file)
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    /// A tool that logs its arguments and its input, which `script` finds in the file `$input`.
    pub fn tool(&self, file: &str, script: &str) -> String {
        let start = r#"#!/bin/sh
input=$0.input.$$; cat >"$input"; { echo "run: $*"; cat "$input"; } >>"$0.log""#;
        self.write(&format!("{file}.sh"), &format!("{start}\n{script}\n"));
        // A file that this process has open for writing, while another test forks, could not be run.
        let mut install = Command::new("install");
        assert!(install.arg(self.path(&format!("{file}.sh"))).arg(self.path(file)).status().unwrap().success());
        self.path(file).display().to_string()
    }

    pub fn log(&self, tool: &str) -> String {
        fs::read_to_string(format!("{tool}.log")).unwrap_or_default()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(PROGRAM);
        command.current_dir(self.path("")).env("XDG_CONFIG_HOME", self.folder.path().join("user"));
        command.env("MLIR_ANALYZER_CACHE", self.folder.path().join("cache"));
        command
    }

    pub fn run(&self, arguments: &[&str], input: &str) -> Output {
        run_command(self.command().args(arguments), input)
    }

    /// A server with the user's `settings`, and `text` open in it.
    pub fn edit(&self, settings: Value, text: &str) -> Client {
        self.edit_with(&mut self.command(), settings, text)
    }

    pub fn edit_with(&self, server: &mut Command, settings: Value, text: &str) -> Client {
        let actions = json!({"codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}}});
        let mut client = Client::of(server, json!({"textDocument": {"codeAction": actions}}));
        client.notify("workspace/didChangeConfiguration", json!({"settings": {"mlir-analyzer": settings}}));
        client.uri = format!("file://{}", self.path("test/a.mlir").display());
        client.open(text);
        client
    }
}

/// Waits for what a process does in its own time.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
