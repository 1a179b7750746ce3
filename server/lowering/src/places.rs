//! Lines and columns of the user's text, for debuggers and for the messages of a running program.

use mlir::Op;
use runtime::Place;
use text_size::TextSize;

use crate::Source;

pub(crate) struct Places<'s> {
    source: &'s Source,
    line_starts: Vec<usize>,
}

impl<'s> Places<'s> {
    pub(crate) fn new(source: &'s Source) -> Self {
        Self { source, line_starts: lit::line_starts(source.user_text()) }
    }

    pub(crate) fn of(&self, op: Op<'_>) -> Option<Place> {
        Some(self.at(self.source.nearest_range(op)?.start()))
    }

    /// As diagnostics count.
    pub(crate) fn at(&self, offset: TextSize) -> Place {
        let line = self.line_starts.partition_point(|start| *start <= offset.into());
        let before = &self.source.user_text()[self.line_starts[line - 1]..offset.into()];
        Place { line: line as u32, column: before.trim_start_matches('\u{feff}').chars().count() as u32 + 1 }
    }
}
