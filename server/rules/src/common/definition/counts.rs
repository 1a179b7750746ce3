//! How many operands, types, results, regions and successors an op has.

use ir::{Attr, Op, count, operand_slots};
use ods::{Arity, OpDef, Slot};
use syntax::{TextRange, TokenKind};

use super::Fitting;
use super::types::allowed_in;
use crate::rule::{Finding, Rule};

/// The fewest and the most that the slots hold.
fn bounds(slots: &[Slot]) -> (usize, usize) {
    let least = slots.iter().filter(|slot| slot.arity == Arity::One).count();
    (least, if slots.iter().any(|slot| slot.arity == Arity::Variadic) { usize::MAX } else { slots.len() })
}

fn can_hold(slots: &[Slot], number: usize) -> bool {
    let (least, most) = bounds(slots);
    (least..=most).contains(&number)
}

/// `(%lhs, %rhs, %mask?, %rest...)`
pub fn operand_list(def: &OpDef) -> String {
    let operand = |slot: &Slot| {
        let more = match slot.arity {
            Arity::One => "",
            Arity::Optional => "?",
            Arity::Variadic => "...",
        };
        format!("%{}{more}", if slot.name.is_empty() { "operand" } else { &slot.name })
    };
    format!("({})", def.operands.iter().map(operand).collect::<Vec<_>>().join(", "))
}

pub fn operands(fitting @ Fitting { op, def, reading }: Fitting<'_>, rule: &'static Rule) -> Option<Finding> {
    let number = reading.operands.len();
    if !reading.is_exact || can_hold(&def.operands, number) {
        return segments(fitting, rule);
    }
    Some(wrong_operands(op, number, rule))
}

/// For an op whose operands fit none of its spellings.
pub fn wrong_operands(op: &Op, number: usize, rule: &'static Rule) -> Finding {
    let mut lists = Vec::new();
    for list in op.language().ops.spellings(op.name()).iter().map(|def| format!("`{}`", operand_list(def))) {
        if !lists.contains(&list) {
            lists.push(list);
        }
    }
    let message = format!("`{}` takes {}, but this has {}", op.name(), lists.join(" or "), count(number, "operand"));
    Finding::new(rule, op.name_range(), message)
}

fn segments(Fitting { op, def, reading }: Fitting<'_>, rule: &'static Rule) -> Option<Finding> {
    let number = Some(reading.operands.len()).filter(|_| op.is_generic() && def.verifier.has_operand_segments)?;
    let (name, list) = (&def.name, operand_list(def));
    let Some(sizes) = reading.operand_segment_sizes() else {
        let message = format!("`{name}` needs `operandSegmentSizes`, with a number for each of `{list}`");
        return (number > 0).then(|| Finding::new(rule, op.name_range(), message));
    };
    let numbers = op.attr_of(sizes).as_ref().and_then(Attr::integers)?;
    let message = format!("these sizes do not divide {} among `{list}`", count(number, "operand"));
    operand_slots(def, number, Some(&numbers)).is_none().then(|| Finding::new(rule, sizes.range, message))
}

pub(super) fn types(fitting: Fitting<'_>, rule: &'static Rule) -> Option<Finding> {
    let miscount = fitting.reading.miscount?;
    let (operands, types) = (count(miscount.operands, "operand"), count(miscount.types, "type"));
    Some(Finding::new(rule, miscount.range, format!("this lists {types} for {operands}")))
}

fn gives(def: &OpDef) -> String {
    let describe = |slot: &Slot| match slot.arity {
        Arity::One => allowed_in(slot),
        Arity::Optional => format!("an optional {}", allowed_in(slot)),
        Arity::Variadic => format!("any number of {}", allowed_in(slot)),
    };
    let (least, most) = bounds(&def.results);
    let results = match () {
        () if most == 0 => "no result".into(),
        () if def.results.iter().all(|slot| slot.fixed_type.is_some()) => {
            def.results.iter().map(describe).collect::<Vec<_>>().join(", then ")
        }
        () => between(least, most, "result"),
    };
    format!("`{}` gives {results}", def.name)
}

fn between(least: usize, most: usize, noun: &str) -> String {
    match most {
        usize::MAX => format!("at least {}", count(least, noun)),
        _ if least == most => count(most, noun),
        _ => format!("{least} to {}", count(most, noun)),
    }
}

/// Where the results are named, and that fact in words.
fn named(op: &Op) -> Option<(TextRange, String)> {
    let range = op.results().map(|result| result.token.range).reduce(TextRange::cover)?;
    let number = op.named_result_count();
    Some((range, format!("{} {} named", count(number, "result"), if number == 1 { "is" } else { "are" })))
}

/// The names before the `=` can be counted whatever follows it.
pub(super) fn names(op: &Op, def: &OpDef, rule: &'static Rule) -> Option<Finding> {
    if can_hold(&def.results, op.named_result_count()) {
        return None;
    }
    let (range, named) = named(op)?;
    Some(Finding::new(rule, range, format!("{}, but {named}", gives(def))))
}

pub fn results(Fitting { op, def, reading }: Fitting<'_>, rule: &'static Rule) -> Option<Finding> {
    let number = reading.result_types.len();
    let listed = || {
        if !can_hold(&def.results, number) {
            let types = reading.result_type_ranges.iter().flatten().copied().reduce(TextRange::cover);
            return Some(Finding::new(rule, types.unwrap_or(op.name_range()), gives(def)));
        }
        let (range, named) = (op.named_result_count() != number).then(|| named(op))??;
        Some(Finding::new(rule, range, format!("{named}, but the types of `{}` list {number}", def.name)))
    };
    names(op, def, rule).or_else(|| reading.is_exact.then(listed)?)
}

pub(super) fn regions_and_successors(
    Fitting { op, def, reading }: Fitting<'_>,
    rule: &'static Rule,
) -> Option<Finding> {
    let regions = reading.region_count?;
    let successors = op.body_tokens().filter(|token| token.kind == TokenKind::Block).count();
    let counts = [(&def.regions, regions, "region"), (&def.successors, successors, "successor")];
    let (slots, number, noun) = counts.into_iter().find(|(slots, number, _)| !can_hold(slots, *number))?;
    let (least, most) = bounds(slots);
    let message = format!("`{}` takes {}, but this has {number}", def.name, between(least, most, noun));
    Some(Finding::new(rule, op.name_range(), message))
}
