//! The formatter, in the editor and on the command line, and against `mlir-opt`.

use std::fs;
use std::io::Write;
use std::process::Command;

use serde_json::json;

use crate::client::{Client, position, span};
use crate::command::{in_repository, run};

const UNTIDY: &str = "\u{feff}module {\r\n%a  = arith.constant 1:i32\r\n%b = acme.make\r\n}";
const TIDY: &str = "\u{feff}module {\r\n  %a = arith.constant 1 : i32\r\n  %b = acme.make\r\n}";

#[test]
fn a_range_formats_the_lines_that_it_touches() {
    let mut client = Client::start();
    client.open(UNTIDY);
    let options = json!({"tabSize": 8, "insertSpaces": false});
    let edits = client.ask("textDocument/rangeFormatting", json!({"range": span(2, 5, 6), "options": options}));
    assert_eq!(edits, json!([{"range": span(2, 0, 0), "newText": "  "}]));
    let line = json!({"start": position(1, 0), "end": position(2, 0)});
    let edits = client.ask("textDocument/rangeFormatting", json!({"range": line, "options": options}));
    assert_eq!(edits.as_array().unwrap().len(), 4);
    assert_eq!(client.ask("textDocument/formatting", json!({"options": options})).as_array().unwrap().len(), 5);
}

#[test]
fn fmt_checks_rewrites_and_filters() {
    assert_eq!(run(&["fmt", "-"], UNTIDY).stdout, TIDY);
    let folder = tempfile::tempdir().unwrap();
    let (path, file) = (folder.path().to_str().unwrap(), folder.path().join("a.mlir"));
    fs::write(&file, UNTIDY).unwrap();
    let checked = run(&["fmt", "--check", path], "");
    assert_eq!((checked.status, checked.stdout.trim_end()), (1, file.to_str().unwrap()));
    assert_eq!(fs::read_to_string(&file).unwrap(), UNTIDY);

    fs::write(folder.path().join("0.mlir"), b" \xFF").unwrap();
    let formatted = run(&["fmt", path], "");
    assert!(formatted.status == 2 && formatted.stderr.contains("0.mlir, which is not UTF-8"), "{}", formatted.stderr);
    assert_eq!(fs::read_to_string(&file).unwrap(), TIDY);
    assert_eq!(run(&["fmt", "--check", file.to_str().unwrap()], "").status, 0);
}

fn mlir_opt(flags: &[&str], text: &str) -> String {
    let mut input = tempfile::NamedTempFile::new().unwrap();
    input.write_all(text.as_bytes()).unwrap();
    let mut command = Command::new("mlir-opt-22");
    let output = command.arg("--split-input-file").args(flags).arg(input.path()).output();
    let output = output.expect("mlir-opt-22 is needed: install mlir-22-tools");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn mlir_opts_output_is_what_the_formatter_makes() {
    let files = ["run/gpu", "clean/gpu"].map(|folder| fs::read_dir(in_repository("tests/cases").join(folder)).unwrap());
    let mut texts: Vec<_> = files
        .into_iter()
        .flatten()
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "mlir"))
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    // Some use spellings of `mpi` that MLIR 22 cannot read.
    texts.retain(|text| !text.contains("mpi."));
    let source = texts.join("\n// -----\n");
    let untidy = source.replace("\n ", "\n").replace(" = ", "   = ");
    assert_eq!(mlir_opt(&[], &run(&["fmt", "-"], untidy).stdout), mlir_opt(&[], &source));
    for flags in [&[][..], &["--mlir-print-op-generic", "--mlir-print-debuginfo"], &["--convert-scf-to-cf"]] {
        let printed = mlir_opt(flags, &source);
        assert!(printed.contains("gpu.barrier") && run(&["fmt", "-"], &printed).stdout == printed, "{flags:?}");
        let shifted: String = printed.split_inclusive('\n').flat_map(|line| ["   ", line]).collect();
        assert!(run(&["fmt", "-"], shifted).stdout == printed, "{flags:?}");
    }
}
