//! Sair through the command line and the server: programs that run, programs with one fault, previews and rewrites.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::client::{Client, position};
use crate::command::{check, in_repository, run};

const REPORT: &str = "#include <stdio.h>\nvoid report(long long value) { printf(\"%lld\\n\", value); }\n";

/// Lowers, compiles and runs a module, and gives the numbers that it passes to `@report`.
pub fn reported_by(module: &str) -> Vec<i64> {
    let lowered = run(&["lower", "--to", "llvm-ir", "-"], module);
    assert_eq!(lowered.status, 0, "{}", lowered.stderr);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("module.ll"), lowered.stdout).unwrap();
    std::fs::write(folder.path().join("report.c"), REPORT).unwrap();
    let mut clang = Command::new("clang-22");
    clang.current_dir(folder.path()).args(["-w", "module.ll", "report.c", "-lm", "-o", "program"]);
    assert!(clang.status().expect("install clang-22").success());
    let output = Command::new(folder.path().join("program")).output().unwrap();
    assert!(output.status.success(), "{}", output.status);
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn cases(folder: &str) -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(in_repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!cases.is_empty());
    cases
}

fn expected_output(text: &str) -> Vec<i64> {
    text.lines()
        .filter_map(|line| line.strip_prefix("// OUTPUT: "))
        .map(|number| number.trim().parse().unwrap())
        .collect()
}

fn case(name: &str) -> String {
    std::fs::read_to_string(in_repository(&format!("tests/cases/run/sair/{name}.mlir"))).unwrap()
}

#[test]
fn programs_are_clean_and_print_what_they_should() {
    for (path, text) in cases("tests/cases/run/sair") {
        assert_eq!(check(&text, &[]), [Value::Null; 0], "{path:?}");
        assert_eq!(reported_by(&text), expected_output(&text), "{path:?}");
    }
}

#[test]
fn one_fault_draws_one_error_and_is_not_lowered() {
    for (path, text) in cases("tests/cases/faulty/sair") {
        let [error] = &check(&text, &[])[..] else { panic!("{path:?}") };
        assert!(
            text.lines().nth(error["line"].as_u64().unwrap() as usize - 1).unwrap().contains("// FAULT"),
            "{path:?}"
        );
        assert_eq!(run(&["lower", "--to", "loops", "-"], &text).status, 1, "{path:?}");
    }
}

#[test]
fn no_sair_is_left_in_the_loops() {
    let lowered = run(&["lower", "--to", "loops", "-"], case("generic-form-and-aliases"));
    assert!(lowered.stdout.contains("scf.for") && !lowered.stdout.contains("sair."), "{}", lowered.stdout);
}

#[test]
fn line_ends_and_tabs_make_no_difference() {
    let text = case("triangle-with-default-storage");
    let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(reported_by(&saved), expected_output(&text));
}

#[test]
fn mlir_still_verifies_the_ops_in_a_body() {
    let text = case("prefix-sum").replace("addi %before_el", "addf %before_el");
    let [error] = &check(&text, &[])[..] else { panic!() };
    assert!(text.lines().nth(error["line"].as_u64().unwrap() as usize - 1).unwrap().contains("addf"));
}

#[test]
fn a_refusal_names_the_op_and_the_cause() {
    let text = case("fby-read-by-another-op").replace("unroll = 2", "unroll = 2000000").replace("<5>", "<5000000>");
    let refused = run(&["lower", "--to", "loops", "-"], text);
    assert_eq!((refused.status, &*refused.stdout), (1, ""));
    assert!(refused.stderr.contains("use a smaller `unroll`"), "{}", refused.stderr);
}

fn position_of(text: &str, marker: &str) -> Value {
    let (line, code) = text.lines().enumerate().find(|(_, code)| code.contains(marker)).unwrap();
    position(line as u32, code.find(marker).unwrap() as u32)
}

#[test]
fn previews_lead_back_to_the_source() {
    let text = std::fs::read_to_string(in_repository("examples/sair-matmul.mlir")).unwrap();
    let mut client = Client::start();
    client.open(&text);
    for (target, shown, source) in [
        ("sair-schedule", "map_reduce", "sair.map_reduce"),
        ("sair", "arith.mulf", "arith.mulf"),
        ("sair", "scf.for %k", "sair.map_reduce"),
        ("sair-llvm", "fmul", "arith.mulf"),
    ] {
        let preview = client
            .ask("mlir-analyzer/preview", json!({"position": position_of(&text, "sair.program"), "target": target}));
        let stage = &preview["stages"][preview["defaultStage"].as_u64().unwrap() as usize];
        let line = stage["text"].as_str().unwrap().lines().position(|line| line.contains(shown)).unwrap();
        let origin = stage["sourceMap"].as_array().unwrap().iter().find(|origin| origin["line"] == line).unwrap();
        assert_eq!(origin["range"]["start"]["line"], position_of(&text, source)["line"], "{target}");
    }
}

