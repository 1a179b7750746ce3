//! A real project's tool: HEIR's, which is built on a later MLIR and has dialects and passes of its own.

use serde_json::{Value, json};

use crate::client::{position, span};
use crate::command::{Output, run};
use crate::tool_project::Project;

fn tool() -> String {
    let path = std::env::var("HEIR_OPT").ok().filter(|path| !path.is_empty());
    path.expect("HEIR_OPT is not set; run `scripts/tools.sh heir-opt`, then `. .tools/env`")
}

fn with_tool(arguments: &[&str], text: &str) -> Output {
    run(&[arguments, &["--tool", &tool()]].concat(), text)
}

fn places(text: &str) -> Vec<(u64, u64)> {
    let rows = with_tool(&["check", "--format=json", "-"], text).rows();
    assert!(rows.iter().all(|row| row["code"] == "tool-diagnostic"), "{rows:?}");
    rows.iter().map(|row| (row["line"].as_u64().unwrap(), row["column"].as_u64().unwrap())).collect()
}

/// Only a verifier in C++ knows that the block's argument has the wrong type.
const WRONG: &str = "func.func @f(%a: !secret.secret<i32>) {
  %b = secret.generic(%a: !secret.secret<i32>) { ^bb0(%x: i8): secret.yield %x : i8 } -> !secret.secret<i8>
  return
}
";

const SECRET: &str = "func.func @square(%a: i32 {secret.secret}) -> i32 {
  %x = arith.muli %a, %a : i32 loc(\"model.py\":7:7)
  %y = arith.muli %a, %a : i32
  %z = arith.addi %x, %y : i32
  return %z : i32
}
";

#[test]
fn its_verdict_replaces_that_of_the_linked_mlir() {
    let newer = "func.func @f(%a: i32) {\n  %b = arith.index_castui %a nneg : i32 to index\n  return\n}\n";
    assert_eq!([newer, WRONG].map(|text| run(&["check", "-"], text).status), [1, 0]);
    assert_eq!(places(&format!("{newer}// -----\n{WRONG}")), [(7, 8)]);
}

#[test]
fn it_runs_the_passes_of_a_history_and_of_an_extracted_test() {
    let history = with_tool(&["dump", "-", "--pipeline=--wrap-generic", "--history=4"], SECRET);
    assert!(history.stdout.contains("secret.generic"), "{}{}", history.stdout, history.stderr);
    let dump = format!("// -----// IR Dump Before WrapGeneric (wrap-generic) //----- //\nmodule {{\n{SECRET}}}\n");
    let test = with_tool(&["dump", "-", "--extract=1"], &dump).stdout;
    assert!(test.starts_with("// RUN: heir-opt") && test.contains("= secret.generic("), "{test}");
}

#[test]
fn the_errors_that_follow_from_one_in_a_type_are_its_notes() {
    assert_eq!(places("func.func private @f(!mod_arith.int<300 : i8>)"), [(1, 37)]);
}

#[test]
fn places_hold_with_locations_other_alphabets_and_line_ends() {
    let text = "\u{feff}func.func @\"é\"(%a: i32) { %b = arith.trunci %a : i32 to i64 loc(\"<stdin>\":9:1)\r\n return }\r\n// -----\r\n\
                func.func @\"ü\"(%a: i32) {\r\n\t\"func.call\"() {x = \"日本\"} : () -> () loc(\"a\") %b = arith.addi %a, %a : i64\r\n}\r\n\
                // -----\r\nmodule {} loc(\"a\":x)\r\n";
    assert_eq!(places(text), [(1, 32), (5, 63), (8, 19)]);
}

#[test]
fn notes_are_related_and_annotations_expect_its_errors() {
    let text = "func.func @f(%a: i32) {\n  %b = arith.addi %a, %a : i64\n  return\n}\n";
    let output = with_tool(&["check", "-"], text);
    assert!(output.stdout.contains("<stdin>:1:14"), "{}", output.stdout);
    let annotated = |words: &str| {
        let comment = format!("// expected-error @below {{{{{words}}}}}\n  %b");
        format!("// RUN: heir-opt %s -verify-diagnostics\n{}", WRONG.replacen("%b", &comment, 1))
    };
    assert_eq!(places(&annotated("Type mismatch between block argument 0")), []);
    let rows = with_tool(&["check", "--format=json", "-"], &annotated("other words")).rows();
    assert!(rows.iter().any(|row| row["code"] == "tool-diagnostic" && row["line"] == 4), "{rows:?}");
}

