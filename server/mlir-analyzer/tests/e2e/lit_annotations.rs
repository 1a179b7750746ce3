//! "Expect this in a lit test", against the real `mlir-opt`.

use std::process::Command;

use serde_json::{Value, json};

use crate::client::Client;
use crate::command::check;

/// The text after the action for its first error, if there is one.
fn annotated(client: &mut Client, text: &str) -> Option<String> {
    client.open(text);
    let is_error = |diagnostic: &&Value| diagnostic["severity"] == 1;
    let found = client.diagnostics(|found| found.iter().any(|it| is_error(&it)));
    let range = &found.iter().find(is_error)?["range"];
    let actions = client.ask("textDocument/codeAction", json!({"range": range, "context": {"diagnostics": []}}));
    let action = actions.as_array()?.iter().find(|action| action["title"] == "Expect this in a lit test")?;
    let offset = |at: &Value| {
        let above = text.split_inclusive('\n').take(at["line"].as_u64().unwrap() as usize);
        above.map(str::len).sum::<usize>() + at["character"].as_u64().unwrap() as usize
    };
    let mut new = text.to_owned();
    for edit in action["edit"]["changes"][&client.uri].as_array()?.iter().rev() {
        new.replace_range(offset(&edit["range"]["start"])..offset(&edit["range"]["end"]), edit["newText"].as_str()?);
    }
    Some(new)
}

#[test]
fn mlir_opt_accepts_the_annotations() {
    let in_function = [
        "%b = arith.trunci %a : i32 to i64",
        "%b = arith.addi %a, %nothing : i32",
        "%b = arith.addi %a, %a : i64",
        "%a = arith.constant 1 : i32",
        "cf.br ^nowhere\n^next:",
        "cf.br ^b\n^b:\n  cf.br ^b\n^b:",
        "call @nobody() : () -> ()",
        "call @f() : () -> ()",
        "%b = arith.addi %c, %c : i32\n  %c = arith.constant 1 : i32",
        "%b = arith.cmpi sltt, %a, %a : i32",
        "%b = arith.constant 1.0 : f32\n  %c = arith.addf %b, %b fastmath<quick> : f32",
        "%r:2 = arith.mulsi_extended %a, %a : i32\n  %b = arith.addi %r#2, %a : i32",
        "%b = arith.addi %a,\n    %nothing : i32",
        "%b = arith.addi %a, %a : i32 // expected-note {{prior use here}}\n  %c = arith.addi %b, %b : i64",
        "// expected-error @+2 {{undeclared}}\n  %b = arith.addi %a, %one : i32\n  %c = arith.addi %a, %two : i32",
        "%b = arith.addi %one, %two : i32",
        "return\n}\nfunc.func @f() {",
    ];
    let (mut client, mut pieces) = (Client::start(), Vec::new());
    for (number, body) in in_function.iter().enumerate() {
        client.uri = format!("file:///project/{number}.mlir");
        let text = annotated(&mut client, &format!("func.func @f(%a: i32) {{\n  {body}\n  return\n}}\n")).expect(body);
        pieces.push(text);
    }
    let (text, file) = (pieces.join("// -----\n"), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, &text).unwrap();
    let verdict =
        Command::new("mlir-opt-22").args(["--split-input-file", "--verify-diagnostics"]).arg(file.path()).output();
    let verdict = verdict.expect("mlir-opt-22 is needed: install mlir-22-tools");
    assert!(verdict.status.success(), "{}\n{text}", String::from_utf8_lossy(&verdict.stderr));
    assert_eq!(check(&text, &[]), Vec::<Value>::new());
}

#[test]
fn the_run_line_gets_the_flag_without_which_annotations_have_no_effect() {
    let text = annotated(&mut Client::start(), "// RUN: mlir-opt %s\n%a = arith.constant 1000 : i8\n").unwrap();
    assert!(text.starts_with("// RUN: mlir-opt %s --verify-diagnostics\n// expected-error @below {{"), "{text}");
    let codes = |text: String| check(&text, &[]).iter().map(|row| row["code"].clone()).collect::<Vec<_>>();
    assert_eq!(codes(text.replace(" --verify-diagnostics", "")), ["unmet-expectation", "syntax-error"]);
    assert_eq!(codes(text.replace("}}", "}} why")), ["misspelt-directive", "syntax-error"]);
}

#[test]
fn what_mlir_opt_does_not_report_is_not_to_be_expected() {
    let text = "func.func @f(%b: memref<f32>, %rank: i32, %comm: !mpi.comm) {\n  %tag = arith.constant -5 : i32
  mpi.send(%b, %tag, %rank, %comm) : memref<f32>, i32, i32\n  return\n}\n";
    assert_eq!(annotated(&mut Client::start(), text), None);
}
