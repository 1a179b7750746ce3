//! A comment that lacks its `//`. Its line is one item, so that its brackets and names mean nothing to the text around.

use super::Vocabulary;
use super::boundaries::Position;
use super::scanner::Scanner;
use crate::lexer::TokenKind::*;
use crate::node::ItemKind;

/// At a line such as `RUN: mlir-opt`, `/ CHECK-NEXT: }` or `Adds two numbers`. Syntax that we don't know may look like
/// most of these.
#[inline]
pub(super) fn starts(at: &Scanner<'_>, is_syntax_known: bool, vocabulary: &dyn Vocabulary) -> bool {
    if at.next.indent.is_none() {
        return false;
    }
    let text = &at.text[at.next.start..];
    let text = text.strip_prefix(['/', '#', ';']).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(text);
    text.starts_with(|first: char| first.is_ascii_uppercase())
        && (is_syntax_known || text.starts_with("CHECK-"))
        && (is_directive(text) || is_prose(text))
        && !vocabulary.is_op(at.current())
}

/// Within an op that may go on, the line stays a part of it. Otherwise the op's rest would be a second error.
pub(super) fn follows(at: &Scanner<'_>, item: &Position<'_>, vocabulary: &dyn Vocabulary) -> bool {
    let is_alias = item.kind == ItemKind::Alias;
    starts(at, true, vocabulary)
        && starts(
            at,
            !item.allows_any_op && (is_alias || item.is_generic || vocabulary.knows_braces(item.name)),
            vocabulary,
        )
        && !matches!(at.previous.kind, Comma | Equal | Colon | Arrow)
        && (is_alias
            || item.after_colon
            || item.after_region
            || item.after_name && vocabulary.stands_alone(item.name)
            || vocabulary.is_terminator(item.name)
            || vocabulary.is_function(item.name))
}

fn is_directive(text: &str) -> bool {
    let rest = text.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
    let rest = rest.trim_start_matches(|next: char| matches!(next, 'A'..='Z' | '0'..='9' | '-' | '_'));
    rest.strip_prefix("{LITERAL}").unwrap_or(rest).starts_with(':')
}

/// Three plain words, of which only the first has a capital.
fn is_prose(text: &str) -> bool {
    fn after_word(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|next: char| next.is_ascii_lowercase());
        rest.strip_prefix(' ').filter(|rest| rest.starts_with(|next: char| next.is_ascii_lowercase()))
    }
    after_word(&text[1..]).and_then(after_word).is_some()
}
