//! The cases of `tests/cases/command`, each a command line with what it must answer:
//!
//! ```text
//! // COMMAND: lower --to llvm {}   `{}` is the case's file, without these lines
//! // STATUS: 0 1                   the exit statuses that are right
//! // PRINTS: pattern               a regular expression that the output or the messages match; may repeat
//! // NEVER: pattern                one that they don't match; may repeat
//! ```

use std::fs;

use regex::{Regex, RegexBuilder};

use crate::command;
use crate::gpu_driver::{Case, cases_in};

fn faults(case: &Case) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("input.mlir");
    // The output may keep comments, which would match their own patterns.
    let header = Regex::new("(?m)^// (what|COMMAND|STATUS|PRINTS|NEVER): .*").unwrap();
    fs::write(&source, &*header.replace_all(&case.text, "")).unwrap();
    let words = case.fields("COMMAND")[0].split(' ');
    let words: Vec<_> = words.map(|word| if word == "{}" { source.to_str().unwrap() } else { word }).collect();
    let output = command::run(&words, "");
    if !case.fields("STATUS")[0].split(' ').any(|status| status == output.status.to_string()) {
        return vec![format!("{}: exit status {}\n{}", case.name, output.status, output.stderr)];
    }
    let printed = output.stdout + &output.stderr;
    let matches = |pattern: &&str| RegexBuilder::new(pattern).multi_line(true).build().unwrap().is_match(&printed);
    let lacking = case.fields("PRINTS").into_iter().filter(|pattern| !matches(pattern)).map(|it| ("lacks", it));
    let unwanted = case.fields("NEVER").into_iter().filter(matches).map(|it| ("has", it));
    lacking.chain(unwanted).map(|(verb, pattern)| format!("{}: the output {verb} /{pattern}/", case.name)).collect()
}

fn check_folder(name: &str) {
    let faults: Vec<_> = cases_in(&format!("tests/cases/command/{name}")).iter().flat_map(faults).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn lower_answers_each_case() {
    check_folder("lower");
}

#[test]
fn dump_answers_each_case() {
    check_folder("dump");
}

#[test]
fn valid_text_draws_no_error() {
    check_folder("quiet");
}

#[test]
fn how_a_program_is_written_changes_no_answer() {
    check_folder("same-program");
}
