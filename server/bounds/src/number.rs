//! Integers as polynomials over unknown ones, so that `n * m` and `(n - 1) * m + m` are equal.
//!
//! Arithmetic on unknown integers of 32 bits or more is taken not to overflow.

use std::rc::Rc;

use ir::{Extension, IntOp};
use rustc_hash::FxHashMap;

const MAX_TERMS: usize = 8;
const MIN_EXACT_WIDTH: u32 = 32;

/// Counts from 1.
type Symbol = u32;
/// The factors in descending order, filled up with zeros.
type Product = [Symbol; 3];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Number {
    constant: i64,
    /// Sorted, not empty, and without a coefficient of 0.
    terms: Option<Rc<[(Product, i64)]>>,
}

impl From<i64> for Number {
    fn from(constant: i64) -> Self {
        Self { constant, terms: None }
    }
}

impl Number {
    pub fn known(&self) -> Option<i64> {
        self.terms.is_none().then_some(self.constant)
    }

    /// By how much this is greater, if that is the same whatever the unknowns are.
    pub fn above(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| self.constant.checked_sub(other.constant))?
    }

    pub fn shifted(&self, distance: i64) -> Option<Self> {
        Some(Self { constant: self.constant.checked_add(distance)?, terms: self.terms.clone() })
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        match (self.known(), other.known()) {
            (_, Some(distance)) => self.shifted(distance),
            (Some(distance), _) => other.shifted(distance),
            _ => Self::sum(self.all_terms().chain(other.all_terms()).collect()),
        }
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        if let Some((left, right)) = self.known().zip(other.known()) {
            return left.checked_mul(right).map(Self::from);
        }
        let multiply = |(left, a): (Product, i64), (right, b): (Product, i64)| {
            let mut factors = [left[0], left[1], left[2], right[0], right[1], right[2]];
            factors.sort_unstable_by(|a, b| b.cmp(a));
            (factors[3] == 0).then_some(([factors[0], factors[1], factors[2]], a.checked_mul(b)?))
        };
        let terms = self.all_terms().flat_map(|left| other.all_terms().map(move |right| multiply(left, right)));
        Self::sum(terms.collect::<Option<_>>()?)
    }

    pub fn product(factors: &[Self]) -> Option<Self> {
        factors.iter().try_fold(Self::from(1), |product, factor| product.times(factor))
    }

    fn all_terms(&self) -> impl Iterator<Item = (Product, i64)> {
        self.terms.as_deref().unwrap_or_default().iter().copied().chain([([0; 3], self.constant)])
    }

    fn sum(mut terms: Vec<(Product, i64)>) -> Option<Self> {
        terms.sort_unstable();
        let (mut constant, mut merged) = (0, Vec::new());
        for alike in terms.chunk_by(|left, right| left.0 == right.0) {
            match (alike[0].0, alike.iter().try_fold(0_i64, |sum, term| sum.checked_add(term.1))?) {
                (_, 0) => {}
                ([0, ..], sum) => constant = sum,
                term => merged.push(term),
            }
        }
        (merged.len() <= MAX_TERMS).then(|| Self { constant, terms: (!merged.is_empty()).then(|| merged.into()) })
    }
}

type Operation = (IntOp, u32, [Number; 2]);

/// The unknown integers of one run.
#[derive(Default)]
pub(crate) struct Unknowns {
    count: Symbol,
    results: FxHashMap<Operation, Number>,
    operations: FxHashMap<Number, Operation>,
}

impl Unknowns {
    pub fn fresh(&mut self) -> Number {
        self.count += 1;
        Number { constant: 0, terms: Some([([self.count, 0, 0], 1)].into()) }
    }

    /// What is no polynomial becomes an unknown, which is the same for the same operands.
    pub fn apply(&mut self, op: IntOp, width: u32, left: &Number, right: &Number) -> Number {
        if let Some(result) = evaluate(op, width, left, right) {
            return result;
        }
        let operation = (op, width, [left.clone(), right.clone()]);
        if let Some(result) = self.results.get(&operation) {
            return result.clone();
        }
        let result = self.fresh();
        self.results.insert(operation.clone(), result.clone());
        self.operations.insert(result.clone(), operation);
        result
    }

    pub fn cast(&mut self, value: &Number, extension: Extension, from: u32, to: u32) -> Number {
        match value.known() {
            Some(known) => extension.apply(known, from, to).into(),
            None if extension == Extension::Sign && from.min(to) >= MIN_EXACT_WIDTH => value.clone(),
            None => self.fresh(),
        }
    }

    /// Whether an ordering that is part of `condition` has a side for which `is_wanted` holds.
    pub fn orders(&self, condition: &Number, depth: usize, is_wanted: &dyn Fn(&Number) -> bool) -> bool {
        match self.operations.get(condition) {
            Some((IntOp::Compare(ir::Predicate::Eq | ir::Predicate::Ne), ..)) | None => false,
            Some((IntOp::Compare(_), _, sides)) => sides.iter().any(is_wanted),
            Some((_, _, parts)) => depth > 0 && parts.iter().any(|part| self.orders(part, depth - 1, is_wanted)),
        }
    }
}

fn evaluate(op: IntOp, width: u32, left: &Number, right: &Number) -> Option<Number> {
    let pick = |takes_left: bool| Some(if takes_left { left } else { right }.clone());
    match (op, left.known(), right.known()) {
        (_, Some(left), Some(right)) => op.apply(left, right, width).map(Number::from),
        (IntOp::And, Some(known), _) if width == 1 => pick(known == 0),
        (IntOp::And, _, Some(known)) if width == 1 => pick(known != 0),
        (IntOp::Or, Some(known), _) if width == 1 => pick(known != 0),
        (IntOp::Or, _, Some(known)) if width == 1 => pick(known == 0),
        _ if width < MIN_EXACT_WIDTH => None,
        (IntOp::Add, ..) => left.plus(right),
        (IntOp::Sub, ..) => left.plus(&right.times(&Number::from(-1))?),
        (IntOp::Mul, ..) => left.times(right),
        (IntOp::Shl, _, Some(shift @ 0..31)) => left.times(&Number::from(1_i64 << shift)),
        (IntOp::MinS | IntOp::MinU, ..) => pick(left.above(right)? < 0),
        (IntOp::MaxS | IntOp::MaxU, ..) => pick(left.above(right)? > 0),
        (IntOp::Compare(predicate), ..) => Some(i64::from(predicate.accepts(left.above(right)?.cmp(&0))).into()),
        _ => None,
    }
}
