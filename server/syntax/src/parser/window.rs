//! Parsing a part of a text from which the large things that an edit left alone are cut out.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::boundaries::{self, Braces};
use super::scanner::Lexeme;
use super::{Draft, Parser, Stop};
use crate::bulk;
use crate::node::{Node, Opener, Slot};

/// Each by the offset at which it was cut from the text.
#[derive(Default)]
pub(crate) struct Omitted {
    pub regions: VecDeque<(usize, Slot)>,
    /// The nodes for whose bulk the text has a placeholder.
    pub bulks: VecDeque<(usize, Arc<Node>)>,
    /// Whether one has come to stand where it cannot be put back.
    pub(super) is_missed: bool,
}

impl Omitted {
    pub fn offsets_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.regions.iter_mut().map(|region| &mut region.0).chain(self.bulks.iter_mut().map(|bulk| &mut bulk.0))
    }
}

impl Parser<'_> {
    /// Parses the items of a window. Also returns where the parse stopped, or `None` if it missed something omitted.
    pub fn window(mut self, opener: Opener, omitted: Omitted) -> Option<(Vec<Arc<Node>>, Stop, usize)> {
        self.omitted = omitted;
        let stop = self.items(opener);
        let end = self.scanner.consumed;
        let is_whole = !self.omitted.is_missed && self.omitted.offsets_mut().all(|at| *at > end);
        is_whole.then_some((self.finished, stop, end))
    }

    /// Whether the text, which follows a `{`, is a region wherever it stands.
    pub fn is_surely_region(&self, opener: Opener) -> bool {
        boundaries::classify_braces(self.scanner.clone(), opener.may_be_list, self.vocabulary) == Braces::Region
    }

    /// Makes a part of the input the item's bulk, if it is long or a placeholder and the item has none yet.
    pub(super) fn take_for_bulk(&mut self, draft: &mut Draft, part: Range<usize>) -> bool {
        let is_placeholder =
            self.omitted.bulks.front().is_some_and(|bulk| part == (bulk.0..bulk.0 + bulk::PLACEHOLDER.len()));
        let is_bulk = draft.bulk.0.is_empty() && (is_placeholder || part.len() >= bulk::MIN_BYTES);
        if is_bulk {
            let earlier = is_placeholder.then(|| self.omitted.bulks.pop_front()).flatten();
            let span = draft.span(Lexeme { start: part.start, end: part.end, ..self.scanner.previous });
            draft.bulk = (span, earlier.map(|earlier| earlier.1));
        }
        is_bulk
    }
}
