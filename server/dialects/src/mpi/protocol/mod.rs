//! Finds deadlocks and other protocol faults by executing a program abstractly, once for each rank.
//!
//! `program` compiles the text, `rank` executes it into a trace, `matching` plays the traces against each other, and
//! `run` picks the number of ranks. Each rule stands in the file that detects it.

mod budget;
mod entry;
pub mod matching;
mod program;
pub mod rank;
mod run;
#[cfg(test)]
mod tests;
pub mod timeline;
mod trace;

use ir::Op;
use itertools::Itertools;
use syntax::TextRange;

use self::budget::Budget;
use self::entry::Program;
use self::run::Run;
use super::Kind;
use crate::check::Context;
use crate::settings::Settings;

pub(super) fn check(cx: &mut Context<'_>, piece: &Op) {
    let program = Program::new(piece, cx.settings);
    let is_cancelled = || cx.is_cancelled();
    let budget = Budget::new(&is_cancelled);
    let findings = run::distinct(program.entries.iter().flat_map(|entry| match entry.is_whole_program {
        true => run::telling_run(&program, entry, &budget).map(|run| run.findings).unwrap_or_default(),
        false => run::fragment_findings(&program, entry, &budget),
    }));
    for finding in findings {
        let reported = cx.report(finding.rule, finding.range, "");
        *reported = finding;
    }
}

/// The names of the receives that a send's messages go to, or of the sends that a receive's come from.
pub fn partners(op: &Op, settings: &Settings) -> Vec<TextRange> {
    let is_message = Kind::of(op).is_some_and(|kind| kind.is_send() || kind.is_receive());
    let Some(run) = is_message.then(|| run_around(op, settings)).flatten() else { return Vec::new() };
    let op_of = |id| &matching::event(&run.traces, id).op;
    let others = run.matching.partners.iter().filter(|(own, _)| op_of(**own) == op).map(|(_, other)| op_of(*other));
    others.map(|other| other.name_range()).unique().sorted_by_key(|range| range.start()).collect()
}

/// The run of the whole program that holds `op`, or else of the first one in its piece.
fn run_around(op: &Op, settings: &Settings) -> Option<Run> {
    let program = Program::new(&op.other(op.piece()), settings);
    let whole = program.entries.iter().filter(|entry| entry.is_whole_program);
    let entry = whole.min_by_key(|entry| !program.functions[entry.function].op.range().contains_range(op.range()))?;
    run::telling_run(&program, entry, &Budget::new(&|| false))
}

fn with_ranks(size: usize) -> String {
    format!("with {size} rank{}", if size == 1 { "" } else { "s" })
}
