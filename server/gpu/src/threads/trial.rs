//! What one run assumes: the sizes of the launch, and a sample of the inputs that the file leaves open.

use itertools::Itertools;

use super::kernel::{Input, Kernel, Setup};
use super::number::Element;
use super::ops::Effects;
use super::value::{DATA, LIMIT, RAW, SIZE, Value, argument_mark, fraction, scramble};
use crate::host_value::HostValue;

/// Beyond the first block, the last and their neighbours, blocks run only while that is cheap.
const MAX_BLOCKS: usize = 16;
pub(super) const TINY_SIZE: i64 = 4;

/// Multiples of the number of threads. None divides the distance between two others, as a stride between offsets might.
const DISTINCT_FACTORS: [i64; 6] = [67, 149, 239, 353, 479, 617];

/// Unless a sample says otherwise, all open sizes are equal, flags are set, and the integers of a buffer are the numbers
/// from 0 in any order. That keeps the promises that callers usually make: a row is as long as its stride, a buffer as
/// long as its count, keys are unique, and weights are not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sample {
    /// Each size is the number of threads along the grid.
    Fitting,
    /// Each size is 3, so it ends within the first block. Flags are clear.
    Ragged,
    /// The data has negative numbers and repeats. Flags are clear.
    Mixed,
    /// Each size is a number that the kernel compares one with.
    Named(i64),
    /// Each size is [`TINY_SIZE`].
    Tiny,
    /// Each size is many times the number of threads.
    Huge,
    /// The same, and arguments are far from each other.
    Distinct,
    /// The data is sorted.
    Ascending,
}

#[derive(Clone, Copy)]
pub(super) struct Trial<'k> {
    pub(super) kernel: &'k Kernel,
    pub(super) setup: &'k Setup,
    pub(super) block: [i64; 3],
    /// Whether the block size is only one that we try.
    pub(super) is_guessed: bool,
    pub(super) subgroup: usize,
    pub(super) sample: Sample,
    /// Whether loops get much more time before they are cut short.
    pub(super) is_thorough: bool,
}

/// How sure we are that a launch has a block, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Existence {
    /// A guard in the kernel ends within it.
    Possible,
    /// The kernel has both a thread's id and its global id, which in a single block are the same.
    Likely,
    /// The kernel or its launch is written for several blocks along this axis.
    Expected,
    Certain,
}

