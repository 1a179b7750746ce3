//! What runs have found, and how far they got.

use ir::Op;
use syntax::TextRange;

use super::trial::Trial;
use super::value::Marks;
use crate::divergence::Divergence;
use crate::invalid_lane::InvalidLane;
use crate::out_of_bounds::OutOfBounds;
use crate::race::Race;
use crate::unwritten::Unwritten;

/// How many numbers that the kernel compares a size with get a run of their own.
const MAX_NAMED_SIZES: usize = 3;

pub(crate) enum Fault {
    Divergence(Divergence),
    Race(Race),
    OutOfBounds(OutOfBounds),
    InvalidLane(InvalidLane),
    Unwritten(Unwritten),
}

impl Fault {
    /// One place gets one finding.
    pub(super) fn place(&self) -> TextRange {
        match self {
            Self::Divergence(fault) => fault.call.as_ref().unwrap_or(&fault.op).name_range(),
            Self::Race(fault) => fault.second.op.name_range(),
            Self::OutOfBounds(fault) => fault.range,
            Self::InvalidLane(fault) => {
                let shuffle = &fault.origin.shuffle;
                shuffle.result_values().first().map_or_else(|| shuffle.range(), |value| value.range)
            }
            Self::Unwritten(fault) => fault.read.name_range(),
        }
    }

    pub(super) fn is_race(&self) -> bool {
        matches!(self, Self::Race(_))
    }
}

/// Why a fault may be an artefact of the sample, and so which other sample must show it too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    None,
    /// A size is part of an address.
    Size {
        is_stride: bool,
        /// Whether it is the end of a range that all blocks share out, and so is meant to be large.
        spans_grid: bool,
        /// Whether each address has a size that the other lacks, such as the offsets of a source and of a target.
        have_own_sizes: bool,
    },
    /// A size decides whether the access happens.
    Guard,
    /// It takes a small size that we picked, so a power of two must show it too.
    OpenSize,
    /// Sorted data might let only one thread through.
    Unsorted,
    /// It takes negative or repeated data, which callers may rule out unless one of these sites exists for such data.
    OddData([usize; 2]),
}

pub(super) struct Suspect {
    pub(super) fault: Fault,
    pub(super) doubt: Doubt,
    pub(super) buffer: Option<usize>,
    /// Whether that buffer has a settled size, which no index from the sample has left.
    pub(super) is_contained: bool,
    /// Whether it takes the right data, which a few threads may not have.
    pub(super) is_by_chance: bool,
}

impl Suspect {
    pub(super) fn new(fault: Fault) -> Self {
        Self { fault, doubt: Doubt::None, buffer: None, is_contained: false, is_by_chance: false }
    }

    pub(super) fn may_need_equal_sizes(&self) -> bool {
        matches!(self.doubt, Doubt::Size { have_own_sizes: true, .. })
    }

    /// Whether another run's suspect is the same mistake. With other sizes, a race may show at another access first.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let are_races = self.fault.is_race() && other.fault.is_race();
        let is_same_kind = std::mem::discriminant(&self.fault) == std::mem::discriminant(&other.fault);
        is_same_kind && self.fault.place() == other.fault.place() || are_races && self.buffer == other.buffer
    }
}

/// Why the result does not cover an op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    UnknownOp,
    UnknownCondition,
    UnknownCells,
    Waiting,
    Assertion,
    Budget,
    Unreached,
    /// It has a fault in some runs, but not in all.
    Unconfirmed,
    /// It has a fault with our data, which callers may rule out.
    LeftToData,
}

/// Whether a kernel seems to be written for a block size, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Suited,
    /// Cells stay unwritten.
    TooSmall,
    /// Threads leave a buffer.
    TooLarge,
    /// An assertion fails, or lanes or subgroups are missing.
    Refused,
}

pub(super) struct Outcome {
    pub(super) suspects: Vec<Suspect>,
    /// The first in the text.
    pub(super) gap: Option<(TextRange, Gap)>,
    pub(super) block: [i64; 3],
    pub(super) subgroup: usize,
    /// How many blocks ran.
    pub(super) blocks: usize,
    /// The marks of all conditions and addresses.
    pub(super) steering: Marks,
    /// Those of the addresses alone, with `SIZE` for a buffer of open size.
    pub(super) indexing: Marks,
    /// The sizes that were tried for those that the file leaves open.
    pub(super) sizes: Vec<i64>,
    /// The numbers that the kernel compares such a size with.
    pub(super) named_sizes: Vec<i64>,
    /// For each site.
    pub(super) is_reached: Vec<bool>,
    pub(super) has_cut_loop: bool,
    /// Whether the iterations that were cut would have told more.
    pub(super) lacks_iterations: bool,
    /// Whether a store was no race only because it changed nothing.
    pub(super) has_silent_store: bool,
    pub(super) fit: Fit,
    /// Whether only a small enough size would keep its threads within a buffer.
    pub(super) relies_on_guard: bool,
    /// The buffers that the first block has written in full.
    pub(super) filled: Vec<usize>,
    pub(super) work: usize,
}

