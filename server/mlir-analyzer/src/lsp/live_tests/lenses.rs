//! A lens on each RUN line, which also tells how the line last did.

use serde_json::json;
use tower_lsp_server::ls_types::{CodeLens, Command, TextDocumentIdentifier};

use super::{Params, RUN, STOP, script_of};
use crate::lsp::snapshot::Snapshot;
use crate::testing::Verdict;

const MAX_LINES: usize = 200;

pub fn lenses(document: &Snapshot) -> Vec<CodeLens> {
    let script = script_of(&document.lines.text());
    let live = document.published.lock().live_test.as_ref().map(|test| (test.run_line, test.finished.clone()));
    let live_line = live.as_ref().map(|(run_line, _)| *run_line);
    let outcome = live.and_then(|(_, finished)| finished).map(|(_, outcome)| outcome);
    let verdict_of = |run_line: Option<usize>| {
        let outcome = outcome.as_ref()?;
        if live_line == Some(run_line) {
            return Some(outcome.verdict);
        }
        let (_, passed) = outcome.run_lines.iter().find(|(index, _)| Some(*index) == run_line)?;
        Some(if *passed { Verdict::Pass } else { Verdict::Fail })
    };
    let mut lenses = Vec::new();
    for (index, line) in script.iter().enumerate().take(MAX_LINES) {
        let whole = (index == 0).then_some((None, "Run test", "Test"));
        let own = (script.len() > 1).then_some((Some(index), "Run this line", "Line"));
        for (run_line, invitation, subject) in whole.into_iter().chain(own) {
            let title = match verdict_of(run_line) {
                None => format!("▷ {invitation}"),
                Some(Verdict::Pass) => format!("✓ {subject} passes"),
                Some(Verdict::Fail) => format!("✗ {subject} fails"),
                Some(Verdict::Skip) => format!("⊘ {subject} skipped"),
            };
            let stop = (live_line == Some(run_line)).then(|| ("Stop rerunning".to_owned(), STOP));
            for (title, command) in [(title, RUN)].into_iter().chain(stop) {
                let params = Params { text_document: TextDocumentIdentifier::new(document.uri.clone()), run_line };
                let command = Some(Command::new(title, command.into(), Some(vec![json!(params)])));
                lenses.push(CodeLens { range: document.lines.range(line.range), command, data: None });
            }
        }
    }
    lenses
}
