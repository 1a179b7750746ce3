//! The parts of a document that still await some work.

use syntax::{TextRange, TextSize};

use crate::edit::Edit;

/// Sorted ranges that neither overlap nor touch. An empty range marks a point.
#[derive(Debug, Default)]
pub(crate) struct Ranges(Vec<TextRange>);

impl Ranges {
    pub fn insert(&mut self, range: TextRange) {
        let first = self.0.partition_point(|held| held.end() < range.start());
        let end = self.0.partition_point(|held| held.start() <= range.end());
        let merged = self.0[first..end].iter().fold(range, |all, held| all.cover(*held));
        self.0.splice(first..end, [merged]);
    }

    pub fn apply(&mut self, edit: Edit) {
        for range in self.take() {
            self.insert(edit.moved_range(range));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = TextRange> {
        self.0.iter().copied()
    }

    pub fn take(&mut self) -> Vec<TextRange> {
        std::mem::take(&mut self.0)
    }

    /// Takes at most `len` bytes from the start of the first range.
    pub fn take_first(&mut self, len: TextSize) -> Option<TextRange> {
        let first = self.0.first_mut()?;
        if first.len() <= len {
            return Some(self.0.remove(0));
        }
        let taken = TextRange::at(first.start(), len);
        *first = TextRange::new(taken.end(), first.end());
        Some(taken)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn touches(&self, range: TextRange) -> bool {
        let first = self.0.partition_point(|held| held.end() < range.start());
        self.0.get(first).is_some_and(|held| held.start() <= range.end())
    }
}
