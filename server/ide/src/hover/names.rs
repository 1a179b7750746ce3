//! Hover on values, blocks, symbols and aliases.

use analysis::Mlir;
use ir::{Op, Origin, Value};
use syntax::{TokenKind, tokenize};

use crate::definition::{Definition, Mention};
use crate::markup::Markup;
use crate::{comments, documentation, signature, value_types};

/// A definition is cut off after this many bytes.
const MAX_QUOTED: usize = 600;

pub(super) fn describe(mention: &Mention, mlir: &dyn Mlir) -> Markup {
    let owner = mention.definition.owner();
    match &mention.definition {
        Definition::Value(value) => describe_value(mention, value, mlir),
        _ => Markup::default().code(quote(owner)).text(comments::documentation(owner)),
    }
}

fn describe_value(mention: &Mention, value: &Value, mlir: &dyn Mlir) -> Markup {
    let is_definition = mention.range == value.range;
    let mut values = value.owner.result_values();
    values.retain(|result| is_definition && result.range == value.range);
    let lines = if values.len() > 1 {
        let types = value_types::inferred(&values, mlir).into_iter().enumerate();
        types.map(|(number, ty)| typed(&format!("{}#{number}", value.name()), ty)).collect::<Vec<_>>().join("\n")
    } else {
        let ty = value_types::inferred(std::slice::from_ref(value), mlir).pop().flatten();
        let ty =
            ty.or_else(|| value_types::as_used_by(value, &mention.op)).or_else(|| value_types::as_used_nearby(value));
        let constant = value.constant().map(|constant| format!(" = {}", constant.value));
        typed(mention.op.slice(mention.range), ty) + &constant.unwrap_or_default()
    };
    let mut markup = Markup::default().code(lines).markdown(role(mention).unwrap_or_default());
    if !is_definition {
        let origin = match value.origin {
            Origin::Result(_) => "A result of",
            Origin::Header(_) if !signature::is_function(&value.owner) => "Defined by",
            Origin::Header(_) | Origin::BlockArgument(_) => "An argument of",
        };
        markup = markup.markdown(origin).code(quote(&value.owner));
    }
    markup.text(value.defining_op().map(|op| comments::documentation(op)).unwrap_or_default())
}

fn typed(name: &str, ty: Option<ir::Type>) -> String {
    ty.map_or_else(|| name.into(), |ty| format!("{name}: {ty}"))
}

/// Which operand the value is where the cursor stands.
fn role(mention: &Mention) -> Option<String> {
    let reading = mention.op.def().map(|_| mention.op.read())?;
    let operand = reading.operands.iter().find(|it| it.token.range == mention.range && !it.name.is_empty())?;
    let slot = reading.def?.operands.iter().find(|slot| slot.name == operand.name)?;
    Some(format!("Here the operand {}", documentation::slot(slot)))
}

/// An item's own text, moved to the left margin, with `...` for the contents of its regions.
fn quote(op: &Op) -> String {
    let own = op.own_text();
    let (shown, mut text) = (&own[..own.floor_char_boundary(MAX_QUOTED)], String::new());
    for token in tokenize(shown, 0.into()) {
        match token.kind {
            TokenKind::Whitespace if token.text.contains(['\n', '\r']) => text.push_str("\n    "),
            TokenKind::RBrace if text.ends_with('{') && op.region_count() > 0 => text.push_str(" ... }"),
            _ => text.push_str(token.text),
        }
    }
    if shown.len() < own.len() { text + " ..." } else { text }
}
