//! Types and attributes of dialects that MLIR 22 lacks. It keeps them as text, and they implement no interface.

use ir::{Cursor, Op};
use syntax::{TextRange, Token, TokenKind, tokenize};

/// False if every `!type` and `#attribute` in the op's text is an alias or one of MLIR 22's. Quicker than lexing.
pub(super) fn may_name_other_types(op: &Op) -> bool {
    let text = op.own_text_outside_bulk();
    memchr::memchr2_iter(b'!', b'#', text.as_bytes()).any(|at| {
        let rest = &text[at + 1..];
        let length = rest.bytes().position(|byte| !byte.is_ascii_alphanumeric() && !b"_.$".contains(&byte));
        let (name, after) = rest.split_at(length.unwrap_or(rest.len()));
        let is_alias = !name.contains('.') && !after.starts_with('<');
        let catalog = if text.as_bytes()[at] == b'!' { &op.language().types } else { &op.language().attributes };
        !is_alias && !catalog.is_upstream(name)
    })
}

/// Whether the token is a `!dialect.type` or `#dialect.attribute` of such a dialect.
fn is_foreign(op: &Op, token: &Token<'_>, next: Option<&Token<'_>>) -> bool {
    let name = token.text.get(1..).filter(|_| matches!(token.kind, TokenKind::Type | TokenKind::Attribute));
    let opaque = || name.filter(|_| next.is_some_and(|next| next.kind == TokenKind::Less));
    name.and_then(ods::dialect_of).or_else(opaque).is_some_and(|dialect| !op.language().dialects.is_upstream(dialect))
}

/// For text that MLIR has printed, which has no aliases.
pub(super) fn mentions_foreign(op: &Op, text: &str) -> bool {
    let tokens: Vec<_> = tokenize(text, 0.into()).collect();
    tokens.iter().enumerate().any(|(index, token)| is_foreign(op, token, tokens.get(index + 1)))
}

/// For text of the op.
pub(super) fn text_has_foreign(op: &Op, text: &str) -> bool {
    op.expand(text).is_some_and(|text| mentions_foreign(op, &text))
}

/// The parameters of foreign types and attributes among the op's tokens, which MLIR does not read.
pub(super) fn unread_parameters(op: &Op, tokens: &[Token<'_>]) -> Vec<TextRange> {
    let starts = (0..tokens.len()).filter(|&index| is_foreign(op, &tokens[index], tokens.get(index + 1)));
    starts.filter_map(|index| Cursor::new(&tokens[index + 1..]).group(TokenKind::Less)?.range()).collect()
}

/// `memref<4x!acme.pixel>` and `memref<4xf32, #acme.shared>` are fine where `acme` is loaded, and errors to our MLIR.
pub(super) fn has_unknown_parameter(op: &Op) -> bool {
    let tokens: Vec<_> = op.tokens_outside_bulk().collect();
    let mut containers = Vec::new();
    tokens.iter().enumerate().any(|(index, token)| {
        match token.kind {
            TokenKind::Less => containers.push(index.checked_sub(1).map_or("", |before| tokens[before].text)),
            TokenKind::Greater => drop(containers.pop()),
            _ => {}
        }
        let in_builtin =
            containers.last().is_some_and(|word| ["memref", "vector", "complex"].iter().any(|it| word.ends_with(it)));
        in_builtin && is_foreign(op, token, tokens.get(index + 1))
    })
}
