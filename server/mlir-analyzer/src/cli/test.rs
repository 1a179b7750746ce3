use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use super::Outcome;
use super::files::{self, Found, Input};
use super::report::text;
use super::test_update::{self, Change};
use super::values::Format;
use crate::child::Children;
use crate::lines::{Encoding, Lines};
use crate::testing::{self, Runner, Verdict};
use crate::tools::{self, Cancel, Tools};
use crate::workspace::Project;

const MAX_LOG_LINES: usize = 30;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, folders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    update: test_update::Arguments,
    #[command(flatten)]
    tool: tools::Flag,
}

struct Tested {
    verdict: Verdict,
    /// What to print, with its last line break.
    report: String,
    change: Change,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    arguments.update.validate()?;
    let Found { files: paths, troubles } = files::expand(&arguments.paths);
    let (tools, children) = (arguments.tool.tools()?, Children::new(rayon::current_num_threads()));
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} tests{msg}")?;
    let (progress, failed) = (ProgressBar::new(paths.len() as u64).with_style(style), AtomicUsize::new(0));
    let test = |path: &PathBuf| {
        let tested = test_file(path, arguments, &tools, &children);
        if tested.as_ref().is_ok_and(|tested| tested.verdict == Verdict::Fail) {
            progress.set_message(format!(", {} failed", failed.fetch_add(1, Ordering::Relaxed) + 1));
        }
        progress.inc(1);
        tested
    };
    let results: Vec<_> = paths.par_iter().with_max_len(1).map(test).collect();
    progress.finish_and_clear();

    let (mut outcome, mut verdicts, mut stdout) = (Outcome::Fine, Vec::new(), anstream::stdout().lock());
    let mut updated = 0;
    for result in troubles.into_iter().map(Err).chain(results) {
        match result {
            Ok(Tested { verdict, report, change }) => {
                stdout.write_all(report.as_bytes())?;
                match change.write() {
                    Ok(is_written) => updated += usize::from(is_written),
                    Err(error) => outcome = super::complain(&error),
                }
                verdicts.push(verdict);
            }
            Err(error) => outcome = super::complain(&error),
        }
    }
    stdout.flush()?;
    let [passed, failed, skipped] =
        [Verdict::Pass, Verdict::Fail, Verdict::Skip].map(|wanted| verdicts.iter().filter(|it| **it == wanted).count());
    if arguments.format == Format::Text {
        let updated = if updated > 0 { format!("; {updated} updated") } else { String::new() };
        say!("{passed} passed, {failed} failed, {skipped} skipped{updated}");
    }
    Ok(outcome.max(if failed > 0 { Outcome::Errors } else { Outcome::Fine }))
}

fn test_file(path: &Path, arguments: &Arguments, tools: &Tools, children: &Children) -> Result<Tested> {
    let (language, mut input) = (Project::of_file(path)?.language, Input::read(path, children)?);
    let runner = Runner { children, tools, language, cancel: &Cancel::default() };
    let mut outcome = match &input.unreadable {
        Some(cause) => testing::Outcome::skipped(cause.message.clone(), Some(cause.range)),
        None => runner.run(path, &input.text, None),
    };
    let change = arguments.update.change(&runner, path, &mut input, &mut outcome)?;
    let lines = Lines::new(&input.text, Encoding::Characters);
    let report = match arguments.format {
        Format::Text => change.for_people(&input.name) + &for_people(&input, &lines, &outcome),
        Format::Json => for_programs(&input, &lines, &outcome, &change),
    };
    Ok(Tested { verdict: outcome.verdict, report, change })
}

fn for_programs(input: &Input, lines: &Lines, outcome: &testing::Outcome, change: &Change) -> String {
    let mut entry = json!({"file": input.name, "verdict": outcome.verdict});
    if let Some(problem) = outcome.problems.first() {
        entry["message"] = problem.message.as_str().into();
        if let Some(range) = problem.range {
            entry["line"] = lines.line_and_column(range.start()).0.into();
        }
    }
    change.add_to(&mut entry);
    format!("{entry}\n")
}

fn for_people(input: &Input, lines: &Lines, outcome: &testing::Outcome) -> String {
    let describe = |problem: &testing::Problem| match outcome.verdict {
        Verdict::Skip => {
            let line = problem.range.map(|range| format!(":{}", lines.line_and_column(range.start()).0));
            format!("skipped {}{}: {}\n", input.name, line.unwrap_or_default(), printable(&problem.message))
        }
        _ => format!("{}\n\n", text::refusal(input, lines, &problem.message, problem.range)),
    };
    let mut report = outcome.problems.iter().map(describe).join("");
    // An error that is shown above takes three lines of the log.
    if outcome.verdict == Verdict::Fail && outcome.log.lines().count() > 3 * outcome.problems.len() {
        let shown = outcome.log.lines().take(MAX_LOG_LINES).map(|line| format!("  {}\n", printable(line))).join("");
        report += &format!("The tool printed:\n{shown}\n");
    }
    report
}

/// A test's text must not steer the terminal.
pub(super) fn printable(line: &str) -> String {
    line.replace(|character: char| character.is_control() && character != '\t', "\u{fffd}")
}
