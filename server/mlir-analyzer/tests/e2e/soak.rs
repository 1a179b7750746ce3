//! Long, seeded editing of many documents, with previews, cancellations and children that are killed or stopped.
//! `make soak` runs it with 100,000 edits.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::client::{Client, position, span};
use crate::command::{PROGRAM, check, in_repository};

const TYPED: [&str; 12] = ["", "", "{", "}", "(", "\"", "%x", "<", ": ", "^bb1", "i64", "1"];
const REQUESTS: [&str; 5] = ["hover", "completion", "definition", "signatureHelp", "documentHighlight"];

struct Document {
    uri: String,
    version: i64,
    original: Vec<String>,
    lines: Vec<String>,
}

impl Document {
    fn focus(&self, client: &mut Client) {
        (client.uri, client.version) = (self.uri.clone(), self.version);
    }

    fn open(&mut self, client: &mut Client) {
        self.focus(client);
        client.open(&self.lines.join("\n"));
        self.version = client.version;
    }

    fn replace(&mut self, client: &mut Client, line: usize, start: usize, end: usize, text: &str) {
        self.focus(client);
        self.lines[line].replace_range(start..end, text);
        client.edit(span(line as u32, start as u32, end as u32), text);
        self.version = client.version;
    }
}

fn documents() -> Vec<Document> {
    let folders = ["examples", "tests/diagnostics"].map(|folder| fs::read_dir(in_repository(folder)).unwrap());
    let paths: BTreeSet<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    let texts = paths
        .iter()
        .filter(|path| path.extension().is_some_and(|it| it == "mlir"))
        .map(|path| fs::read_to_string(path).unwrap());
    let document = |(index, text): (usize, String)| {
        let lines: Vec<_> = text.lines().map(String::from).collect();
        Document { uri: format!("file:///project/{index}.mlir"), version: 0, original: lines.clone(), lines }
    };
    texts.filter(|text| text.is_ascii()).enumerate().map(document).collect()
}

#[test]
fn long_editing_leaves_nothing_behind() {
    let edits: usize = env::var("SOAK_EDITS").map_or(1500, |count| count.parse().unwrap());
    let (mut random, temporary) = (fastrand::Rng::with_seed(5), tempfile::tempdir().unwrap());
    let capabilities = json!({"window": {"showDocument": {"support": true}}});
    let mut client = Client::of(Command::new(PROGRAM).env("TMPDIR", temporary.path()), capabilities);
    let mut documents = documents();
    documents.iter_mut().for_each(|document| document.open(&mut client));
    let (mut memory, mut children) = (Vec::new(), BTreeSet::new());

    for step in 1..=edits {
        let index = random.usize(..documents.len());
        let document = &mut documents[index];
        let broken = (0..document.lines.len()).find(|line| document.lines[*line] != document.original[*line]);
        let line = broken.filter(|_| random.u8(..10) < 7).unwrap_or_else(|| random.usize(..document.lines.len()));
        let (length, original) = (document.lines[line].len(), document.original[line].clone());
        let column = random.usize(..=length);
        if Some(line) == broken {
            document.replace(&mut client, line, 0, length, &original);
        } else {
            document.replace(
                &mut client,
                line,
                column,
                length.min(column + random.usize(..4)),
                random.choice(TYPED).unwrap(),
            );
        }
        let place = json!({"textDocument": {"uri": document.uri}, "position": position(line as u32, column as u32)});
        match random.u16(..1000) {
            0..2 => {
                let signal = if random.bool() { Signal::KILL } else { Signal::STOP };
                random
                    .choice(client.children())
                    .into_iter()
                    .for_each(|id| _ = kill_process(Pid::from_raw(id).unwrap(), signal));
            }
            2..6 => {
                client.notify("textDocument/didClose", place);
                document.open(&mut client);
            }
            6..10 => {
                let id = client.send_request(
                    "workspace/executeCommand",
                    json!({"command": "mlir-analyzer.preview", "arguments": [place]}),
                );
                client.reply_to(id);
            }
            10..20 => _ = client.request("mlir-analyzer/preview", place),
            20..30 => {
                let id = client.send_request("mlir-analyzer/preview", place);
                client.notify("$/cancelRequest", json!({"id": id}));
            }
            _ => _ = client.request(&format!("textDocument/{}", random.choice(REQUESTS).unwrap()), place),
        }
        if step % (edits / 20) == 0 {
            memory.push(client.memory("RssAnon").round());
            children.extend(client.children());
            client.forget_received();
        }
    }

    for document in &mut documents {
        let key = |line: &Value, from: u64, message: &Value| (line.as_u64().unwrap() - from, message.to_string());
        let fresh = check(&document.lines.join("\n"), &[]);
        let fresh: Vec<_> = fresh.iter().map(|row| key(&row["line"], 1, &row["message"])).collect();
        document.replace(&mut client, 0, 0, 0, "");
        client.diagnostics(|found| {
            found.iter().map(|it| key(&it["range"]["start"]["line"], 0, &it["message"])).eq(fresh.clone())
        });
    }
    println!("private memory of all processes in MiB, at each twentieth: {memory:?}");
    // Children come and go, so the lowest reading says most about what is kept.
    let lowest = |readings: &[f64]| readings.iter().copied().fold(f64::MAX, f64::min);
    assert!(lowest(&memory[15..]) < 1.5 * lowest(&memory[5..10]) + 100.0, "{memory:?}");

    // The input ends in the middle of a message.
    std::io::Write::write_all(client.process.stdin.as_mut().unwrap(), b"Content-Length: 500\r\n\r\n{").unwrap();
    children.extend(client.children());
    drop(client);
    assert!(crate::server::eventually(|| !children.iter().any(|id| crate::server::is_running(*id))));
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}
