//! Bounds on integers, so that an allocation of dynamic size can get an array that is large enough.
//!
//! A bound is found by replacing values with their definitions, latest first. So terms cancel, and a tile's size
//! `min(start + 4, n) - start` is at most 4 whatever `start` is. Arithmetic on `index` is taken not to overflow.

use std::collections::HashMap;

use itertools::Itertools;
use mlir::Op;

use super::code::Scalar;
use super::{Flattener, Item, mnemonic};
use crate::attributes::integer;
use crate::printed::keyword;

/// How many definitions one search may read.
const MAX_STEPS: u32 = 1000;
/// No API has more threads along one dimension of a block.
const MAX_THREADS: i128 = 65_535;

#[derive(Default)]
pub(super) struct Definitions {
    of: HashMap<Scalar, Definition>,
    /// The conditions of the branches around the op, each with the value that it has there.
    pub(super) guards: Vec<(Scalar, bool)>,
}

struct Definition {
    order: usize,
    rule: Rule,
    operands: [Scalar; 2],
    may_wrap: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Within(i128, i128),
    /// From the first operand up to the second, without it.
    Counter,
    /// The first operand if this condition holds, and else the second.
    Either(Scalar),
    /// Whether the first operand is below the second by at least `gap`.
    Below {
        gap: i128,
        is_signed: bool,
    },
    Min,
    UnsignedMin,
    Max,
    Cast,
    UnsignedCast,
    Sum,
    Difference,
    Product,
    /// Rounded either way.
    Quotient,
    UnsignedQuotient,
    LeftShift,
    UnsignedShift,
    Remainder,
    UnsignedRemainder,
    And,
}

impl<'m> Flattener<'_, 'm> {
    pub(super) fn note_definition(&mut self, op: Op<'m>, results: &[Item]) {
        let [Item::Lanes(lanes)] = results else { return };
        let &[result] = lanes.as_slice() else { return };
        let ty = op.result(0).ty();
        if result.ty.is_float() || ty.is_vector() || !matches!(op.dialect(), "arith" | "index" | "gpu") {
            return;
        }
        let threads = || {
            let axis = keyword(op, "dimension").and_then(|name| "xyz".find(&name));
            self.entry.block_size.zip(axis).map_or(MAX_THREADS, |(sizes, axis)| sizes[axis].into())
        };
        let predicate = integer(op, "predicate").unwrap_or_default();
        let rule = match mnemonic(op).trim_end_matches('i') {
            "thread_id" => Rule::Within(0, threads() - 1),
            "block_dim" => Rule::Within(1, threads()),
            "lane_id" | "subgroup_size" => Rule::Within(0, 128),
            "block_id" | "grid_dim" | "global_id" => {
                Rule::Within(0, integer(op, "upper_bound").unwrap_or(i64::MAX).into())
            }
            "select" => Rule::Either(self.scalar(op.operand(0))),
            // From 2 on, the predicates are `slt`, `sle`, `sgt` and `sge`, and then the same without a sign.
            "cmp" if predicate >= 2 => Rule::Below { gap: (predicate % 2 == 0).into(), is_signed: predicate < 6 },
            "mins" => Rule::Min,
            "minu" => Rule::UnsignedMin,
            "maxs" => Rule::Max,
            "index_cast" | "casts" | "exts" | "trunc" => Rule::Cast,
            "index_castu" | "castu" | "extu" => Rule::UnsignedCast,
            "add" => Rule::Sum,
            "sub" => Rule::Difference,
            "mul" => Rule::Product,
            "divs" | "ceildivs" | "floordivs" => Rule::Quotient,
            "divu" | "ceildivu" => Rule::UnsignedQuotient,
            "shl" => Rule::LeftShift,
            "shru" => Rule::UnsignedShift,
            "rems" => Rule::Remainder,
            "remu" => Rule::UnsignedRemainder,
            "and" => Rule::And,
            _ => return,
        };
        // Integers of other widths are held in a wider type, whose limits are not theirs.
        if op.operands().into_iter().chain(op.results()).any(|value| {
            value.ty().bits().is_some_and(|bits| self.element(value.ty()).is_ok_and(|held| held.ty.bits() != bits))
        }) {
            return;
        }
        let operands = match self.scalars(&op.operands())[..] {
            ref operands if operands.contains(&result) => return,
            [] => [result; 2],
            [a] => [a; 2],
            [a, b] if matches!(predicate, 4 | 5 | 8 | 9) => [b, a],
            [.., a, b] => [a, b],
        };
        self.definitions.add(result, rule, operands, !ty.is_index());
    }
}