#[test]
fn it_decides_which_annotations_are_unmet_and_which_passes_are_misspelt() {
    let codes = |flags: &str| {
        let text =
            format!("// RUN: heir-opt %s -verify-diagnostics {flags}\n// expected-error @below {{{{no}}}}\n{SECRET}");
        let rows = with_tool(&["check", "--format=json", "-"], &text).rows();
        rows.iter().map(|row| row["code"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(codes(""), ["unmet-expectation"]);
    assert!(codes("--wrap-generic --log-actions-to=- --debug-only=x").is_empty());
    assert_eq!(codes("--wrap-generik --canonicalise"), ["unknown-pass"; 2]);
    assert_eq!(codes("--pass-pipeline='builtin.module(cse,nothing-like-it)'"), ["unknown-pass"]);
}

#[test]
fn it_runs_pipelines_with_their_printing_flags() {
    let lower = |pipeline| with_tool(&["lower", "-", "--pipeline", pipeline], SECRET);
    assert!(lower("cse,wrap-generic").stdout.contains("secret.generic("));
    assert!(lower("--wrap-generic --mlir-print-op-generic").stdout.contains("\"secret.generic\"("));
    assert!(lower("--cse --emit-bytecode").stdout.starts_with("ML\u{fffd}R"));
    let nested = "--pipeline=--pass-pipeline='builtin.module(func.func(cse),wrap-generic)'";
    let second = with_tool(&["preview", "-", "pipeline", nested, "--stage=2"], SECRET).stdout;
    assert_eq!(["arith.muli", "secret.generic"].map(|op| second.matches(op).count()), [1, 0], "{second}");
    let output = lower("--wrap-generik");
    assert!(output.status == 1 && output.stderr.contains("wrap-generik"), "{}", output.stderr);
}

#[test]
fn in_the_editor_it_previews_each_stage_and_completes_its_passes() {
    let text = format!("// RUN: heir-opt %s --cse --wrap-generic -split-input-file\n{SECRET}// -----\n{WRONG}");
    let project = Project::new();
    let mut client = project.edit(json!({"tools": [tool()]}), &text);
    client.expect(&[(9, "tool-diagnostic")]);
    let preview = client.ask("mlir-analyzer/preview", json!({"position": position(0, 10)}));
    let stages = preview["stages"].as_array().unwrap();
    assert_eq!(stages.iter().map(|it| &it["name"]).collect::<Vec<_>>(), ["input", "cse", "wrap-generic"], "{preview}");
    assert_eq!(preview["refusal"]["range"]["start"]["line"], 9);
    let last = stages[2]["text"].as_str().unwrap();
    assert!(last.contains("secret.generic") && !last.contains("loc("), "{last}");
    for (op, source_line) in [("arith.muli", 2), ("arith.addi", 4)] {
        let line = last.lines().position(|line| line.contains(op)).unwrap();
        let entry = stages[2]["sourceMap"].as_array().unwrap().iter().find(|entry| entry["line"] == line).unwrap();
        assert_eq!(entry["range"]["start"]["line"], source_line);
    }

    let labels =
        |list: Value| list["items"].as_array().unwrap().iter().map(|it| it["label"].clone()).collect::<Vec<_>>();
    assert!(
        labels(client.ask("textDocument/completion", json!({"position": position(0, 34)})))
            .contains(&json!("wrap-generic"))
    );
    client.edit(span(0, 22, 25), "secretize=func");
    assert_eq!(labels(client.ask("textDocument/completion", json!({"position": position(0, 36)}))), ["function"]);
    client.edit(span(0, 36, 36), "tion=../a");
    let preview = client.ask("mlir-analyzer/preview", json!({"position": position(0, 10)}));
    assert!(preview["refusal"]["message"].as_str().unwrap().contains("may name a file"), "{preview}");
}

#[test]
fn a_file_that_it_passes_over_gets_a_note() {
    let notes = |text: &str| {
        let output = with_tool(&["check", "-"], &format!("// RUN: acme-opt %s\n{text}"));
        (output.status, output.stderr.contains("no `--tool` has all the dialects"))
    };
    assert_eq!(["acme.start\n", SECRET].map(notes), [(0, true), (0, false)]);
}
