//! Names what is being typed: an op's operand, attribute or type, or the parameter of a function or a block.

use std::ops::Range;

use ir::Cursor;
use ods::{Arity, Element, OpDef, Variable};
use syntax::{TextSize, TokenKind, Tree};

use crate::form::{self, Form};
use crate::markup::Markup;
use crate::signature::Signature;
use crate::typing::{Place, Typing, op_being_typed};
use crate::{documentation, point};

/// How far back the start of a half-typed type or attribute is looked for.
const MAX_STEPS_BACK: usize = 64;

#[derive(Debug)]
pub struct SignatureHelp {
    pub label: String,
    pub documentation: Markup,
    /// Byte ranges in the label.
    pub parameters: Vec<(Range<usize>, Markup)>,
    pub active: usize,
}

pub fn signature_help(tree: &Tree, offset: TextSize) -> Option<SignatureHelp> {
    let op = op_being_typed(tree, offset);
    let typing = Typing::at(tree, &op, offset);
    if typing.place != Place::Body || !op.is_op() || point::comment_at(tree, offset).is_some() {
        return None;
    }
    if let Some((signature, active)) = Signature::being_called(&op, &typing.before) {
        let parameters = signature.parameters.iter().map(|parameter| (parameter.text.clone(), Markup::default()));
        return list(signature.name, parameters, active, Markup::default());
    }
    let def = op.read().def?;
    if op.is_generic() || def.format.is_none() { by_position(&typing, def) } else { by_format(&typing) }
}

fn list(
    mut label: String,
    entries: impl Iterator<Item = (String, Markup)>,
    active: usize,
    documentation: Markup,
) -> Option<SignatureHelp> {
    label.push('(');
    let mut parameters = Vec::new();
    for (text, markup) in entries {
        label.extend((!parameters.is_empty()).then_some(','));
        parameters.push((form::append(&mut label, &text), markup));
    }
    (active < parameters.len()).then(|| SignatureHelp { label: label + ")", documentation, parameters, active })
}

fn summary(def: &OpDef) -> Markup {
    Markup::default().markdown(documentation::prose(&def.summary))
}

/// The generic form lists the operands in the order of the definition, and so do MLIR's hand-written parsers.
fn by_position(typing: &Typing<'_>, def: &'static OpDef) -> Option<SignatureHelp> {
    let (op, before) = (typing.op, &typing.before);
    let index = if op.is_generic() {
        let is_among_operands = point::open_brackets(before) == [0];
        is_among_operands.then(|| before.iter().filter(|token| token.kind == TokenKind::Comma).count())?
    } else {
        let mut at = Cursor::new(before);
        while !matches!(at.peek()?.kind, TokenKind::Colon | TokenKind::Arrow | TokenKind::RegionOpen) {
            at.skip();
            if at.is_done() {
                break;
            }
        }
        let start = typing.word.map_or(typing.offset, |word| word.range.start());
        at.is_done().then(|| op.used_values().iter().filter(|used| used.range.start() < start).count())?
    };
    let active = match def.operands.iter().position(|slot| slot.arity != Arity::One) {
        // From here on, only the op's own rules say which operand is which.
        Some(first) if index >= first && first + 1 < def.operands.len() => return None,
        Some(last) => index.min(last),
        None => index,
    };
    let entries = def.operands.iter().map(|slot| {
        let more = if slot.arity == Arity::Variadic { "..." } else { "" };
        (format!("%{}{more}", slot.name), Markup::default().markdown(documentation::slot(slot)))
    });
    list(def.name.clone(), entries, active, summary(def))
}

fn by_format(typing: &Typing<'_>) -> Option<SignatureHelp> {
    let lengths = (0..=typing.before.len()).rev().take(MAX_STEPS_BACK);
    let mut expectations = lengths.filter_map(|length| typing.op.expected_after(&typing.before[..length]));
    let (def, form, active) = expectations.find_map(|(def, expected)| {
        let form = Form::of(def)?;
        let active = form.blanks.iter().position(|(blank, _)| expected.iter().any(|it| std::ptr::eq(*it, *blank)))?;
        Some((def, form, active))
    })?;
    let parameters = form.blanks.into_iter().map(|(element, range)| (range, describe(def, element))).collect();
    Some(SignatureHelp { label: form.text, documentation: summary(def), parameters, active })
}

fn describe(def: &OpDef, element: &Element) -> Markup {
    let variable = match element {
        Element::Variable(variable) | Element::TypeOf(variable) => Some(*variable),
        Element::Custom(_, arguments) => form::first_variable(arguments),
        _ => None,
    };
    let text = variable.and_then(|variable| match variable {
        Variable::Attribute(index) => Some(documentation::attribute(&def.attributes[index])),
        _ => form::slot_of(def, variable).filter(|slot| !slot.constraint.is_empty()).map(documentation::slot),
    });
    Markup::default().markdown(text.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use crate::fixture::at_cursor;

    fn help(fixture: &str) -> String {
        let (tree, offset) = at_cursor(fixture);
        let Some(mut help) = super::signature_help(&tree, offset) else { return String::new() };
        let active = &help.parameters[help.active].0;
        help.label.insert(active.end, '»');
        help.label.insert(active.start, '«');
        help.label
    }

    #[track_caller]
    fn check(fixture: &str, expected: &str) {
        assert!(help(fixture).contains(expected), "{}", help(fixture));
    }

    #[test]
    fn the_part_of_the_format_under_the_cursor_is_named() {
        check("mpi.send($0", "mpi.send(«%ref», %tag, %dest, %comm) : type(ref)");
        check("func.func @f() {\n  mpi.send(%b, $0\n  return\n}", "«%tag»");
        check("mpi.send(%b, %t, %$0d, %c) : memref<f32>, i32, i32", "«%dest»");
        check("mpi.send(%b, %t, %d, %c) : memref<4x$0", "«type(ref)»");
        check("%v = memref.load %m[%i, %j $0] : memref<f32>", "[«%indices...»]");
        check("%c = arith.cmpi $0", "«predicate»");
    }

    #[test]
    fn the_spelling_follows_the_text() {
        check("mpi.send(%b, %n, %t, %d, $0", "(%ref, %count, %tag, %dest, «%comm»)");
        check("\"mpi.send\"(%p, %n, %y, %$0d, %t) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> ()", "«%dest», %tag");
    }

    #[test]
    fn ops_without_a_format_go_by_position() {
        check("scf.for %i = %a to %$0b step %c {\n}", "«%upperBound»");
        check("\"memref.load\"(%m, %i, $0", "«%indices...»");
    }

    #[test]
    fn calls_launches_and_branches_show_their_target() {
        let callee = "module @m {\n  gpu.func @f(%a: i32, %b: tuple<i1, i8>) {}\n  %r = acme.call @f(%x, $0\n}";
        check(callee, "@f(%a: i32, «%b: tuple<i1, i8>»)");
        let launch =
            "gpu.launch_func @m::@f blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : tuple<i1, i8>, $0";
        check(&format!("{}\n{launch}", callee.replace("$0", ")")), "«%b: tuple<i1, i8>»");
        check("acme.op {\n  cf.br ^b(%x, %y : $0)\n^b(%a: i1, %b: i8):\n}", "^b(«%a: i1», %b: i8)");
    }

    #[test]
    fn there_is_none_outside_an_op_that_we_know() {
        for fixture in ["mpi.se$0nd(", "acme.op(%a, $0", "mpi.barrier(%c)\n$0", "mpi.send(%b, // $0"] {
            assert_eq!(help(fixture), "", "{fixture}");
        }
    }
}
