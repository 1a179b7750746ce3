//! What real MLIR and our own checks say together. Each file of `tests/diagnostics/` states every diagnostic that it
//! must get, in a comment of carets under the line: `// ^^^ error[code]: start of the message`.

use std::fs;

use rules::testing::Stated;
use serde_json::{Value, json};

use crate::client::Client;
use crate::command::{check, in_repository, run};

fn statement(row: &Value) -> String {
    format!(
        "{}[{}]: {}",
        row["severity"].as_str().unwrap(),
        row["code"].as_str().unwrap(),
        row["message"].as_str().unwrap()
    )
}

#[test]
fn fixtures_get_exactly_the_stated_diagnostics() {
    let (mut wrong, mut files) = (Vec::new(), 0);
    for entry in fs::read_dir(in_repository("tests/diagnostics")).unwrap() {
        let path = entry.unwrap().path();
        let (text, name) = (fs::read_to_string(&path).unwrap(), path.file_name().unwrap().to_string_lossy());
        let mut stated = Stated::in_fixture(&text);
        for row in check(&text, &[]) {
            let [line, start, end] = ["line", "column", "end_column"].map(|key| row[key].as_u64().unwrap() as usize);
            let said = statement(&row);
            if !stated.meet(line, start..end, &said) {
                wrong.push(format!("{name}:{line}:{start}-{end}: unexpected {said}"));
            }
        }
        wrong.extend(stated.0.iter().map(|missing| format!("{name}: missing {missing:?}")));
        files += 1;
    }
    assert!(files > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_kind_of_line_break_gives_the_same_diagnostics() {
    for name in ["lit-annotations", "allow-comments", "pass-dump", "one-mistake-once"] {
        let text = fs::read_to_string(in_repository(&format!("tests/diagnostics/{name}.mlir"))).unwrap();
        for line_break in ["\r\n", "\r"] {
            assert_eq!(check(&text.replace('\n', line_break), &[]), check(&text, &[]), "{name}, {line_break:?}");
        }
    }
}

#[test]
fn regions_nested_past_the_limit_get_one_error() {
    let nest = |depth| "module {\n".repeat(depth) + &"}\n".repeat(depth);
    assert_eq!(check(&nest(10_000), &[]), Vec::<Value>::new());
    let rows = check(&nest(30_000), &[]);
    assert!(rows.len() == 1 && statement(&rows[0]).contains("nested more than 20000 deep"), "{rows:?}");
}

#[test]
fn a_note_becomes_related_information() {
    let rows = check("func.func @f(%a: i32) -> i64 {\n  return %a : i64\n}\n", &[]);
    assert_eq!((&rows[0]["related"][0]["line"], &rows[0]["related"][0]["column"]), (&1.into(), &14.into()));
}

#[test]
fn what_kills_mlir_costs_at_most_one_diagnostic() {
    let folder = tempfile::tempdir().unwrap();
    let neighbour = "func.func @neighbour(%a: i32) {\n  %b = arith.trunci %a : i32 to i64\n  return\n}\n";
    let cases: Vec<_> =
        fs::read_dir(in_repository("tests/cases/survive")).unwrap().map(|entry| entry.unwrap().path()).collect();
    for case in &cases {
        fs::write(
            folder.path().join(case.file_name().unwrap()),
            neighbour.to_string() + &fs::read_to_string(case).unwrap(),
        )
        .unwrap();
    }
    let rows = run(&["check", "--format", "json", folder.path().to_str().unwrap()], "").rows();
    for case in &cases {
        let own: Vec<_> = rows
            .iter()
            .filter(|row| row["file"].as_str().unwrap().ends_with(case.file_name().unwrap().to_str().unwrap()))
            .collect();
        assert!(own.len() <= 2 && own[0]["line"] == 2 && own[0]["code"] == "invalid-op", "{own:?}");
    }
}

#[test]
fn a_large_file_in_parts_gets_what_its_functions_get_alone() {
    let function = |n: usize| {
        let (callee, result) = (n / 2, if n.is_multiple_of(97) { "i64" } else { "i32" });
        format!(
            "func.func @f{n}(%a: !word) -> !word {{\n  %table = memref.get_global @table : memref<4xi32>\n  \
             %b = call @f{callee}(%a) : (i32) -> {result}\n  return %a : i32\n}}\n"
        )
    };
    let functions: String = (0..1000).map(function).collect();
    let rows = check(&format!("!word = i32\nmodule {{\nmemref.global @table : memref<4xi32>\n{functions}}}\n"), &[]);
    let lines: Vec<_> = rows.iter().map(|row| row["line"].as_u64().unwrap()).collect();
    assert_eq!(lines, (0..1000).step_by(97).map(|n| 6 + 5 * n).collect::<Vec<_>>());
}

#[test]
fn a_call_far_from_its_callee_may_spell_the_name_with_escapes() {
    let between: String =
        (0..1500).map(|n| format!("func.func private @unrelated_function_{n}(i32, i32) -> i32\n")).collect();
    let caller = "func.func @visit() {\n  call @\"caf\\C3\\A9\"() : () -> ()\n  return\n}\n";
    assert_eq!(check(&format!("func.func private @\"café\"()\n{between}{caller}"), &[]), Vec::<Value>::new());
}

#[test]
fn a_callee_may_get_its_name_from_an_alias() {
    let callee = "#name = \"g\"\n\"func.func\"() <{sym_name = #name, function_type = () -> ()}> ({\n  \
                  func.return\n}) : () -> ()\n";
    for count in [0, 1500] {
        let between: String =
            (0..count).map(|n| format!("func.func private @unrelated_function_{n}(i32, i32) -> i32\n")).collect();
        let text = format!("{callee}{between}func.func @f() {{\n  call @g() : () -> ()\n  return\n}}\n");
        assert_eq!(check(&text, &[]), Vec::<Value>::new());
        assert_eq!(check(&text.replace("@g", "@h"), &[])[0]["code"], "undefined-symbol");
    }
}

#[test]
fn a_huge_function_follows_typing_and_then_a_pause() {
    let chain: String = (1..4000).map(|n| format!("  %v{n} = arith.addf %v{}, %v0 : f32\n", n - 1)).collect();
    let mut client = Client::start();
    client.open(&format!("func.func @f(%v0: f32) {{\n{chain}  return\n}}\n"));
    client.edit(crate::client::span(2000, 20, 21), "i");
    client.expect(&[(2000, "invalid-op")]);
    client.edit(crate::client::span(2000, 20, 21), "f");
    client.expect(&[]);
    // Only the whole function shows that this use comes before its definition.
    client.edit(crate::client::span(2000, 24, 25), "3");
    client.expect(&[(2000, "invalid-op")]);
}

#[test]
fn a_fix_that_may_change_behavior_says_so_and_is_not_preferred() {
    for (ty, title, is_preferred) in [
        ("i16", "Cast `%tag` to `i32` with `arith.extsi`", Value::Bool(true)),
        ("i64", "Cast `%tag` to `i32` with `arith.trunci` (may change behavior)", Value::Null),
    ] {
        let mut client = Client::start();
        client.open(&format!(
            "func.func @f(%buf: memref<4xf32>, %tag: {ty}, %dest: i32, %comm: !mpi.comm) {{\n  \
             mpi.send(%buf, %tag, %dest, %comm) : memref<4xf32>, {ty}, i32\n  return\n}}\n"
        ));
        let found = client.diagnostics(|found| found.iter().any(|it| it["code"] == "mpi-operand-type"));
        let context = json!({"diagnostics": found, "only": ["quickfix"]});
        let actions = client.ask("textDocument/codeAction", json!({"range": found[0]["range"], "context": context}));
        assert_eq!((actions[0]["title"].as_str(), &actions[0]["isPreferred"]), (Some(title), &is_preferred));
    }
}
