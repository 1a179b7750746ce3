//! Writing and mending CHECK lines, with `test --update` and in the editor.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, span};
use crate::command::run;

const RUN: &str = "// RUN: mlir-opt %s | FileCheck %s\n";

/// The file afterwards, and what was printed about it.
fn update_with(text: &str, options: &[&str]) -> (String, Value) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mlir");
    fs::write(&path, text).unwrap();
    let test = |options: &[&str]| run(&[&["test", "--format", "json", path.to_str().unwrap()], options].concat(), "");
    let row = test(options).rows().remove(0);
    assert_eq!(row["verdict"], test(&[]).rows()[0]["verdict"], "{row}");
    (fs::read_to_string(&path).unwrap(), row)
}

/// In the fixture, a line that starts with `-` is to go, and one with `+` to come.
fn sides(fixture: &str) -> [String; 2] {
    let side = |own, other| {
        let lines = fixture.split_inclusive('\n').filter(|line| !line.starts_with(other));
        let text: String = lines.map(|line| line.strip_prefix(own).unwrap_or(line)).collect();
        if text.contains("RUN:") { text } else { format!("{RUN}{text}") }
    };
    [side('-', '+'), side('+', '-')]
}

#[track_caller]
fn check_with(fixture: &str, options: &[&str]) {
    let [old, new] = sides(fixture);
    let (text, row) = update_with(&old, &[&["--update"], options].concat());
    assert!(text == new && row["verdict"] == "pass", "{row}\n{text}");
}

#[test]
fn each_fixture_is_updated_as_it_states() {
    let (mut wrong, folder) = (Vec::new(), crate::command::in_repository("tests/check-lines"));
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    for path in &paths {
        let [old, new] = sides(&fs::read_to_string(path).unwrap());
        let (text, row) = update_with(&old, &["--update"]);
        if text != new || row["verdict"] != "pass" {
            wrong.push(format!("{}: {}\n{}", path.display(), row["left"], row["diff"].as_str().unwrap_or_default()));
        }
    }
    assert!(!paths.is_empty() && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn one_function_gets_lines_between_those_of_the_others() {
    let fixture = "+// CHECK-DAG:   #[[$MAP:.*]] = affine_map<(d0) -> (d0 + 1)>
// CHECK-LABEL: @first
// CHECK: return
func.func @first() {
  return
}
+// CHECK-LABEL: func.func @second(
+// CHECK-SAME:      %[[I:[^:]*]]: index) {
+// CHECK-NEXT:    %[[APPLY:.*]] = affine.apply #[[$MAP]](%[[I]])
+// CHECK-NEXT:    return
+// CHECK-NEXT:  }
func.func @second(%i: index) {
  %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
  return
}
// CHECK-LABEL: @third
+// CHECK-SAME:      () {
+// CHECK-NEXT:    return
+// CHECK-NEXT:  }
func.func @third() {
  return
}
";
    check_with(fixture, &["--function", "second", "--function=@third"]);
    let [old, _] = sides(fixture);
    assert_eq!(update_with(&old, &["--update"]).0, old);
    let (text, row) = update_with(&old, &["--update", "--function", "first"]);
    assert!(text == old && row["left"][0].as_str().unwrap().contains("already has"), "{row}");
}

const BROKEN: &str = "// CHECK-LABEL: @f
-// CHECK: arith.muli
+// CHECK: arith.addi
func.func @f(%a: i32) {
  %b = arith.addi %a, %a : i32
  return
}
";

#[test]
fn line_breaks_and_the_byte_order_mark_stay() {
    let unchecked = format!("func.func private @f()\n{RUN}");
    for old in [&sides(BROKEN)[0], &unchecked] {
        let (clean, dirty) = (update_with(old, &["--update"]).0, |text: &str| {
            format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))
        });
        assert_ne!(clean, *old);
        assert_eq!(update_with(&dirty(old), &["--update"]).0, dirty(&clean));
    }
}

#[test]
fn a_diff_changes_no_file() {
    let [old, _] = sides(BROKEN);
    let (text, row) = update_with(&old, &["--diff"]);
    assert_eq!((text, &row["verdict"]), (old.clone(), &json!("fail")));
    assert!(run(&["test", "--update", "-"], old).stdout.contains("\n-// CHECK: arith.muli\n+// CHECK: arith.addi\n"));
}