impl Definitions {
    pub(super) fn add_counter(&mut self, counter: Scalar, first: Scalar, end: Scalar) {
        self.add(counter, Rule::Counter, [first, end], false);
    }

    pub(super) fn add_choice(&mut self, chosen: Scalar, condition: Scalar, options: [Scalar; 2]) {
        self.add(chosen, Rule::Either(condition), options, false);
    }

    fn add(&mut self, value: Scalar, rule: Rule, operands: [Scalar; 2], may_wrap: bool) {
        let order = self.of.len() + 1;
        if value.constant.is_none() {
            self.of.entry(value).or_insert(Definition { order, rule, operands, may_wrap });
        }
    }

    /// The most that `value` can be. At worst that is the limit of its type.
    pub(super) fn upper_bound(&self, value: Scalar) -> i64 {
        let mut search = Search { definitions: self, steps: 0, truths: Vec::new(), facts: Vec::new() };
        self.guards.iter().for_each(|(condition, holds)| search.assume(*condition, *holds));
        search.range(value).1 as i64
    }
}

struct Search<'d> {
    definitions: &'d Definitions,
    steps: u32,
    /// The conditions that are assumed, each with its value.
    truths: Vec<(Scalar, bool)>,
    /// What follows from those: one value is below another by at least a gap.
    facts: Vec<(Scalar, Scalar, i128)>,
}

fn limits(value: Scalar) -> (i128, i128) {
    let half = 1 << (value.ty.bits() - 1);
    value.constant.map_or((-half, half - 1), |value| (value.into(), value.into()))
}

/// The most that `factor` times a number of this range can be.
fn extreme((low, high): (i128, i128), factor: i128) -> i128 {
    factor * if factor > 0 { high } else { low }
}

