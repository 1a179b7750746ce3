//! When a fault on a way that may never be taken is still certain.
//!
//! In `for i in 0..9 { if i < n { m[i] } }` the unknown condition may be what keeps `i` in range. In
//! `if rank == 0 { for i in 0..9 { m[i] } }` it cannot be. So each loop and call under way is a level, and each value
//! knows with which levels it varies. An unknown condition casts doubt on the levels that it varies with.

use std::ops::{BitOr, BitOrAssign};

use ir::Op;

use crate::number::{Number, Unknowns};

/// How many of the latest conditions are searched.
const MAX_GUARDS: usize = 32;
/// How far below `and`, `or` and the like a comparison is looked for.
const MAX_GUARD_DEPTH: usize = 4;

/// A set of levels by their depth. The deepest ones share a bit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Levels(u64);

impl Levels {
    pub fn at(depth: usize) -> Self {
        Self(1 << depth.min(63))
    }

    /// All that are less deep.
    pub fn outside(depth: usize) -> Self {
        Self(if depth < 64 { (1 << depth) - 1 } else { u64::MAX })
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn within(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Levels {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Levels {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A loop, a call or a stretch of jumps that is under way.
pub(crate) struct Level<'p> {
    pub op: &'p Op,
    pub stage: Stage,
}

pub(crate) enum Stage {
    Call,
    Counter(i64),
    First,
    Last,
    Other,
}

#[derive(Default)]
pub(crate) struct Doubt {
    pub levels: Levels,
    /// The unknown conditions on the way here, each with what it is taken to be, if it is an `i1`.
    pub guards: Vec<(Number, Option<bool>)>,
    /// Where the loops under way start that may not run at all.
    pub starts: Vec<Number>,
}

impl Doubt {
    fn latest(&self) -> impl Iterator<Item = &(Number, Option<bool>)> {
        self.guards.iter().rev().take(MAX_GUARDS)
    }

    pub fn assumed(&self, condition: &Number) -> Option<bool> {
        self.latest().find(|(guard, _)| guard == condition)?.1
    }

    /// Whether a loop starts at this index and may be empty, as one over a remainder is in `for i in 8..n { m[i] }`.
    pub fn may_skip(&self, index: &Number) -> bool {
        index.known().is_none_or(|index| index >= 0) && self.starts.contains(index)
    }

    /// Whether a condition compares a fixed index to a limit, as unrolled code does in `if n > 8 { m[8] }`.
    pub fn limits(&self, index: &Number, unknowns: &Unknowns) -> bool {
        let is_near = |side: &Number| match side.above(index) {
            Some(0) => true,
            distance => matches!(distance, Some(-1 | 1)) && index.known().is_none_or(|index| index >= 0),
        };
        self.latest().any(|(guard, _)| unknowns.orders(guard, MAX_GUARD_DEPTH, &is_near))
    }
}
