//! What the command line says of a text, in a form that two texts of one program can share.

use std::collections::HashMap;
use std::fs;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::Kept;
use crate::command;

pub struct Finding {
    rule: String,
    /// How many tokens come before it.
    place: usize,
    message: String,
}

/// The findings of each text, from one process.
pub fn findings(texts: &[&str]) -> Vec<Vec<Finding>> {
    let folder = tempfile::tempdir().unwrap();
    for (index, text) in texts.iter().enumerate() {
        fs::write(folder.path().join(format!("{index}.mlir")), text).unwrap();
    }
    let output = command::run(&["check", "--format", "json", folder.path().to_str().unwrap()], "");
    assert!(output.status < 2 && output.stderr.is_empty(), "{}", output.stderr);
    let mut found: Vec<_> = texts.iter().map(|_| Vec::new()).collect();
    for row in output.rows() {
        let field = |key: &str| row[key].as_str().unwrap();
        let index: usize = field("file").rsplit(['/', '.']).nth(1).unwrap().parse().unwrap();
        // A finding on a later line of an op stands at the op's name, where lit's annotations expect it.
        let part = Some(&row["related"][0]).filter(|related| related["message"] == "this is the part to change");
        found[index].push(Finding {
            rule: format!("{}[{}]", field("severity"), field("code")),
            place: tokens_before(texts[index], part.unwrap_or(&row)),
            message: field("message").into(),
        });
    }
    found
}

fn tokens_before(text: &str, place: &Value) -> usize {
    let text = text.trim_start_matches('\u{feff}');
    let [line, column] = ["line", "column"].map(|key| place[key].as_u64().unwrap() as usize - 1);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let offset = start + text[start..].chars().take(column).map(char::len_utf8).sum::<usize>();
    let tokens = syntax::code_tokens(text);
    tokens.take_while(|token| usize::from(token.range.end()) <= offset).count()
}

pub fn summary(findings: &[Finding], kept: Kept) -> Vec<String> {
    static LINES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\blines? \d+").unwrap());
    static CODE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"; did you mean.*|`[^`]*`|\B'[^']*'|"[^"]*"|[%@^#!][\w$.]+"#).unwrap());
    let line = |Finding { rule, place, message }: &Finding| {
        let message = LINES.replace_all(message, "line");
        match kept {
            Kept::Rule => rule.clone(),
            Kept::Place => format!("{rule} at token {place}: {}", CODE.replace_all(&message, "")),
            Kept::Words => format!("{rule} at token {place}: {message}"),
        }
    };
    let mut lines: Vec<_> = findings.iter().map(line).collect();
    lines.sort();
    lines
}

/// The lines of a lowering, without comments and with each name replaced by a number; or the refusal.
pub struct Lowered(Result<Vec<String>, String>);

pub fn lowered(text: &str, arguments: &str) -> Lowered {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[%@^][\w$.]+").unwrap());
    let output = command::run(&["lower", "-"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>(), text);
    if output.status != 0 {
        return Lowered(Err(output.stderr));
    }
    let mut numbers = HashMap::new();
    let mut numbered = |name: &Captures<'_>| {
        let next = numbers.len();
        format!("{}{}", &name[0][..1], numbers.entry(name[0].to_owned()).or_insert(next))
    };
    let is_code = |line: &&str| !["//", ";", "OpName"].iter().any(|start| line.starts_with(start));
    let line = |line: &str| match line.split('"').collect::<Vec<_>>()[..] {
        [before, _name, after] if line.starts_with("OpEntryPoint") => [before, after].concat(),
        _ => line.to_owned(),
    };
    let lines = output.stdout.lines().filter(is_code).map(line);
    Lowered(Ok(lines.map(|line| NAME.replace_all(&line, &mut numbered).into_owned()).collect()))
}

impl Lowered {
    pub fn is_refused(&self) -> bool {
        self.0.is_err()
    }

    pub fn difference(&self, other: &Self) -> Option<String> {
        match (&self.0, &other.0) {
            (Ok(before), Ok(after)) if before == after => None,
            (Ok(before), Ok(after)) => {
                let same = before.iter().zip(after).take_while(|(before, after)| before == after).count();
                Some(format!("{:?} became {:?}", before.get(same), after.get(same)))
            }
            (Err(_), Err(_)) => None,
            (Ok(_), Err(refusal)) => Some(format!("only the changed text is refused: {refusal}")),
            (Err(refusal), Ok(_)) => Some(format!("only the original is refused: {refusal}")),
        }
    }
}
