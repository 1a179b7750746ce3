//! What a rank knows of its values and its memory.
//!
//! A number is either known or a [`Term`](term::Term) over unknown leaves. A leaf keeps its identity through memory,
//! messages and collectives, so ranks that hold the same unknown value are seen to hold the same.

pub mod contents;
pub mod store;
pub mod term;
pub mod transfer;
pub mod view;

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHasher;

use self::term::{Origin, Term};
use self::view::View;
use super::trace::CommId;
use crate::element::Datatype;

#[derive(Clone, Default)]
pub enum Value {
    /// Not even known to equal itself.
    #[default]
    Unknown,
    Int(i64),
    Float(f64),
    Term(Rc<Term>),
    /// The result of `comm_rank` where that is not known as a number.
    OwnRank,
    /// `None` is `MPI_COMM_NULL`.
    Comm(Option<CommId>),
    /// A memref, or xDSL's pointer to its first element.
    View(Rc<View>),
    Datatype(Rc<Datatype>),
    Request(usize),
    Vector(usize),
    /// A vector and an index into it.
    Slot(usize, i64),
    Status {
        source: i64,
        tag: i64,
    },
    Statuses(Rc<[Value]>),
}

impl Value {
    pub fn int(&self) -> Option<i64> {
        if let Self::Int(number) = self { Some(*number) } else { None }
    }

    /// Numbers with equal identities are equal, also on different ranks.
    pub fn identity(&self) -> Option<u64> {
        match self {
            Self::Int(number) => Some(hash((0, number))),
            Self::Float(number) => Some(hash((1, number.to_bits()))),
            Self::Term(term) => Some(term.id),
            _ => None,
        }
    }

    /// `None` for a known number.
    pub fn origin(&self) -> Option<Origin> {
        match self {
            Self::Term(term) => Some(term.origin),
            Self::Unknown => Some(Origin::Lost),
            _ => None,
        }
    }
}

impl From<Option<i64>> for Value {
    fn from(int: Option<i64>) -> Self {
        int.map_or(Self::Unknown, Self::Int)
    }
}

/// Mixed well enough that sums of hashes don't collide either.
pub fn hash(parts: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    parts.hash(&mut hasher);
    let stir = |bits: u64| (bits ^ (bits >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    stir(stir(hasher.finish().wrapping_add(1))).rotate_left(32)
}
