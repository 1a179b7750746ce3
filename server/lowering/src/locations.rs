//! The user's `loc(...)`. MLIR gives an op one location, which is either that or the op's position in the text. So a
//! lowering either hides them, and has source maps and places for its refusals, or keeps them for its output.

use ir::Op;
use rewrite::Edit;
use syntax::{TextRange, TokenKind, Tree, code_tokens};

/// Whether the text has anything that a lowering by positions would drop.
pub(crate) fn has_debug_information(text: &str) -> bool {
    text.contains("#llvm.di_") || !written_in(text).is_empty()
}

/// The text with spaces in place of its locations.
pub fn hidden(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for range in written_in(text) {
        let location = &mut bytes[std::ops::Range::<usize>::from(range)];
        location.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    bytes
}

/// The `loc(...)` after ops and arguments, and not those that are an attribute's value.
pub fn written_in(text: &str) -> Vec<TextRange> {
    let mut found = Vec::new();
    if !text.contains("loc") {
        return found;
    }
    let mut tokens = code_tokens(text).peekable();
    let mut previous = "=";
    while let Some(token) = tokens.next() {
        let is_value = matches!(previous, "=" | "[" | "," | "<" | "(" | ":");
        previous = token.text;
        if token.text == "loc" && !is_value && tokens.peek().is_some_and(|next| next.kind == TokenKind::LParen) {
            let mut depth = 0;
            let end = tokens.find(|inner| {
                depth += i32::from(inner.kind == TokenKind::LParen) - i32::from(inner.kind == TokenKind::RParen);
                depth == 0
            });
            found.extend(end.map(|end| token.range.cover(end.range)));
        }
    }
    found
}

/// The insertions that give each op that we wrote the location of the user's op that it stands for. `origin` leads
/// from a range of `rewritten` to one of `user_text`, if we wrote it.
pub(crate) fn inherited(
    rewritten: &Tree,
    user_text: &Tree,
    origin: impl Fn(TextRange) -> Option<TextRange>,
) -> Vec<Edit> {
    let written_on = |op: Op| Some(op.slice(op.location()?).to_owned());
    let mut insertions = Vec::new();
    rewritten.walk(&mut |item| {
        let Some(origin) = origin(item.name_range()).filter(|_| item.is_op()) else { return };
        if Op::of(item).location().is_none() {
            let users = Op::of(&user_text.item_at(origin.start()));
            let location = written_on(users.clone()).or_else(|| users.enclosing().find_map(written_on));
            let end = TextRange::empty(item.range().end());
            insertions.extend(location.map(|text| Edit::new(end, &format!(" {text}"), end)));
        }
    });
    insertions
}
