//! What a `linalg.generic` says besides its meaning, and the program says in its place.

use ir::Cursor;
use itertools::Itertools;
use syntax::{Item, TokenKind, code_tokens};

use crate::edit::text::on_one_line;

/// The attributes that the ops of the program replace.
const TRANSLATED: [&str; 4] = ["indexing_maps", "iterator_types", "operandSegmentSizes", "operand_segment_sizes"];

/// The entries of the op's dictionaries that Sair has no other place for, such as `doc = "..."`.
pub(super) fn attributes(op: &ir::Op) -> Vec<String> {
    let tokens = op.body_tokens().collect_vec();
    let (mut at, mut entries) = (Cursor::new(&tokens), Vec::new());
    while let Some(token) = at.peek().filter(|token| token.kind != TokenKind::Colon) {
        if let Some(dictionary) = at.group(TokenKind::LBrace) {
            entries.extend(other_entries(dictionary));
        } else if let Some(mut properties) = at.group(TokenKind::Less) {
            entries.extend(properties.group(TokenKind::LBrace).into_iter().flat_map(other_entries));
        } else {
            // linalg.generic #trait ins(...)
            let alias = op.expand(token.text).filter(|_| token.kind == TokenKind::Attribute).unwrap_or_default();
            let tokens = code_tokens(&alias).collect_vec();
            entries.extend(Cursor::new(&tokens).group(TokenKind::LBrace).into_iter().flat_map(other_entries));
            at.skip();
        }
    }
    entries
}

fn other_entries(dictionary: Cursor<'_, '_>) -> Vec<String> {
    let is_other = |entry: &Cursor<'_, '_>| entry.peek().is_some_and(|key| !TRANSLATED.contains(&key.unquoted()));
    dictionary.split_commas().filter(is_other).map(|entry| on_one_line(entry.rest())).collect()
}

/// The op's location with a space before it, or nothing.
pub(super) fn location(op: &ir::Op) -> String {
    let Some(range) = op.location() else { return String::new() };
    format!(" {}", on_one_line(&op.tokens().filter(|token| range.contains_range(token.range)).collect_vec()))
}

/// The same for each argument of a label.
pub(super) fn argument_locations(label: &Item) -> Vec<String> {
    let tokens = label.tokens().skip_while(|token| token.kind != TokenKind::LParen).collect_vec();
    let location = |mut argument: Cursor<'_, '_>| {
        while argument.peek()?.text != "loc" {
            argument.skip();
        }
        Some(format!(" {}", on_one_line(argument.rest())))
    };
    let arguments = Cursor::new(&tokens).group(TokenKind::LParen).into_iter().flat_map(Cursor::split_commas);
    arguments.map(|argument| location(argument).unwrap_or_default()).collect()
}

/// The comments on lines of their own above an item.
pub(super) fn comments_above(item: &Item) -> impl Iterator<Item = String> {
    item.leading_trivia().split(['\n', '\r']).skip(1).map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned)
}

/// The comment behind an item's last line with a space before it, or nothing.
pub(super) fn comment_behind(item: &Item) -> String {
    let Some(next) = item.following().next() else { return String::new() };
    match next.leading_trivia().split(['\n', '\r']).next().unwrap_or_default().trim() {
        "" => String::new(),
        comment => format!(" {comment}"),
    }
}
