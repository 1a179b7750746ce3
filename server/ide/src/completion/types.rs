//! Types: first those that the op's operands have, then aliases, builtin types and those of dialects.

use ir::CONTAINERS;
use itertools::Itertools;
use ods::{Arity, Element, Variable};
use syntax::{Namespace, Token, TokenKind};

use super::{Completion, CompletionKind, Completions, names};
use crate::signature::{Parameter, Signature};
use crate::typing::Typing;
use crate::{documentation, form, point, value_types};

const SCALARS: [&str; 10] = ["index", "i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"];

/// Whether the innermost open bracket is that of `memref<` or the like.
pub(super) fn is_in_container(before: &[Token<'_>]) -> bool {
    let open = point::open_brackets(before).pop().filter(|open| *open > 0 && before[*open].kind == TokenKind::Less);
    open.is_some_and(|open| CONTAINERS.contains(&before[open - 1].text))
}

/// For syntax that no format describes.
pub(super) fn may_come_after(before: &[Token<'_>]) -> bool {
    let introduces = |token: &&Token<'_>| matches!(token.kind, TokenKind::Colon | TokenKind::Arrow | TokenKind::Value);
    let continues = |last: &Token<'_>| matches!(last.kind, TokenKind::Comma | TokenKind::LParen) || last.text == "to";
    before
        .iter()
        .rfind(introduces)
        .zip(before.last())
        .is_some_and(|(nearest, last)| nearest.kind != TokenKind::Value && (nearest == last || continues(last)))
}

pub(super) fn complete(list: &mut Completions, typing: &Typing<'_>) {
    let likely = if is_in_container(&typing.before) { Vec::new() } else { likely(typing) };
    list.offer(likely.iter().map(|ty| (ty, ())), |label, ()| Completion::new(label, CompletionKind::Type));
    names::aliases(list, typing.op, Namespace::TypeAlias);
    let builtin = SCALARS.into_iter().chain(CONTAINERS).filter(|name| !likely.iter().any(|ty| ty == name));
    let builtin = builtin.map(|name| (name.to_string(), documentation::builtin_type(typing.op.language(), name)));
    // The many types of dialects would bury the rest, so they wait for a first letter.
    let of_dialects =
        typing.op.language().types.names().filter(|name| !name.starts_with("builtin.") && typing.word.is_some());
    let of_dialects = of_dialects.sorted().map(|name| (format!("!{name}"), typing.op.language().types.get(name)));
    list.offer(builtin.chain(of_dialects.filter(|(label, _)| !likely.contains(label))), |label, record| {
        let has_parameters =
            CONTAINERS.contains(&label) || label.starts_with('!') && record.is_some_and(|it| it.has_parameters);
        let completion =
            Completion::new(label, CompletionKind::Type).with_parameters(has_parameters && !has_brackets(typing));
        match record {
            Some(record) => completion.detail(&record.summary).documentation(documentation::record(label, record)),
            None => completion,
        }
    });
}

fn has_brackets(typing: &Typing<'_>) -> bool {
    typing.word.is_some_and(|word| typing.op.slice(syntax::TextRange::at(word.range.end(), 1.into())) == "<")
}

/// The type that the format asks for, if the operands or the callee settle it, and then those of all operands.
fn likely(typing: &Typing<'_>) -> Vec<String> {
    let op = typing.op;
    let values = typing.before.iter().filter(|token| token.kind == TokenKind::Value).take(super::MAX_CANDIDATES);
    let operands = values.map(|token| Some(value_types::written(&op.value(*token)?)?.to_string())).collect_vec();
    let asked = op.expected_after(&typing.before).and_then(|(def, expected)| {
        expected.into_iter().find_map(|element| match *element {
            Element::TypeOf(Variable::Operand(index))
                if def.operands[..=index].iter().all(|it| it.arity == Arity::One) =>
            {
                def.operands[index].fixed_type.clone().or_else(|| operands.get(index)?.clone())
            }
            Element::TypeOf(variable) => form::slot_of(def, variable)?.fixed_type.clone(),
            Element::FunctionalType(..) => {
                let callee = Signature::of(&op.callee()?)?;
                let list = |list: &[Parameter]| {
                    Some(list.iter().map(|it| it.ty.as_ref()).collect::<Option<Vec<_>>>()?.iter().join(", "))
                };
                let (inputs, results) = (list(&callee.parameters)?, list(&callee.results)?);
                Some(if callee.results.len() == 1 {
                    format!("({inputs}) -> {results}")
                } else {
                    format!("({inputs}) -> ({results})")
                })
            }
            _ => None,
        })
    });
    asked.into_iter().chain(operands.into_iter().flatten()).unique().collect()
}
