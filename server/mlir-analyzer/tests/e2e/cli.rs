//! The command line, apart from what each dialect adds.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::command::{PROGRAM, check, in_repository, run};

pub const WIDEN: &str = "func.func @f(%a: i32) {\n  %b = arith.trunci %a : i32 to i64\n  return\n}\n";

#[test]
fn text_output_shows_the_line_with_carets() {
    let output = run(&["check", "-"], "%one = arith.constant 1 : index\n%two = arith.addi %one, %one : i32\n");
    assert_eq!((output.status, output.stderr.as_str()), (1, "1 file checked: 1 error, 0 warnings\n"));
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn an_error_in_a_very_long_line_keeps_its_column_and_its_neighbours() {
    let line: String = (0..300).map(|n| format!("%v{n} = acme.use %nothing{n} : i32 ")).collect();
    let text = format!("acme.note \"é\" : i32 {line}");
    let (output, column) = (run(&["check", "-"], &text), text.find("%nothing200").unwrap());
    let (_, shown) = output.stdout.split_once(&format!("--> <stdin>:1:{column}\n")).unwrap();
    let [_, source, carets] = shown.lines().take(3).collect::<Vec<_>>()[..] else { panic!("{shown}") };
    assert!(source.len() < 200 && source.starts_with("1 | ..."), "{source}");
    assert!(source[carets.find('^').unwrap()..].starts_with("%nothing200 : i32"), "{source}\n{carets}");
}

#[test]
fn json_and_sarif_count_from_one() {
    let row = &check(WIDEN, &[])[0];
    let keys = ["line", "column", "end_line", "end_column", "severity", "code", "related"];
    assert_eq!(json!(keys.map(|key| &row[key])), json!([2, 8, 2, 20, "error", "invalid-op", []]));
    let log: Value = serde_json::from_str(&run(&["check", "--format", "sarif", "-"], WIDEN).stdout).unwrap();
    let (result, driver) = (&log["runs"][0]["results"][0], &log["runs"][0]["tool"]["driver"]);
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startColumn"], 8);
    assert_eq!(result["ruleId"], driver["rules"][0]["id"]);
}

#[test]
fn a_folder_is_searched_as_git_would() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("build")).unwrap();
    for (name, text) in [(".gitignore", "build/"), ("build/a.mlir", WIDEN), ("größe.mlir", WIDEN), ("notes.txt", WIDEN)]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let rows = run(&["check", "--format", "json", folder.path().to_str().unwrap()], "").rows();
    assert!(rows.len() == 1 && rows[0]["file"].as_str().unwrap().ends_with("größe.mlir"), "{rows:?}");
}

#[test]
fn wrong_usage_and_missing_files_give_status_two() {
    for arguments in [&["check"][..], &["check", "missing.mlir"], &["lower", "-"], &["explain", "no-such-rule"]] {
        let output = run(arguments, "");
        assert!(output.status == 2 && output.stderr.starts_with("error: "), "{arguments:?}: {}", output.stderr);
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let windows = format!("\u{feff}{}", WIDEN.trim_end().replace('\n', "\r\n"));
    assert_eq!(check(&windows, &[]), check(WIDEN, &[]));
}

#[test]
fn bytes_that_are_not_utf8_are_named() {
    let output = run(&["check", "--format", "json", "-"], b"// ok\n// gr\xF6\xDFe\n");
    let row = &output.rows()[0];
    assert_eq!((output.status, &row["line"], &row["column"]), (1, &json!(2), &json!(6)));
    assert_eq!(row["message"], "the byte 0xF6 here is not UTF-8; save the file as UTF-8");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(513 << 20).unwrap();
    assert!(run(&["check", file.path().to_str().unwrap()], "").stdout.contains("larger than 512 MiB"));
}

#[test]
fn a_refused_lowering_leaves_the_output_as_it_was() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "earlier").unwrap();
    let output = run(&["lower", "--to", "llvm", "-", "-o", file.path().to_str().unwrap()], WIDEN);
    assert!(output.status == 1 && output.stderr.contains("<stdin>:2:8"), "{}", output.stderr);
    assert_eq!(fs::read_to_string(&file).unwrap(), "earlier");
}

#[test]
fn a_standard_error_that_cannot_be_written_leaves_the_status_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wrong.mlir"), WIDEN).unwrap();
    let status = |arguments: &[&str]| {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        Command::new(PROGRAM).current_dir(folder.path()).args(arguments).stderr(full).output().unwrap().status.code()
    };
    assert_eq!(status(&["check", "wrong.mlir"]), Some(1));
    assert_eq!(status(&["lower", "--pipeline", "cse", "wrong.mlir"]), Some(1));
    assert_eq!(status(&["check", "missing.mlir"]), Some(2));
}

#[test]
fn a_full_disk_is_an_error() {
    let output = run(&["lower", "--pipeline", "cse", "-", "-o", "/dev/full"], "module {}");
    assert!(output.status == 2 && output.stderr.contains("No space left"), "{}", output.stderr);
}

#[test]
fn a_write_that_fails_midway_leaves_the_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    let untidy: String = (0..200).map(|n| format!("func.func   private @function_{n}()\n")).collect();
    fs::write(folder.path().join("a.mlir"), &untidy).unwrap();
    for arguments in ["fmt a.mlir", "lower --pipeline cse a.mlir -o a.mlir"] {
        // A limit on file size makes a write fail part of the way through, as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {arguments}");
        let output = Command::new("sh").args(["-c", &script, PROGRAM]).current_dir(&folder).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(fs::read_to_string(folder.path().join("a.mlir")).unwrap(), untidy);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn every_rules_examples_hold() {
    let folder = tempfile::tempdir().unwrap();
    let mut examples = Vec::new();
    // No example in a text can show a file that is not text, or bring a tool along.
    let needs_more = ["unreadable-file", "tool-diagnostic"];
    for rule in analysis::rules::all(dialects::built_in()).filter(|rule| !needs_more.contains(&rule.code)) {
        let kinds: Vec<_> = rule.examples().iter().map(|example| example.is_bad).collect();
        assert!(kinds.contains(&true) && kinds.contains(&false), "{} lacks an example", rule.code);
        for (index, example) in rule.examples().into_iter().enumerate() {
            let path = folder.path().join(format!("{}-{index}.mlir", rule.code));
            fs::write(&path, &example.text).unwrap();
            examples.push((path, rule.code, example.is_bad));
        }
    }
    let rows = run(&["check", "--format", "json", folder.path().to_str().unwrap()], "").rows();
    let mut wrong = Vec::new();
    for (path, code, is_bad) in examples {
        let found: Vec<_> = rows.iter().filter(|row| row["file"] == path.to_str().unwrap()).collect();
        let holds = if is_bad { found.iter().any(|row| row["code"] == code) } else { found.is_empty() };
        wrong.extend((!holds).then(|| format!("{}: {found:?}", path.display())));
    }
    assert_eq!(wrong, Vec::<String>::new());
}

#[test]
fn the_generated_docs_are_fresh() {
    for page in ["rules", "settings"] {
        let committed = fs::read_to_string(in_repository(&format!("docs/{page}.md"))).unwrap();
        assert!(run(&["explain", "--page", page], "").stdout == committed, "docs/{page}.md is stale: run `make docs`");
    }
}

#[test]
fn completions_end_quietly_when_nobody_reads_them() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(PROGRAM).args(["completions", "zsh"]).stdout(writer).output().unwrap();
    assert!(output.status.code() != Some(101) && output.stderr.is_empty(), "{output:?}");
    assert!(run(&["completions", "zsh"], "").stdout.starts_with("#compdef mlir-analyzer"));
}
