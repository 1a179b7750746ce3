//! `dump` on what the real `mlir-opt` prints.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::command::{self, in_repository};

const PASSES: &str = "builtin.module(func.func(cse,convert-linalg-to-loops,loop-invariant-code-motion,canonicalize),\
                      lower-affine,convert-scf-to-cf,func.func(cse),symbol-dce)";

/// The flags are those after `--mlir-`.
pub fn real_dump(flags: &str) -> String {
    let mut tool = Command::new("mlir-opt-22");
    tool.arg(in_repository("tests/dumps/input.mlir")).arg(format!("--pass-pipeline={PASSES}"));
    let output = tool.args(flags.split(' ').map(|flag| format!("--mlir-{flag}"))).output();
    let output = output.expect("mlir-opt-22 is needed: install mlir-22-tools");
    assert!(output.status.success());
    // As after `2>&1`.
    String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
}

#[track_caller]
fn dump(arguments: &[&str], text: impl AsRef<[u8]>) -> command::Output {
    let output = command::run(&[&["dump", "-"], arguments].concat(), text);
    assert_eq!(output.status, 0, "{}", output.stderr);
    output
}

/// From 1.
pub fn line_with(text: &str, wanted: &str) -> usize {
    text.lines().position(|line| line.contains(wanted)).unwrap() + 1
}

const WAYS_TO_DUMP: [&str; 9] = [
    "print-ir-after-all",
    "print-ir-before-all",
    "print-ir-before-all print-ir-after-all",
    "print-ir-after-all print-ir-after-change",
    "print-ir-before-all print-ir-after-all print-ir-after-change",
    "print-ir-after-all print-ir-module-scope disable-threading",
    "print-ir-before-all print-ir-module-scope disable-threading print-debuginfo",
    "print-ir-after-all print-debuginfo",
    "print-ir-after-all print-op-generic",
];

#[test]
fn every_way_to_dump_blames_the_same_passes() {
    for flags in WAYS_TO_DUMP {
        let text = real_dump(flags);
        let passes = |op| {
            dump(&["--op", op, "--format", "json"], &text)
                .rows()
                .iter()
                .map(|it| it["pass"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(passes("linalg.matmul"), ["convert-linalg-to-loops"], "{flags}");
        assert_eq!(passes("cf.cond_br"), ["convert-scf-to-cf"], "{flags}");

        let line = line_with(&text, "linalg.matmul").to_string();
        let events = dump(&["--history", &line, "--format", "json"], &text).rows();
        let removal = events.iter().find(|event| event["kind"] == "removed").unwrap();
        assert_eq!(
            (&removal["pass"], &removal["guess"]),
            (&"convert-linalg-to-loops".into(), &false.into()),
            "{flags}"
        );
        let replacement = events.last().unwrap();
        assert!(replacement["text"].as_str().unwrap().starts_with("in its place: scf.for"), "{flags}: {replacement}");
        assert_eq!(replacement["guess"], !flags.contains("debuginfo"), "{flags}");
    }
}

#[test]
fn a_diff_shows_no_renumbered_value() {
    let text = real_dump("print-ir-before-all disable-threading");
    let diff = dump(&["--diff", "1"], &text).stdout;
    let changed: Vec<_> = diff.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).collect();
    insta::assert_snapshot!(changed.join("\n"), @r"
    -  %c1_0 = arith.constant 1 : index
    -  %old_0 = arith.muli %arg2, %arg2 : index
    -  %old_2 = arith.addi %arg2, %c1_0 : index
    -  %2 = arith.subi %1, %old_2 : index
    +  %2 = arith.subi %1, %0 : index
    ");
}

#[test]
fn the_real_tools_pass_every_extracted_test() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.mlir");
    for flags in [WAYS_TO_DUMP[0], WAYS_TO_DUMP[6]] {
        let text = real_dump(flags);
        for row in dump(&["--format", "json"], &text).rows().iter().filter(|row| row["subject"] == "@product") {
            let test = dump(&["--extract", &row["line"].to_string()], &text).stdout;
            fs::write(&path, &test).unwrap();
            let run = test.lines().next().unwrap().strip_prefix("// RUN: mlir-opt").unwrap();
            let script = format!("mlir-opt-22{}", run.replace("FileCheck", "FileCheck-22").replace("%s", "\"$0\""));
            let output = Command::new("bash").args(["-o", "pipefail", "-c", &script]).arg(&path).output().unwrap();
            assert!(output.status.success(), "{test}\n{}", String::from_utf8_lossy(&output.stderr));
            assert!(run.contains("--pass-pipeline") && test.contains("// CHECK-NEXT:"), "{test}");
        }
    }
}

#[test]
fn an_extracted_test_that_cannot_be_run_keeps_a_label() {
    let text = real_dump("print-ir-after-all disable-threading");
    let test = dump(&["--extract", "1", "--run-with", "acme-opt"], &text).stdout;
    assert!(test.starts_with("// RUN: acme-opt") && test.matches("// CHECK").count() == 1, "{test}");
}

#[test]
fn a_noisy_dump_is_read_and_check_names_the_cause_once() {
    let text = real_dump("print-ir-after-all");
    let each_line =
        |start: &str, end: &str| text.lines().map(|line| format!("{start}{line}{end}\n")).collect::<String>();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (noisy, cause) in [
        (each_line("2026-03-01T10:00:00.1234567Z ", "").into_bytes(), "timestamp"),
        (each_line("\x1b[31m", "\x1b[0m").into_bytes(), "colour codes"),
        (text.replace("arith.addi", "\x1b[1marith.addi\x1b[0m").into_bytes(), "colour codes"),
        (utf16(&format!("\u{feff}{}", each_line("", "\r"))), "UTF-16"),
        (utf16(&text), "UTF-16"),
    ] {
        assert_eq!(dump(&[], &noisy).stdout, dump(&[], &text).stdout, "{cause}");
        let found = command::run(&["check", "--format", "json", "-"], &noisy).rows();
        assert!(matches!(&found[..], [only] if only["message"].as_str().unwrap().contains(cause)), "{found:?}");
    }
}

#[test]
fn what_has_no_answer_is_told_why() {
    let text = real_dump("print-ir-after-all");
    assert!(dump(&["--op", "matmul"], &text).stderr.contains("did you mean `linalg.matmul`?"));
    for (arguments, text, status, reason) in [
        (&[][..], "module {}", 1, "--mlir-print-ir-after-all"),
        (&["--diff", "1"], &text, 1, "no earlier dump"),
        (&["--history", "1"], &text, 1, "no op on line 1"),
        (&["--extract", "9999"], &text, 2, "no line 9999"),
    ] {
        let output = command::run(&[&["dump", "-"], arguments].concat(), text);
        assert!(output.status == status && output.stderr.contains(reason), "{}", output.stderr);
    }
}

#[test]
fn an_op_is_followed_through_a_pipeline() {
    let text = fs::read_to_string(in_repository("tests/dumps/input.mlir")).unwrap();
    let events = |op: &str| {
        let line = line_with(&text, op).to_string();
        let rows = dump(&["--pipeline", PASSES, "--history", &line, "--format", "json"], &text).rows();
        rows.iter()
            .skip(1)
            .map(|it: &Value| format!("{} {}", it["stage"], it["text"].as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(events("%y = "), ["2 cse removed it", "2 in its place: arith.addi (a guess)"]);
    assert_eq!(
        events("linalg.fill"),
        ["3 convert-linalg-to-loops removed it", "3 in its place: scf.for, memref.store"]
    );
}
