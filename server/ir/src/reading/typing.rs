//! The types of operands and results: those that the text gives, and those that the definition implies.

use ods::{Arity, AttributeSyntax, Element, OpDef, Slot, TypeRelation, Variable};
use syntax::TokenKind::{Colon, Float, Integer};
use syntax::{TextRange, code_tokens};

use super::generic::spread;
use super::{Attribute, Miscount, Reading};
use crate::cursor::Cursor;
use crate::header::any_element;
use crate::op::Op;
use crate::types::Type;

pub(super) fn assign(op: &Op, def: &'static OpDef, written: &[(Variable, TextRange)], reading: &mut Reading<'_>) {
    let ranges_of = |wanted: Variable| written.iter().filter(move |it| it.0 == wanted).map(|it| it.1);
    let type_in = |slot: Option<&Slot>, range: TextRange| match op.slice(range) {
        stripped if stripped.starts_with('<') => Some(Type::new(&(slot?.type_prefix.clone()? + &op.expand(stripped)?))),
        // Here `i32` may stand for `!acme.i32`.
        bare if !bare.starts_with('!') && slot.is_some_and(|slot| slot.has_own_syntax) => None,
        _ => op.type_at(range),
    };
    let fixed = |slot: &Slot| slot.fixed_type.as_deref().map(Type::new);

    if reading.operands.iter().all(|operand| operand.name.is_empty())
        && def.format.as_ref().is_some_and(|format| !format.contains("custom<"))
    {
        let slots = spread(&def.operands, reading.operands.len()).unwrap_or_default();
        reading.operands.iter_mut().zip(slots).for_each(|(operand, slot)| operand.name = &slot.name);
    }
    if ranges_of(Variable::Operands).next().is_some() && (reading.is_exact || !def.is_project()) {
        // The types are in the order of the definition, whatever that of the text.
        let mut operands: Vec<_> = reading.operands.iter_mut().collect();
        if operands.iter().all(|operand| !operand.name.is_empty()) {
            operands.sort_by_key(|operand| def.operands.iter().position(|slot| slot.name == operand.name));
        }
        for (operand, range) in operands.into_iter().zip(ranges_of(Variable::Operands)) {
            (operand.ty, operand.type_range) = (type_in(None, range), Some(range));
        }
    }
    let is_complete = def.is_project() && reading.is_exact;
    reading.miscount = is_complete.then(|| miscount(op, def, written, reading)).flatten();
    for (index, slot) in def.operands.iter().enumerate().filter(|(_, slot)| !slot.name.is_empty()) {
        let mut ranges = ranges_of(Variable::Operand(index));
        for operand in reading.operands.iter_mut().filter(|operand| operand.name == slot.name) {
            operand.type_range = ranges.next().or(operand.type_range);
            operand.ty = operand.type_range.map_or_else(|| fixed(slot), |range| type_in(Some(slot), range));
        }
    }

    let mut results: Vec<(Option<&Slot>, Option<TextRange>)> = Vec::with_capacity(def.results.len());
    let together: Vec<_> = ranges_of(Variable::Results).collect();
    if !together.is_empty() {
        let mut slots = spread(&def.results, together.len()).unwrap_or_default().into_iter();
        results.extend(together.into_iter().map(|range| (slots.next(), Some(range))));
    } else {
        for (index, slot) in def.results.iter().enumerate() {
            let before = results.len();
            results.extend(ranges_of(Variable::Result(index)).map(|range| (Some(slot), Some(range))));
            if results.len() == before && slot.arity == Arity::One {
                results.push((Some(slot), None));
            }
        }
        // A custom directive may add results, such as an async token, and then only their names tell.
        let named = op.named_result_count();
        let is_settled = |(index, slot): (usize, &Slot)| {
            slot.arity == Arity::One || has_types(def, Variable::Result(index)) || has_types(def, Variable::Results)
        };
        if named != 0 && named != results.len() && !(is_complete && def.results.iter().enumerate().all(is_settled)) {
            let slots = spread(&def.results, named.min(1024)).unwrap_or_default();
            let range_of =
                |slot: &Slot| results.iter().find(|it| it.0 == Some(slot) && slot.arity != Arity::Variadic)?.1;
            results = slots.into_iter().map(|slot| (Some(slot), range_of(slot))).collect();
        }
    }
    let type_of = |&(slot, range): &(Option<&Slot>, Option<TextRange>)| match range {
        Some(range) => type_in(slot, range),
        None => fixed(slot?),
    };
    reading.result_types = results.iter().map(type_of).collect();
    reading.result_type_ranges = results.iter().map(|result| result.1).collect();
    follow_links(op, def, &results, reading);
}

