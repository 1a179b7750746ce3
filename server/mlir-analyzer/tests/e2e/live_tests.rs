//! Lit tests in the server.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position, span};

const TEST: &str = "// RUN: mlir-opt %s -cse | FileCheck %s
// RUN: mlir-opt %s -mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// CHECK: [[SUM:%.*]] = arith.addi
// CHECK-NEXT: return [[SUM]]
// GENERIC: [[ANY:.*]] = \"arith.addi\"
func.func @f(%a: i32) -> i32 {
  %b = arith.addi %a, %a : i32
  return %b : i32
}
";

fn lenses(client: &mut Client) -> Vec<(String, Value)> {
    let lenses = client.ask("textDocument/codeLens", json!({}));
    let commands = lenses.as_array().unwrap().iter().map(|lens| lens["command"].clone());
    let of_tests = commands.filter(|command| command["command"].as_str().unwrap().ends_with("Test"));
    of_tests.map(|command| (command["title"].as_str().unwrap().into(), command)).collect()
}

fn titles(client: &mut Client) -> String {
    lenses(client).into_iter().map(|lens| lens.0).collect::<Vec<_>>().join(" | ")
}

fn hover(client: &mut Client, line: u32, column: u32) -> Value {
    client.ask("textDocument/hover", json!({"position": position(line, column)}))["contents"]["value"].take()
}

#[test]
fn a_test_that_was_run_follows_the_unsaved_text_until_it_is_stopped() {
    let mut client = Client::start();
    client.open(TEST);
    assert_eq!(titles(&mut client), "▷ Run test | ▷ Run this line | ▷ Run this line");
    let result = client.ask("mlir-analyzer/runTest", json!({}));
    assert_eq!((&result["verdict"], &result["outputs"][1]["title"]), (&json!("pass"), &json!("RUN line 2 (GENERIC)")));
    assert_eq!(result["outputs"][0]["marks"][1], json!({"kind": "matched", "line": 3, "range": span(3, 4, 13)}));
    let captured = "`SUM` captured `%0` in line 3 of the output of RUN line 1:\n\n```mlir\n%0 = arith.addi %arg0, %arg0 : i32\n```";
    assert_eq!(hover(&mut client, 3, 25), captured);
    assert!(hover(&mut client, 3, 5).as_str().unwrap().contains("return %0 : i32"));

    client.edit(span(3, 15, 21), "retrun");
    let failure = client.expect(&[(3, "test-failure")]).remove(0);
    assert_eq!(failure["range"], span(3, 3, 29));
    assert!(failure["message"].as_str().unwrap().contains("the output has `return %0 : i32` there"), "{failure}");
    assert_eq!(titles(&mut client), "✗ Test fails | Stop rerunning | ✗ Line fails | ✓ Line passes");
    let sent =
        client.wait_from(0, |it| it["method"] == "mlir-analyzer/testResult" && it["params"]["verdict"] == "fail");
    assert_eq!(sent["params"]["outputs"][0]["marks"][0], json!({"kind": "failed", "line": 3, "range": span(3, 4, 19)}));

    client.edit(span(0, 0, 0), "\n");
    assert_eq!(client.diagnostics(|_| true)[0]["range"], span(4, 3, 29), "the failure moves at once");
    client.ask("mlir-analyzer/stopTest", json!({}));
    client.expect(&[]);
    assert_eq!(titles(&mut client), "▷ Run test | ▷ Run this line | ▷ Run this line");
}

#[test]
fn any_client_runs_one_line_by_its_lens() {
    let mut client = Client::start();
    client.open(&TEST.replace("return [[", "retrun [["));
    client.expect(&[]);
    let command = lenses(&mut client).remove(2).1;
    client.request("workspace/executeCommand", command);
    client.wait_from(0, |it| it["method"] == "window/showMessage" && it["params"]["message"] == "The test passes");
    client.edit(span(6, 13, 17), "muli");
    client.expect(&[(4, "test-failure")]);
    assert!(client.received.iter().all(|message| message["method"] != "mlir-analyzer/testResult"));
}

#[test]
fn files_that_are_not_open_are_listed_and_run() {
    let folder = tempfile::tempdir().unwrap();
    let uri = |name: &str| format!("file://{}/{name}", folder.path().display());
    fs::write(folder.path().join("a.mlir"), format!("// Sums.\n{}", TEST.replace("return [[", "retrun [["))).unwrap();
    fs::write(folder.path().join("input.mlir"), "module {}\n").unwrap();
    let mut client = Client::start();
    let added = json!([{"uri": uri(""), "name": "tests"}]);
    client.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": added, "removed": []}}));
    assert_eq!(client.request("mlir-analyzer/tests", json!({})), json!([{"uri": uri("a.mlir"), "line": 1}]));
    client.uri = uri("a.mlir");
    assert_eq!(client.ask("mlir-analyzer/runTest", json!({}))["problems"][0]["range"], span(4, 3, 29));
    assert!(client.received.iter().all(|message| message["method"] != "textDocument/publishDiagnostics"));
}

#[test]
fn a_test_that_is_not_open_knows_its_projects_dialects() {
    let folder = tempfile::tempdir().unwrap();
    let records = "include \"mlir/IR/OpBase.td\"\ndef D : Dialect { let name = \"bell\"; }\n\
                   def Ring : Op<D, \"ring\"> { let assemblyFormat = \"attr-dict\"; }\n";
    for (name, text) in
        [("mlir-analyzer.toml", ""), ("Bell.td", records), ("a.mlir", "// RUN: mlir-opt %s\nbell.ring\n")]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut client = Client::start();
    client.uri = format!("file://{}/a.mlir", folder.path().display());
    let result = client.ask("mlir-analyzer/runTest", json!({}));
    assert_eq!(result["verdict"], "skip", "{result}");
}
