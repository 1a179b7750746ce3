//! Clients send URIs that the URI type rejects, and know a document only by the very text that they sent.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use parking_lot::RwLock;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};
use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

/// How the client wrote the URI of each document that it opened, where we had to escape that.
static AS_SENT: RwLock<BTreeMap<String, String>> = RwLock::new(BTreeMap::new());

fn escaped(uri: &str) -> String {
    static ILLEGAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(%[[:xdigit:]]{2})|[^[:alnum:]._~:/?#@!$&'()*+,;=-]").expect("the pattern is valid")
    });
    if uri.parse::<Uri>().is_ok() {
        return uri.into();
    }
    let escape = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let mend = |found: &Captures<'_>| if found.get(1).is_some() { found[0].into() } else { escape(&found[0]) };
    let mended = ILLEGAL.replace_all(uri, mend);
    let candidates = [mended.to_string(), mended.replace('#', "%23")];
    candidates.into_iter().find(|it| it.parse::<Uri>().is_ok()).unwrap_or_else(|| format!("opaque:{}", escape(uri)))
}

/// Makes every URI in the parameters of a request legal.
pub fn receive(method: &str, params: &mut Value) {
    if let Some(sent) = params["textDocument"]["uri"].as_str().filter(|_| method == "textDocument/didOpen") {
        match escaped(sent) {
            ours if ours == sent => AS_SENT.write().remove(sent),
            ours => AS_SENT.write().insert(ours, sent.into()),
        };
    }
    escape_all(params);
}

fn escape_all(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(escape_all),
        Value::Object(fields) => {
            for (key, field) in fields {
                match field {
                    Value::String(uri) if matches!(key.as_str(), "uri" | "rootUri" | "href") => *uri = escaped(uri),
                    _ => escape_all(field),
                }
            }
        }
        _ => {}
    }
}

/// The JSON with each URI as the client wrote it.
pub fn restored(mut json: String) -> String {
    for (ours, sent) in AS_SENT.read().iter() {
        let quoted = format!("\"{ours}\"");
        if json.contains(&quoted) {
            json = json.replace(&quoted, &Value::from(sent.as_str()).to_string());
        }
    }
    json
}
