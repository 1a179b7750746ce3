//! `check` and `fmt` as a project's CI calls them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::cli::WIDEN;
use crate::command::{Output, PROGRAM, run, run_command};

fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn run_in(folder: &Path, arguments: &str) -> Output {
    run_command(Command::new(PROGRAM).args(arguments.split(' ')).current_dir(folder), "")
}

#[test]
fn a_warning_fails_only_when_denied() {
    let folder = project(&[("mlir-analyzer.toml", "rules.'invalid-*' = 'warning'"), ("a.mlir", WIDEN), ("b.mlir", "")]);
    let statuses = ["check .", "check --deny-warnings .", "check --deny-warnings b.mlir"];
    assert_eq!(statuses.map(|call| run_in(folder.path(), call).status), [0, 1, 0]);
}

#[test]
fn settings_choose_the_files_of_a_folder_from_wherever_it_is_named() {
    let names = ["a.ttgir", "b.cir", "c.fir", "old/d.mlir", "test/broken-e.mlir", "test/f.mlir", "inner/old/g.mlir"];
    let mut files = names.map(|name| (name, WIDEN)).to_vec();
    files.push(("mlir-analyzer.toml", "exclude = ['old', '/test/broken-*']\nextensions = ['.cir']"));
    files.push(("inner/mlir-analyzer.toml", ""));
    let folder = project(&files);
    let checked = |from: &str, path: &str| {
        let rows = run_in(&folder.path().join(from), &format!("check --format json {path}")).rows();
        rows.iter().map(|row| row["file"].as_str().unwrap().to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(checked("test", ".."), "../a.ttgir ../b.cir ../inner/old/g.mlir ../test/f.mlir");
    assert_eq!(checked("test", "."), "./f.mlir");
    assert_eq!(checked("", "old/d.mlir"), "old/d.mlir");
}

#[test]
fn a_folder_without_files_and_unusable_settings_are_each_named_once() {
    let folder =
        project(&[("docs/a.md", ""), ("x/mlir-analyzer.toml", "\nrank = 2"), ("x/a.mlir", ""), ("x/b.mlir", "")]);
    let output = run_in(folder.path(), "check docs");
    assert!(output.status == 0 && output.stderr.starts_with("warning: docs has no MLIR file"), "{}", output.stderr);
    let output = run_in(folder.path(), "check x");
    assert_eq!((output.status, output.stderr.matches("toml:2:1: there is no setting `rank`").count()), (2, 1));
}

#[test]
fn an_unreadable_folder_costs_one_message() {
    let folder = project(&[("locked/a.mlir", WIDEN), ("open/b.mlir", WIDEN)]);
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    fs::set_permissions(folder.path().join("locked"), fs::Permissions::from_mode(0o000)).unwrap();
    // Another user may be unable to reach the program by its path.
    let program = fs::File::open(PROGRAM).unwrap();
    let mut command = Command::new("/proc/self/fd/0");
    command.args(["check", "--format", "json", "."]).current_dir(&folder).stdin(program);
    if rustix::process::geteuid().is_root() {
        command.uid(65534);
    }
    let output = command.output().unwrap();
    fs::set_permissions(folder.path().join("locked"), fs::Permissions::from_mode(0o700)).unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "error: cannot search ./locked: permission denied\n");
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stdout).contains("open/b.mlir"));
}

#[test]
fn a_diff_changes_nothing() {
    let folder = project(&[("a.mlir", "module {\nmodule {}\n}\n")]);
    let output = run_in(folder.path(), "fmt --diff a.mlir");
    let expected = "--- a.mlir\n+++ a.mlir\n@@ -1,3 +1,3 @@\n module {\n-module {}\n+  module {}\n }\n";
    assert_eq!((output.status, output.stdout.as_str()), (1, expected));
    assert_eq!(run_in(folder.path(), "fmt --check a.mlir").stdout, "a.mlir\n");
    assert_eq!(run(&["fmt", "--diff", "-"], "module {}\n").status, 0);
}

#[test]
fn sarif_has_what_code_scanning_needs() {
    let moved = format!("\n\n{WIDEN}{}", WIDEN.replace("@f", "@g"));
    let folder = project(&[(".git/HEAD", ""), ("t/a b.mlir", WIDEN), ("t/c.mlir", &moved), ("t/d.mlir", "module {")]);
    let output = run_in(&folder.path().join("t"), "check --format sarif . missing.mlir");
    let log: Value = serde_json::from_str(&output.stdout).unwrap();
    let run = &log["runs"][0];
    assert!(log["$schema"].is_string() && run["tool"]["driver"]["rules"][0]["fullDescription"]["text"].is_string());
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "t/a%20b.mlir");
    let prints = [0, 1, 2].map(|index| &run["results"][index]["partialFingerprints"]["primaryLocationLineHash"]);
    assert!(prints[0].is_string() && prints[0] == prints[1] && prints[1] != prints[2], "{prints:?}");
    assert!(run["results"][3]["message"]["text"].as_str().unwrap().contains("`{{`"), "{}", run["results"][3]);
    let invocation = &run["invocations"][0];
    assert_eq!((output.status, &invocation["executionSuccessful"]), (2, &json!(false)));
    assert!(invocation["toolExecutionNotifications"][0]["message"]["text"].as_str().unwrap().contains("missing.mlir"));
}
