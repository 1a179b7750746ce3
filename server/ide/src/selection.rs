//! Growing a selection: the word, its entry in a list, its brackets, the op, the block, the region, and outwards.

use ir::Cursor;
use syntax::{Item, ItemKind, TextRange, TextSize, Token, TokenKind, Tree};

use crate::{MAX_NESTING, point};

/// How many ops on each side are searched for the ends of a block.
const MAX_BLOCK_SEARCH: usize = 2000;

/// From the inside out, each range holding the one before. The last is the whole document.
pub fn ranges(tree: &Tree, offset: TextSize) -> Vec<TextRange> {
    let item = point::op_at(tree, offset).map_or_else(|| tree.item_at(offset), |op| op.item().clone());
    let comment = point::comment_at(tree, offset).map(|(start, text)| TextRange::at(start, TextSize::of(&text)));
    let word = point::word_at(&item, offset).map(|word| word.range);
    let mut ranges = vec![comment.or(word).unwrap_or(TextRange::empty(offset))];
    let mut candidates = within_item(&item, ranges[0]);
    for item in std::iter::once(&item).chain(item.ancestors()).take(MAX_NESTING) {
        let braces = item.parent_region().filter(|region| region.owner().is_op() && region.is_closed());
        let braces = braces.map(|region| {
            TextRange::new(region.range().start() - TextSize::new(1), region.range().end() + TextSize::new(1))
        });
        candidates.extend([Some(item.range()), block_around(item), braces].into_iter().flatten());
    }
    for candidate in candidates.into_iter().chain([tree.range()]) {
        if ranges.last().is_some_and(|last| candidate != *last && candidate.contains_range(*last)) {
            ranges.push(candidate);
        }
    }
    ranges.drain(MAX_NESTING.min(ranges.len()) - 1..ranges.len() - 1);
    ranges
}

fn within_item(item: &Item, inner: TextRange) -> Vec<TextRange> {
    let tokens: Vec<_> = item.tokens().collect();
    let before = tokens.partition_point(|token| token.range.start() < inner.start());
    let is_head = |token: &Token<'_>| matches!(token.kind, TokenKind::Ident | TokenKind::Type | TokenKind::Attribute);
    let with_head = |index: usize| Cursor::new(&tokens[index..]).take_attribute().filter(|_| is_head(&tokens[index]));
    let mut ranges: Vec<_> = (before < tokens.len()).then(|| with_head(before)).flatten().into_iter().collect();
    for open in point::open_brackets(&tokens[..before]).into_iter().rev().take(MAX_NESTING) {
        let start = Cursor::new(&tokens[open..]);
        let mut after = start;
        let Some(inside) = after.group(tokens[open].kind) else { continue };
        ranges.extend(inside.split_commas().filter_map(|entry| entry.range()).find(|it| it.contains_range(inner)));
        ranges.extend(inside.range().into_iter().chain(after.range_since(start)));
        ranges.extend(open.checked_sub(1).and_then(with_head));
    }
    ranges
}

/// From the label above an op to the last op before the next label.
fn block_around(item: &Item) -> Option<TextRange> {
    let above = std::iter::once(item.clone()).chain(item.preceding());
    let label = above.take(MAX_BLOCK_SEARCH).find(|item| item.kind() == ItemKind::Label)?;
    let below: Vec<_> = item.following().take_while(Item::is_op).take(MAX_BLOCK_SEARCH).collect();
    (below.len() < MAX_BLOCK_SEARCH).then(|| label.range().cover(below.last().unwrap_or(item).range()))
}

#[cfg(test)]
mod tests {
    use crate::fixture::at_cursor;

    #[test]
    fn a_selection_grows_by_structure() {
        let (tree, offset) = at_cursor("acme.f {\n^a:\n  acme.g(%a : tuple<i$01, i8>, %b)\n  acme.h\n^b:\n}\n");
        let texts: Vec<_> = super::ranges(&tree, offset).into_iter().map(|range| tree.text(range)).collect();
        let op = "acme.g(%a : tuple<i1, i8>, %b)";
        let (block, braces) = (format!("^a:\n  {op}\n  acme.h"), format!("{{\n^a:\n  {op}\n  acme.h\n^b:\n}}"));
        let inside = ["i1", "i1, i8", "<i1, i8>", "tuple<i1, i8>", &op[7..25], &op[7..29], &op[6..], op];
        assert_eq!(
            texts,
            [&inside[..], &[&block, &braces, &format!("acme.f {braces}"), &format!("acme.f {braces}\n")]].concat()
        );
    }

    #[test]
    fn a_deep_nest_skips_to_the_whole_document() {
        let (tree, offset) = at_cursor(&format!("{}$0{}", "acme.nest {\n".repeat(10_000), "}\n".repeat(10_000)));
        let ranges = super::ranges(&tree, offset);
        assert_eq!((ranges.len(), ranges.last()), (crate::MAX_NESTING, Some(&tree.range())));
    }
}