impl Search<'_> {
    fn range(&mut self, value: Scalar) -> (i128, i128) {
        let (least, most) = limits(value);
        let high = self.most(&[(value, 1)]).clamp(least, most);
        ((-self.most(&[(value, -1)])).clamp(least, most), high)
    }

    fn assume(&mut self, condition: Scalar, holds: bool) {
        self.truths.push((condition, holds));
        let Some(&Definition { rule, operands: [a, b], .. }) = self.definitions.of.get(&condition) else { return };
        match rule {
            Rule::And if holds && self.step() => [a, b].into_iter().for_each(|part| self.assume(part, true)),
            Rule::Below { gap, is_signed } => {
                let fact = if holds { (a, b, gap) } else { (b, a, 1 - gap) };
                if is_signed || self.range(fact.1).0 >= 0 {
                    self.facts.push(fact);
                }
            }
            _ => {}
        }
    }

    /// Whether the search may go one step further.
    fn step(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MAX_STEPS
    }

    /// The most that a sum of values with factors can be.
    fn most(&mut self, terms: &[(Scalar, i128)]) -> i128 {
        let definitions = &self.definitions.of;
        let order = |value: &Scalar| definitions.get(value).map(|definition| definition.order);
        let Some(value) = terms.iter().map(|(value, _)| *value).max_by_key(order) else { return 0 };
        let (same, rest): (Vec<_>, Vec<_>) = terms.iter().partition(|(other, _)| *other == value);
        let factor: i128 = same.iter().map(|(_, factor)| factor).sum();
        let mut most = match definitions.get(&value) {
            Some(definition) if factor != 0 && self.step() => self.most_by_definition(&rest, value, factor, definition),
            _ => self.most(&rest) + extreme(limits(value), factor),
        };
        for position in 0..self.facts.len() {
            let (low, high, gap) = self.facts[position];
            let (bounded, bound) = if factor > 0 { (low, high) } else { (high, low) };
            if bounded == value && value.constant.is_none() && self.step() {
                self.facts.remove(position);
                most = most.min(self.most(&[&rest[..], &[(bound, factor)]].concat()) - factor.abs() * gap);
                self.facts.insert(position, (low, high, gap));
            }
        }
        most
    }

    /// The most that `factor` times `value` and the `rest` can be.
    fn most_by_definition(
        &mut self,
        rest: &[(Scalar, i128)],
        value: Scalar,
        factor: i128,
        definition: &Definition,
    ) -> i128 {
        let [a, b] = definition.operands;
        let replaced = |this: &mut Self, parts: &[(Scalar, i128)]| {
            this.most(&rest.iter().copied().chain(parts.iter().map(|(part, by)| (*part, by * factor))).collect_vec())
        };
        let scaled = [(a, b), (b, a)].into_iter().find_map(|(part, by)| Some((part, i128::from(by.constant?))));
        let scaled = scaled.filter(|(_, by)| (by * factor).abs() < 1 << 32);
        let rule = match definition.rule {
            Rule::UnsignedMin if self.range(a).0 >= 0 && self.range(b).0 >= 0 => Rule::Min,
            rule => rule,
        };
        match (rule, scaled) {
            (Rule::Sum, _) if !definition.may_wrap => replaced(self, &[(a, 1), (b, 1)]),
            (Rule::Difference, _) if !definition.may_wrap => replaced(self, &[(a, 1), (b, -1)]),
            (Rule::Product, Some(scaled)) if !definition.may_wrap => replaced(self, &[scaled]),
            (Rule::Cast, _) if value.ty.bits() >= a.ty.bits() => replaced(self, &[(a, 1)]),
            (Rule::Counter, _) if factor > 0 => replaced(self, &[(b, 1)]) - factor,
            (Rule::Counter, _) => replaced(self, &[(a, 1)]),
            (Rule::Either(condition), _) => {
                let known = self.truths.iter().find(|(other, _)| *other == condition).map(|(_, holds)| *holds);
                let option = |holds: bool| {
                    let (truths, facts) = (self.truths.len(), self.facts.len());
                    self.assume(condition, holds);
                    let most = replaced(self, &[(if holds { a } else { b }, 1)]);
                    self.truths.truncate(truths);
                    self.facts.truncate(facts);
                    most
                };
                let cases = known.map_or(vec![true, false], |holds| vec![holds]);
                cases.into_iter().map(option).fold(i128::MIN, i128::max)
            }
            (Rule::Min | Rule::Max, _) => {
                let (first, second) = (replaced(self, &[(a, 1)]), replaced(self, &[(b, 1)]));
                if rule == if factor > 0 { Rule::Min } else { Rule::Max } {
                    first.min(second)
                } else {
                    first.max(second)
                }
            }
            _ => self.most(rest) + extreme(self.interval(value, definition), factor),
        }
    }

    /// The range of `value` from the ranges of its operands alone.
    fn interval(&mut self, value: Scalar, definition: &Definition) -> (i128, i128) {
        let (least, most) = limits(value);
        if let Rule::Within(low, high) = definition.rule {
            return (low, high.min(most));
        }
        let [a, b] = definition.operands.map(|operand| self.range(operand));
        let unsigned = if a.0 >= 0 { a } else { (0, (1 << definition.operands[0].ty.bits()) - 1) };
        let (low, high) = match definition.rule {
            Rule::Cast => a,
            Rule::UnsignedCast => unsigned,
            Rule::Sum => (a.0 + b.0, a.1 + b.1),
            Rule::Difference => (a.0 - b.1, a.1 - b.0),
            Rule::Product => {
                [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1].into_iter().minmax().into_option().unwrap_or(a)
            }
            Rule::Quotient if b.0 > 0 => (a.0.min(0), (a.1.max(0) + b.0 - 1) / b.0),
            Rule::UnsignedQuotient if b.0 > 0 => (0, (unsigned.1 + b.0 - 1) / b.0),
            Rule::LeftShift if a.0 >= 0 && b.0 >= 0 => (a.0, a.1 << b.1.clamp(0, 63)),
            Rule::UnsignedShift if b.0 >= 0 => (0, unsigned.1 >> b.0.min(64)),
            Rule::Remainder if b.0 >= 0 => (a.0.clamp(-b.1, 0), a.1.min(b.1 - 1).max(0)),
            Rule::UnsignedRemainder if b.0 >= 0 => (0, unsigned.1.min(b.1 - 1)),
            Rule::And | Rule::UnsignedMin if b.0 >= 0 => (0, unsigned.1.min(b.1)),
            Rule::And | Rule::UnsignedMin => (0, unsigned.1),
            _ => (least, most),
        };
        if least <= low && high <= most { (low, high) } else { (least, most) }
    }
}
