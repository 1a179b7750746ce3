//! Runs a lit test, for the command line and the editor. No shell is involved, and no program but those that the user
//! has allowed: `mlir-opt`, FileCheck, `not` and `split-file` are built in.

mod execute;
mod folder;
pub mod mismatch;
mod plan;
mod tool_errors;
mod update;

use std::path::Path;

use ir::Language;
use lit::{CheckResult, Condition, ConditionKind, Definitions, FileCheckOptions, RunLine};
use serde::Serialize;
use syntax::TextRange;

use self::execute::Execution;
use self::folder::Folder;
pub use self::plan::needs_consent;
use crate::child::Children;
use crate::tools::{Cancel, Tools};

pub struct Runner<'a> {
    pub children: &'a Children,
    pub tools: &'a Tools,
    pub language: &'static Language,
    pub cancel: &'a Cancel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Pass,
    Fail,
    Skip,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub verdict: Verdict,
    /// Why it failed, in the order that the tools said it, or the one reason why it was skipped.
    pub problems: Vec<Problem>,
    pub checks: Vec<CheckRun>,
    /// The RUN lines that were run to their end, by their index in [`lit::script`], and whether each passed.
    pub run_lines: Vec<(usize, bool)>,
    /// The standard error of a tool that failed.
    pub log: String,
    /// The tool for want of which it was skipped.
    pub unallowed_tool: Option<String>,
    pub is_expected_to_fail: bool,
    /// Whether every RUN line that was asked for ran, and nothing but FileCheck failed.
    pub tools_succeeded: bool,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub range: Option<TextRange>,
}

/// One FileCheck command, unless `not` expects it to fail.
#[derive(Clone, Debug)]
pub struct CheckRun {
    pub run_line: usize,
    pub command: lit::Command,
    pub options: FileCheckOptions,
    pub input: String,
    /// Whether the checks are the test's own or those of one of its sections. The result then has the test's offsets.
    pub is_in_test: bool,
    pub result: CheckResult,
}

/// Why the rest of a test is not run.
struct Stop {
    verdict: Verdict,
    problem: Problem,
    unallowed_tool: Option<String>,
}

impl Problem {
    fn new(message: impl Into<String>, range: TextRange) -> Self {
        Self { message: message.into(), range: Some(range) }
    }
}

impl Stop {
    fn skip(message: impl Into<String>, range: TextRange) -> Self {
        Self { verdict: Verdict::Skip, problem: Problem::new(message, range), unallowed_tool: None }
    }

    fn fail(message: impl Into<String>, range: TextRange) -> Self {
        Self { verdict: Verdict::Fail, problem: Problem::new(message, range), unallowed_tool: None }
    }
}

impl Outcome {
    pub fn skipped(message: String, range: Option<TextRange>) -> Self {
        Self { verdict: Verdict::Skip, problems: vec![Problem { message, range }], ..Self::default() }
    }

    fn conclude(&mut self, Stop { verdict, problem, .. }: Stop) {
        (self.verdict, self.problems) = (verdict, vec![problem]);
    }
}

impl Runner<'_> {
    /// `text` need not be what is saved at `path`.
    pub fn run(&self, path: &Path, text: &str, only_run_line: Option<usize>) -> Outcome {
        let (script, conditions) = (expanded_script(text), lit::conditions(text));
        if script.is_empty() {
            return Outcome::skipped("the file has no RUN line".into(), None);
        }
        if let Some((reason, range)) = conditions.iter().find_map(|it| Some((reason_to_skip(it)?, it.range))) {
            return Outcome::skipped(reason, Some(range));
        }
        let folder = match Folder::new(path, text) {
            Ok(folder) => folder,
            Err(error) => return Outcome::skipped(format!("cannot make a temporary folder: {error}"), None),
        };
        let lines = lines_to_run(&script, only_run_line);
        let mut outcome = Execution::new(self, text, folder).run(&lines);
        apply_expectations(&mut outcome, &conditions, lines.len() == script.len());
        outcome
    }
}

/// The RUN lines, with the test's own definitions put in.
pub fn expanded_script(text: &str) -> Vec<RunLine> {
    let definitions = Definitions::of(text);
    lit::script(text).iter().map(|line| definitions.expand(line)).collect()
}

/// One line is run with those above it that may prepare its files.
pub fn lines_to_run(script: &[RunLine], only: Option<usize>) -> Vec<(usize, &RunLine)> {
    let uses_files = |line: &RunLine| ["%t", "%T", "%/t", "%/T"].iter().any(|name| line.text.contains(name));
    let is_wanted = |&(index, line): &(usize, &RunLine)| match only.filter(|only| *only < script.len()) {
        Some(only) => index == only || index < only && uses_files(&script[only]) && uses_files(line),
        None => true,
    };
    script.iter().enumerate().filter(is_wanted).collect()
}

fn reason_to_skip(Condition { kind, text, holds, .. }: &Condition) -> Option<String> {
    match (kind, holds) {
        (ConditionKind::Requires, Some(false)) => Some(format!("the test requires `{text}`")),
        (ConditionKind::Requires, None) => {
            Some(format!("the test requires `{text}`, which only the project's lit configuration can grant"))
        }
        (ConditionKind::Unsupported, Some(true)) => Some(format!("the test is unsupported with `{text}`")),
        _ => None,
    }
}

/// A failure that an undecided condition might excuse is no verdict.
fn apply_expectations(outcome: &mut Outcome, conditions: &[Condition], ran_all: bool) {
    let expected = conditions.iter().find(|it| it.kind == ConditionKind::ExpectedToFail && it.holds == Some(true));
    outcome.is_expected_to_fail = expected.is_some();
    match (outcome.verdict, expected, conditions.iter().find(|it| it.holds.is_none())) {
        (Verdict::Fail, Some(_), _) => (outcome.verdict, outcome.problems) = (Verdict::Pass, Vec::new()),
        (Verdict::Pass, Some(expected), _) if ran_all => {
            outcome.conclude(Stop::fail("the test passes, but XFAIL expects it to fail", expected.range));
        }
        (Verdict::Fail, None, Some(Condition { text, range, .. })) => {
            let failure = &outcome.problems[0].message;
            let message =
                format!("only the project's lit configuration knows whether `{text}` excuses this: {failure}");
            outcome.conclude(Stop::skip(message, *range));
        }
        _ => {}
    }
}
