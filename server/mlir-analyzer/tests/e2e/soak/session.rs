//! A server with many open documents, and the things that happen to it at random.

use std::fs;
use std::io::Write;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::machine::Machine;
use crate::client::{Client, position, span};

const TYPED: [&str; 12] = ["", "", "{", "}", "(", "\"", "%x", "<", ": ", "^bb1", "i64", "1"];
const REQUESTS: [&str; 5] = ["hover", "completion", "definition", "signatureHelp", "documentHighlight"];

/// The client tells diagnostics apart by their version, so each document has versions of its own.
const VERSIONS_PER_DOCUMENT: i64 = 1_000_000;

struct Document {
    uri: String,
    version: i64,
    original: Vec<String>,
    lines: Vec<String>,
}

/// What the server holds at one time.
#[derive(Clone, Copy)]
struct Usage {
    own_memory: f64,
    all_memory: f64,
    descriptors: f64,
    threads: f64,
}

/// A document is known by its index, and the last one that was touched is the client's current one.
pub struct Session {
    pub client: Client,
    pub random: fastrand::Rng,
    documents: Vec<Document>,
    usage: Vec<Usage>,
    /// The server's standard error.
    log: NamedTempFile,
}

impl Session {
    pub fn start(machine: &Machine, settings: Value) -> Self {
        let (log, capabilities) =
            (NamedTempFile::new().unwrap(), json!({"window": {"showDocument": {"support": true}}}));
        let mut client = Client::of(machine.command().stderr(log.reopen().unwrap()), capabilities);
        client.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
        Self { client, random: fastrand::Rng::with_seed(5), documents: Vec::new(), usage: Vec::new(), log }
    }

    pub fn open(&mut self, uri: String, text: &str) -> usize {
        let (index, lines) = (self.documents.len(), text.lines().map(String::from).collect::<Vec<_>>());
        let version = index as i64 * VERSIONS_PER_DOCUMENT;
        self.documents.push(Document { uri, version, original: lines.clone(), lines });
        self.send_text(index);
        index
    }

    pub fn text(&self, document: usize) -> String {
        self.documents[document].lines.join("\n")
    }

    /// The parameters of a request about the document.
    pub fn about(&self, document: usize) -> Value {
        json!({"textDocument": {"uri": self.documents[document].uri}})
    }

    fn change(&mut self, document: usize, send: impl FnOnce(&mut Client)) {
        let document = &mut self.documents[document];
        (self.client.uri, self.client.version) = (document.uri.clone(), document.version);
        send(&mut self.client);
        document.version = self.client.version;
    }

    fn send_text(&mut self, document: usize) {
        let text = self.text(document);
        self.change(document, |client| client.open(&text));
    }

    pub fn reopen(&mut self, document: usize) {
        self.client.notify("textDocument/didClose", self.about(document));
        self.send_text(document);
    }

    fn replace(&mut self, document: usize, line: usize, start: usize, end: usize, text: &str) {
        self.documents[document].lines[line].replace_range(start..end, text);
        self.change(document, |client| client.edit(span(line as u32, start as u32, end as u32), text));
    }

    pub fn set_line(&mut self, document: usize, line: usize, text: &str) {
        self.replace(document, line, 0, self.documents[document].lines[line].len(), text);
    }

    /// A new version with the same text.
    pub fn touch(&mut self, document: usize) {
        self.replace(document, 0, 0, 0, "");
    }

    pub fn touch_all(&mut self) {
        (0..self.documents.len()).for_each(|document| self.touch(document));
    }

    /// Makes a slip, or more often mends one. Gives the parameters of a request at that place.
    pub fn edit_at_random(&mut self, document: usize) -> Value {
        let (Document { lines, original, .. }, random) = (&self.documents[document], &mut self.random);
        let broken = (0..lines.len()).find(|line| lines[*line] != original[*line]);
        let line = broken.filter(|_| random.u8(..10) < 7).unwrap_or_else(|| random.usize(..lines.len()));
        let (length, original) = (lines[line].len(), original[line].clone());
        let column = random.usize(..=length);
        if Some(line) == broken {
            self.set_line(document, line, &original);
        } else {
            let (end, typed) = (length.min(column + random.usize(..4)), random.choice(TYPED).unwrap());
            self.replace(document, line, column, end, typed);
        }
        json!({"textDocument": {"uri": self.client.uri}, "position": position(line as u32, column as u32)})
    }

