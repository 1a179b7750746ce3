//! Runs a kernel, all threads of a block in lockstep, and finds where they get in each other's way.
//!
//! The run is concrete. What the file leaves open gets sample values (`trial`), and each value carries marks that tell
//! what it depends on (`value`). So a fault comes with a run that shows it, and the marks tell whether it could be an
//! artefact of the sample. `search` then has other runs confirm it.

mod access;
mod address;
mod conflicts;
mod control;
mod execute;
mod groups;
mod guesses;
mod jumps;
mod kernel;
mod loops;
mod machine;
mod memory;
mod number;
mod ops;
mod outcome;
mod poison;
mod search;
mod site;
mod skipping;
#[cfg(test)]
mod tests;
mod trial;
mod value;
mod verdict;
mod view;

use ir::Op;
use itertools::Itertools;
use rules::{Context, Stop, Verdict};

use self::kernel::Kernel;
pub(super) use self::memory::Space;
pub(super) use self::outcome::Fault;
use self::search::{MAX_THREADS, Search};
use super::launch::Launch;

/// How many different launches of one kernel are run.
const MAX_LAUNCHES: usize = 4;

pub(super) fn analyze(cx: &Context<'_>, op: &Op, launches: &[Launch]) -> (Vec<Fault>, Verdict) {
    let Some(kernel) = Kernel::compile(op) else {
        return (Vec::new(), verdict::unchecked(op, "The kernel is empty, unfinished or too large."));
    };
    let mut setups = Vec::new();
    for launch in launches.iter().map(Some).chain(launches.is_empty().then_some(None)) {
        let setup = kernel.setup(launch);
        if !setups.contains(&setup) {
            setups.push(setup);
        }
        if setups.len() > MAX_LAUNCHES {
            break;
        }
    }
    let is_cancelled = || cx.is_cancelled();
    let search = Search::new(&kernel, &is_cancelled);
    let runs = setups.iter().take(MAX_LAUNCHES).filter_map(|setup| Some((setup, search.launch(setup)?))).collect_vec();
    if runs.is_empty() {
        let cause = format!("Only blocks of 1 to {MAX_THREADS} threads and shuffles of up to 128 lanes are run.");
        return (Vec::new(), verdict::unchecked(op, &cause));
    }
    let mut verdict = verdict::of_runs(&kernel, &runs);
    if runs.len() < setups.len() {
        let cause = "Some launches of this kernel were not run, as they are too many or too large.".to_owned();
        verdict.stop.get_or_insert(Stop { range: verdict.subject, cause });
    }
    let faults = runs.into_iter().flat_map(|(_, outcome)| outcome.suspects).map(|suspect| suspect.fault);
    (faults.unique_by(Fault::place).collect(), verdict)
}
