//! What a client without a plugin of ours gets for a pass dump.

use serde_json::{Value, json};

use crate::client::{Client, position, span};
use crate::dumps::{line_with, real_dump};

fn open(text: &str) -> Client {
    let mut client = Client::start();
    client.open(text);
    client
}

fn all(client: &mut Client, method: &str, params: Value) -> Vec<Value> {
    client.ask(&format!("textDocument/{method}"), params).as_array().unwrap().clone()
}

fn actions(client: &mut Client, line: u32) -> Vec<Value> {
    all(client, "codeAction", json!({"range": span(line, 0, 0), "context": {"diagnostics": []}}))
}

/// The text of the file that a command has the client show.
fn shown_by(client: &mut Client, command: &Value) -> String {
    let from = client.received.len();
    client.request("workspace/executeCommand", command.clone());
    let shown = client.wait_from(from, |message| message["method"] == "window/showDocument");
    std::fs::read_to_string(shown["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap()).unwrap()
}

#[test]
fn lenses_and_actions_lead_to_the_diff_the_test_and_the_history() {
    let text = real_dump("print-ir-after-all disable-threading");
    let mut client = open(&text);
    let header = line_with(&text, "convert-linalg-to-loops") - 1;
    let lenses = all(&mut client, "codeLens", json!({}));
    let lenses: Vec<_> = lenses.iter().filter(|lens| lens["range"]["start"]["line"] == header).collect();
    let title = lenses[0]["command"]["title"].as_str().unwrap();
    assert!(title.starts_with("+3 scf.for, ") && title.contains("-1 linalg.matmul"), "{title}");
    assert!(shown_by(&mut client, &lenses[0]["command"]).contains("\n-  linalg.matmul"));
    assert!(shown_by(&mut client, &lenses[1]["command"]).contains("func.func(loop-invariant-code-motion)"));

    let history = actions(&mut client, line_with(&text, "linalg.matmul") as u32 - 1).remove(0);
    let removal = format!("line {}: convert-linalg-to-loops removed it\n", header + 1);
    assert!(shown_by(&mut client, &history["command"]).contains(&removal));

    client.edit(json!({"start": position(0, 0), "end": position(0, 0)}), "a log line\n");
    let lenses = all(&mut client, "codeLens", json!({}));
    assert_eq!(lenses[0]["range"]["start"]["line"], 1);
}

#[test]
fn passes_that_changed_nothing_share_a_fold_and_an_entry_of_the_outline() {
    let text = real_dump("print-ir-after-all disable-threading");
    let mut client = open(&text);
    let outline = all(&mut client, "documentSymbol", json!({}));
    assert_eq!(outline[1]["name"], "After convert-linalg-to-loops on @product");
    assert!(outline[1]["children"].is_null());
    let group = outline.iter().find(|entry| entry["name"] == "3 passes changed nothing").unwrap();
    assert_eq!(group["children"][2]["name"], "After canonicalize on @use");

    let lines = (&group["range"]["start"]["line"], &group["range"]["end"]["line"]);
    assert!(all(&mut client, "foldingRange", json!({})).iter().any(|it| (&it["startLine"], &it["endLine"]) == lines));
    let unchanged = client.ask("mlir-analyzer/dumpPasses", json!({}))["unchanged"].take();
    assert!(unchanged.as_array().unwrap().contains(&group["range"]));
}

#[test]
fn a_log_with_timestamps_has_lenses_one_error_and_a_fix() {
    let clean = real_dump("print-ir-after-all disable-threading");
    let mut client = open(&clean.lines().map(|line| format!("[10:00:00] {line}\n")).collect::<String>());
    client.expect(&[(0, "unreadable-file")]);
    let titles = |client: &mut Client| {
        all(client, "codeLens", json!({})).iter().map(|it| it["command"]["title"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(titles(&mut client), titles(&mut open(&clean)));

    let fix = actions(&mut client, 0).remove(0);
    let edit = &fix["edit"]["changes"][&client.uri][0];
    assert_eq!((&fix["title"], &edit["newText"]), (&"Remove the timestamps".into(), &clean.as_str().into()));
    client.edit(edit["range"].clone(), &clean);
    client.expect(&[]);
}
