//! The block sizes to try where the file gives none. A fault stands only if it shows with all that suit the kernel.

use itertools::Itertools;

use super::kernel::{Input, Kernel, Setup};
use super::memory::Space;
use super::outcome::{Fault, Fit, Gap, Outcome, Suspect};
use crate::race::{Race, RaceKind};

/// For one, two and three axes. The findings that are shown are those of the first size that suits.
const USUAL: [&[&[i64]]; 3] = [
    &[&[64], &[32], &[256], &[128], &[16], &[8], &[4], &[512], &[1024]],
    &[&[16, 16], &[8, 8], &[32, 32], &[4, 4], &[32, 8], &[64, 4]],
    &[&[4, 4, 4], &[8, 8, 8]],
];
const OBLONG: [[i64; 2]; 7] = [[16, 4], [32, 4], [16, 8], [32, 16], [8, 4], [4, 16], [8, 32]];
/// Fewer threads may be too few to part at a guard, or to come upon the right data.
const FEW_THREADS: i64 = 32;

pub(super) struct Guesses {
    /// The usual sizes, and those of the kernel's workgroup memory.
    likely: Vec<Vec<i64>>,
    /// For where none of those suits: oblong blocks, the kernel's constants, and the smallest sizes.
    others: Vec<Vec<i64>>,
}

impl Guesses {
    pub(super) fn of(kernel: &Kernel, setup: &Setup, axes: usize) -> Self {
        let shapes = setup.inputs.iter().filter_map(|(_, input)| match input {
            Input::Buffer(buffer) if buffer.space == Space::Workgroup && buffer.sizes.len() == axes => {
                buffer.sizes.iter().rev().map(|size| size.constant().filter(|size| *size > 2)).collect()
            }
            _ => None,
        });
        let likely = USUAL[axes - 1].iter().map(|sizes| sizes.to_vec()).chain(shapes.take(2)).unique().collect_vec();
        let constants =
            kernel.functions[0].constants.iter().map(|(_, number)| *number).filter(|it| (3..1024).contains(it));
        // Code may name the last thread, or the last cell of a halo.
        let near_constants = constants.sorted().rev().flat_map(|number| [number, number + 1, number - 1]);
        let is_new = |sizes: &Vec<i64>| !likely.contains(sizes);
        let named = near_constants.unique().map(|size| vec![size; axes]).filter(is_new).take(9);
        let oblong = OBLONG.into_iter().filter(|_| axes == 2).map(Vec::from).filter(is_new);
        Self { others: oblong.chain(named).chain([vec![2; axes], vec![1; axes]]).unique().collect(), likely }
    }

    pub(super) fn search(&self, run: impl Fn(&[i64]) -> Option<Outcome>) -> Option<Outcome> {
        let (mut suited, mut misfits) = (None::<Outcome>, Vec::<Outcome>::new());
        for guesses in [&self.likely, &self.others] {
            for outcome in guesses.iter().filter_map(|sizes| run(sizes)) {
                match &mut suited {
                    _ if outcome.fit != Fit::Suited => misfits.push(outcome),
                    Some(first) => compare(first, &outcome),
                    None => suited = Some(outcome),
                }
                if suited.as_ref().is_some_and(|first| first.suspects.is_empty()) {
                    break;
                }
            }
            if let Some(mut suited) = suited {
                // A single thread meets nobody, so it vouches for nothing.
                let usual = misfits.iter().flat_map(|misfit| &misfit.suspects).next();
                if let Some(suspect) = usual.filter(|_| threads(&suited) == 1) {
                    suited.note_gap_at(suspect.fault.place(), Gap::Unconfirmed);
                }
                return Some(suited);
            }
        }
        self.common_to(misfits)
    }

    /// What goes wrong whatever the size. Along one axis we have tried enough sizes to tell that none fills the memory.
    fn common_to(&self, mut misfits: Vec<Outcome>) -> Option<Outcome> {
        let has_one_axis = self.likely[0].len() == 1;
        let stays_inside = |outcome: &Outcome| has_one_axis && outcome.fit == Fit::TooSmall;
        let largest = misfits
            .iter()
            .enumerate()
            .filter(|(_, it)| stays_inside(it))
            .max_by_key(|(_, it)| (threads(it) as u64).is_power_of_two().then(|| threads(it)));
        let position = largest.map_or(0, |(position, _)| position);
        let mut first = (!misfits.is_empty()).then(|| misfits.remove(position))?;
        let is_unwritten = |suspect: &Suspect| matches!(suspect.fault, Fault::Unwritten(_));
        let is_inside = stays_inside(&first);
        first.confirm(|suspect| {
            let is_in = |other: &Outcome| match suspect.fault {
                Fault::Unwritten(_) => !stays_inside(other) || other.suspects.iter().any(is_unwritten),
                _ => other.shows(suspect) || threads(other) == 1 && suspect.fault.is_race(),
            };
            (is_inside || !is_unwritten(suspect)) && misfits.iter().all(is_in)
        });
        Some(first)
    }
}

fn threads(outcome: &Outcome) -> i64 {
    outcome.block.iter().product()
}

/// Drops the suspects of `first` that `other` is free of, unless it is the less likely size or just had less luck.
fn compare(first: &mut Outcome, other: &Outcome) {
    let is_smaller = threads(other) < threads(first);
    let has_few = threads(other) < FEW_THREADS && threads(first) >= FEW_THREADS && !first.relies_on_guard;
    let is_wasteful =
        is_smaller && !first.relies_on_guard && (other.reaches_less_than(first) || other.fills_less_than(first));
    first.confirm(|suspect| {
        let is_luck = match &suspect.fault {
            Fault::Divergence(_) => has_few,
            Fault::OutOfBounds(fault) => has_few && fault.is_size_picked,
            Fault::Race(Race { kind: RaceKind::LostUpdate, .. }) if suspect.is_by_chance => is_smaller,
            Fault::Race(_) => has_few && (suspect.is_by_chance || other.has_silent_store),
            _ => false,
        };
        // Blocks that are larger than the kernel expects run into each other.
        let is_within_block = !matches!(&suspect.fault, Fault::Race(race) if race.spans_blocks);
        other.shows(suspect) || is_luck || is_wasteful && is_within_block
    });
}
