//! The stored tree. Nodes know their length but not their position, so an edit shares all that it doesn't touch.

use std::ops::{Add, AddAssign, Range};
use std::sync::Arc;

use crate::bulk::Margins;
use crate::lexer::{TokenKind, scan, unquote};
use crate::name::{Name, Namespace};
use crate::siblings::Siblings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// The text between two markers such as `// -----`. It has one region and its own text is the line that opens it.
    Piece,
    /// An op, or text in the place of one.
    Op,
    /// `^name(%argument: type):`
    Label,
    /// `#name = attribute` or `!name = type`
    Alias,
    /// `{-# ... #-}`
    Metadata,
    /// A line that is not IR: in a pass dump, in a section in another language, or by mistake.
    Log,
    /// A `}` that closes nothing.
    StrayBrace,
    /// The white space and comments at the end of a region.
    Space,
}

/// What is wrong with an item's brackets or quotes, whatever its dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxError {
    UnterminatedString,
    UnclosedBracket,
    UnclosedRegion,
    UnmatchedCloser,
    ExpectedOp,
    UnfinishedLabel,
    TooDeep,
    /// A comment that lacks its `//`.
    StrayLine,
}

/// A range within a node's own text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Sums over a subtree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Totals {
    pub len: u32,
    /// Opening braces less closing ones.
    pub balance: i32,
    /// Places where indentation and braces disagree, so that the parse depends on the piece's balance.
    pub disputed: u32,
    /// Items with [`Head::looks_past_region`].
    pub looking_past_region: u32,
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            len: self.len + other.len,
            balance: self.balance + other.balance,
            disputed: self.disputed + other.disputed,
            looking_past_region: self.looking_past_region + other.looking_past_region,
        }
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Bloom filters of the names that a subtree mentions, indexed by [`Namespace::is_local`].
pub(crate) type Mentions = [u64; 2];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Head {
    pub kind: ItemKind,
    /// `None` when the item doesn't start its line.
    pub indent: Option<u16>,
    /// Where the leading white space and comments end.
    pub start: u32,
    pub name: Span,
    /// The first `@symbol`, or the string after `sym_name =`.
    pub symbol: Span,
    pub error: Option<(SyntaxError, Span)>,
    /// For a piece, whether it belongs to a pass dump.
    pub in_dump: bool,
    pub balance: i32,
    pub disputed: bool,
    /// Whether it took the text after the region to tell that the `}` behind this item ends it.
    pub looks_past_region: bool,
    pub mentions: Mentions,
    pub bulk: Margins,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub head: Head,
    /// Leading trivia and the item's own tokens, with the contents of its regions cut out.
    pub text: Box<str>,
    pub regions: Box<[Slot]>,
    pub totals: Totals,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slot {
    /// Where in the owner's text the contents belong: just after the `{`.
    pub at: u32,
    pub closed: bool,
    /// What the contents were parsed under, if they are a region whatever surrounds the braces.
    pub opener: Option<Opener>,
    pub items: Arc<Siblings>,
}

/// All that the parse of a region's contents takes from the op that holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Opener {
    /// Whether an unknown op sets the default dialect here, so that any word may be an op.
    pub allows_any_op: bool,
    /// Whether the braces are in an unknown op's own syntax, where they may hold something else than ops.
    pub may_be_list: bool,
    pub indent: Option<u16>,
    pub is_function: bool,
    /// Zero for the region of a piece.
    pub depth: u32,
}

impl Node {
    pub fn new(head: Head, text: Box<str>, regions: Box<[Slot]>) -> Arc<Self> {
        let own = Totals {
            len: text.len() as u32,
            balance: head.balance,
            disputed: head.disputed.into(),
            looking_past_region: head.looks_past_region.into(),
        };
        let totals = regions.iter().fold(own, |sum, slot| sum + slot.items.totals());
        Arc::new(Self { head, text, regions, totals })
    }

    pub fn with_region(&self, index: usize, items: Arc<Siblings>) -> Arc<Self> {
        let mut regions = self.regions.clone();
        regions[index].items = items;
        Self::new(self.head.clone(), self.text.clone(), regions)
    }

    pub fn mentions(&self) -> Mentions {
        self.regions.iter().fold(self.head.mentions, |all, slot| union(all, slot.items.mentions()))
    }

