//! How positions move when text is replaced.

use syntax::{TextRange, TextSize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    /// In the text before the edit.
    pub removed: TextRange,
    pub inserted_len: TextSize,
}

impl Edit {
    /// In the text after the edit.
    pub fn inserted(&self) -> TextRange {
        TextRange::at(self.removed.start(), self.inserted_len)
    }

    /// Where the byte at `offset` went. A removed one goes to the start of the edit.
    pub fn moved(&self, offset: TextSize) -> TextSize {
        if offset >= self.removed.end() {
            offset - self.removed.len() + self.inserted_len
        } else {
            offset.min(self.removed.start())
        }
    }

    /// Where a range went. It grows only for text inserted strictly inside it.
    pub fn moved_range(&self, range: TextRange) -> TextRange {
        let start = self.moved(range.start());
        let end = if range.end() <= self.removed.start() {
            range.end()
        } else {
            self.moved(range.end().max(self.removed.end()))
        };
        TextRange::new(start, end.max(start))
    }
}
