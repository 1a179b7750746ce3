//! An item's **bulk**: the data of a large constant, as in `dense<[1, 2, ...]>` or `dense<"0x...">`, or all between
//! `{-#` and `#-}`. It has no bearing on structure or names, so an edit nearby parses a placeholder in its place.

use std::ops::Range;
use std::sync::Arc;

use crate::node::{Head, Node, Span};

pub(crate) const MIN_BYTES: usize = if cfg!(test) { 64 } else { 4096 };

/// It has more tokens than the parser ever looks ahead.
pub(crate) const PLACEHOLDER: &str = "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0";

/// The longest token that opens or closes a bulk.
pub(crate) const DELIMITER_BYTES: u32 = 3;

/// How much of a node's text, from its first token, lies before and after its bulk. Zero if it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Margins {
    before: u16,
    after: u16,
}

/// Where the `]` is that closes a list, if the text from `start` up to it is one line of numbers and such lists.
pub(crate) fn list_end(bytes: &[u8], start: usize) -> Option<usize> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b' ' | b'+'..=b'.');
    let (mut at, mut depth) = (start, 0_usize);
    loop {
        // Without a branch for each byte, the compiler tests many at once.
        while bytes[at..].first_chunk::<16>().is_some_and(|it| it.iter().fold(true, |all, byte| all & is_plain(*byte)))
        {
            at += 16;
        }
        at += bytes[at..].iter().position(|byte| !is_plain(*byte))?;
        match bytes[at] {
            b'[' => depth += 1,
            b']' if depth == 0 => return Some(at),
            b']' => depth -= 1,
            _ => return None,
        }
        at += 1;
    }
}

impl Node {
    /// Where the bulk is in the node's text. An item with regions has none.
    pub fn bulk(&self) -> Option<Range<usize>> {
        let Margins { before, after } = self.head.bulk;
        (before > 0).then(|| self.head.start as usize + usize::from(before)..self.text.len() - usize::from(after))
    }

    /// A node without regions. If `bulk` is a placeholder, `earlier` has what it stands for.
    pub fn with_bulk(mut head: Head, text: &str, bulk: Span, earlier: Option<Arc<Self>>) -> Arc<Self> {
        let (before, after) = (&text[..bulk.start as usize], &text[bulk.end as usize..]);
        if let (Ok(before), Ok(after)) = (u16::try_from(bulk.start - head.start), u16::try_from(after.len())) {
            head.bulk = Margins { before, after };
        }
        let Some((earlier, range)) = earlier.as_ref().and_then(|earlier| Some((earlier, earlier.bulk()?))) else {
            return Self::new(head, text.into(), Box::default());
        };
        let growth = (range.len() - PLACEHOLDER.len()) as u32;
        let spans = [&mut head.name, &mut head.symbol].into_iter().chain(head.error.as_mut().map(|error| &mut error.1));
        for span in spans.filter(|span| span.start >= bulk.end) {
            *span = Span { start: span.start + growth, end: span.end + growth };
        }
        if head == earlier.head && *before == earlier.text[..range.start] && *after == earlier.text[range.end..] {
            return earlier.clone();
        }
        Self::new(head, [before, &earlier.text[range], after].concat().into(), Box::default())
    }
}
