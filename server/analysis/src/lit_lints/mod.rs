//! Mistakes that make a lit test check less than it seems to, found without running it.
//!
//! Any RUN line bears on every directive, so these read the whole text. They run as one job when typing pauses, which
//! also spares a half-typed directive, and only after an edit that [`may_differ`].

mod annotations;
mod directives;
mod passes;
mod prefixes;
#[cfg(test)]
mod tests;
mod variables;

use ir::Language;
use lit::{Command, FileCheckOptions, RunLine};
use rules::{Finding, Rule};
use syntax::Tree;

pub use self::passes::UNKNOWN_PASS;
pub(crate) use self::passes::check_against;

pub(crate) const RULES: [&Rule; 4] =
    [&directives::MISSPELT_DIRECTIVE, &prefixes::UNUSED_PREFIX, &variables::UNDEFINED_CHECK_VARIABLE, &UNKNOWN_PASS];

struct Test<'a> {
    text: &'a str,
    run_lines: Vec<RunLine>,
}

impl Test<'_> {
    fn commands(&self) -> impl Iterator<Item = &Command> {
        self.run_lines.iter().flat_map(|line| &line.commands)
    }

    /// The calls of FileCheck whose flags can be read.
    fn calls(&self) -> impl Iterator<Item = (&Command, FileCheckOptions)> {
        self.commands().filter_map(|command| Some((command, command.file_check_call()?.options)))
    }
}

pub(crate) fn check(tree: &Tree) -> Vec<Finding> {
    let text = tree.text(tree.range());
    let test = Test { text: &text, run_lines: lit::run_lines(&text) };
    if test.run_lines.is_empty() {
        return Vec::new();
    }
    let (mut findings, strays) = directives::check(&test);
    findings.extend(prefixes::check(&test, &strays));
    findings.extend(variables::check(&test));
    findings.extend(passes::check(&test, Language::of(tree)));
    findings.extend(annotations::check(&test));
    findings
}

/// False if [`check`] surely finds the same once the lines `old` have become `new`. Neither holds a RUN line.
pub(crate) fn may_differ(run_lines: &[RunLine], old: &str, new: &str) -> bool {
    let calls = run_lines.iter().flat_map(|line| &line.commands).filter_map(Command::file_check_call);
    let options: Vec<_> = calls.map(|call| call.options).collect();
    let prefixes = options.iter().flat_map(FileCheckOptions::check_prefixes);
    let mut marks = prefixes.chain(["{{", "FileCheck", "check-prefix"]);
    marks.any(|mark| old.contains(mark) || new.contains(mark))
        || [old, new].into_iter().any(directives::has_keyword)
        || !passes::dialects_in(old).eq(passes::dialects_in(new))
}
