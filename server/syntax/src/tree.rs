use std::fmt;
use std::sync::Arc;

use text_size::{TextRange, TextSize};

use crate::item::Item;
use crate::parser::{Grammar, Parser, Vocabulary};
use crate::reparse::Edit;
use crate::siblings::Siblings;
use crate::splitting::Splitting;

/// One version of a document: its text and its structure. Cheap to clone, and never changed.
#[derive(Clone)]
pub struct Tree {
    pub(crate) pieces: Arc<Siblings>,
    grammar: Grammar,
}

impl Tree {
    pub fn parse(text: &str, vocabulary: &'static dyn Vocabulary) -> Self {
        Self::parse_split(text, vocabulary, Splitting::default())
    }

    pub fn parse_split(text: &str, vocabulary: &'static dyn Vocabulary, splitting: Splitting) -> Self {
        let grammar = Grammar { vocabulary, splitting };
        Self { pieces: Siblings::new(Parser::pieces(text, &grammar).into_iter()), grammar }
    }

    /// The tree of the text with `range` replaced. The range must lie in the text, on character boundaries.
    pub fn edit(&self, range: TextRange, text: &str) -> Self {
        let pieces =
            Edit { grammar: &self.grammar, text }.apply(&self.pieces, range.start().into()..range.end().into());
        Self { pieces, grammar: self.grammar.clone() }
    }

    pub fn vocabulary(&self) -> &'static dyn Vocabulary {
        self.grammar.vocabulary
    }

    pub fn splitting(&self) -> &Splitting {
        &self.grammar.splitting
    }

    pub fn range(&self) -> TextRange {
        TextRange::up_to(self.pieces.totals().len.into())
    }

    /// The text in a range, which is clipped to the document and to whole characters.
    pub fn text(&self, range: TextRange) -> String {
        let mut text = String::with_capacity(range.len().min(self.range().len()).into());
        self.pieces.write(range.start().into()..range.end().into(), &mut text);
        text
    }

    /// There is always at least one.
    pub fn pieces(&self) -> impl DoubleEndedIterator<Item = Item> + '_ {
        (0..self.pieces.count()).filter_map(|position| self.piece(position))
    }

    pub(crate) fn piece(&self, position: usize) -> Option<Item> {
        let (offset, node) = self.pieces.get(position)?;
        Some(Item::new(node.clone(), offset, None, position, self.vocabulary()))
    }

    pub fn piece_at(&self, offset: TextSize) -> Item {
        let position = self.pieces.position_at(offset.into()).unwrap_or(0);
        self.piece(position).expect("a tree has a piece")
    }

    /// The innermost item that holds the byte at `offset`. Leading white space and comments are part of an item.
    pub fn item_at(&self, offset: TextSize) -> Item {
        let mut item = self.piece_at(offset);
        let last_byte = self.range().end().checked_sub(1.into()).unwrap_or_default();
        while let Some(child) = item.child_at(offset.min(last_byte)) {
            item = child;
        }
        item
    }

    /// Visits, in text order, every item that overlaps or touches `range`. Pieces are included.
    pub fn walk_range(&self, range: TextRange, visit: &mut impl FnMut(&Item)) {
        let first = self.pieces.position_at(range.start().into()).unwrap_or(0);
        let pieces = (first..).map_while(|position| self.piece(position));
        for piece in pieces.take_while(|piece| piece.full_range().start() <= range.end()) {
            piece.walk_range(range, visit);
        }
    }

    /// Visits, in text order, the items that start in `range` or at its end.
    ///
    /// `near` keeps the item around the range for the next call, which then shares its [`Item::memo`]s.
    pub fn walk_starts(&self, range: TextRange, near: &mut Option<Item>, visit: &mut impl FnMut(&Item)) {
        let holds = |item: &Item| item.range().start() < range.start() && range.end() < item.range().end();
        let known = near.iter().flat_map(|item| std::iter::once(item).chain(item.ancestors())).find(|it| holds(it));
        let outer = known.cloned().or_else(|| Some(self.piece_at(range.start())).filter(holds));
        *near = std::iter::successors(outer, |item| item.child_at(range.start()).filter(holds)).last();
        let mut visit = |item: &Item| {
            if range.contains_inclusive(item.range().start()) {
                visit(item);
            }
        };
        // The white space that ends a piece starts where the next piece does.
        let wider = TextRange::new(range.start().checked_sub(1.into()).unwrap_or_default(), range.end());
        match near {
            Some(holder) => holder.walk_range(wider, &mut visit),
            None => self.walk_range(wider, &mut visit),
        }
    }

    /// Visits every item in text order. Pieces are included.
    pub fn walk(&self, visit: &mut impl FnMut(&Item)) {
        self.walk_range(self.range(), visit);
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.pieces == other.pieces
    }
}

/// One line an item, indented by depth, with the contents of regions left out of their owner's line.
impl fmt::Debug for Tree {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut result = Ok(());
        self.walk(&mut |item| {
            if item.kind() != crate::ItemKind::Space {
                let text = item.own_text().split_whitespace().collect::<Vec<_>>().join(" ");
                let error = item.error().map(|(error, _)| format!(" !{error:?}")).unwrap_or_default();
                let indent = 2 * item.depth();
                result = result.and(writeln!(out, "{:indent$}{:?} `{text}`{error}", "", item.kind()));
            }
        });
        result
    }
}