#[test]
fn a_test_is_left_alone_rather_than_weakened() {
    let function = "func.func @f(%a: i32) {\n  %b = arith.addi %a, %a : i32\n  return\n}\n";
    for (lines, reason) in [
        ("// CHECK: @f\n// CHECK-NOT: arith.addi\n// CHECK: return\n", "`CHECK-NOT: arith.addi` forbids"),
        ("// CHECK: @f\n// CHECK-NOT: arith.addi\n// CHECK: retrun\n", "`CHECK-NOT: arith.addi` forbids"),
        ("// RUN: mlir-opt %s | FileCheck %s --implicit-check-not=addi\n// CHECK: @f\n", "--implicit-check-not"),
        ("// RUN: mlir-opt %s -symbol-privatize -symbol-dce | FileCheck %s\n// CHECK: @f\n", "prints nothing"),
        ("// RUN: mlir-opt %s -o %t | FileCheck %s\n", "prints nothing"),
        (
            "// RUN: mlir-opt %s -symbol-dce | FileCheck %s\n// CHECK-LABEL: @g\nfunc.func private @g()\n",
            "not in the output",
        ),
        ("// CHECK: @g\n%wrong = arith.constant 1000 : i8\n", "out of range"),
        ("// RUN: mlir-opt %s | FileCheck %s\n// RUN: mlir-opt %s -canonicalize | FileCheck %s\n", "prefix of its own"),
        (
            "// RUN: mlir-opt %s | FileCheck %s\n// RUN: mlir-opt %s -canonicalize | FileCheck %s\n// CHECK: addi\n// CHECK: return\n",
            "prefix of its own",
        ),
    ] {
        let [old, _] = sides(&format!("{lines}{function}"));
        let (text, row) = update_with(&old, &["--update"]);
        assert!(text == old && row["verdict"] == "fail", "{row}\n{text}");
        assert!(row["left"][0].as_str().unwrap().contains(reason), "{lines}: {row}");
    }
}

#[test]
fn the_other_functions_are_mended_where_one_is_left() {
    let forbidding = "// CHECK-LABEL: @e\n// CHECK-NOT: return\nfunc.func @e() {\n  return\n}\n// CHECK-LABEL: @f";
    let [old, new] = sides(BROKEN).map(|text| text.replace("// CHECK-LABEL: @f", forbidding));
    let (text, row) = update_with(&old, &["--update"]);
    assert_eq!((text, &row["verdict"], &row["line"]), (new, &json!("fail"), &json!(3)));
}

fn actions(client: &mut Client, line: u32) -> Vec<Value> {
    let all = client.ask("textDocument/codeAction", json!({"range": span(line, 3, 3), "context": {"diagnostics": []}}));
    let commands = all.as_array().unwrap().iter().map(|action| action["command"].clone());
    commands.filter(|command| command["command"] == "mlir-analyzer.updateChecks").collect()
}

fn sent(client: &Client, method: &str) -> Option<Value> {
    client.received.iter().find(|message| message["method"] == method).map(|message| message["params"].clone())
}

#[test]
fn the_editor_is_asked_to_confirm_the_change() {
    let mut client = Client::with_capabilities(json!({
        "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}}}},
        "workspace": {"applyEdit": true, "workspaceEdit": {"documentChanges": true, "changeAnnotationSupport": {}}},
    }));
    client.open(&(sides(BROKEN)[0].clone() + "func.func private @g()\n"));
    let titles = |actions: Vec<Value>| actions.iter().map(|it| it["title"].clone()).collect::<Vec<_>>();
    assert_eq!(titles(actions(&mut client, 4)), [""; 0]);
    assert_eq!(titles(actions(&mut client, 7)), ["Write CHECK lines for `@g`"]);
    let id =
        actions(&mut client, 2).into_iter().map(|command| client.send_request("workspace/executeCommand", command));
    let [id] = id.collect::<Vec<_>>()[..] else { panic!("there is one action") };
    client.reply_to(id);
    let edit = sent(&client, "workspace/applyEdit").unwrap()["edit"].take();
    let change = &edit["documentChanges"][0]["edits"][0];
    assert_eq!((&change["range"]["start"]["line"], &change["newText"]), (&json!(2), &json!("// CHECK: arith.addi\n")));
    let annotation = &edit["changeAnnotations"][change["annotationId"].as_str().unwrap()];
    assert_eq!(annotation["needsConfirmation"], true);
    assert_eq!(annotation["description"], "+1 -1 lines\n- // CHECK: arith.muli\n+ // CHECK: arith.addi");
}

#[test]
fn a_plain_client_gets_no_edit_without_a_yes() {
    let mut client = Client::start();
    client.open(&format!("{RUN}func.func private @g()\n"));
    let command = actions(&mut client, 0).remove(0);
    assert_eq!(command["title"], "Write CHECK lines for this file");
    client.request("workspace/executeCommand", command);
    let question = sent(&client, "window/showMessageRequest").unwrap();
    assert!(question["message"].as_str().unwrap().contains("+ // CHECK-LABEL: func.func private @g()"), "{question}");
    assert_eq!(sent(&client, "workspace/applyEdit"), None);
}