#[test]
fn the_manual_shows_the_example_and_its_schedule() {
    let read = |path| std::fs::read_to_string(in_repository(path)).unwrap();
    let (manual, text) = (read("docs/sair.md"), read("examples/sair-matmul.mlir"));
    assert!(manual.contains(&text[text.find("func.func").unwrap()..]));
    let mut client = Client::start();
    client.open(&text);
    let preview = client.ask(
        "mlir-analyzer/preview",
        json!({"position": position_of(&text, "sair.program"), "target": "sair-schedule"}),
    );
    let schedule = preview["stages"][0]["text"].as_str().unwrap();
    assert!(manual.contains(schedule), "{schedule}");
}

/// The text after the code action with this title, asked for at `marker`.
fn rewritten(text: &str, marker: &str, title: &str) -> String {
    let mut client = Client::start();
    client.open(text);
    let range = json!({"start": position_of(text, marker), "end": position_of(text, marker)});
    let actions = client.ask("textDocument/codeAction", json!({"range": range, "context": {"diagnostics": []}}));
    let action = actions.as_array().unwrap().iter().find(|action| action["title"] == title).unwrap();
    let offset = |at: &Value| {
        let lines = text.split_inclusive('\n').take(at["line"].as_u64().unwrap() as usize);
        lines.map(str::len).sum::<usize>() + at["character"].as_u64().unwrap() as usize
    };
    let mut edits = action["edit"]["changes"][&client.uri].as_array().unwrap().clone();
    edits.sort_by_key(|edit| offset(&edit["range"]["start"]));
    edits.iter().rev().fold(text.to_owned(), |mut new, edit| {
        new.replace_range(
            offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
            edit["newText"].as_str().unwrap(),
        );
        new
    })
}

const WRITE_DEFAULTS: &str = "Write the default Sair decisions";

#[test]
fn written_defaults_change_nothing() {
    for name in ["map-reduce-chain", "matmul-tiled-ragged", "copies-with-default-sources", "generic-form-and-aliases"] {
        let text = rewritten(&case(name), "sair.program", WRITE_DEFAULTS);
        assert_eq!(reported_by(&text), expected_output(&text), "{text}");
    }
}

#[test]
fn a_converted_linalg_op_computes_what_mlir_makes_of_it() {
    let linalg = r#"func.func private @report(i64)
#square = affine_map<(i, j) -> (i, j)>
#product = {
  indexing_maps = [affine_map<(i, k, j) -> (i, k)>, affine_map<(i, k, j) -> (k, j)>, affine_map<(i, k, j) -> (j, i)>],
  iterator_types = ["parallel", "reduction", "parallel"]
}
func.func @main() -> i32 {
  %three = arith.constant 3 : index
  %five = arith.constant 5 : i64
  %a = memref.alloc(%three, %three) : memref<?x?xi64>
  %c = memref.alloc(%three, %three) : memref<?x?xi64>
  linalg.generic {indexing_maps = [#square, #square], iterator_types = ["parallel", "parallel"]}
      outs(%a, %c : memref<?x?xi64>, memref<?x?xi64>) {
  ^bb0(%old_a: i64, %old_c: i64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %row = arith.muli %i, %three : index
    %place = arith.addi %row, %j : index
    %n = arith.index_cast %place : index to i64
    linalg.yield %n, %five : i64, i64
  }
  linalg.generic #product ins(%a, %a : memref<?x?xi64>, memref<?x?xi64>) outs(%c : memref<?x?xi64>) {
  ^bb0(%x: i64, %y: i64, %sum: i64):
    %k = linalg.index 1 : index
    %n = arith.index_cast %k : index to i64
    %shifted = arith.addi %x, %n : i64
    %term = arith.muli %shifted, %y : i64
    %scaled = arith.muli %sum, %five : i64
    %next = arith.addi %scaled, %term : i64
    linalg.yield %next : i64
  }
  "linalg.generic"(%c) <{indexing_maps = [#square], operandSegmentSizes = array<i32: 0, 1>,
      iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>]}> ({
  ^bb0(%e: i64):
    func.call @report(%e) : (i64) -> ()
    "linalg.yield"(%e) : (i64) -> ()
  }) : (memref<?x?xi64>) -> ()
  %status = arith.constant 0 : i32
  return %status : i32
}
"#;
    let expected = reported_by(linalg);
    let convert = |text: String, _| rewritten(&text, "linalg.generic", "Convert `linalg.generic` to Sair");
    let sair = (0..3).fold(linalg.to_owned(), convert);
    assert!(expected.len() == 9 && !sair.contains("linalg."), "{sair}");
    assert_eq!(reported_by(&sair), expected);
    assert_eq!(reported_by(&rewritten(&sair, "sair.map_reduce", WRITE_DEFAULTS)), expected);
}
