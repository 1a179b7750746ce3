//! LSP's framing and JSON. A message that cannot be read costs only itself.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;
use serde_path_to_error::Segment;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::ls_types::InitializeParams;

use super::{long_string, uris};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Framing {
    /// A Content-Length header before each
    #[default]
    Standard,
    /// Lines of `// -----` between them, and `//` comments
    Delimited,
}

pub enum Incoming {
    Request(Request),
    Response(Response),
    /// The reply to a message that is neither.
    Invalid(Response),
}

impl Framing {
    /// `None` at the end of the input.
    pub fn read(self, input: &mut impl BufRead) -> Option<Incoming> {
        let body = if self == Self::Standard { read_counted(input) } else { read_delimited(input) };
        Some(decode(body?))
    }
}

fn read_counted(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        input.read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        let header = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // After a wrong length, the next header comes in the middle of a line.
        if let Some((_, value)) = header.rsplit_once("content-length:") {
            length = value.trim().parse::<u64>().ok();
        } else if let Some(length) = length.filter(|_| header.trim().is_empty()) {
            let _huge_pages = crate::os::HugePages::for_text(length as usize);
            let mut body = Vec::with_capacity(length.min(1 << 28) as usize);
            return (input.take(length).read_to_end(&mut body).ok()? as u64 == length).then_some(body);
        }
    }
}

fn read_delimited(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    for line in input.split(b'\n').map_while(Result::ok) {
        match line.trim_ascii() {
            b"// -----" if !body.is_empty() => break,
            comment if comment.starts_with(b"//") => {}
            text => body.extend(text),
        }
    }
    (!body.is_empty()).then_some(body)
}

fn parse(json: &[u8]) -> Option<Value> {
    let repaired = |_| serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(json)));
    serde_json::from_slice(json).or_else(repaired).ok()
}

fn decode(body: Vec<u8>) -> Incoming {
    let parsed = match long_string::find(&body) {
        Some(long) => long_string::decode(body, long, parse),
        None => parse(&body),
    };
    let Some(mut message) = parsed else {
        return Incoming::Invalid(Response::from_error(Id::Null, Error::parse_error()));
    };
    let id = message.get("id").and_then(|id| serde_json::from_value::<Id>(id.clone()).ok());
    let Some(method) = message.get("method").and_then(Value::as_str).map(String::from) else {
        let invalid = |_| Incoming::Invalid(Response::from_error(id.unwrap_or(Id::Null), Error::invalid_request()));
        return serde_json::from_value(message).map_or_else(invalid, Incoming::Response);
    };
    let mut request = Request::build(method.clone());
    if let Some(mut params) = message.get_mut("params").map(Value::take).filter(|params| !params.is_null()) {
        uris::receive(&method, &mut params);
        if method == "initialize" {
            drop_what_is_unknown(&mut params);
        }
        request = request.params(params);
    }
    Incoming::Request(if let Some(id) = id { request.id(id) } else { request }.finish())
}

/// An editor's text may hold half of a surrogate pair. Dropping that edit would put every later one in the wrong place.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)|\\.";
        Regex::new(pattern).expect("the pattern is valid")
    });
    ESCAPE.replace_all(
        json,
        |found: &Captures<'_>| if found.get(1).is_some() { r"\uFFFD".into() } else { found[0].to_string() },
    )
}

/// LSP has a server ignore what it doesn't know, such as a value that a later version adds to an enum.
fn drop_what_is_unknown(params: &mut Value) {
    while let Err(error) = serde_path_to_error::deserialize::<_, InitializeParams>(&*params) {
        if remove(params, &error.path().iter().collect::<Vec<_>>()).is_none() {
            return;
        }
    }
}

/// Removes the last thing that the path leads to.
fn remove(value: &mut Value, path: &[&Segment]) -> Option<Value> {
    match (value, path.split_first()?) {
        (Value::Array(items), (Segment::Seq { index }, rest)) => {
            remove(items.get_mut(*index)?, rest).or_else(|| Some(items.remove(*index)))
        }
        (Value::Object(fields), (Segment::Map { key }, rest)) => {
            remove(fields.get_mut(key)?, rest).or_else(|| fields.remove(key))
        }
        _ => None,
    }
}

/// Standard output. Any thread may send, and messages never interleave.
#[derive(Clone, Copy)]
pub struct Output {
    pub pretty: bool,
}

impl Output {
    pub fn send(self, message: &impl Serialize) {
        let body = if self.pretty { serde_json::to_string_pretty(message) } else { serde_json::to_string(message) };
        let Ok(body) = body.map(uris::restored) else { return };
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let _one_at_a_time = io::stdout().lock();
        // If the client is gone, the end of the input follows.
        _ = crate::os::write_to_stdout(frame.as_bytes());
    }
}