    /// Each region with the offset of its contents from the start of this node.
    pub fn placed_regions(&self) -> impl Iterator<Item = (u32, &Slot)> {
        let mut cut = 0;
        self.regions.iter().map(move |slot| {
            let offset = slot.at + cut;
            cut += slot.items.totals().len;
            (offset, slot)
        })
    }

    /// Appends the part of the text that lies in `range`, counted from the start of this node.
    pub fn write(&self, range: Range<u32>, out: &mut String) {
        if self.regions.is_empty() && range.start == 0 && range.end >= self.totals.len {
            return out.push_str(&self.text);
        }
        let clip =
            |start: u32, len: u32| range.start.saturating_sub(start).min(len)..range.end.saturating_sub(start).min(len);
        let write_own = |own: &str, start: u32, out: &mut String| {
            let part = clip(start, own.len() as u32);
            let (start, end) =
                (own.ceil_char_boundary(part.start as usize), own.floor_char_boundary(part.end as usize));
            out.push_str(own.get(start..end).unwrap_or_default());
        };
        let (mut own, mut offset) = (0, 0);
        for (start, slot) in self.placed_regions() {
            write_own(&self.text[own..slot.at as usize], offset, out);
            let len = slot.items.totals().len;
            crate::descend(|| slot.items.write(clip(start, len), out));
            (own, offset) = (slot.at as usize, start + len);
        }
        write_own(&self.text[own..], offset, out);
    }

    /// Visits every value and block name, in the regions too.
    pub fn visit_local_names(&self, visit: &mut impl FnMut(Name<'_>)) {
        // A sigil in a string or a comment only adds a name that isn't there.
        let bulk = self.bulk().unwrap_or_default();
        let sigils = |part: Range<usize>| {
            memchr::memchr2_iter(b'%', b'^', &self.text.as_bytes()[part.clone()]).map(move |at| part.start + at)
        };
        for start in sigils(0..bulk.start).chain(sigils(bulk.end..self.text.len())) {
            let name = scan(self.text.as_bytes(), start).and_then(|(kind, end)| Name::of(kind, &self.text[start..end]));
            name.into_iter().for_each(&mut *visit);
        }
        for items in self.regions.iter().map(|slot| &slot.items) {
            crate::descend(|| items.nodes(0..items.count()).for_each(|(_, node)| node.visit_local_names(visit)));
        }
    }

    pub fn symbol(&self) -> Option<Name<'_>> {
        let text = &self.text[self.head.symbol.bytes()];
        (!text.is_empty()).then(|| Name::new(Namespace::Symbol, unquote(text.strip_prefix('@').unwrap_or(text))))
    }

    /// The names that this item may introduce to its region.
    pub fn declared(&self) -> impl Iterator<Item = Name<'_>> {
        let end = match self.head.kind {
            ItemKind::Op => self.results_end(),
            ItemKind::Label => self.text.len(),
            ItemKind::Alias => self.head.name.end as usize,
            _ => 0,
        };
        let mut at = self.head.start as usize;
        let is_alias = self.head.kind == ItemKind::Alias;
        let names = std::iter::from_fn(move || {
            while at < end {
                let start = at;
                let (kind, token_end) = scan(self.text.as_bytes(), start)?;
                at = token_end;
                match Name::of(kind, &self.text[start..at]) {
                    Some(name) if is_alias || name.namespace.is_local() => return Some(name),
                    _ => {}
                }
            }
            None
        });
        names.chain(self.symbol())
    }

    /// Where an op's `%a, %b =` ends. An op with no name still has its results.
    pub fn results_end(&self) -> usize {
        if !self.head.name.is_empty() {
            return self.head.name.start as usize;
        }
        let mut at = self.head.start as usize;
        while let Some((kind, end)) = scan(self.text.as_bytes(), at) {
            use TokenKind::*;
            if !matches!(kind, Value | Comma | Colon | Integer | Whitespace | Comment) {
                break;
            }
            at = end;
        }
        at
    }
}

pub(crate) fn union(left: Mentions, right: Mentions) -> Mentions {
    [left[0] | right[0], left[1] | right[1]]
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.totals == other.totals
                && self.head == other.head
                && self.text == other.text
                && crate::descend(|| self.regions == other.regions)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if !self.regions.is_empty() {
            let regions = std::mem::take(&mut self.regions);
            crate::descend(|| drop(regions));
        }
    }
}
