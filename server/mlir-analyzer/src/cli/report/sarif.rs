//! SARIF 2.1.0, with what GitHub's code scanning requires.

use std::collections::HashMap;
use std::path::Path;

use analysis::Diagnostic;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use rules::{Rule, Severity};
use serde_json::{Value, json};
use syntax::TextRange;
use xxhash_rust::xxh3::xxh3_64;

use super::Report;
use crate::lines::Lines;
use crate::workspace::Project;
use crate::workspace::settings::FILE_NAME;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// GitHub's limit.
const MAX_DESCRIPTION_CHARACTERS: usize = 1024;

/// Of a line, so that many findings on one huge line cost no more than others.
const MAX_HASHED_BYTES: usize = 400;

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Information | Severity::Hint => "note",
    }
}

/// A single brace would start a placeholder.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// From the root of the repository, as GitHub resolves it, or else from the folder of the settings.
fn artifact(name: &str, path: &Path) -> Value {
    let escaped = |path: &Path| percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED_IN_PATH).to_string();
    let from_root = || {
        let absolute = std::path::absolute(path).ok().filter(|path| path.is_file())?;
        let real = absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?);
        let holding = |mark| real.ancestors().find(|folder| folder.join(mark).exists());
        Some(escaped(real.strip_prefix(holding(".git").or_else(|| holding(FILE_NAME))?).ok()?))
    };
    match from_root() {
        Some(uri) => json!({"uri": uri, "uriBaseId": "%SRCROOT%"}),
        None if path.is_absolute() => json!({"uri": format!("file://{}", escaped(path))}),
        None => json!({"uri": escaped(name.trim_start_matches("./").as_ref())}),
    }
}

pub(super) fn results(report: &Report<'_>, lines: &Lines) -> Vec<Value> {
    let artifact = artifact(&report.input.name, report.path);
    let place = |range: TextRange| {
        let [line, column, end_line, end_column] = super::corners(lines, range);
        let region = json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column});
        json!({"artifactLocation": artifact, "region": region})
    };
    let related = |(id, (range, text)): (usize, &(TextRange, String))| json!({"id": id, "physicalLocation": place(*range), "message": {"text": literal(text)}});
    let mut occurrences = HashMap::new();
    let result = |diagnostic: &Diagnostic| {
        // An alert stays the same one when its line moves or is indented anew.
        let line = report.input.text[lines.whole_lines(TextRange::empty(diagnostic.range.start()))].trim().as_bytes();
        let hash = xxh3_64(&line[..line.len().min(MAX_HASHED_BYTES)]);
        let occurrence = occurrences.entry((diagnostic.rule.code, hash)).and_modify(|count| *count += 1).or_insert(1);
        json!({
            "ruleId": diagnostic.rule.code,
            "level": level(diagnostic.severity),
            "message": {"text": literal(&diagnostic.message)},
            "locations": [{"physicalLocation": place(diagnostic.range)}],
            "relatedLocations": diagnostic.related.iter().enumerate().map(related).collect::<Value>(),
            "partialFingerprints": {"primaryLocationLineHash": format!("{hash:016x}:{occurrence}")},
        })
    };
    report.diagnostics.iter().map(result).collect()
}

fn descriptor(rule: &Rule) -> Value {
    let prose = literal(&rule.prose());
    let help = format!("{prose}\n\n`mlir-analyzer explain {}` shows examples.", rule.code);
    let fits = prose.chars().count() <= MAX_DESCRIPTION_CHARACTERS;
    json!({
        "id": rule.code,
        "shortDescription": {"text": literal(&rule.summary())},
        "fullDescription": {"text": if fits { prose } else { literal(&rule.summary()) }},
        "help": {"text": help, "markdown": help},
        "defaultConfiguration": {"level": level(rule.severity)},
    })
}

/// `troubles` are why some files were not checked.
pub(super) fn log(results: Vec<&Value>, troubles: &[String]) -> Value {
    let is_used = |rule: &&Rule| results.iter().any(|result| result["ruleId"] == rule.code);
    let rules: Value = analysis::rules::all(Project::default().language).filter(is_used).map(descriptor).collect();
    let notifications = troubles.iter().map(|trouble| json!({"level": "error", "message": {"text": literal(trouble)}}));
    let run = json!({
        "tool": {"driver": {"name": "mlir-analyzer", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{"executionSuccessful": troubles.is_empty(), "toolExecutionNotifications": notifications.collect::<Value>()}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    });
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})
}
