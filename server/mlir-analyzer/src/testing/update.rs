//! Gives the writer of CHECK lines the means to run a test.

use std::path::Path;

use check_writer::{Run, Test, Update};
use lit::{CheckResult, FileCheckOptions};
use syntax::TextSize;

use super::{CheckRun, Runner, Verdict};

/// Nobody would review a CHECK line for each line of a larger test.
const MAX_EXTRACTED_BYTES: usize = 64 << 10;

struct Tools<'a> {
    runner: &'a Runner<'a>,
    path: &'a Path,
}

impl Runner<'_> {
    /// `functions` has the starts of those that are to get lines. Fails with the reason why nothing can be done.
    pub fn update(&self, path: &Path, text: &str, functions: &[TextSize]) -> Result<Update, String> {
        let (file_name, tools) =
            (path.file_name().unwrap_or(path.as_ref()).to_string_lossy(), Tools { runner: self, path });
        check_writer::update(&Test { file_name: &file_name, text, language: self.language, tools: &tools }, functions)
    }

    /// The text of a test from a dump, with CHECK lines for its output if it can be run.
    pub fn with_check_lines(&self, test: dump::Test) -> String {
        let is_small = test.unchecked.len() <= MAX_EXTRACTED_BYTES;
        let update = is_small.then(|| self.update(Path::new("extracted.mlir"), &test.unchecked, &[]));
        update.and_then(Result::ok).filter(|update| update.left.is_empty()).map_or(test.text, |update| update.text)
    }
}

impl check_writer::Tools for Tools<'_> {
    fn run(&self, text: &str) -> Result<Vec<Run>, String> {
        let outcome = self.runner.run(self.path, text, None);
        if outcome.is_expected_to_fail {
            return Err("XFAIL expects the test to fail".into());
        }
        if outcome.verdict == Verdict::Skip || !outcome.tools_succeeded {
            let problem = outcome.problems.into_iter().next_back();
            return Err(problem.map_or_else(|| "a tool failed".into(), |problem| problem.message));
        }
        let (own, others): (Vec<_>, Vec<_>) = outcome.checks.into_iter().partition(|check| check.is_in_test);
        if others.iter().any(|check| !check.result.passed()) {
            return Err("the CHECK lines that fail are in another file".into());
        }
        let run = |CheckRun { command, options, input, result, .. }| {
            let check_file = command.file_check_call().map(|call| call.check_file).unwrap_or_default();
            let names = lit::sections(text).into_iter().map(|section| section.name);
            let section = names.filter(|name| check_file.ends_with(&format!("/{name}"))).max_by_key(|name| name.len());
            Run { section: section.map(String::from), options, input, has_passed: result.passed() }
        };
        Ok(own.into_iter().map(run).collect())
    }

    fn file_check(&self, checks: &str, input: &str, options: &FileCheckOptions) -> Result<CheckResult, String> {
        match self.runner.cancel.is_cancelled() {
            true => Err("the update was cancelled".into()),
            false => self.runner.children.file_check(checks, input, options),
        }
    }
}