impl Trial<'_> {
    pub(super) fn threads(&self) -> usize {
        self.block.iter().product::<i64>() as usize
    }

    pub(super) fn known_grid(&self, axis: usize) -> Option<i64> {
        self.setup.grid[axis].as_ref()?.constant().filter(|size| (1..=i64::from(i32::MAX)).contains(size))
    }

    /// An open size is 2 along the axes where blocks differ.
    pub(super) fn grid(&self) -> [i64; 3] {
        let guess = |axis| 1 + i64::from(self.kernel.effects.has(Effects::tells_blocks_apart(axis)));
        [0, 1, 2].map(|axis| self.known_grid(axis).unwrap_or_else(|| guess(axis)))
    }

    fn fitting_size(&self) -> i64 {
        self.grid().iter().zip(self.block).map(|(blocks, threads)| blocks * threads).fold(2, i64::max)
    }

    pub(super) fn size(&self) -> i64 {
        match self.sample {
            Sample::Fitting | Sample::Mixed | Sample::Ascending => self.fitting_size(),
            Sample::Ragged => self.block.iter().filter(|size| **size > 1).fold(3, |least, size| least.min(size - 1)),
            Sample::Named(size) => size,
            Sample::Tiny => TINY_SIZE,
            Sample::Huge | Sample::Distinct => 64 * self.fitting_size(),
        }
    }

    /// Whether host code can launch the kernel like this. A block size that it computes may be one of the sizes.
    pub(super) fn is_possible(&self) -> bool {
        let has_blocks = |size: &HostValue| self.evaluate(size, self.size()).is_none_or(|blocks| blocks > 0);
        let may_be_a_size = self.setup.block.iter().flatten().any(|size| size.constant().is_none());
        !matches!(self.sample, Sample::Ragged | Sample::Named(_))
            || !may_be_a_size && self.setup.grid.iter().flatten().all(has_blocks)
    }

    fn evaluate(&self, value: &HostValue, size: i64) -> Option<i64> {
        value.evaluate(Some(size), Some(size.max(self.fitting_size())))
    }

    /// `ordinal` tells it from the other integers that the kernel is given.
    pub(super) fn integer(&self, value: &HostValue, width: u32, ordinal: usize) -> Value {
        let size = match self.sample {
            Sample::Distinct => self.fitting_size() * DISTINCT_FACTORS[ordinal % DISTINCT_FACTORS.len()],
            _ => self.size(),
        };
        match (value.constant(), self.evaluate(value, size)) {
            (Some(constant), _) => Value::int(constant),
            _ if width == 1 => Value::int((!matches!(self.sample, Sample::Ragged | Sample::Mixed)).into())
                .with(SIZE | LIMIT | argument_mark(ordinal)),
            (_, Some(number)) => Value::int(ir::integer::wrap(number, width)).with(SIZE | argument_mark(ordinal)),
            _ => Value::UNKNOWN,
        }
    }

    /// What a cell of a buffer holds at first. `ordinal` is different for each cell that has been read.
    #[inline]
    pub(super) fn content(&self, element: Element, buffer: usize, address: i64, ordinal: i64) -> Value {
        let hash = scramble((buffer, address));
        let mixed = || match hash % 4 {
            0 | 1 => (hash >> 8) as i64 % 4,
            2 => (hash >> 8) as i64 % 200 - 100,
            _ => (hash >> 8) as i64 % (4 * self.fitting_size()).max(1000),
        };
        match (element, self.sample) {
            (Element::Integer(width), Sample::Mixed) => Value::int(ir::integer::wrap(mixed(), width)),
            (Element::Integer(width), _) => Value::int(ir::integer::wrap(ordinal, width)),
            (Element::Float(_), Sample::Mixed) => Value::float(mixed() as f64 / 4.0),
            (Element::Float(_), Sample::Ascending) => Value::float(address as f64 / self.fitting_size() as f64),
            (Element::Float(_), _) => Value::float(fraction(hash)),
            (Element::Other, _) => Value::stand_in(hash),
        }
        .with(DATA | RAW)
    }

    /// The blocks to run, of which the first few matter most.
    pub(super) fn blocks(&self) -> (Vec<([i64; 3], Existence)>, usize) {
        if matches!(self.sample, Sample::Ragged | Sample::Named(_)) {
            return (vec![([0; 3], Existence::Certain)], 1);
        }
        let grid = self.grid();
        let along = |axis: usize| match self.known_grid(axis) {
            Some(_) => Existence::Certain,
            None if self.setup.grid[axis].is_some() => Existence::Expected,
            None if self.kernel.effects.has(Effects::expects_blocks(axis)) => Existence::Expected,
            None if self.kernel.effects.has(Effects::names_thread(axis)) => Existence::Likely,
            None => Existence::Possible,
        };
        let with_existence =
            |id: [i64; 3]| (id, (0..3).filter(|axis| id[*axis] > 0).map(along).min().unwrap_or(Existence::Certain));
        let neighbours = (0..3).map(|axis| [0, 1, 2].map(|other| i64::from(other == axis && grid[axis] > 1)));
        let chosen = [[0; 3]].into_iter().chain(neighbours).chain([grid.map(|size| size - 1)]);
        let guarded = self.guarded_blocks().into_iter().map(|block| ([block, 0, 0], Existence::Possible));
        let is_meant = |block: &([i64; 3], Existence)| block.1 > Existence::Possible;
        let first = chosen.map(with_existence).filter(is_meant).collect_vec();
        // One that is only likely runs again, since its other faults do not count.
        let is_new =
            |block: &([i64; 3], Existence)| !first.iter().any(|it| it.0 == block.0 && it.1 > Existence::Likely);
        let first = first.iter().copied().chain(guarded.filter(is_new)).unique().collect_vec();
        let all = itertools::iproduct!(0..grid[2], 0..grid[1], 0..grid[0]).map(|(z, y, x)| with_existence([x, y, z]));
        let count = first.len();
        (first.into_iter().chain(all.take(MAX_BLOCKS).filter(is_meant)).unique().take(MAX_BLOCKS).collect(), count)
    }

    /// Without a grid, the blocks in which a global id passes one of the kernel's constants.
    fn guarded_blocks(&self) -> Vec<i64> {
        if self.known_grid(0).is_some() || !self.kernel.effects.has(Effects::tells_blocks_apart(0)) {
            return Vec::new();
        }
        let given = self.setup.inputs.iter().filter_map(|(_, input)| match input {
            Input::Integer(value, _) => value.constant(),
            _ => None,
        });
        let written = self.kernel.functions.iter().flat_map(|function| &function.constants).map(|(_, value)| *value);
        let width = self.block[0];
        let ends_within_a_block = |limit: &i64| (width + 1..0x1000_0000).contains(limit) && limit % width != 0;
        given.chain(written).filter(ends_within_a_block).map(|limit| limit / width).unique().take(2).collect()
    }
}
