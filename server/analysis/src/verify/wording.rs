//! MLIR's messages and points as findings of ours, with a rule and a range.

use ir::{Cursor, Op};
use rewrite::Excerpt;
use rules::common::syntax_error::SYNTAX_ERROR;
use rules::{Finding, Severity};
use syntax::{TextRange, TextSize, TokenKind};

use super::protocol::{Message, MessageKind};
use super::writer::DISGUISE;
use crate::diagnostic::Diagnostic;
use crate::rules::{INVALID_OP, TYPE_MISMATCH, UNKNOWN_TYPE_OR_ATTRIBUTE};

const MAX_MESSAGE_BYTES: usize = 600;

pub(super) fn diagnostic(message: &Message, op: &Op, offset: TextSize, excerpt: &Excerpt) -> Diagnostic {
    let original = message.text.replace(DISGUISE, "");
    let mismatch = type_mismatch(&original);
    let rule = match message.kind {
        MessageKind::SyntaxError if mismatch.is_some() => &TYPE_MISMATCH,
        MessageKind::SyntaxError if names_unknown_type_or_attribute(&original) => &UNKNOWN_TYPE_OR_ATTRIBUTE,
        MessageKind::SyntaxError => &SYNTAX_ERROR,
        _ => &INVALID_OP,
    };
    let text = match mismatch {
        Some((name, expected, actual)) => format!("`{name}` is used as `{expected}` here, but has the type `{actual}`"),
        None => reworded(&original),
    };
    let named_part = (message.kind == MessageKind::Error).then(|| named_part(&original, op)).flatten();
    let mut finding = Finding::new(rule, named_part.unwrap_or_else(|| widened(op, offset)), shortened(text));
    match message.kind {
        MessageKind::Warning => finding.severity = Severity::Warning,
        MessageKind::Remark => finding.severity = Severity::Information,
        MessageKind::SyntaxError | MessageKind::Error => {}
    }
    for (place, note) in &message.notes {
        let place =
            place.filter(|place| excerpt.is_copied((*place).into())).map(|place| excerpt.source_offset(place.into()));
        let range =
            place.map_or(finding.range, |place| widened(&Op::of(&super::item_ending_by(op.piece(), place)), place));
        let note =
            if mismatch.is_some() { "it gets that type here".into() } else { reworded(&note.replace(DISGUISE, "")) };
        if !note.starts_with("Available dialects")
            && !note.starts_with("see current operation")
            && (place.is_some() || mismatch.is_none())
        {
            finding.related(range, shortened(note));
        }
    }
    let shows_in_slice = super::doubt::shows_in_slice(message, op);
    Diagnostic { finding, owner: op.range().start(), original: Some((offset, original)), shows_in_slice }
}

/// The value's name, the type that its use expects and the type that it has.
pub(super) fn type_mismatch(message: &str) -> Option<(&str, &str, &str)> {
    let (name, types) =
        message.strip_prefix("use of value '")?.split_once("' expects different type than prior uses: '")?;
    let (expected, actual) = types.strip_suffix('\'')?.split_once("' vs '")?;
    Some((name, expected, actual))
}

fn names_unknown_type_or_attribute(message: &str) -> bool {
    let mut words = message
        .split([' ', ':'])
        .skip_while(|word| !word.eq_ignore_ascii_case("unknown"))
        .skip(1)
        .filter(|word| !word.is_empty());
    words.by_ref().take(2).any(|word| matches!(word, "type" | "attribute"))
}

/// `'arith.addi' op operand #0 must be 'i32'` becomes ``` `arith.addi` operand #0 must be `i32` ```.
fn reworded(message: &str) -> String {
    if let Some((name, _)) =
        message.strip_prefix("Dialect `' not found for custom op '").and_then(|rest| rest.split_once('\''))
    {
        return format!("unexpected `{name}`");
    }
    let mut message = message.strip_prefix("custom op ").unwrap_or(message);
    // A parser that checks an attribute says the op's name again.
    if let Some((name, rest)) = message.split_once(' ').filter(|(name, _)| name.starts_with('\'')) {
        message = if rest.starts_with(name) { rest } else { message };
    }
    let message = message.replacen("' op ", "' ", 1);
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_letter = |at: Option<char>| at.is_some_and(char::is_alphanumeric);
    let quoted = |(at, next): (usize, char)| match next {
        '\'' if !(is_letter(message[..at].chars().next_back()) && is_letter(message[at + 1..].chars().next())) => '`',
        other => other,
    };
    message.char_indices().map(quoted).collect()
}

fn shortened(mut text: String) -> String {
    if text.len() > MAX_MESSAGE_BYTES {
        text.truncate(text.floor_char_boundary(MAX_MESSAGE_BYTES));
        text.push_str("...");
    }
    text
}

/// The operand that a verifier's message names by number, if it is on the line that MLIR names.
fn named_part(message: &str, op: &Op) -> Option<TextRange> {
    let rest = message.split_once("' op ").map_or(message, |split| split.1).strip_prefix("operand #")?;
    let number: usize = rest.split(' ').next()?.parse().ok()?;
    let mut reading = op.read();
    let slots = &reading.def.filter(|_| reading.fits)?.operands;
    if !op.is_generic() {
        let position = |operand: &ir::Operand<'_>| {
            slots.iter().position(|slot| slot.name == operand.name && !slot.name.is_empty())
        };
        reading.operands.iter().map(position).collect::<Option<Vec<_>>>()?;
        reading.operands.sort_by_key(position);
    }
    let range = reading.operands.get(number)?.token.range;
    let between = op.slice(op.name_range().cover(range));
    (!between.is_empty() && !between.contains(['\n', '\r'])).then_some(range)
}

/// The token, type or attribute at a point. MLIR points at the end of a token when the next one is wrong.
fn widened(op: &Op, offset: TextSize) -> TextRange {
    let tokens: Vec<_> = op.tokens().collect();
    let index = tokens.partition_point(|token| token.range.end() <= offset);
    let previous = index.checked_sub(1).map(|index| tokens[index].range);
    let Some(next) = tokens.get(index) else { return previous.unwrap_or(TextRange::empty(offset)) };
    let gap = TextRange::new(offset.min(next.range.start()), next.range.start());
    if let Some(previous) = previous
        .filter(|_| !gap.is_empty() && (next.kind == TokenKind::RegionClose || op.slice(gap).contains(['\n', '\r'])))
    {
        return previous;
    }
    let mut at = Cursor::new(&tokens[index..]);
    let whole = matches!(next.kind, TokenKind::Ident | TokenKind::Type | TokenKind::Attribute)
        .then(|| at.take_attribute())
        .flatten();
    whole.filter(|_| next.range != op.name_range()).unwrap_or(next.range)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_op_is_named_once() {
        let message = "custom op 'memref.alloc' 'memref.alloc' op attribute 'alignment' failed";
        assert_eq!(super::reworded(message), "`memref.alloc` attribute `alignment` failed");
    }
}
