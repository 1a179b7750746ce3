//! Mistakes that make a lit test check less than it seems to, found without running it.
//!
//! Any RUN line bears on every directive, so these read the whole text. They run as one job when typing pauses, which
//! also spares a half-typed directive.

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
