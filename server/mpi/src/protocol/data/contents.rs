//! The cells of one allocation.

use program::Table;
use rustc_hash::{FxHashMap, FxHashSet};

use super::term::{Leaf, Origin};
use super::{Value, hash};
use crate::element::{Class, Element};

pub struct Contents {
    pub element: Option<Element>,
    pub length: Option<i64>,
    pub is_constant: bool,
    cells: FxHashMap<i64, Value>,
    /// The sum of the cells' hashes.
    sum: u64,
    rest: Rest,
    /// Of the unknown values that were stored.
    origin: Option<Origin>,
    exchanged: Exchanged,
}

/// What the cells hold that were not stored one by one.
pub enum Rest {
    Unwritten(Leaf),
    Unknown(Leaf),
    Filled(Value),
    Table(Table),
}

/// The parts that messages have read or written.
#[derive(Default)]
struct Exchanged {
    parts: FxHashSet<(Option<i64>, Option<i64>)>,
    cells: i64,
    was_sent: bool,
    was_received: bool,
}

impl Contents {
    pub fn new(element: Option<Element>, length: Option<i64>, rest: Rest) -> Self {
        let (cells, exchanged, origin) = (FxHashMap::default(), Exchanged::default(), rest.origin());
        Self { element, length, is_constant: false, cells, sum: 0, rest, origin, exchanged }
    }

    pub fn holds_floats(&self) -> bool {
        self.element.is_some_and(|element| element.class == Class::Float)
    }

    pub fn get(&self, position: i64, rank: usize) -> Value {
        match (self.cells.get(&position), &self.rest) {
            (Some(value), _) | (None, Rest::Filled(value)) => value.clone(),
            (None, Rest::Table(table)) => table.get(position).into(),
            (None, Rest::Unwritten(leaf)) => leaf.part(position).value(),
            (None, Rest::Unknown(leaf)) => {
                Leaf { origin: self.as_exchanged(leaf.origin, rank), ..leaf.part(position) }.value()
            }
        }
    }

    pub fn set(&mut self, position: i64, value: Value) {
        let hash_of = |value: &Value| hash((position, value.identity()));
        self.origin = value.origin().map(|origin| origin.join(self.origin)).or(self.origin);
        self.sum = self.sum.wrapping_add(hash_of(&value));
        if let Some(old) = self.cells.insert(position, value) {
            self.sum = self.sum.wrapping_sub(hash_of(&old));
        }
    }

    /// Any of the cells may have changed.
    pub fn change(&mut self, rest: Rest) {
        if !self.is_constant {
            (self.cells, self.sum, self.origin, self.rest) = (FxHashMap::default(), 0, rest.origin(), rest);
        }
    }

    /// All cells are written anew, so what messages did to them no longer counts.
    pub fn replace(&mut self, rest: Rest) {
        self.change(rest);
        self.exchanged = Exchanged::default();
    }

    /// Equal identities mean equal cells.
    pub fn identity(&self) -> u64 {
        let rest = match &self.rest {
            _ if self.length == Some(self.cells.len() as i64) => None,
            Rest::Unwritten(leaf) | Rest::Unknown(leaf) => Some(leaf.id),
            Rest::Filled(value) => value.identity(),
            Rest::Table(table) => Some(table.written().as_ptr().addr() as u64),
        };
        hash((self.sum, rest))
    }

    /// `None` if all that was written is known.
    pub fn origin(&self, rank: usize) -> Option<Origin> {
        if self.has_ghost_cells() { Some(Origin::Own(rank)) } else { Some(self.as_exchanged(self.origin?, rank)) }
    }

    pub fn note_message(&mut self, offset: Option<i64>, count: Option<i64>, is_send: bool) {
        let exchanged = &mut self.exchanged;
        exchanged.was_sent |= is_send;
        exchanged.was_received |= !is_send;
        if exchanged.parts.insert((offset, count)) {
            exchanged.cells = exchanged.cells.saturating_add(offset.and(count).unwrap_or(i64::MAX));
        }
    }

    /// A rank that swaps only the edges of an array with others holds a part of its own.
    fn has_ghost_cells(&self) -> bool {
        let Exchanged { cells, was_sent, was_received, .. } = self.exchanged;
        was_sent && was_received && self.holds_floats() && self.length.is_some_and(|length| cells <= length / 2)
    }

    fn as_exchanged(&self, origin: Origin, rank: usize) -> Origin {
        match origin {
            _ if self.has_ghost_cells() => Origin::Own(rank),
            Origin::Own(_) if self.exchanged.was_received => Origin::Mixed,
            _ => origin,
        }
    }
}

impl Rest {
    fn origin(&self) -> Option<Origin> {
        match self {
            Self::Unknown(leaf) => Some(leaf.origin),
            Self::Filled(value) => value.origin(),
            Self::Unwritten(_) | Self::Table(_) => None,
        }
    }
}
