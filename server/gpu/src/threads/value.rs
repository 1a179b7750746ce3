//! What a thread holds in a slot: a number, with marks that tell where it comes from.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

/// A set of the constants below. A result has the marks of its operands.
pub(super) type Marks = u32;

pub(super) const THREAD: Marks = 1;
/// It depends on the block's id, in a grid of several blocks.
pub(super) const BLOCK: Marks = 1 << 1;
/// It depends on a number that the kernel is given, and for which we picked a value.
pub(super) const SIZE: Marks = 1 << 2;
/// Such a number scales it, so a larger one might keep threads apart.
pub(super) const STRIDE: Marks = 1 << 3;
/// It compares such a number with something that is the same in each block, so callers may promise the outcome.
pub(super) const LIMIT: Marks = 1 << 4;
/// It depends on the contents that we picked for a buffer.
pub(super) const DATA: Marks = 1 << 5;
/// It is such a content, unchanged.
pub(super) const RAW: Marks = 1 << 6;
/// It depends on the order in which atomic updates happen.
pub(super) const ORDER: Marks = 1 << 7;
/// Of an access: it happens under a condition on data.
pub(super) const GUARDED: Marks = 1 << 8;
/// The number only stands in for the true one. Equal computations give equal stand-ins.
pub(super) const INEXACT: Marks = 1 << 9;
/// The number means nothing.
pub(super) const UNKNOWN: Marks = 1 << 10;
/// It is inexact or unknown because a loop was cut short.
pub(super) const CUT: Marks = 1 << 11;
/// It is unspecified on a device too. The number is an index among the machine's poisons.
pub(super) const POISON: Marks = 1 << 12;
/// The number is an index among the views.
pub(super) const VIEW: Marks = 1 << 13;
/// The number is an index among the vectors. A vector whose lanes are equal is held as one of them.
pub(super) const LANES: Marks = 1 << 14;
/// Which picked numbers it depends on: the lowest bits for arguments, and the others for dimensions of buffers.
pub(super) const SOURCES: Marks = !0 << 15;
/// All of them together stand for a number that has no mark of its own.
pub(super) const ARGUMENTS: Marks = 0b11_1111 << 15;
pub(super) const PICKED: Marks = SIZE | DATA;

/// Arguments share their marks in turn.
pub(super) fn argument_mark(ordinal: usize) -> Marks {
    1 << (ARGUMENTS.trailing_zeros() as usize + ordinal % ARGUMENTS.count_ones() as usize)
}

/// Each dimension has a mark of its own while those last.
pub(super) fn dimension_mark(ordinal: u32) -> Marks {
    Marks::checked_shl(1, (SOURCES & !ARGUMENTS).trailing_zeros().saturating_add(ordinal)).unwrap_or(ARGUMENTS)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Value {
    /// An integer as [`ir::integer`] holds it, or the bits of an `f64`.
    pub(super) bits: i64,
    pub(super) marks: Marks,
}

/// A well-mixed hash, which is the same in every run.
pub(super) fn scramble(key: impl Hash) -> u64 {
    let hash = FxBuildHasher.hash_one(key);
    let hash = (hash ^ hash >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ hash >> 29
}

/// A number from 0 up to 1.
pub(super) fn fraction(hash: u64) -> f64 {
    (hash >> 11) as f64 / (1_u64 << 53) as f64
}

impl Value {
    pub(super) const UNKNOWN: Self = Self { bits: 0, marks: UNKNOWN };

    pub(super) const fn int(bits: i64) -> Self {
        Self { bits, marks: 0 }
    }

    pub(super) fn float(number: f64) -> Self {
        Self::int(number.to_bits() as i64)
    }

    pub(super) fn stand_in(key: impl Hash) -> Self {
        Self::float(fraction(scramble(key))).with(INEXACT)
    }

    pub(super) fn as_float(self) -> f64 {
        f64::from_bits(self.bits as u64)
    }

    pub(super) fn with(self, marks: Marks) -> Self {
        Self { marks: self.marks | marks, ..self }
    }

    /// Whether it has any of these.
    pub(super) fn has(self, marks: Marks) -> bool {
        self.marks & marks != 0
    }

    pub(super) fn is_exact(self) -> bool {
        !self.has(UNKNOWN | INEXACT | VIEW | LANES)
    }

    /// Whether the file alone decides it.
    pub(super) fn is_settled(self) -> bool {
        self.is_exact() && !self.has(PICKED)
    }

    /// The result of an op on `operands`. `compute` gives `None` where it is undefined.
    #[inline]
    pub(super) fn derive(operands: &[Self], compute: impl FnOnce() -> Option<Self>) -> Self {
        let marks = operands.iter().fold(0, |marks, operand| marks | operand.marks) & !RAW;
        if marks & (UNKNOWN | VIEW | LANES) == 0 {
            return compute().unwrap_or(Self::UNKNOWN).with(marks);
        }
        let poison = operands.iter().find(|operand| operand.has(POISON));
        Self { bits: poison.map_or(0, |poison| poison.bits), marks: marks & !(VIEW | LANES) | UNKNOWN }
    }

    /// The same, except that its use is no fault.
    pub(super) fn excused(self) -> Self {
        Self { marks: self.marks & !POISON, ..self }
    }
}

/// A value for every thread. What an inactive thread has is never read.
#[derive(Clone)]
pub(super) enum Values {
    Same(Value),
    Each(Rc<Vec<Value>>),
}

impl Values {
    pub(super) const UNKNOWN: Self = Self::Same(Value::UNKNOWN);

    #[inline]
    pub(super) fn of(&self, thread: usize) -> Value {
        match self {
            Self::Same(value) => *value,
            Self::Each(values) => values[thread],
        }
    }
}
