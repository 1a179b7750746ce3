//! Upstream's passes as a target.

use serde_json::json;

use crate::client::{Client, position};
use crate::command::{Output, run};

const TEXT: &str = "func.func @f(%a: i32) -> (i32, i32) {
  %x = arith.muli %a, %a : i32 loc(\"other\":7:7)
  %y = arith.muli %a, %a : i32
  affine.for %i = 0 to 2 {
    \"acme.tick\"() : () -> ()
  }
  return %x, %y : i32, i32
}
";

fn lower(pipeline: &str, text: &str) -> Output {
    run(&["lower", "-", "--pipeline", pipeline], text)
}

#[test]
fn pipelines_flags_and_run_lines_mean_the_same() {
    for pipeline in [
        "builtin.module(cse, func.func(affine-loop-unroll{unroll-factor=2}))",
        "cse,affine-loop-unroll{unroll-factor=2}",
        "--cse -affine-loop-unroll=\"unroll-factor=2\"",
        "// RUN: mlir-opt %s -split-input-file -cse -o - | my-opt -pass-pipeline='builtin.module(func.func(affine-loop-unroll{unroll-factor=2}))'| FileCheck %s --check-prefix=A",
    ] {
        let output = lower(pipeline, &format!("{TEXT}// -----\n{TEXT}"));
        assert_eq!(
            ["arith.muli", "acme.tick"].map(|op| output.stdout.matches(op).count()),
            [2, 4],
            "{pipeline}: {}",
            output.stderr
        );
    }
}

#[test]
fn the_last_commands_printing_flags_and_bytecode_are_honoured() {
    let constant = "%c = arith.constant dense<[1, 2, 3]> : tensor<3xi32>\n";
    for (pipeline, text, wanted) in [
        ("--cse --mlir-print-op-generic", TEXT, "\"arith.muli\"(%arg0, %arg0)"),
        ("--mlir-print-op-generic", TEXT, "\"builtin.module\"()"),
        ("mlir-opt --mlir-print-op-generic | mlir-opt --cse", TEXT, " arith.muli %arg0"),
        ("--cse --mlir-print-op-generic=false", TEXT, " arith.muli %arg0"),
        ("--cse --mlir-print-value-users", TEXT, "// user"),
        ("--mlir-elide-elementsattrs-if-larger=2", constant, "__elided__"),
    ] {
        let output = lower(pipeline, text);
        assert!(output.stdout.contains(wanted), "{pipeline}: {}{}", output.stdout, output.stderr);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.mlirbc").display().to_string();
    assert_eq!(run(&["lower", "-", "--pipeline=--cse --emit-bytecode", "-o", &path], TEXT).status, 0);
    assert!(std::fs::read(&path).unwrap().starts_with(b"ML\xefR"));
    assert_eq!(run(&["lower", &path, "--pipeline=symbol-dce"], "").stdout.matches("arith.muli").count(), 1);
    assert!(lower("--emit-bytecode", &format!("{TEXT}// -----\n{TEXT}")).stderr.contains("several pieces"));

    let mut client = Client::start();
    client.open(TEXT);
    let asked = json!({"position": position(1, 8), "pipeline": "--cse --mlir-print-op-generic --emit-bytecode"});
    let stage = client.ask("mlir-analyzer/preview", asked)["stages"][1].take();
    let line = stage["text"].as_str().unwrap().lines().position(|line| line.contains("\"acme.tick\"")).unwrap();
    let entry = stage["sourceMap"].as_array().unwrap().iter().find(|entry| entry["line"] == line).unwrap();
    assert_eq!(entry["range"]["start"]["line"], 4);
}

#[test]
fn what_cannot_run_is_named() {
    for (pipeline, cause) in [
        ("cse,csee", "`csee` is not a pass of MLIR 22"),
        ("--test-loop-fusion", "test passes exist only in `mlir-opt`"),
        ("cse{depth=2}", "`cse` does not take the options `{depth=2}`"),
        ("func.func(cse", "brackets"),
        ("mlir-opt %s | FileCheck %s", "names no pass"),
        ("--load-pass-plugin=x.so --cse", "loads a file"),
    ] {
        let output = lower(pipeline, TEXT);
        assert!(output.status == 1 && output.stderr.contains(cause), "{pipeline}: {}", output.stderr);
    }
}

#[test]
fn no_pass_writes_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("written").display().to_string();
    let pass = format!("snapshot-op-locations{{filename={path}}}");
    let script = format!(
        "module attributes {{transform.with_named_sequence}} {{
           module {{}}
           transform.named_sequence @__transform_main(%root: !transform.any_op) {{
             %new = transform.apply_registered_pass \"\\73napshot-op-locations\" with options = {{\"filename\" = \"{path}\"}}
               to %root : (!transform.any_op) -> !transform.any_op
             transform.yield
           }}
         }}"
    );
    for (pipeline, text) in [
        (&*pass, TEXT),
        (&format!("composite-fixed-point-pass{{pipeline={pass}}}"), TEXT),
        ("transform-interpreter", &script),
    ] {
        let output = lower(pipeline, text);
        assert!(output.stderr.contains("`snapshot-op-locations` writes a file"), "{pipeline}: {}", output.stderr);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_preview_has_the_input_and_a_stage_for_each_pass() {
    let mut client = Client::start();
    client.open(TEXT);
    let preview =
        client.ask("mlir-analyzer/preview", json!({"position": position(1, 8), "pipeline": "cse,cse,lower-affine"}));
    let stages = preview["stages"].as_array().unwrap();
    let steps: Vec<_> =
        stages.iter().map(|stage| (stage["name"].as_str().unwrap(), stage["unchanged"] == true)).collect();
    assert_eq!(steps, [("input", false), ("cse", false), ("cse", true), ("lower-affine", false)]);
    for (op, source_line) in [("arith.muli", 1), ("scf.for", 3), ("acme.tick", 4)] {
        let line = stages[3]["text"].as_str().unwrap().lines().position(|line| line.contains(op)).unwrap();
        let entry = stages[3]["sourceMap"].as_array().unwrap().iter().find(|entry| entry["line"] == line).unwrap();
        assert_eq!(entry["range"]["start"]["line"], source_line);
    }
}