/// Whether the format has a place for the types of this variable.
fn has_types(def: &OpDef, variable: Variable) -> bool {
    any_element(def.elements().unwrap_or_default(), &|element| match *element {
        Element::TypeOf(typed) => typed == variable,
        Element::FunctionalType(inputs, results) => inputs == variable || results == variable,
        _ => false,
    })
}

fn miscount(op: &Op, def: &OpDef, written: &[(Variable, TextRange)], reading: &Reading<'_>) -> Option<Miscount> {
    let are_named = reading.operands.iter().all(|operand| !operand.name.is_empty());
    let slots = def.operands.iter().enumerate().filter(|_| are_named);
    let slots = slots.map(|(index, slot)| (Variable::Operand(index), reading.operands_named(&slot.name).count()));
    slots.chain([(Variable::Operands, reading.operands.len())]).find_map(|(variable, operands)| {
        let ranges = || written.iter().filter(|it| it.0 == variable).map(|it| it.1);
        let (types, range) = (ranges().count(), ranges().reduce(TextRange::cover).unwrap_or(op.name_range()));
        (types != operands && has_types(def, variable)).then_some(Miscount { operands, types, range })
    })
}

fn follow_links(op: &Op, def: &OpDef, results: &[(Option<&Slot>, Option<TextRange>)], reading: &mut Reading<'_>) {
    let result_named = |name: &str| results.iter().position(|(slot, _)| slot.is_some_and(|slot| slot.name == name));
    // Other attributes get their type from the definition, or from a parser of their own.
    let says_type = |name: &str| {
        !def.is_project()
            || def.attributes.iter().any(|slot| slot.name == name && slot.syntax == AttributeSyntax::Typed)
    };
    // Links form rings, so two rounds reach every member.
    for link in def.type_links.iter().chain(&def.type_links) {
        let result = result_named(&link.to).filter(|index| reading.result_types[*index].is_none());
        let lacks_type = |operand: &super::Operand<'_>| {
            operand.name == link.to && operand.ty.is_none() && !(def.is_project() && link.to.is_empty())
        };
        if result.is_none() && !reading.operands.iter().any(lacks_type) {
            continue;
        }
        let from = (reading.operand(&link.from).and_then(|operand| operand.ty.clone()))
            .or_else(|| reading.result_types[result_named(&link.from)?].clone())
            .or_else(|| type_of_attribute(op, reading.attribute(&link.from).filter(|_| says_type(&link.from))?));
        let Some(ty) = from.and_then(|from| match link.relation {
            TypeRelation::Same => Some(from),
            TypeRelation::Element => Some(from.shaped()?.element),
            TypeRelation::Boolean => from.boolean(),
        }) else {
            continue;
        };
        reading
            .operands
            .iter_mut()
            .filter(|operand| lacks_type(operand))
            .for_each(|operand| operand.ty = Some(ty.clone()));
        if let Some(index) = result {
            reading.result_types[index] = Some(ty);
        }
    }
}

/// The `i32` of `1 : i32`, or what MLIR assumes without one.
fn type_of_attribute(op: &Op, attribute: Attribute<'_>) -> Option<Type> {
    let text = if op.bulk().is_some() && !attribute.text.is_empty() {
        op.slice_outside_bulk(attribute.range)
    } else {
        attribute.text.into()
    };
    let text = op.expand(&text)?;
    let tokens: Vec<_> = code_tokens(&text).collect();
    let mut at = Cursor::new(&tokens);
    at.take_attribute()?;
    if at.eat(Colon).is_some() {
        return Some(Type::new(&text[at.take_type()?]))
            .filter(|ty| ty.dialect().is_none() || ty.as_str().contains('.'));
    }
    match tokens.last()? {
        last if last.kind == Integer => Some(Type::new("i64")),
        last if last.kind == Float => Some(Type::new("f64")),
        last => matches!(last.text, "true" | "false").then(|| Type::new("i1")),
    }
}

/// Types the results of the structured ops that C++ parses. Those of other ops that fit no format stay unknown.
pub(super) fn type_results_by_structure(op: &Op, reading: &mut Reading<'_>) {
    let is_structured = matches!(
        op.name(),
        "scf.for" | "scf.while" | "scf.parallel" | "scf.forall" | "affine.for" | "affine.if" | "affine.parallel"
    );
    if let Some((_, results)) = (is_structured && !op.is_generic()).then(|| op.loop_signature()).flatten() {
        reading.result_types = results.iter().map(|range| op.type_at(*range)).collect();
        reading.result_type_ranges = results.into_iter().map(Some).collect();
    }
}
