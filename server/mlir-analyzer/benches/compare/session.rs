//! One server with one document. Times run from the moment that the last open or edit was sent.

use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::client::{Client, cpu_ticks, position};
use crate::program::lines_with;

const ROUNDS: usize = 9;

pub fn median(measure: impl FnMut(usize) -> f64) -> f64 {
    let mut times: Vec<_> = (0..ROUNDS).map(measure).collect();
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}

pub struct Session {
    pub client: Client,
    text: String,
    changed_at: Instant,
    /// From the launch to the answer to `initialize`.
    pub start: f64,
}

impl Session {
    pub fn open(server: &str, text: &str) -> Self {
        let capabilities = json!({"textDocument": {"publishDiagnostics": {"versionSupport": true}}});
        let (text, launched) = (text.to_string(), Instant::now());
        let mut client = Client::of(Command::new(server).stderr(Stdio::null()), capabilities);
        let start = launched.elapsed().as_secs_f64() * 1e3;
        client.open(&text);
        Self { changed_at: client.last_sent, client, text, start }
    }

    fn elapsed(&self) -> f64 {
        self.changed_at.elapsed().as_secs_f64() * 1e3
    }

    /// Waits until the server and its children have used no CPU for a second.
    pub fn settle(&mut self) {
        let total =
            || self.client.children().into_iter().chain([self.client.process.id() as i32]).map(cpu_ticks).sum::<u64>();
        let mut before = u64::MAX;
        while std::mem::replace(&mut before, total()) != before {
            thread::sleep(Duration::from_secs(1));
        }
        self.client.forget_received();
    }

    /// What the processes keep for themselves once the document is closed, in MiB.
    pub fn memory_after_closing(mut self) -> f64 {
        self.client.notify("textDocument/didClose", json!({"textDocument": {"uri": self.client.uri}}));
        thread::sleep(Duration::from_secs(3));
        self.client.memory("RssAnon")
    }

    pub fn last_line_before(&self, limit: usize, prefix: &str) -> usize {
        lines_with(&self.text, prefix).into_iter().rfind(|line| *line < limit).unwrap()
    }

    fn line_start(&self, line: usize) -> usize {
        self.text.split_inclusive('\n').take(line).map(str::len).sum()
    }

    /// A place inside the first `word` of a line.
    pub fn find(&self, line: usize, word: &str) -> (usize, usize) {
        (line, self.text[self.line_start(line)..].find(word).unwrap() + 1)
    }

    /// Replaces the first `old` that starts on a line, in the kind of sync that the server asked for.
    pub fn replace(&mut self, line: usize, old: &str, new: &str) {
        let column = self.find(line, old).1 - 1;
        let start = self.line_start(line) + column;
        self.text.replace_range(start..start + old.len(), new);
        let end_column = old.rsplit_once('\n').map_or(column + old.len(), |(_, last)| last.len());
        let end = position((line + old.matches('\n').count()) as u32, end_column as u32);
        if self.client.server_capabilities["textDocumentSync"]["change"] == 2 {
            self.client.edit(json!({"start": position(line as u32, column as u32), "end": end}), new);
        } else {
            self.client.version += 1;
            let document = json!({"uri": self.client.uri, "version": self.client.version});
            self.client.notify(
                "textDocument/didChange",
                json!({"textDocument": document, "contentChanges": [{"text": self.text}]}),
            );
        }
        self.changed_at = self.client.last_sent;
    }

    pub fn ask(&mut self, method: &str, (line, column): (usize, usize), mut more: Value) -> f64 {
        more["position"] = position(line as u32, column as u32);
        let answer = self.client.ask(&format!("textDocument/{method}"), more);
        let elapsed = self.elapsed();
        assert!(!answer.is_null() && answer != json!([]), "no answer to {method}");
        elapsed
    }

    pub fn preview(&mut self, line: usize) -> f64 {
        self.changed_at = Instant::now();
        let preview =
            self.client.ask("mlir-analyzer/preview", json!({"position": position(line as u32, 0), "target": "mpi"}));
        let elapsed = self.elapsed();
        assert!(preview["refusal"].is_null() && preview["stages"].is_array(), "{preview}");
        elapsed
    }

    pub fn until_diagnostics(&mut self) -> f64 {
        self.client.diagnostics(|_| true);
        self.elapsed()
    }

    pub fn until_error(&mut self, line: usize) -> f64 {
        self.client
            .diagnostics(|found| found.iter().any(|it| it["severity"] == 1 && it["range"]["start"]["line"] == line));
        self.elapsed()
    }

    pub fn until_no_error(&mut self) -> f64 {
        self.client.diagnostics(|found| found.iter().all(|it| it["severity"] != 1));
        self.elapsed()
    }
}
