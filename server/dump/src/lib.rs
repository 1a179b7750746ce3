//! Pass dumps: what each pass changed, the history of an op, and tests cut out of a dump.
//!
//! A dump is a series of pieces, each one op printed before or after a pass. `timeline` follows each function and module
//! through them, `version` puts one together as it stood at some time, and `comparison` matches the ops of two versions.
//! All of it goes by structure, so it works for any dialect, and none of it needs MLIR.

mod change;
mod comparison;
mod diff;
mod extract;
mod fingerprint;
mod header;
mod history;
pub mod noise;
mod piece;
mod printer;
mod stages;
mod study;
mod timeline;
mod version;

use std::ops::Range;

use itertools::Itertools;
use syntax::{TextRange, TextSize, Tree};

pub use change::{Change, Count};
pub use diff::Diff;
pub use extract::Test;
pub use header::{Header, When};
pub use history::{Event, EventKind, History};
pub use stages::{Stage, Stages};

use crate::comparison::Comparison;
use crate::history::Links;
use crate::piece::Piece;
use crate::study::Sources;
use crate::timeline::{Place, Timeline};
use crate::version::Version;

pub struct Dump {
    timeline: Timeline,
    links: Links,
    passes: Vec<Pass>,
    /// What the comparisons of each piece have looked at.
    sources: Vec<Sources>,
    /// For how many pieces they were made, and not kept from an earlier version.
    #[cfg(test)]
    studied: usize,
}

/// One header, with the IR under it.
pub struct Pass {
    pub header: Header,
    pub header_range: TextRange,
    /// From the header to the end of the last op or alias. Log lines after those are left out.
    pub range: TextRange,
    /// What the pass ran on: `@name`, or the name of an op without one.
    pub subject: String,
    /// `None` if the dump has nothing to compare with.
    pub change: Option<Change>,
    /// The header on the other side of the same run of the pass, if both were printed.
    twin: Option<usize>,
}

impl Dump {
    /// `None` for a text without headers. Its [`noise`] must have been removed.
    pub fn of(tree: &Tree) -> Option<Self> {
        Self::read(tree, None)
    }

    /// In text order.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// The index of the last header that starts at or before `offset`.
    pub fn pass_at(&self, offset: TextSize) -> Option<usize> {
        self.passes.partition_point(|pass| pass.range.start() <= offset).checked_sub(1)
    }

    /// Each longest run of passes that changed nothing, as indices.
    pub fn unchanged_runs(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let runs = self.passes.chunk_by(|left, right| left.changed_nothing() == right.changed_nothing());
        let unchanged = |run: &[Pass]| {
            end += run.len();
            run[0].changed_nothing().then(|| end - run.len()..end)
        };
        runs.filter_map(unchanged).collect()
    }

    /// The name of every kind of op that some piece has.
    pub fn op_names(&self) -> impl Iterator<Item = &str> {
        self.timeline.pieces.iter().flat_map(Piece::op_names).unique()
    }
}

impl Pass {
    /// Such as `cse on @main`.
    pub fn title(&self) -> String {
        let on = if self.subject.is_empty() { "" } else { " on " };
        format!("{}{on}{}", self.header.pass(), self.subject)
    }

    /// Whether this is a `Before` header whose `After` tells the same.
    pub fn is_repeated(&self) -> bool {
        self.header.when == When::Before && self.twin.is_some()
    }

    pub fn changed_nothing(&self) -> bool {
        self.header.when != When::AfterFailure && self.change.as_ref().is_some_and(Change::is_none)
    }

    /// What the pass changed, with at most `limit` kinds of ops added and as many removed.
    pub fn summary(&self, limit: usize) -> String {
        let summary = match (&self.change, self.header.when) {
            (Some(change), _) => change.summary(limit),
            (None, When::Before) => "no later dump to compare with".into(),
            (None, _) => "no earlier dump to compare with".into(),
        };
        if self.header.when == When::AfterFailure { format!("failed; {summary}") } else { summary }
    }
}

impl Timeline {
    /// A piece against what was last seen of its op.
    fn arrival(&self, piece: usize) -> Option<Comparison<'_>> {
        let root = self.root(piece)?;
        Some(Comparison::new(Version::before(self, root)?, Version::printed(self, root)))
    }

    /// What the pass in a piece's header was given, against what it left.
    fn step(&self, piece: usize, twin: Option<usize>) -> Option<Comparison<'_>> {
        let printed = |piece| self.root(piece).map(|root: Place| Version::printed(self, root));
        match twin {
            Some(twin) => Some(Comparison::new(printed(piece.min(twin))?, printed(piece.max(twin))?)),
            None if self.pieces[piece].header.when == When::Before => {
                Some(Comparison::new(printed(piece)?, Version::after(self, self.root(piece)?)?))
            }
            None => self.arrival(piece),
        }
    }
}

#[cfg(test)]
mod tests;
