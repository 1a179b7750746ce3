//! Prints a version as one text, without comments and locations, whatever pieces its ops are from.

use syntax::{Item, TextRange, Token, TokenKind};

use crate::fingerprint::code_and_location;
use crate::piece::{MODULE, Piece, is_local};
use crate::timeline::Place;
use crate::version::Version;

/// Deeper regions are not indented further, or the text would grow with the square of the depth.
const MAX_INDENT: usize = 100;

pub(crate) trait Style {
    /// The op whose tokens stand for an entry. `None` leaves the entry out.
    fn wording(&self, entry: usize) -> Option<Place>;

    /// Writes the `index`th value or block name of an entry.
    fn local(&mut self, entry: usize, index: usize, token: &Token<'_>, out: &mut String);

    /// Writes an attribute or type that may be an alias of a piece.
    fn alias(&mut self, piece: usize, token: &Token<'_>, out: &mut String);
}

pub(crate) fn print(version: &Version<'_>, entry: usize, depth: usize, style: &mut impl Style, out: &mut String) {
    let Some(place) = style.wording(entry) else { return };
    let (node, item) = (version.timeline.node(place), version.timeline.pieces[place.piece].item_of(place.node));
    let tokens = code_and_location(&item).0;
    // A module that was dumped on its own lost its dialect, which it needs inside most other ops.
    let needs_dialect = version.entries[entry].parent.is_some_and(|outer| &*version.entries[outer].node.name != MODULE);
    let (mut locals, mut region) = (0, 0);
    indent(depth.saturating_sub(usize::from(node.is_label())), out);
    for (index, token) in tokens.iter().enumerate() {
        match index.checked_sub(1).map(|index| &tokens[index]) {
            Some(previous) if previous.kind == TokenKind::RegionOpen => {
                out.push('\n');
                for child in version.children(entry).filter(|child| version.entries[*child].region == region) {
                    syntax::descend(|| print(version, child, depth + 1, style, out));
                }
                region += 1;
                indent(depth, out);
            }
            Some(previous) => space(&item, previous, token, depth, out),
            None => {}
        }
        if is_local(token) {
            style.local(entry, locals, token, out);
            locals += 1;
        } else if matches!(token.kind, TokenKind::Attribute | TokenKind::Type) {
            style.alias(place.piece, token, out);
        } else if token.text == "module" && index == 0 && needs_dialect {
            out.push_str(MODULE);
        } else {
            out.push_str(token.text);
        }
    }
    out.push('\n');
}

/// Writes what an alias stands for. `inner` writes the attributes and types in that.
pub(crate) fn print_alias(
    piece: &Piece,
    alias: &Token<'_>,
    inner: &mut dyn FnMut(&Token<'_>, &mut String),
    out: &mut String,
) {
    let Some(alias) = piece.aliases.get(alias) else { return };
    let item = piece.item_at(alias.start);
    let mut previous = None;
    for token in item.body_tokens().skip(1) {
        previous.replace(token).into_iter().for_each(|previous| space(&item, &previous, &token, 0, out));
        // Only in broken text does an alias lead to itself or to a later one.
        let is_circular = piece.aliases.get(&token).is_some_and(|other| other.start >= alias.start);
        match token.kind {
            TokenKind::Attribute | TokenKind::Type if !is_circular => syntax::descend(|| inner(&token, out)),
            _ => out.push_str(token.text),
        }
    }
}

fn space(item: &Item, previous: &Token<'_>, token: &Token<'_>, depth: usize, out: &mut String) {
    let gap = item.slice(TextRange::new(previous.range.end(), token.range.start()));
    if gap.contains('\n') {
        let is_closer = matches!(token.kind, TokenKind::RBracket | TokenKind::RParen | TokenKind::RBrace);
        out.push('\n');
        indent(depth + usize::from(!is_closer && previous.kind != TokenKind::RegionClose), out);
    } else if gap.ends_with([' ', '\t']) {
        out.push(' ');
    }
}

fn indent(depth: usize, out: &mut String) {
    out.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT)));
}
