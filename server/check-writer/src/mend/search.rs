//! Looks for the cheapest repairs with which a block passes.
//!
//! The line that FileCheck names is often not the one at fault: a line above may have matched the wrong op. So each
//! failure gives several repairs, and they are tried in the order of their total cost. Each must get FileCheck further.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use lit::{CheckKind, FailureKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::block::Block;
use super::repairs::{Cost, Repair, Site};
use crate::check::{Check, Trace};

/// How many ways of getting to one failure are followed up.
const WIDTH: usize = 3;

/// A repair is dropped if it costs this much more than one that has already got further.
const SLACK: Cost = 260;

const TRIES_PER_CHECK: usize = 40;

pub(super) struct Mended {
    pub checks: Vec<Check>,
    pub trace: Trace,
}

/// Fails only if FileCheck cannot be run. The inner error says why the block is left to its author.
pub(super) fn mend(block: &Block<'_>, checks: Vec<Check>) -> Result<Result<Mended, String>, String> {
    let (positive, mut tries) = (checks.iter().filter(|it| it.is_positive()).count(), TRIES_PER_CHECK * checks.len());
    // An alias goes with its last user, whose own block answers for the loss.
    let is_for_aliases = checks.iter().filter(|it| it.is_positive()).all(Check::defines_alias);
    // Each repair comes with the total cost, and with how far from the end its failure was.
    let mut repairs = vec![Some((Repair::none(checks), usize::MAX))];
    let mut queue = BinaryHeap::from([Reverse((0, 0))]);
    let (mut seen, mut followed) = (FxHashSet::default(), FxHashMap::<usize, usize>::default());
    // Each time that the search got further than ever: how far, at what cost, and the check that failed there.
    let mut records: Vec<(usize, Cost, Check)> = Vec::new();
    while let Some(Reverse((cost, number))) = queue.pop() {
        let (repair, before) = repairs[number].take().expect("a repair is queued once");
        let is_outdone = records.iter().find(|it| it.0 < before).is_some_and(|it| cost > it.1 + SLACK);
        if is_outdone || !seen.insert(repair.checks.clone()) {
            continue;
        }
        let trace = block.probe(&repair.checks)?;
        let Some((failed, kind)) = trace.failure else {
            return finish(
                block,
                Mended { checks: repair.checks, trace },
                2 * repair.lost > positive && !is_for_aliases,
            );
        };
        let check = &repair.checks[failed];
        let is_partly_met = matches!(check.kind, CheckKind::Count(_)) && !trace.matches[failed].is_empty();
        let distance = 2 * (repair.checks.len() - failed) - usize::from(is_partly_met);
        let is_record = records.last().is_none_or(|it| distance < it.0);
        // Some other repair might step around the forbidden text, and so hide what the test is there to catch.
        if kind == FailureKind::Excluded && (is_record || repair.is_obvious) {
            let rule = if check.kind == CheckKind::Not { block.quote(check) } else { "`--implicit-check-not`".into() };
            return Ok(Err(format!("the output has what {rule} forbids, and only you can allow that")));
        }
        records.extend(is_record.then(|| (distance, cost, check.clone())));
        let count = followed.entry(distance).or_default();
        if distance < before && *count < WIDTH && kind != FailureKind::Excluded {
            *count += 1;
            for next in Site::new(block, &repair.checks, &trace).repairs(failed) {
                queue.push(Reverse((cost + next.cost, repairs.len())));
                repairs.push(Some((Repair { lost: repair.lost + next.lost, ..next }, distance)));
            }
        }
        tries = match tries.checked_sub(1) {
            Some(left) => left,
            None => break,
        };
    }
    let stuck = &records.last().expect("the block failed at first").2;
    Ok(Err(match stuck.kind {
        CheckKind::Label if block.is_labels => format!("the function of {} is not in the output", block.quote(stuck)),
        _ => format!("found no way to mend {}", block.quote(stuck)),
    }))
}

/// A block that has lost most of its checks gets new ones for what its function has now.
fn finish(block: &Block<'_>, mended: Mended, is_gutted: bool) -> Result<Result<Mended, String>, String> {
    if !is_gutted || block.is_labels {
        return Ok(Ok(mended));
    }
    let checks = Site::new(block, &mended.checks, &mended.trace).filled();
    let trace = block.probe(&checks)?;
    if trace.failure.is_none() && checks.iter().any(Check::is_positive) {
        return Ok(Ok(Mended { checks, trace }));
    }
    let place = mended.checks.first().map_or_else(String::new, |first| format!(" near {}", block.quote(first)));
    Ok(Err(format!(
        "most of what is checked{place} is gone from the output; delete those lines to have new ones written"
    )))
}
