//! Diagnostics for people and for programs.

mod sarif;
pub mod text;
mod verdicts;

use std::io::{self, Write};
use std::path::Path;

use analysis::{Conclusion, Diagnostic};
use ide::verdicts::accounts;
use rules::Severity;
use serde_json::{Value, json};
use syntax::{TextRange, Tree};

use super::files::Input;
use crate::lines::{Encoding, Lines};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// With the source line and carets
    #[default]
    Text,
    /// One object a line
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub struct Report<'a> {
    pub path: &'a Path,
    pub input: &'a Input,
    pub diagnostics: &'a [Diagnostic],
    /// Only if they are asked for.
    pub verdicts: Option<(Tree, Vec<Conclusion>)>,
}

/// A file's diagnostics in one format, so that its text need not be kept.
pub struct Rendered {
    pub severities: Vec<Severity>,
    entries: Vec<Value>,
}

impl Format {
    pub fn render(self, report: &Report<'_>) -> Rendered {
        let is_empty = report.diagnostics.is_empty() && report.verdicts.is_none();
        let lines = Lines::new(if is_empty { "" } else { &report.input.text }, Encoding::Characters);
        let (input, all) = (report.input, report.diagnostics.iter());
        let mut entries: Vec<_> = match self {
            Self::Text => all.map(|diagnostic| text::diagnostic(input, &lines, diagnostic).into()).collect(),
            Self::Json => all.map(|diagnostic| json_entry(&input.name, &lines, diagnostic)).collect(),
            Self::Sarif => sarif::results(report, &lines),
        };
        if let Some((tree, conclusions)) = &report.verdicts {
            let accounts = accounts(tree, conclusions, |offset| lines.line_and_column(offset).0);
            entries.extend(accounts.iter().filter_map(|account| match self {
                Self::Text => Some(verdicts::text(input, &lines, account).into()),
                Self::Json => Some(verdicts::json(&input.name, &lines, account)),
                Self::Sarif => None,
            }));
        }
        Rendered { severities: report.diagnostics.iter().map(|diagnostic| diagnostic.severity).collect(), entries }
    }

    /// `troubles` are why some files were not checked.
    pub fn write(self, files: &[Rendered], troubles: &[String], out: &mut impl Write) -> io::Result<()> {
        let mut entries = files.iter().flat_map(|file| &file.entries);
        match self {
            Self::Text => entries.try_for_each(|entry| writeln!(out, "{}\n", entry.as_str().unwrap_or_default())),
            Self::Json => entries.map(Value::to_string).try_for_each(|line| writeln!(out, "{line}")),
            Self::Sarif => out.write_all(format!("{:#}\n", sarif::log(entries.collect(), troubles)).as_bytes()),
        }
    }
}

/// Start line, start column, end line and end column, all from 1.
fn corners(lines: &Lines, range: TextRange) -> [u32; 4] {
    let [start, end] = [range.start(), range.end()].map(|offset| lines.line_and_column(offset));
    [start.0, start.1, end.0, end.1]
}

fn json_place(file: &str, lines: &Lines, range: TextRange, message: &str) -> Value {
    let [line, column, end_line, end_column] = corners(lines, range);
    json!({"file": file, "line": line, "column": column, "end_line": end_line, "end_column": end_column, "message": message})
}

fn json_entry(file: &str, lines: &Lines, diagnostic: &Diagnostic) -> Value {
    let place = |range: TextRange, message: &str| json_place(file, lines, range, message);
    let mut entry = place(diagnostic.range, &diagnostic.message);
    entry["severity"] = json!(diagnostic.severity);
    entry["code"] = diagnostic.rule.code.into();
    entry["related"] = diagnostic.related.iter().map(|(range, message)| place(*range, message)).collect();
    entry
}
