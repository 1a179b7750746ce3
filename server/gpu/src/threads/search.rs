//! Which runs are made, and which of their findings stand.
//!
//! Inputs are sampled, and a fault in any sample counts unless a caller's promise might rule it out. Sizes of blocks
//! and subgroups are guessed, and there a fault counts only if it shows with all sizes that suit the kernel.

use std::cell::{Cell, OnceCell};

use itertools::Itertools;

use super::guesses::Guesses;
use super::kernel::{Kernel, Setup};
use super::machine::Machine;
use super::ops::Effects;
use super::outcome::{Doubt, Fit, Gap, Outcome, Suspect};
use super::trial::{Sample, Trial};
use super::value::{DATA, LIMIT, SIZE};
use crate::host_value::HostValue;

pub(super) const MAX_THREADS: i64 = 1024;
/// The most usual one is first, since its findings are the ones that are shown.
const SUBGROUP_SIZES: [usize; 6] = [32, 64, 16, 8, 4, 128];

/// How many values all runs of a kernel may compute, and how many one quick and one thorough run.
const TOTAL_WORK: usize = 20_000_000;
const QUICK_WORK: usize = 2_000_000;
const THOROUGH_WORK: usize = 4_000_000;

pub(super) struct Search<'k> {
    kernel: &'k Kernel,
    is_cancelled: &'k dyn Fn() -> bool,
    work_left: Cell<usize>,
}

impl<'k> Search<'k> {
    pub(super) fn new(kernel: &'k Kernel, is_cancelled: &'k dyn Fn() -> bool) -> Self {
        Self { kernel, is_cancelled, work_left: Cell::new(TOTAL_WORK) }
    }

    /// `None` if the block or a shuffle has a size that we cannot run.
    pub(super) fn launch(&self, setup: &'k Setup) -> Option<Outcome> {
        let known = setup.block.each_ref().map(|size| size.as_ref().and_then(HostValue::constant));
        let is_open =
            |axis: &usize| known[*axis].is_none() && self.kernel.effects.has(Effects::tells_threads_apart(*axis));
        let open = (0..3).filter(is_open).collect_vec();
        let in_block = |sizes: &[i64]| {
            let mut block = known.map(|size| size.unwrap_or(1));
            open.iter().zip(sizes).for_each(|(axis, size)| block[*axis] = *size);
            let threads = block.iter().try_fold(1_i64, |all, size| all.checked_mul(*size).filter(|_| *size > 0));
            threads.filter(|threads| *threads <= MAX_THREADS)?;
            let (kernel, is_guessed) = (self.kernel, known.contains(&None));
            let sample = Sample::Fitting;
            self.in_any_subgroup(Trial { kernel, setup, block, is_guessed, subgroup: 1, sample, is_thorough: false })
        };
        if open.is_empty() { in_block(&[]) } else { Guesses::of(self.kernel, setup, open.len()).search(in_block) }
    }

    /// A kernel that tells subgroups apart is meant for several, so a size that makes just one clears it of no race.
    fn in_any_subgroup(&self, trial: Trial<'k>) -> Option<Outcome> {
        let (effects, threads) = (self.kernel.effects, trial.threads());
        let stated = self.kernel.subgroup_size.or((!effects.has(Effects::IN_SUBGROUPS)).then_some(SUBGROUP_SIZES[0]));
        let expects_several = effects.has(Effects::TELLS_SUBGROUPS_APART)
            || effects.has(Effects::SUBGROUP_BARRIER) && threads > SUBGROUP_SIZES[0];
        let is_too_wide = |subgroup: usize| expects_several && subgroup >= threads;
        let sizes = stated.map_or(SUBGROUP_SIZES.to_vec(), |size| vec![size]);
        let sizes = sizes.into_iter().sorted_by_key(|size| is_too_wide(*size));
        let mut runs = sizes.filter_map(|subgroup| self.with_samples(Trial { subgroup, ..trial }));
        let mut first = runs.next()?;
        let has_several = !is_too_wide(first.subgroup);
        while let Some(other) = (!first.suspects.is_empty()).then(|| runs.next()).flatten() {
            let hides_races = has_several && is_too_wide(other.subgroup);
            first.confirm(|suspect| other.shows(suspect) || hides_races && suspect.fault.is_race());
            first.fit = first.fit.min(other.fit);
        }
        if !has_several {
            first.fit = Fit::Refused;
        }
        Some(first)
    }

