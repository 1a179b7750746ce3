//! `"dialect.op"(%a) [^next] <{properties}> ({regions}) {attributes} : (i32) -> i32`

use ods::{Arity, OpDef, Slot};
use syntax::Token;
use syntax::TokenKind::*;

use super::{Operand, Reading, read_dictionary};
use crate::cursor::Cursor;
use crate::op::Op;

pub(super) fn read<'a>(op: &'a Op, tokens: &[Token<'a>], spellings: &'static [OpDef]) -> Option<Reading<'a>> {
    let mut reading = Reading { fits: true, ..Reading::default() };
    let mut at = Cursor::new(tokens);
    let only_value = |mut part: Cursor<'_, 'a>| part.eat(Value).filter(|_| part.is_done());
    let values: Vec<_> = at.group(LParen)?.split_commas().map(only_value).collect::<Option<_>>()?;
    at.group(LBracket);
    if let Some(mut properties) = at.group(Less) {
        read_dictionary(op, &mut properties, &mut reading.attributes);
    }
    at.group(LParen);
    read_dictionary(op, &mut at, &mut reading.attributes);
    at.eat(Colon)?;
    let (inputs, results) = at.take_function_type().filter(|types| at.is_done() && types.0.len() == values.len())?;
    let operand = |(token, range)| Operand { name: "", token, ty: op.type_at(range), type_range: Some(range) };
    reading.operands = values.into_iter().zip(inputs).map(operand).collect();
    reading.result_types = results.iter().map(|range| op.type_at(*range)).collect();
    reading.result_type_ranges = results.into_iter().map(Some).collect();

    // The spelling with the fewest wrong types is the one that the user meant.
    let candidates = spellings.iter().filter_map(|def| Some((def, operand_slots(def, &reading)?)));
    match candidates.min_by_key(|(def, slots)| mismatches(def, slots, &reading)) {
        Some((def, slots)) => {
            reading.def = Some(def);
            reading.operands.iter_mut().zip(slots).for_each(|(operand, slot)| operand.name = &slot.name);
        }
        None => reading.def = spellings.first(),
    }
    Some(reading)
}

/// The slot of each of `count` values, where at most one slot has a variable length.
pub(super) fn spread(slots: &'static [Slot], count: usize) -> Option<Vec<&'static Slot>> {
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

fn operand_slots(def: &'static OpDef, reading: &Reading<'_>) -> Option<Vec<&'static Slot>> {
    let count = reading.operands.len();
    let Some(sizes) = reading.attribute("operandSegmentSizes") else { return spread(&def.operands, count) };
    let sizes = sizes.text.split_once(':')?.1.trim_end_matches('>').split(',').map(|size| size.trim().parse().ok());
    let sizes: Vec<usize> = sizes.collect::<Option<_>>()?;
    let total = sizes.iter().try_fold(0_usize, |total, size| total.checked_add(*size));
    let slots = def.operands.iter().zip(&sizes).flat_map(|(slot, size)| std::iter::repeat_n(slot, *size));
    (sizes.len() == def.operands.len() && total == Some(count)).then(|| slots.collect())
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
