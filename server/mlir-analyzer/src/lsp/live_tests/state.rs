//! What is kept of a live test from one run to the next.

use std::sync::Arc;

use analysis::Edit;
use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity, NumberOrString};

use crate::lsp::snapshot::Snapshot;
use crate::testing::{Outcome, Problem, Verdict};
use crate::tools::{Cancel, CancelOnDrop};

/// Dropping it cancels its runs.
pub struct LiveTest {
    pub(super) run_line: Option<usize>,
    /// Whether a plugin of ours started it.
    pub(super) notifies: bool,
    /// The last outcome, and the version that it is of.
    pub(super) finished: Option<(i32, Arc<Outcome>)>,
    /// Its problems, moved through the edits since, so that they stay until the next result.
    problems: Vec<Problem>,
    /// A tool that was asked about and may not run, and why.
    refusal: Option<(String, String)>,
    _first_run: CancelOnDrop,
    later_run: Option<CancelOnDrop>,
}

impl LiveTest {
    pub(super) fn new(
        run_line: Option<usize>,
        notifies: bool,
        refusal: Option<(String, String)>,
        run: &Cancel,
    ) -> Self {
        Self {
            run_line,
            notifies,
            finished: None,
            problems: Vec::new(),
            refusal,
            _first_run: run.on_drop(),
            later_run: None,
        }
    }

    pub(super) fn next_run(&mut self) -> (Option<usize>, Cancel) {
        let cancel = Cancel::default();
        self.later_run = Some(cancel.on_drop());
        (self.run_line, cancel)
    }

    /// The runner's own advice is for the command line.
    pub(super) fn explain_refusal(&self, outcome: &mut Outcome) {
        let (Some(tool), [problem]) = (&outcome.unallowed_tool, &mut outcome.problems[..]) else { return };
        problem.message = match &self.refusal {
            Some((refused, reason)) if refused == tool => reason.clone(),
            _ => format!("`{tool}` has not been allowed to run; run the test again to be asked"),
        };
    }

    /// Tells whether the verdict on the test or on one of its lines is new.
    pub(super) fn finish(&mut self, version: i32, outcome: Arc<Outcome>) -> bool {
        let is_alike = |old: &Outcome| old.verdict == outcome.verdict && old.run_lines == outcome.run_lines;
        let is_new = self.finished.as_ref().is_none_or(|(_, old)| !is_alike(old));
        self.problems.clone_from(&outcome.problems);
        self.finished = Some((version, outcome));
        is_new
    }

    pub fn apply(&mut self, edit: Edit) {
        let ranges = self.problems.iter_mut().filter_map(|problem| problem.range.as_mut());
        ranges.for_each(|range| *range = edit.moved_range(*range));
    }

    pub fn add_diagnostics(&self, document: &Snapshot, diagnostics: &mut Vec<Diagnostic>) {
        let (severity, code) = match self.finished.as_ref().map(|(_, outcome)| outcome.verdict) {
            Some(Verdict::Skip) => (DiagnosticSeverity::INFORMATION, "test-skipped"),
            _ => (DiagnosticSeverity::ERROR, "test-failure"),
        };
        for problem in &self.problems {
            let range = document.lines.range(problem.range.unwrap_or_default());
            // The tool stumbles over the same broken op as our own checks.
            let says_it = |other: &Diagnostic| {
                other.range.start.line == range.start.line && other.severity == Some(DiagnosticSeverity::ERROR)
            };
            if !diagnostics.iter().any(says_it) {
                diagnostics.push(Diagnostic {
                    range,
                    severity: Some(severity),
                    code: Some(NumberOrString::String(code.into())),
                    source: Some("mlir-analyzer".into()),
                    message: problem.message.clone(),
                    ..Diagnostic::default()
                });
            }
        }
    }
}
