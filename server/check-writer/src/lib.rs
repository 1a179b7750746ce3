//! Writes the CHECK lines that a lit test lacks, and mends those that no longer match.
//!
//! This crate only proposes lines. Whether they match is always for FileCheck to say, which is passed in with the
//! means to run the test, so nothing here does IO or needs LLVM.

mod check;
mod functions;
mod mend;
mod names;
mod offers;
mod output;
mod pattern;
mod prefixes;
mod source;
mod write;

use ir::Language;
use lit::{CheckResult, FileCheckOptions};
use syntax::TextSize;

pub use self::functions::{Function, functions};
pub use self::offers::{Offer, offers};

/// An output may hold line numbers, which change when lines are added.
const ROUNDS: usize = 3;

pub trait Tools {
    /// Runs the test. Fails with the reason if anything but FileCheck does.
    fn run(&self, text: &str) -> Result<Vec<Run>, String>;

    fn file_check(&self, checks: &str, input: &str, options: &FileCheckOptions) -> Result<CheckResult, String>;
}

/// A call of FileCheck whose directives are in the test.
pub struct Run {
    /// The section of `split-file` that has them, unless it is the whole test.
    pub section: Option<String>,
    pub options: FileCheckOptions,
    pub input: String,
    pub has_passed: bool,
}

pub struct Test<'a> {
    /// Without its folder, which is left out of patterns.
    pub file_name: &'a str,
    pub text: &'a str,
    pub language: &'static Language,
    pub tools: &'a dyn Tools,
}

/// A text with which the test has been run.
pub struct Update {
    pub text: String,
    /// Why the test still fails. If this is empty, it passes.
    pub left: Vec<String>,
}

/// Mends what fails, and writes all lines for a RUN line that has none. Given the places of functions, it writes
/// lines for those only. Fails with the reason why nothing can be done.
pub fn update(test: &Test<'_>, chosen: &[TextSize]) -> Result<Update, String> {
    let mut runs = test.tools.run(test.text)?;
    if runs.is_empty() {
        return Err("no RUN line gives this file to FileCheck".into());
    }
    let passed: Vec<_> = runs.iter().map(|run| run.has_passed).collect();
    let (mut text, mut left) = (test.text.to_owned(), Vec::new());
    for round in 0..ROUNDS {
        let mut new = text.clone();
        left.clear();
        for index in (0..runs.len()).filter(|index| !runs[*index].has_passed) {
            new = mend::mend(&Test { text: &new, ..*test }, &runs, index, &mut left)?;
        }
        if round == 0 {
            // Mending moves the functions, but keeps their order.
            let all = functions(&test.language.parse(test.text));
            let numbers: Vec<_> = (0..all.len()).filter(|it| chosen.contains(&all[*it].range.start())).collect();
            new = write::write(&Test { text: &new, ..*test }, &runs, &numbers)?;
        }
        new = prefixes::use_all(&new, &runs);
        if new == text {
            break;
        }
        text = new;
        runs = test.tools.run(&text).map_err(|reason| format!("the new lines would break the test: {reason}"))?;
    }
    if runs.iter().all(|run| run.has_passed) {
        return Ok(Update { text, left: Vec::new() });
    }
    let has_broken_one = runs.iter().zip(passed).any(|(run, had_passed)| had_passed && !run.has_passed);
    match left.is_empty() || has_broken_one {
        true if runs.len() > 1 => Err(prefixes::CONFLICT.into()),
        true => Err("found no CHECK lines with which the test passes".into()),
        false => Ok(Update { text, left }),
    }
}
