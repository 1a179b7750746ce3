//! Says what the runs of a kernel have shown, and no more.

use ir::Op;
use itertools::Itertools;
use rules::{Stop, Verdict};

use super::kernel::{Kernel, Setup};
use super::ops::Effects;
use super::outcome::{Gap, Outcome};
use super::value::{DATA, ORDER, PICKED, SIZE};
use crate::host_value::HostValue;

pub(super) fn unchecked(kernel: &Op, cause: &str) -> Verdict {
    let stop = Stop { range: kernel.name_range(), cause: cause.to_owned() };
    let result = Verdict::NOT_CHECKED.to_owned();
    Verdict { subject: stop.range, result, has_fault: false, details: Vec::new(), stop: Some(stop) }
}

/// There is at least one run.
pub(super) fn of_runs(kernel: &Kernel, runs: &[(&Setup, Outcome)]) -> Verdict {
    let has_fault = runs.iter().any(|(_, outcome)| !outcome.suspects.is_empty());
    let shown = runs.iter().map(|(_, outcome)| outcome).filter(|outcome| outcome.suspects.is_empty() != has_fault);
    let threads = shown.map(|outcome| spell(outcome.block)).unique().join(" and ");
    let unit = if threads == "1" { "thread" } else { "threads" };
    let result = format!("{} with {threads} {unit}", if has_fault { "fault" } else { "no fault found" });
    let details = runs.iter().flat_map(|(setup, outcome)| details(kernel, setup, outcome)).unique().collect();
    let gaps = runs.iter().flat_map(|(setup, outcome)| outcome.gap.or_else(|| unreached(kernel, setup, outcome)));
    let stop =
        gaps.min_by_key(|(range, _)| range.start()).map(|(range, gap)| Stop { range, cause: cause(gap).to_owned() });
    Verdict { subject: kernel.functions[0].op.name_range(), result, has_fault, details, stop }
}

/// `64`, or `16x16`.
fn spell(sizes: [i64; 3]) -> String {
    sizes[..=sizes.iter().rposition(|size| *size > 1).unwrap_or(0)].iter().join("x")
}

fn count(sizes: &[Option<HostValue>; 3]) -> Option<i64> {
    sizes.iter().try_fold(1_i64, |all, size| all.checked_mul(size.as_ref()?.constant()?))
}

/// An access that no run made, although another input or block might.
fn unreached(kernel: &Kernel, setup: &Setup, outcome: &Outcome) -> Option<(syntax::TextRange, Gap)> {
    let is_exhaustive = outcome.steering & PICKED == 0
        && count(&setup.grid) == Some(outcome.blocks as i64)
        && count(&setup.block).is_some()
        && !outcome.has_cut_loop;
    let site = outcome.is_reached.iter().position(|is_reached| !is_reached).filter(|_| !is_exhaustive)?;
    Some((kernel.sites.all[site].op.name_range(), Gap::Unreached))
}

fn details(kernel: &Kernel, setup: &Setup, outcome: &Outcome) -> Vec<String> {
    let (blocks, sizes) = (outcome.blocks, outcome.sizes.iter().sorted().dedup().join(", "));
    let grid = match count(&setup.grid) {
        Some(1) => "The only block was run.".to_owned(),
        Some(2) if blocks == 2 => "Both blocks were run.".to_owned(),
        Some(all) if all == blocks as i64 => format!("All {all} blocks were run."),
        Some(all) => format!("Of the {all} blocks, the run covers {blocks}."),
        None if blocks == 1 => "The grid's size is not given. The first block was run.".to_owned(),
        None => format!("The grid's size is not given. {blocks} blocks were run."),
    };
    let is_subgroup_open = kernel.subgroup_size.is_none() && kernel.effects.has(Effects::IN_SUBGROUPS);
    let assumed = [
        (outcome.indexing & PICKED != 0, "indices are in bounds where that depends on sizes or data"),
        (outcome.indexing & DATA != 0, "indices from data keep threads apart"),
        (outcome.steering & ORDER != 0, "an atomic update orders the accesses that depend on its result"),
    ];
    let assumed = assumed.into_iter().filter_map(|(applies, clause)| applies.then_some(clause)).join("; ");
    [
        (count(&setup.block).is_none(), format!("The block size is not given: {} is a guess.", spell(outcome.block))),
        (true, grid),
        (is_subgroup_open, format!("The subgroup size is not given: {} is a guess.", outcome.subgroup)),
        (outcome.steering & SIZE != 0, format!("The sizes that the kernel is given were sampled: {sizes}.")),
        (outcome.steering & DATA != 0, "Conditions or indices depend on data, which was sampled.".to_owned()),
        (outcome.has_cut_loop, "Of a long loop, only some iterations were run.".to_owned()),
        (!assumed.is_empty(), format!("Taken on trust: {assumed}.")),
    ]
    .into_iter()
    .filter_map(|(applies, sentence)| applies.then_some(sentence))
    .collect()
}

fn cause(gap: Gap) -> &'static str {
    match gap {
        Gap::UnknownOp => "The analysis does not follow this op, so it checks nothing that may depend on it.",
        Gap::UnknownCondition => "What decides this op is unknown, so the code under it was skipped.",
        Gap::UnknownCells => "It is unknown which cells this op touches.",
        Gap::Waiting => "This loop waits for an atomic update, which may order the accesses after it.",
        Gap::Assertion => "This assertion fails with the sizes that were tried.",
        Gap::Budget => "The run reached its limit of work here.",
        Gap::Unreached => "No block and no input that was tried reaches this op.",
        Gap::Unconfirmed => "This goes wrong with some of the sizes and inputs that were tried, but not with all.",
        Gap::LeftToData => "This races or leaves its buffer with the data that was tried. Other data may avoid that.",
    }
}
