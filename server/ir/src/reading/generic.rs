//! `"dialect.op"(%a) [^next] <{properties}> ({regions}) {attributes} : (i32) -> i32`

use ods::{Arity, OpDef, Slot};
use syntax::Token;
use syntax::TokenKind::*;

use super::{Operand, Reading, read_dictionary};
use crate::cursor::Cursor;
use crate::op::Op;
use crate::parse::{GenericForm, Parse};

pub(super) fn read<'a>(op: &'a Op, tokens: &[Token<'a>], spellings: &'static [OpDef]) -> Option<Reading<'a>> {
    let mut reading = Reading { fits: true, is_exact: true, ..Reading::default() };
    let dictionary = |at: &mut Cursor<'_, 'a>| {
        // The parser takes empty braces for a region, and properties may be any attribute.
        if read_dictionary(op, at, &mut reading.attributes).is_none() && at.group(RegionOpen).is_none() {
            while !at.at(Greater) && at.skip().is_some() {}
        }
        Ok(())
    };
    let GenericForm { operands, regions, results, .. } =
        Cursor::new(tokens).generic_form(dictionary, Cursor::type_range, Cursor::type_range).ok()?;
    reading.region_count = Some(regions.len());
    let operand = |(token, range)| Operand { name: "", token, ty: op.type_at(range), type_range: Some(range) };
    reading.operands = operands.into_iter().map(operand).collect();
    reading.result_types = results.iter().map(|range| op.type_at(*range)).collect();
    reading.result_type_ranges = results.into_iter().map(Some).collect();

    let sizes = reading.operand_segment_sizes();
    let sizes = sizes.map(|sizes| op.attr_of(sizes).and_then(|sizes| sizes.integers()).unwrap_or_default());
    let slots_of = |def| operand_slots(def, reading.operands.len(), sizes.as_deref());
    // The spelling with the fewest wrong types is the one that the user meant.
    let candidates = spellings.iter().filter_map(|def| Some((def, slots_of(def)?)));
    match candidates.min_by_key(|(def, slots)| if spellings.len() == 1 { 0 } else { mismatches(def, slots, &reading) })
    {
        Some((def, slots)) => {
            reading.def = Some(def);
            reading.operands.iter_mut().zip(slots).for_each(|(operand, slot)| operand.name = &slot.name);
        }
        None => reading.def = spellings.first(),
    }
    Some(reading)
}

/// The slot of each of `count` values, where at most one slot has a variable length.
pub fn spread(slots: &'static [Slot], count: usize) -> Option<Vec<&'static Slot>> {
    let variable: Vec<_> = slots.iter().filter(|slot| slot.arity != Arity::One).collect();
    let spare = count.checked_sub(slots.len() - variable.len())?;
    let each = match variable[..] {
        _ if spare == 0 => 0,
        [only] if only.arity == Arity::Variadic => spare,
        _ if spare == variable.len() && variable.iter().all(|slot| slot.arity == Arity::Optional) => 1,
        _ => return None,
    };
    Some(
        slots
            .iter()
            .flat_map(|slot| std::iter::repeat_n(slot, if slot.arity == Arity::One { 1 } else { each }))
            .collect(),
    )
}

/// The slot of each of `count` operands, given the op's `operandSegmentSizes` if it has any. `None` if they don't fit.
pub fn operand_slots(def: &'static OpDef, count: usize, sizes: Option<&[i64]>) -> Option<Vec<&'static Slot>> {
    let Some(sizes) = sizes else { return spread(&def.operands, count) };
    let mut slots = Vec::with_capacity(count);
    for (slot, &size) in def.operands.iter().zip(sizes) {
        let allowed = match slot.arity {
            Arity::One => 1..=1,
            Arity::Optional => 0..=1,
            Arity::Variadic => 0..=count,
        };
        slots.extend(std::iter::repeat_n(slot, usize::try_from(size).ok().filter(|size| allowed.contains(size))?));
    }
    (sizes.len() == def.operands.len() && slots.len() == count).then_some(slots)
}

fn mismatches(def: &'static OpDef, operand_slots: &[&Slot], reading: &Reading<'_>) -> usize {
    let result_slots = spread(&def.results, reading.result_types.len());
    let operands = operand_slots.iter().zip(reading.operands.iter().map(|operand| &operand.ty));
    let wrong = |(slot, ty): (&&Slot, &Option<crate::Type>)| match (&slot.fixed_type, ty) {
        // A dialect's type says more about the spelling than an integer's width does.
        (Some(fixed), Some(ty)) if !ty.is(fixed) => 1 + usize::from(fixed.starts_with('!') || ty.dialect().is_some()),
        _ => 0,
    };
    let missing = def.attributes.iter().filter(|slot| !slot.optional && reading.attribute(&slot.name).is_none());
    let wrong_types: usize = operands.chain(result_slots.iter().flatten().zip(&reading.result_types)).map(wrong).sum();
    wrong_types + missing.count() + usize::from(result_slots.is_none())
}
