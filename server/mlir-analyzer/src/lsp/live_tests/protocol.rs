//! The messages about tests, as `docs/protocol.md` describes them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use syntax::{TextRange, TextSize, size};
use tower_lsp_server::ls_types::TextDocumentIdentifier;

use crate::lines::Lines;
use crate::lsp::snapshot::Snapshot;
use crate::testing::{CheckRun, Outcome, Problem, Verdict, mismatch};

/// An editor gets the output anew after each edit.
const MAX_OUTPUT_BYTES: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub text_document: TextDocumentIdentifier,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_line: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListParams {
    pub text_document: Option<TextDocumentIdentifier>,
}

/// It continues "The test".
pub fn summary(outcome: &Outcome) -> String {
    let reason = outcome.problems.first().map_or("", |problem| &problem.message);
    match outcome.verdict {
        Verdict::Pass if outcome.is_expected_to_fail => "passes, given that XFAIL expects a failure".into(),
        Verdict::Pass => "passes".into(),
        Verdict::Fail => format!("fails: {reason}"),
        Verdict::Skip => format!("is skipped: {reason}"),
    }
}

pub fn result(document: &Snapshot, run_line: Option<usize>, outcome: &Outcome) -> Value {
    let text = document.lines.text();
    let problem =
        |it: &Problem| json!({"message": it.message, "range": document.lines.range(it.range.unwrap_or_default())});
    let log = (!outcome.log.is_empty())
        .then(|| json!({"title": "the tool's errors", "text": shortened(&outcome.log), "failed": true, "marks": []}));
    // A tool that has failed gives FileCheck nothing worth showing.
    let checks = outcome.checks.iter().filter(|check| log.is_none() || !check.input.is_empty());
    let checks: Vec<_> = checks.map(|check| output(document, &text, check)).collect();
    json!({
        "uri": document.uri,
        "runLine": run_line,
        "verdict": outcome.verdict,
        "summary": summary(outcome),
        "problems": outcome.problems.iter().map(problem).collect::<Value>(),
        "outputs": log.into_iter().chain(checks).collect::<Value>(),
    })
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_OUTPUT_BYTES)]
}

fn output(document: &Snapshot, text: &str, check: &CheckRun) -> Value {
    let CheckRun { input, result, options, .. } = check;
    let (shown, mut marks) = (shortened(input), Vec::new());
    let lines = Lines::new(shown, document.editor.encoding());
    let rest_of_line = |start: TextSize| {
        let line = input[start.into()..].lines().next().unwrap_or_default();
        TextRange::new(start + size(line.len() - line.trim_start().len()), start + size(line.len()))
    };
    let mut mark = |kind: &str, pattern: TextSize, range: TextRange| {
        if usize::from(range.end()) <= shown.len() {
            marks.push(
                json!({"kind": kind, "line": document.lines.position(pattern).line, "range": lines.range(range)}),
            );
        }
    };
    for failure in result.failures.iter().filter(|_| check.is_in_test) {
        let Some(pattern) = failure.pattern else { continue };
        let expected = rest_of_line(mismatch::expected_at(failure, result, text, input));
        let (failed, nearest) = match failure.kind {
            lit::FailureKind::NotFound => (expected, failure.nearest.map(rest_of_line)),
            lit::FailureKind::WrongLine => (expected, Some(failure.output)),
            lit::FailureKind::Excluded => (failure.output, None),
            lit::FailureKind::Invalid => continue,
        };
        mark("failed", pattern, failed);
        let is_elsewhere =
            |range: &TextRange| failure.kind != lit::FailureKind::NotFound || range.end() != failed.end();
        nearest.filter(is_elsewhere).into_iter().for_each(|range| mark("nearest", pattern, range));
    }
    result.matches.iter().filter(|_| check.is_in_test).for_each(|found| mark("matched", found.pattern, found.output));
    let prefixes = if options.prefixes.is_empty() { "CHECK".into() } else { options.prefixes.join(", ") };
    let cut = if shown.len() < input.len() { ", cut short" } else { "" };
    let title = format!("RUN line {} ({prefixes}){cut}", check.run_line + 1);
    json!({"title": title, "text": shown, "failed": !result.passed(), "marks": marks})
}
