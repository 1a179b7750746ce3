//! Hover on what the op table documents: ops, types, attributes and their keywords.

use ir::Op;
use rules::Dialects;
use syntax::{TextSize, Token, TokenKind};

use super::Hover;
use crate::markup::Markup;
use crate::{documentation, point, records};

pub(super) fn describe(op: &Op, offset: TextSize) -> Option<Hover> {
    let token = point::word_at(op, offset)?;
    if op.is_op() && op.name_token() == Some(token) {
        return Some(Hover { range: token.range, contents: describe_op(op) });
    }
    if let Some((range, meaning)) = Dialects::of(op.language()).ask(|dialect| dialect.hover(op, offset)) {
        return Some(Hover { range, contents: Markup::default().markdown(meaning) });
    }
    let contents = match token.kind {
        TokenKind::Type | TokenKind::Attribute => dialect_record(op, token)?,
        TokenKind::Ident | TokenKind::String => keyword(op, token).or_else(|| builtin(op, token))?,
        _ => return None,
    };
    Some(Hover { range: token.range, contents })
}

fn describe_op(op: &Op) -> Markup {
    let Some(def) = op.read().def else {
        let why = match op.dialect() {
            Some(dialect) if !op.language().knows_dialect(dialect) => "This op's dialect is unknown",
            _ => "This op is unknown",
        };
        return Markup::default()
            .code(op.name())
            .markdown(format!("{why}, so only its brackets and names are checked."));
    };
    let language = op.language();
    let particular = Dialects::of(language).ask(|dialect| dialect.describe_op(op)).unwrap_or_default();
    documentation::op_summary(language, def).markdown(particular).section(documentation::op_details(language, def))
}

fn dialect_record(op: &Op, token: Token<'_>) -> Option<Markup> {
    let record = records::record(op, token)?;
    Some(documentation::record(&format!("{}{}", &token.text[..1], record.name), record))
}

/// An enum's keyword, or the name of one of the op's attributes.
fn keyword(op: &Op, token: Token<'_>) -> Option<Markup> {
    let word = token.unquoted();
    if let Some(meaning) = Dialects::of(op.language()).ask(|dialect| dialect.describe_keyword(word)) {
        return Some(Markup::default().markdown(meaning.markdown));
    }
    let named = || op.def().and_then(|_| op.read().def)?.attributes.iter().find(|slot| slot.name == word);
    let Some(slot) = records::slot_with_case(op, token).or_else(named) else {
        return records::record_around(op, token).map(|record| documentation::record(&record.name, record));
    };
    // Where the cases are listed, they take the place of the enum's summary.
    let summary = slot.place.as_ref().map_or("", |_| &slot.constraint);
    let attribute = format!("The attribute {}", documentation::attribute(slot));
    let summary = Some(documentation::prose(summary)).filter(|summary| !attribute.contains(summary));
    Some(Markup::default().markdown(attribute).markdown(summary.unwrap_or_default()))
}

fn builtin(op: &Op, token: Token<'_>) -> Option<Markup> {
    let (_, word) = point::split_sizes(token.text);
    let attribute =
        || op.language().attributes.get(documentation::BUILTIN_ATTRIBUTES.iter().find(|it| it.0 == word)?.1);
    Some(documentation::record(word, documentation::builtin_type(op.language(), word).or_else(attribute)?))
}
