//! Finds deadlocks and other protocol faults by executing a program abstractly on all its ranks.
//!
//! `compile` reads the text, `rank` executes it on the values of `data`, and `network` has `matching` play the ranks'
//! calls against each other. That is one `run`. `scenarios` varies its `assumptions`, and `sizes` its number of ranks.
//! Each rule stands in the file that detects it.

mod assumptions;
mod compile;
mod data;
mod entry;
pub mod matching;
mod network;
pub mod rank;
mod rounds;
mod run;
pub mod scenarios;
pub mod sizes;
#[cfg(test)]
pub(crate) mod tests;
pub mod timeline;
mod trace;
mod verdict;

use ir::Op;
use itertools::Itertools;
use program::Budget;
use rules::settings::Settings;
use rules::{Context, Finding, Severity, Verdict};
use syntax::TextRange;

use self::entry::{Entry, Program};
use self::run::{Run, Subject};
use self::sizes::{Extent, Survey};
use super::CallKind;
use super::rules::invalid_tag::INVALID_TAG;
use super::rules::unnamed_library;

/// The bound on the work of one check.
const STEPS: usize = 3_000_000;

/// The calls that pass a number whose meaning depends on the library.
type Sentinels = Vec<(Op, Finding)>;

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
    let (program, settings) = (Program::of(&[root], cx.settings), cx.settings);
    let Some(entry) = program.entries.first() else { return };
    let (findings, verdict) = {
        let is_cancelled = || cx.is_cancelled();
        let subject = Subject { program: &program, entry, budget: &Budget::new(STEPS, &is_cancelled) };
        let (mut findings, sentinels, verdict) = analyze(subject, Extent::AllSizes);
        let mut unnamed = unnamed(&program, sentinels, settings);
        if !unnamed.is_empty() {
            // An error keeps a program from running, so none rests on data.
            let errors = errors_of(&program, settings, &is_cancelled);
            let is_error = |finding: &Finding| errors.iter().any(|error| error.range == finding.range);
            unnamed.iter_mut().filter(|it| !is_error(it)).for_each(|finding| finding.severity = Severity::Warning);
            unnamed.extend(errors);
        }
        // What is wrong with such a number depends on the library that the run happened to take.
        let judges_number = |it: &Finding| it.rule == &rank::peers::RANK_OUT_OF_RANGE || it.rule == &INVALID_TAG;
        findings.retain(|it| !judges_number(it) || unnamed.iter().all(|other| other.range != it.range));
        findings.extend(unnamed);
        (run::distinct(findings), verdict)
    };
    findings.into_iter().for_each(|finding| _ = cx.add(finding));
    cx.conclude(verdict);
}

fn analyze(subject: Subject<'_>, extent: Extent) -> (Vec<Finding>, Sentinels, Verdict) {
    if subject.entry.is_whole_program {
        let survey = Survey::new(subject, extent);
        let sentinels = survey.chosen().map(|run| run.sentinels.clone()).unwrap_or_default();
        return (survey.findings(), sentinels, verdict::of_program(subject, &survey));
    }
    let (outcomes, cut) = run::of_fragment(subject);
    let sentinels = outcomes.iter().flat_map(|outcome| outcome.sentinels.clone()).collect();
    let findings = run::distinct(outcomes.into_iter().flat_map(|outcome| outcome.findings));
    let verdict = verdict::of_fragment(subject, &findings, cut.as_ref());
    (findings, sentinels, verdict)
}

/// The only errors that following a program can show: numbers whose meaning depends on a library that is not named.
pub fn errors(piece: &Op, settings: &Settings, is_cancelled: &dyn Fn() -> bool) -> Vec<Finding> {
    errors_of(&Program::new(piece, settings), settings, is_cancelled)
}

fn errors_of(program: &Program, settings: &Settings, is_cancelled: &dyn Fn() -> bool) -> Vec<Finding> {
    let (budget, mut sentinels) = (Budget::new(STEPS, is_cancelled), Vec::new());
    for entry in program.entries.iter().filter(|entry| entry.abis.len() > 1) {
        let entry = &Entry { follows_data: false, ..entry.clone() };
        sentinels.extend(analyze(Subject { program, entry, budget: &budget }, Extent::OneSize).1);
    }
    unnamed(program, sentinels, settings)
}

fn unnamed(program: &Program, sentinels: Sentinels, settings: &Settings) -> Vec<Finding> {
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
    let (entry, budget) = (entry_around(&program, op)?, Budget::new(STEPS, &|| false));
    Survey::new(Subject { program: &program, entry, budget: &budget }, Extent::OneSize).into_chosen()
}

/// That of the whole program that holds `op`, or else of the first one in its piece.
fn entry_around<'a>(program: &'a Program, op: &Op) -> Option<&'a Entry> {
    let whole = program.entries.iter().filter(|entry| entry.is_whole_program);
    whole.min_by_key(|entry| !program.functions[entry.function].op.range().contains_range(op.range()))
}

fn with_ranks(size: usize) -> String {
    format!("with {}", ir::count(size, "rank"))
}