    fn with_samples(&self, trial: Trial<'k>) -> Option<Outcome> {
        let mut outcome = self.run(trial)?;
        let with = |sample| Some(Trial { sample, ..trial }).filter(Trial::is_possible).and_then(|it| self.run(it));
        let [tiny, huge, ascending] = [const { OnceCell::new() }; 3];
        let shown = |run: &OnceCell<Option<Outcome>>, sample, suspect: &Suspect| {
            let run = run.get_or_init(|| with(sample)).as_ref()?;
            run.suspects.iter().find(|other| other.is_like(suspect)).map(|other| other.is_contained)
        };
        if outcome.suspects.iter().any(Suspect::may_need_equal_sizes) {
            outcome.confirm_with_distinct_sizes(with(Sample::Distinct).map_or(Vec::new(), |run| run.suspects));
        }
        let steering = outcome.steering;
        let mut ragged = (steering & SIZE != 0).then(|| with(Sample::Ragged)).flatten();
        outcome.confirm(|suspect| match suspect.doubt {
            Doubt::None | Doubt::OddData(_) => true,
            Doubt::Guard => ragged.as_ref().is_some_and(|ragged| ragged.shows(suspect)),
            Doubt::OpenSize => shown(&tiny, Sample::Tiny, suspect).is_some(),
            Doubt::Unsorted => shown(&ascending, Sample::Ascending, suspect).is_some(),
            // No promise about a size helps if the smallest has the race too, or if the addresses cannot grow with it.
            Doubt::Size { is_stride: false, spans_grid: true, .. } if shown(&huge, Sample::Huge, suspect).is_some() => {
                true
            }
            Doubt::Size { is_stride, .. } => match shown(&tiny, Sample::Tiny, suspect) {
                Some(_) => !is_stride || shown(&huge, Sample::Huge, suspect).is_some(),
                None => shown(&huge, Sample::Huge, suspect) == Some(true),
            },
        });
        if let Some(ragged) = &mut ragged {
            let stands = |it: &Suspect| it.doubt == Doubt::OpenSize && shown(&tiny, Sample::Tiny, it).is_some();
            ragged.suspects.retain(|suspect| suspect.doubt == Doubt::None || stands(suspect));
        }
        let mixed = (steering & (DATA | LIMIT) != 0).then_some(Sample::Mixed);
        let others = mixed.into_iter().chain(outcome.named_sizes.clone().into_iter().map(Sample::Named));
        let was_reached = outcome.is_reached.clone();
        let stands = |suspect: &Suspect| match suspect.doubt {
            Doubt::OddData(sites) => sites.iter().any(|site| !was_reached[*site]),
            doubt => doubt == Doubt::None,
        };
        for other in ragged.into_iter().chain(others.filter_map(with).update(|other| other.suspects.retain(stands))) {
            outcome.absorb(other);
        }
        Some(outcome)
    }

    fn run(&self, trial: Trial<'k>) -> Option<Outcome> {
        let run = |trial, allowed: usize| {
            let outcome = Machine::run(trial, allowed.min(self.work_left.get()), self.is_cancelled)?;
            self.work_left.set(self.work_left.get() - outcome.work);
            Some(outcome)
        };
        let quick = run(trial, QUICK_WORK)?;
        if !quick.lacks_iterations || self.work_left.get() < TOTAL_WORK / 2 {
            return Some(quick);
        }
        let thorough = run(Trial { is_thorough: true, ..trial }, THOROUGH_WORK)?;
        let has_lost_faults = thorough.suspects.is_empty() && !quick.suspects.is_empty();
        Some(if has_lost_faults && matches!(thorough.gap, Some((_, Gap::Budget))) { quick } else { thorough })
    }
}
