//! Finds deadlocks and other protocol faults by executing a program abstractly, once for each rank.
//!
//! `compile` reads the text, `rank` executes it into a trace, `matching` plays the traces against each other, and
//! `run` picks the number of ranks. Each rule stands in the file that detects it.

mod compile;
mod entry;
pub mod matching;
pub mod rank;
mod run;
#[cfg(test)]
mod tests;
pub mod timeline;
mod trace;

use ir::Op;
use itertools::Itertools;
use rules::settings::Settings;
use rules::{Context, Finding};
use syntax::TextRange;

use self::entry::{Entry, Program};
use self::run::Run;
use super::CallKind;
use super::rules::unnamed_library;
use program::Budget;

/// The bound on the work of one check.
const STEPS: usize = 3_000_000;

pub(super) fn check(cx: &mut Context<'_>, piece: &Op) {
    let program = Program::new(piece, cx.settings);
    // A function that only calls itself belongs to no entry.
    unnamed(&program, Vec::new(), cx.settings).into_iter().for_each(|finding| _ = cx.add(finding));
    for entry in &program.entries {
        let root = program.functions[entry.function].op.clone();
        cx.analyze(&root.clone(), [], move |cx| check_entry(cx, root));
    }
}

fn check_entry(cx: &mut Context<'_>, root: Op) {
    let program = Program::of(&[root], cx.settings);
    for finding in findings_of(&program, cx.settings, &|| cx.is_cancelled()) {
        cx.add(finding);
    }
    for entry in program.entries.iter().filter(|entry| entry.is_whole_program) {
        let subject = program.functions[entry.function].op.name_range();
        let run = run::most_informative_run(&program, entry, &Budget::new(STEPS, &|| false));
        let has_fault = run.as_ref().is_some_and(|run| !run.findings.is_empty());
        let size = run.as_ref().map_or("so far".into(), |run| with_ranks(run.traces.len()));
        let result = format!("{} {size}", if has_fault { "a fault" } else { "no deadlock" });
        let is_cut = run.is_none_or(|run| run.is_inconclusive());
        let stop = is_cut.then(|| rules::Stop { range: subject, cause: "A rank is not followed to its end.".into() });
        cx.conclude(rules::Verdict { subject, result, has_fault, details: Vec::new(), stop });
    }
}

/// Only a number whose meaning depends on an unnamed library is an error. All other findings are warnings.
pub fn findings(piece: &Op, settings: &Settings, is_cancelled: &dyn Fn() -> bool) -> Vec<Finding> {
    findings_of(&Program::new(piece, settings), settings, is_cancelled)
}

fn findings_of(program: &Program, settings: &Settings, is_cancelled: &dyn Fn() -> bool) -> Vec<Finding> {
    let budget = Budget::new(STEPS, is_cancelled);
    let (mut findings, mut sentinels) = (Vec::new(), Vec::new());
    for entry in &program.entries {
        if !entry.is_whole_program {
            for outcome in run::fragment_outcomes(program, entry, &budget) {
                findings.extend(outcome.findings);
                sentinels.extend(outcome.sentinels);
            }
        } else if let Some(run) = run::most_informative_run(program, entry, &budget) {
            findings.extend(run.findings);
            sentinels.extend(run.sentinels);
        }
    }
    run::distinct(findings.into_iter().chain(unnamed(program, sentinels, settings)))
}

fn unnamed(program: &Program, sentinels: Vec<(Op, Finding)>, settings: &Settings) -> Vec<Finding> {
    let chosen = program.functions.iter().flat_map(|function| unnamed_library::in_choices(&function.op, settings));
    let unnamed = (chosen.chain(sentinels).unique_by(|(op, _)| op.name_range()))
        .filter(|(op, _)| unnamed_library::is_unnamed(op, settings) && !unnamed_library::has_constant(op, settings));
    unnamed.map(|(_, finding)| finding).collect()
}

/// The names of the receives that a send's messages go to, or of the sends that a receive's come from.
pub fn partners(op: &Op, settings: &Settings) -> Vec<TextRange> {
    let is_message = CallKind::of(op).is_some_and(|kind| kind.is_send() || kind.is_receive());
    let Some(run) = is_message.then(|| run_around(op, settings)).flatten() else { return Vec::new() };
    let op_of = |id| &matching::event(&run.traces, id).op;
    let others = run.matching.partners.iter().filter(|(own, _)| op_of(**own) == op).map(|(_, other)| op_of(*other));
    others.map(|other| other.name_range()).unique().sorted_by_key(|range| range.start()).collect()
}

/// The function that starts the whole program around `op`.
pub fn main_around(op: &Op) -> Option<Op> {
    let program = Program::new(&Op::of(op.piece()), &Settings::default());
    Some(program.functions[entry_around(&program, op)?.function].op.clone())
}

fn run_around(op: &Op, settings: &Settings) -> Option<Run> {
    let program = Program::new(&Op::of(op.piece()), settings);
    run::most_informative_run(&program, entry_around(&program, op)?, &Budget::new(STEPS, &|| false))
}

/// That of the whole program that holds `op`, or else of the first one in its piece.
fn entry_around<'a>(program: &'a Program, op: &Op) -> Option<&'a Entry> {
    let whole = program.entries.iter().filter(|entry| entry.is_whole_program);
    whole.min_by_key(|entry| !program.functions[entry.function].op.range().contains_range(op.range()))
}

fn with_ranks(size: usize) -> String {
    format!("with {size} rank{}", if size == 1 { "" } else { "s" })
}
