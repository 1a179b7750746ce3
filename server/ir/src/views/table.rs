//! Integers that the text lists: in a `memref.global`, or in a dense constant.

use std::sync::Arc;

use syntax::Token;
use syntax::TokenKind::{Equal, LBracket};

use super::reshape::trailing_lists;
use super::{Formula, seek, take_attr};
use crate::{Attr, Cursor, Op, Type, integer};

/// A longer op holds weights, and is read anew for each use.
const MAX_BYTES: usize = 32_000;

/// The elements of a static shape, as integers of their width are held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// A splat has one.
    written: Arc<[i64]>,
    sizes: Vec<i64>,
    count: i64,
}

impl Table {
    fn new(dense: &Attr, ty: &Type) -> Option<Self> {
        let (shaped, Attr::Dense(numbers, _)) = (ty.shaped()?, dense) else { return None };
        let (width, count) = (shaped.element.arithmetic_width()?, i64::try_from(shaped.element_count()?).ok()?);
        let sizes = shaped.sizes?.into_iter().map(|size| size?.try_into().ok()).collect::<Option<_>>()?;
        let written = numbers.iter().map(|number| Some(integer::wrap(number.integer()?, width)));
        let written: Arc<[i64]> = written.collect::<Option<_>>()?;
        (written.len() == 1 || written.len() as i64 == count).then_some(Self { written, sizes, count })
    }

    /// The value of an `arith.constant` that is a tensor or a vector.
    pub fn of_constant(op: &Op) -> Option<Self> {
        (op.name() == "arith.constant" && op.own_text().len() <= MAX_BYTES).then_some(())?;
        let ty = op.read().result_types.into_iter().next()??;
        Self::new(&op.attr("value")?, &ty)
    }

    /// By its position in row-major order.
    pub fn get(&self, position: i64) -> Option<i64> {
        (0..self.count).contains(&position).then(|| self.written[position as usize % self.written.len()])
    }

    pub fn sizes(&self) -> &[i64] {
        &self.sizes
    }

    /// All elements in row-major order, or the one that they all equal.
    pub fn written(&self) -> &[i64] {
        &self.written
    }
}

/// What a global holds when the program starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Initial {
    Uninitialized,
    Integers(Table),
    /// Other values, too many, or those of a definition elsewhere.
    Unknown,
}

/// `memref.global`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub is_constant: bool,
    pub initial: Initial,
}

impl Global {
    /// `ty` is the type that its `memref.get_global` gives.
    pub fn read(op: &Op, ty: &Type) -> Option<Self> {
        (op.name() == "memref.global" && op.error().is_none()).then_some(())?;
        if op.own_text().len() > MAX_BYTES {
            let is_constant = op.body_tokens().take(2).any(|token| token.text == "constant");
            return Some(Self { is_constant, initial: Initial::Unknown });
        }
        let in_custom_syntax = || {
            let tokens: Vec<_> = op.body_tokens().collect();
            let mut at = Cursor::new(&tokens);
            seek(&mut at, ":").and_then(|()| at.take_type()).and_then(|_| at.eat(Equal))?;
            if at.at_text("uninitialized") { Some(Attr::Unit) } else { Some(take_attr(op, &mut at)?.0) }
        };
        let initial = match if op.is_generic() { op.attr("initial_value") } else { in_custom_syntax() } {
            Some(Attr::Unit) => Initial::Uninitialized,
            dense => dense.and_then(|dense| Table::new(&dense, ty)).map_or(Initial::Unknown, Initial::Integers),
        };
        Some(Self { is_constant: op.read().attribute("constant").is_some(), initial })
    }
}

/// `tensor.extract` or `vector.extract`.
#[derive(Clone, Debug)]
pub struct Extract<'a> {
    pub source: Token<'a>,
    /// Fewer than the source has dimensions, if the result is a vector.
    pub indices: Vec<Formula<'a>>,
}

impl<'a> Extract<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        let indices = match op.name() {
            "tensor.extract" => op.used_values().into_iter().skip(1).map(Formula::of_value).collect(),
            "vector.extract" => trailing_lists(op, ["static_position"], LBracket)?.into_iter().next()?,
            _ => return None,
        };
        Some(Self { source: *op.used_values().first()?, indices })
    }
}