    pub fn ask_at_random(&mut self, place: Value) {
        self.client.request(&format!("textDocument/{}", self.random.choice(REQUESTS).unwrap()), place);
    }

    pub fn kill_or_stop_a_child(&mut self) {
        // The numbers are drawn whatever children there are, so that the later edits are the same in every run.
        let (signal, pick) = (if self.random.bool() { Signal::KILL } else { Signal::STOP }, self.random.usize(..));
        // A child that has yet to start its program holds up the thread that made it.
        let command_line = |id: i32| fs::read(format!("/proc/{id}/cmdline")).ok();
        let mut children = self.client.children();
        children.retain(|child| command_line(*child) != command_line(self.client.process.id() as i32));
        if let Some(child) = children.get(pick % children.len().max(1)) {
            _ = kill_process(Pid::from_raw(*child).unwrap(), signal);
        }
    }

    /// Waits until the document's diagnostics are these rows of `check`.
    #[track_caller]
    pub fn expect_rows(&mut self, document: usize, rows: &[Value]) {
        let key =
            |it: &Value, line: &Value, from: u64| json!([line.as_u64().unwrap() - from, it["code"], it["message"]]);
        let fresh: Vec<_> = rows.iter().map(|row| key(row, &row["line"], 1)).collect();
        self.touch(document);
        self.client
            .diagnostics(|found| found.iter().map(|it| key(it, &it["range"]["start"]["line"], 0)).eq(fresh.clone()));
    }

    pub fn note_usage(&mut self) {
        let process = format!("/proc/{}", self.client.process.id());
        let count = |folder| fs::read_dir(format!("{process}/{folder}")).unwrap().count() as f64;
        let status = fs::read_to_string(format!("{process}/status")).unwrap();
        let own = status.split_whitespace().skip_while(|word| *word != "RssAnon:").nth(1).unwrap();
        self.usage.push(Usage {
            own_memory: own.parse::<f64>().unwrap() / 1024.0,
            all_memory: self.client.memory("RssAnon"),
            descriptors: count("fd"),
            threads: count("task"),
        });
        self.client.forget_received();
    }

    /// Compares the last quarter of the session with the second. The first one fills the caches.
    pub fn assert_no_trend(&self) {
        let check = |name: &str, slack: f64, measure: fn(&Usage) -> f64| {
            // Children and threads come and go, so the lowest reading says most about what is kept.
            let lowest = |quarter: usize| {
                let readings = &self.usage[self.usage.len() * quarter / 4..self.usage.len() * (quarter + 1) / 4];
                readings.iter().map(measure).fold(f64::MAX, f64::min).round()
            };
            let quarters = [0, 1, 2, 3].map(lowest);
            println!("{name}, lowest in each quarter: {quarters:?}");
            assert!(quarters[3] < 1.5 * quarters[1] + slack, "{name} grow");
        };
        check("private MiB of the server", 50.0, |it| it.own_memory);
        check("private MiB of all its processes", 100.0, |it| it.all_memory);
        check("descriptors", 100.0, |it| it.descriptors);
        check("threads", 100.0, |it| it.threads);
    }

    /// The server lives through a panic, so only its log tells. Which versions get analysed depends on the machine's
    /// speed, and so a short session only prints it.
    pub fn assert_no_panic(&self) {
        let log = fs::read_to_string(&self.log).unwrap();
        eprint!("{log}");
        assert!(super::edits() <= super::SHORT || !log.contains("panicked"));
    }

    /// The server's input ends in the middle of a message.
    pub fn cut_off(mut self) {
        self.client.process.stdin.as_mut().unwrap().write_all(b"Content-Length: 500\r\n\r\n{").unwrap();
    }
}
