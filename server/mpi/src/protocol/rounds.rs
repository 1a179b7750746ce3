//! Code that only some rounds of a loop run, such as a checkpoint at every hundredth step.
//!
//! A loop on unknown data is followed for a few rounds, which may never get to such code. So a run watches the branches
//! whose conditions are computed from numbers that change from round to round.

use ir::Op;
use program::{Action, Slot};
use rustc_hash::FxHashMap;
use syntax::TextSize;

use super::compile::{Function, Instruction, Region};
use super::data::{Value, hash};

/// How many of the values from which a condition is computed are watched.
const MAX_SOURCES: usize = 16;
const MAX_PERIOD: i64 = 256;

/// The branches on known conditions that a run has met since its first assumption, by the start of their names.
#[derive(Default)]
pub struct Branches(FxHashMap<TextSize, Branch>);

pub struct Branch {
    pub op: Op,
    /// For each arm, whether it may communicate and no rank has taken it.
    is_missed: Vec<bool>,
    /// The largest number that the condition is computed from, of those that a run can afford as its rounds.
    pub period: usize,
    sources: Vec<Slot>,
    /// For each rank, a hash of the sources at its first visit.
    first_seen: FxHashMap<usize, u64>,
    has_changed: bool,
}

impl Branches {
    /// Gives `false` if the op still has to be [added](Self::add).
    pub fn note(&mut self, op: &Op, rank: usize, arm: usize, values: &[Value]) -> bool {
        let Some(branch) = self.0.get_mut(&op.name_range().start()) else { return false };
        branch.is_missed[arm] = false;
        let numbers = branch.sources.iter().filter_map(|slot| values[*slot].int());
        let periods = numbers.clone().filter(|number| (0..=MAX_PERIOD).contains(number));
        branch.period = periods.fold(branch.period, |most, period| most.max(period as usize));
        let seen = numbers.fold(0, |all, number| hash((all, number)));
        branch.has_changed |= *branch.first_seen.entry(rank).or_insert(seen) != seen;
        true
    }

    /// `is_active` says of each arm whether it may communicate.
    pub fn add(&mut self, function: &Function, branch: &Instruction, is_active: Vec<bool>) {
        let sources = if is_active.contains(&true) { sources(function, branch) } else { Vec::new() };
        let (op, first_seen) = (branch.op.clone(), FxHashMap::default());
        let watched = Branch { op, is_missed: is_active, period: 0, sources, first_seen, has_changed: false };
        self.0.insert(branch.op.name_range().start(), watched);
    }

    /// The first branch that may take an arm in a later round which none of these runs took.
    pub fn unexplored<'b>(&'b self, runs: &[&Self]) -> Option<&'b Branch> {
        let is_missed = |place, arm: usize| runs.iter().all(|run| run.0.get(place).is_none_or(|it| it.is_missed[arm]));
        let open = self.0.iter().filter(|(place, branch)| {
            branch.has_changed && (0..branch.is_missed.len()).any(|arm| branch.is_missed[arm] && is_missed(*place, arm))
        });
        open.min_by_key(|(place, _)| **place).map(|(_, branch)| branch)
    }
}

/// The condition of a branch, and the values from which arithmetic computes it.
fn sources(function: &Function, branch: &Instruction) -> Vec<Slot> {
    let (mut operands_of, mut regions) = (FxHashMap::default(), Vec::<&Region>::from([&function.body]));
    while let Some(region) = regions.pop() {
        for instruction in region.iter().flat_map(|block| &block.instructions) {
            regions.extend(&instruction.regions);
            if matches!(instruction.action, Action::Integer(..) | Action::Cast { .. } | Action::Select | Action::Copy) {
                operands_of.extend(instruction.results.iter().map(|result| (*result, &instruction.operands)));
            }
        }
    }
    let (mut sources, mut next) = (Vec::from_iter(branch.operands.first().copied()), 0);
    while next < sources.len() && sources.len() < MAX_SOURCES {
        sources.extend(operands_of.get(&sources[next]).copied().into_iter().flatten());
        next += 1;
    }
    sources
}
