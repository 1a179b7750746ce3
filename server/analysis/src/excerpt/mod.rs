//! Part of a piece as a text of its own, with what it needs from the rest, and the way back to the document.

mod selection;

pub(crate) use selection::{Extent, Needs, Selection};
use syntax::{Item, ItemKind, Region, TextRange, TextSize, size};

#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub text: String,
    parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug)]
struct Part {
    start: TextSize,
    /// Where a copied part comes from, or the place that a made-up one stands for.
    source: TextSize,
    is_copied: bool,
}

impl Excerpt {
    /// The items as the user wrote them, with the modules around them and the aliases and symbols that they use.
    pub fn of(items: &[Item]) -> Self {
        let mut excerpt = Self::default();
        let Some(top) = items.first().and_then(|first| first.piece().region(0)) else { return excerpt };
        if items.contains(top.owner()) {
            let text = top.owner().text();
            excerpt.copy(&text[(top.range().start() - top.owner().range().start()).into()..], top.range().start());
            return excerpt;
        }
        let resources = top.items().rev().take(2).filter(|item| item.kind() == ItemKind::Metadata);
        let items: Vec<_> = items.iter().cloned().chain(resources).collect();
        excerpt.copy_region(&top, "", &Selection::new(&items, Needs::Definitions));
        excerpt
    }

    fn copy_item(&mut self, item: &Item, selection: &Selection) {
        let trivia = item.leading_trivia();
        let indent = &trivia[trivia.trim_end_matches([' ', '\t']).len()..];
        if !self.text.is_empty() {
            self.make_up("\n", item.range().start());
        }
        self.copy(indent, item.range().start() - size(indent.len()));
        if selection.extent(item) == Some(Extent::Whole) {
            return self.copy(&item.text(), item.range().start());
        }
        let mut regions = item.regions();
        for (start, text) in item.segments() {
            self.copy(text, start);
            regions.next().inspect(|region| self.copy_region(region, indent, selection));
        }
    }

    fn copy_region(&mut self, region: &Region, indent: &str, selection: &Selection) {
        selection.kept_in(region).for_each(|item| syntax::descend(|| self.copy_item(item, selection)));
        self.make_up(&format!("\n{indent}"), region.range().end());
    }

    pub(crate) fn copy(&mut self, text: &str, source: TextSize) {
        self.push(text, source, true);
    }

    pub(crate) fn make_up(&mut self, text: &str, place: TextSize) {
        self.push(text, place, false);
    }

    fn push(&mut self, text: &str, source: TextSize, is_copied: bool) {
        if !text.is_empty() {
            self.parts.push(Part { start: size(self.text.len()), source, is_copied });
            self.text.push_str(text);
        }
    }

    /// Ends a line. An error that MLIR places at the end of a line still belongs to the text before.
    pub(crate) fn end_line(&mut self) {
        self.text.push('\n');
    }

    fn part_at(&self, offset: TextSize) -> Option<&Part> {
        self.parts[..self.parts.partition_point(|part| part.start <= offset)].last()
    }

    pub(crate) fn is_copied(&self, offset: TextSize) -> bool {
        self.part_at(offset).is_some_and(|part| part.is_copied)
    }

    /// The place in the document of an offset in the excerpt.
    pub fn source_offset(&self, offset: TextSize) -> TextSize {
        let offset = offset.min(size(self.text.trim_end().len()));
        self.part_at(offset)
            .map_or(offset, |part| if part.is_copied { part.source + (offset - part.start) } else { part.source })
    }

    pub fn source_range(&self, range: TextRange) -> TextRange {
        let start = self.source_offset(range.start());
        let last = range.end().checked_sub(1.into()).filter(|_| !range.is_empty());
        TextRange::new(start, last.map_or(start, |last| self.source_offset(last) + TextSize::new(1)).max(start))
    }

    /// Where a place of the document is in the excerpt, if it was copied.
    pub fn offset_of(&self, source: TextSize) -> Option<TextSize> {
        let ends = self.parts.iter().skip(1).map(|part| part.start).chain([size(self.text.len())]);
        let holds = |(part, end): &(&Part, TextSize)| {
            part.is_copied && TextRange::at(part.source, *end - part.start).contains(source)
        };
        self.parts.iter().zip(ends).find(holds).map(|(part, _)| part.start + (source - part.source))
    }
}
