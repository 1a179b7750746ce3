//! The corners of LSP 3.17.

use std::process::Command;

use serde_json::{Value, json};

use crate::client::{Client, position, span};
use crate::command::PROGRAM;

const MISSPELT: &str = "func.func @f(%count: i32) -> i32 {\n  return %cuont : i32\n}\n";

fn actions(client: &mut Client, only: Value) -> Vec<Value> {
    let params = json!({"range": span(1, 10, 10), "context": {"diagnostics": [], "only": only}});
    client.ask("textDocument/codeAction", params).as_array().unwrap().clone()
}

fn client_with_actions() -> Client {
    Client::with_capabilities(json!({
        "workspace": {"workspaceEdit": {"documentChanges": true}},
        "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}}}},
    }))
}

#[test]
fn values_of_a_later_version_are_ignored() {
    let mut client = Client::with_capabilities(json!({
        "workspace": {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "retry"}, "applyEdit": "maybe"},
        "textDocument": {
            "hover": {"contentFormat": ["html", "markdown"]},
            "foldingRange": {"foldingRangeKind": {"valueSet": ["comment", "cell"]}},
        },
    }));
    client.open(MISSPELT);
    assert_eq!(client.ask("textDocument/hover", json!({"position": position(0, 2)}))["contents"]["kind"], "markdown");
}

#[test]
fn an_unknown_dollar_request_is_refused_and_such_a_notification_ignored() {
    let mut client = Client::start();
    client.notify("$/news", json!({}));
    let id = client.send_request("$/question", json!({}));
    assert_eq!(client.reply_to(id)["error"]["code"], -32601);
    assert_eq!(client.received.iter().filter(|message| !message["error"].is_null()).count(), 1);
}

#[test]
fn the_server_ends_with_its_clients_process() {
    let mut editor = Command::new("sleep").arg("600").spawn().unwrap();
    let mut client = Client::of(Command::new(PROGRAM).arg(format!("--clientProcessId={}", editor.id())), json!({}));
    editor.kill().unwrap();
    editor.wait().unwrap();
    // Waiting would close the server's input, which ends it too.
    let _input = client.process.stdin.take();
    assert_eq!(client.process.wait().unwrap().code(), Some(1));
}

#[test]
fn a_uri_comes_back_as_it_was_sent() {
    let mut client = client_with_actions();
    for uri in [
        "file:///a/[id]/café.mlir",
        "file:///a/100%.mlir",
        "file:///a/b%20c%5b.mlir",
        "file:///#a#b \"c\"",
        "no scheme",
    ] {
        client.uri = uri.into();
        client.open(MISSPELT);
        client.diagnostics(|found| found.len() == 1);
        assert_eq!(client.received.last().unwrap()["params"]["uri"], uri);
        let target = &actions(&mut client, json!(["quickfix"]))[0]["edit"]["documentChanges"][0]["textDocument"];
        assert_eq!(*target, json!({"uri": uri, "version": client.version}));
    }
}

#[test]
fn only_matches_whole_levels_of_a_kind() {
    let mut client = client_with_actions();
    client.open(MISSPELT);
    client.diagnostics(|found| found.len() == 1);
    let found = ["quickfix", "", "quick", "quickfix.more"].map(|kind| !actions(&mut client, json!([kind])).is_empty());
    assert_eq!(found, [true, true, false, false]);
}

#[test]
fn a_huge_line_of_a_location_stays_a_position() {
    let mut client = Client::start();
    client.open(&format!("module {{}} loc(\"{PROGRAM}\":4294967295:3000000000)"));
    let places = client.ask("textDocument/definition", json!({"position": position(0, 16)}));
    assert_eq!(places[0]["range"]["start"], position(i32::MAX as u32 - 1, i32::MAX as u32 - 1));
}
