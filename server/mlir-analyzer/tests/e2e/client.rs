//! A plain LSP client with one current document.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::command::PROGRAM;

/// Only a hung server takes this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Client {
    pub process: Child,
    inbox: Receiver<Value>,
    next_id: u64,
    pub uri: String,
    pub version: i64,
    pub server_capabilities: Value,
    /// The answer when the server asks for its settings.
    pub settings: Value,
    /// The button that is pressed when the server asks a question.
    pub choice: Option<&'static str>,
    /// Everything that the server has sent.
    pub received: Vec<Value>,
    /// How much of it [`Self::diagnostics`] has looked at.
    seen: usize,
    /// When the last message was encoded and ready to go.
    pub last_sent: Instant,
}

pub fn position(line: u32, character: u32) -> Value {
    json!({"line": line, "character": character})
}

/// The CPU time that a running process has used, in hundredths of a second.
pub fn cpu_ticks(id: i32) -> u64 {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
    stat.split(' ').skip(13).take(2).filter_map(|field| field.parse::<u64>().ok()).sum()
}

pub fn span(line: u32, start: u32, end: u32) -> Value {
    json!({"start": position(line, start), "end": position(line, end)})
}

impl Client {
    pub fn start() -> Self {
        Self::with_capabilities(json!({
            "textDocument": {
                "publishDiagnostics": {"versionSupport": true, "relatedInformation": true},
                "hover": {"contentFormat": ["markdown"]},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
                "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}}},
            },
            "window": {"showDocument": {"support": true}},
        }))
    }

    pub fn with_capabilities(capabilities: Value) -> Self {
        Self::of(&mut Command::new(PROGRAM), capabilities)
    }

    pub fn of(command: &mut Command, capabilities: Value) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, inbox) = channel();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        std::thread::spawn(move || {
            let mut header = String::new();
            while stdout.read_line(&mut header).unwrap() > 0 {
                let length: usize = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
                let mut body = vec![0; length + 2];
                if stdout.read_exact(&mut body).is_err() || sender.send(serde_json::from_slice(&body).unwrap()).is_err()
                {
                    return;
                }
                header.clear();
            }
        });
        let uri = "file:///project/input.mlir".into();
        let mut client = Self {
            process,
            inbox,
            next_id: 0,
            uri,
            version: 0,
            server_capabilities: Value::Null,
            settings: Value::Null,
            choice: None,
            received: Vec::new(),
            seen: 0,
            last_sent: Instant::now(),
        };
        client.server_capabilities =
            client.request("initialize", json!({"capabilities": capabilities}))["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn send_raw(&mut self, body: &str) {
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.last_sent = Instant::now();
        self.process.stdin.as_mut().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_raw(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and gives its id.
    pub fn send_request(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.send_raw(&json!({"jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params}).to_string());
        self.next_id
    }

    /// The whole reply, with its `result` or `error`.
    pub fn reply_to(&mut self, id: u64) -> Value {
        self.wait_from(0, |message| message["id"] == id && message["method"].is_null())
    }

    /// The result. An error fails the test.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let (id, from) = (self.send_request(method, params), self.received.len());
        let mut reply = self.wait_from(from, |message| message["id"] == id && message["method"].is_null());
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    /// A request about the current document, with `more` among its parameters.
    #[track_caller]
    pub fn ask(&mut self, method: &str, mut more: Value) -> Value {
        more["textDocument"] = json!({"uri": self.uri});
        self.request(method, more)
    }

    pub fn open(&mut self, text: &str) {
        self.version += 1;
        let document = json!({"uri": self.uri, "languageId": "mlir", "version": self.version, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn edit(&mut self, range: Value, text: &str) {
        self.version += 1;
        let document = json!({"uri": self.uri, "version": self.version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [{"range": range, "text": text}]}),
        );
    }

    /// Waits for diagnostics of the current version that `wanted` accepts.
    #[track_caller]
    pub fn diagnostics(&mut self, wanted: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let version = self.version;
        let list = |message: &Value| message["params"]["diagnostics"].as_array().cloned();
        let message = self.wait_from(self.seen, |it| {
            it["params"]["version"] == version && list(it).is_some_and(|list| wanted(&list))
        });
        self.seen = self.received.len();
        list(&message).unwrap()
    }

    /// Waits until the current version has diagnostics with these codes on these lines, counted from 0.
    #[track_caller]
    pub fn expect(&mut self, expected: &[(u64, &str)]) -> Vec<Value> {
        self.diagnostics(|found| {
            found
                .iter()
                .map(|it| (it["range"]["start"]["line"].as_u64().unwrap(), it["code"].as_str().unwrap()))
                .eq(expected.iter().copied())
        })
    }

    #[track_caller]
    pub fn wait_from(&mut self, from: usize, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(message) = self.received[from..].iter().find(|message| wanted(message)) {
            return message.clone();
        }
        loop {
            let Ok(message) = self.inbox.recv_timeout(PATIENCE) else {
                panic!("no such message; the last was {:?}", self.received.last())
            };
            if message["method"].is_string() && !message["id"].is_null() {
                let result = match message["method"].as_str() {
                    Some("window/showDocument") => json!({"success": true}),
                    Some("workspace/configuration") => json!([self.settings]),
                    Some("window/showMessageRequest") => json!(self.choice.map(|title| json!({"title": title}))),
                    _ => Value::Null,
                };
                self.send_raw(&json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string());
            }
            self.received.push(message.clone());
            if wanted(&message) {
                return message;
            }
        }
    }

    /// A line of `/proc/PID/status` such as `VmRSS`, or `Pss`, in MiB, summed over the server and its children.
    pub fn memory(&self, field: &str) -> f64 {
        let of = |id: i32| {
            let file = if field == "Pss" { "smaps_rollup" } else { "status" };
            let status = std::fs::read_to_string(format!("/proc/{id}/{file}")).ok()?;
            status.lines().find(|line| line.starts_with(field))?.split_whitespace().nth(1)?.parse::<f64>().ok()
        };
        self.children().into_iter().chain([self.process.id() as i32]).filter_map(of).sum::<f64>() / 1024.0
    }

    pub fn forget_received(&mut self) {
        (self.received, self.seen) = (Vec::new(), 0);
    }

    /// The process ids of the server's children.
    pub fn children(&self) -> Vec<i32> {
        let parent = format!("PPid:\t{}\n", self.process.id());
        let processes =
            std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        processes
            .filter(|id| std::fs::read_to_string(format!("/proc/{id}/status")).is_ok_and(|it| it.contains(&parent)))
            .collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
