//! The types of values, for showing. They come from the text where possible, since asking MLIR takes a round trip.

use analysis::Mlir;
use analysis::verify::inferred_types;
use ir::{Cursor, Op, Origin, Type, Value};
use syntax::{Name, Namespace, TextRange, TokenKind};

/// How many items below a definition are searched for a use that gives its type.
const NEARBY_ITEMS: usize = 200;

/// The type, if the definition's own text settles it.
pub(crate) fn written(value: &Value) -> Option<Type> {
    value.ty().or_else(|| after_arrow(value))
}

/// The types of all these values, with one question to MLIR for those that the text leaves open.
pub(crate) fn inferred(values: &[Value], mlir: &dyn Mlir) -> Vec<Option<Type>> {
    let mut types: Vec<_> = values.iter().map(written).collect();
    let open = values.iter().zip(&types).filter(|(_, ty)| ty.is_none()).map(|(value, _)| value.clone());
    let answers = inferred_types(&open.collect::<Vec<_>>(), mlir);
    for (ty, answer) in types.iter_mut().filter(|ty| ty.is_none()).zip(answers) {
        *ty = answer.as_deref().map(Type::new);
    }
    types
}

/// The type that `user` says the value has.
pub(crate) fn as_used_by(value: &Value, user: &Op) -> Option<Type> {
    let name = Name::new(Namespace::Value, &value.name()[1..]);
    let operands = user.may_mention(name).then(|| user.read().operands)?.into_iter();
    operands
        .filter(|it| it.token.name() == Some(name) && user.value(it.token).as_ref() == Some(value))
        .find_map(|it| it.ty)
}

pub(crate) fn as_used_nearby(value: &Value) -> Option<Type> {
    let mut below = value.owner.following().take(NEARBY_ITEMS).filter(|item| item.is_op());
    below.find_map(|item| as_used_by(value, &Op::of(&item)))
}

fn after_arrow(value: &Value) -> Option<Type> {
    struct AfterArrow(Option<Vec<TextRange>>);
    let (Origin::Result(index), op) = (value.origin, &value.owner) else { return None };
    op.type_at(*op.memo(|| AfterArrow(types_after_arrow(op))).0.as_ref()?.get(index)?)
}

/// In an op of any dialect, a final `: (inputs) -> results` gives the results.
fn types_after_arrow(op: &Op) -> Option<Vec<TextRange>> {
    let tokens: Vec<_> = op.body_tokens().collect();
    let mut at = Cursor::new(&tokens);
    while at.eat(TokenKind::Colon).is_none() {
        at.skip()?;
    }
    let (_, results) = at.take_function_type().filter(|types| types.1.len() == op.result_values().len())?;
    at.peek().is_none_or(|next| next.text == "loc" || next.kind == TokenKind::RegionOpen).then_some(results)
}