impl Outcome {
    pub(super) fn new(trial: &Trial<'_>) -> Self {
        Self {
            suspects: Vec::new(),
            gap: None,
            block: trial.block,
            subgroup: trial.subgroup,
            blocks: 0,
            steering: 0,
            indexing: 0,
            sizes: vec![trial.size()],
            named_sizes: Vec::new(),
            is_reached: vec![false; trial.kernel.sites.all.len()],
            has_cut_loop: false,
            lacks_iterations: false,
            has_silent_store: false,
            fit: Fit::Suited,
            relies_on_guard: false,
            filled: Vec::new(),
            work: 0,
        }
    }

    pub(super) fn has_suspect_at(&self, place: TextRange) -> bool {
        self.suspects.iter().any(|known| known.fault.place() == place)
    }

    pub(super) fn add(&mut self, suspect: Suspect) {
        let place = suspect.fault.place();
        let is_known =
            |known: &Suspect| known.fault.place() == place && known.fault.is_race() == suspect.fault.is_race();
        if !self.suspects.iter().any(is_known) {
            self.suspects.push(suspect);
        }
    }

    pub(super) fn note_gap(&mut self, op: &Op, gap: Gap) {
        self.note_gap_at(op.name_range(), gap);
    }

    pub(super) fn note_gap_at(&mut self, range: TextRange, gap: Gap) {
        if self.gap.is_none_or(|(first, _)| range.start() < first.start()) {
            self.gap = Some((range, gap));
        }
    }

    pub(super) fn name_size(&mut self, size: i64) {
        if self.named_sizes.len() < MAX_NAMED_SIZES && (0..1 << 20).contains(&size) && !self.named_sizes.contains(&size)
        {
            self.named_sizes.push(size);
        }
    }

    pub(super) fn shows(&self, suspect: &Suspect) -> bool {
        self.suspects.iter().any(|own| own.is_like(suspect))
    }

    /// Whether this run leaves out code that the other one runs.
    pub(super) fn reaches_less_than(&self, other: &Self) -> bool {
        self.is_reached.iter().zip(&other.is_reached).all(|(own, other)| own <= other)
            && self.is_reached != other.is_reached
    }

    /// Whether this run leaves cells of a buffer unused that the other one fills.
    pub(super) fn fills_less_than(&self, other: &Self) -> bool {
        other.filled.iter().any(|buffer| !self.filled.contains(buffer))
    }

    /// Drops the suspects that `is_confirmed` rejects.
    pub(super) fn confirm(&mut self, mut is_confirmed: impl FnMut(&Suspect) -> bool) {
        let dropped: Vec<_> = self.suspects.extract_if(.., |suspect| !is_confirmed(suspect)).collect();
        dropped.iter().for_each(|suspect| self.note_gap_at(suspect.fault.place(), Gap::Unconfirmed));
    }

    /// A buffer's first race may be an artefact of equal sizes, and a later one real. So those in `found` are shown.
    pub(super) fn confirm_with_distinct_sizes(&mut self, mut found: Vec<Suspect>) {
        self.confirm(|suspect| !suspect.may_need_equal_sizes() || found.iter().any(|other| other.is_like(suspect)));
        for suspect in self.suspects.iter_mut().filter(|suspect| suspect.may_need_equal_sizes()) {
            if let Some(position) = found.iter().position(|other| other.is_like(suspect)) {
                suspect.fault = found.swap_remove(position).fault;
            }
        }
    }

    /// Adds what a run with another sample has found and reached.
    pub(super) fn absorb(&mut self, other: Self) {
        for suspect in other.suspects {
            let follows_from_race = |known: &Suspect| known.fault.is_race() && known.buffer == suspect.buffer;
            if !self.suspects.iter().any(follows_from_race) {
                self.add(suspect);
            }
        }
        // The other samples need not keep the promises that assertions state.
        other
            .gap
            .filter(|gap| gap.1 != Gap::Assertion)
            .into_iter()
            .for_each(|(range, gap)| self.note_gap_at(range, gap));
        self.is_reached.iter_mut().zip(other.is_reached).for_each(|(own, other)| *own |= other);
        self.sizes.extend(other.sizes);
        self.steering |= other.steering;
        self.indexing |= other.indexing;
        self.has_cut_loop |= other.has_cut_loop;
    }
}
