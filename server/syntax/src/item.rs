//! A node together with its place in one tree.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use text_size::{TextRange, TextSize};

use crate::lexer::{Token, TokenKind, scan, tokenize, unquote};
use crate::name::Name;
use crate::node::{ItemKind, Node, Span, SyntaxError};
use crate::parser::Vocabulary;
use crate::region::Region;
use crate::{reads, size};

/// A piece, op, block label or other entry of a region. Cheap to clone. Equal items are at the same place.
#[derive(Clone)]
pub struct Item(Arc<Placed>);

struct Placed {
    node: Arc<Node>,
    offset: u32,
    parent: Option<Region>,
    position: u32,
    depth: u32,
    /// Kept by items with regions, so that finding it takes no walk up a deep nest.
    piece: Option<Item>,
    vocabulary: &'static dyn Vocabulary,
    memo: OnceLock<Box<Memo>>,
}

/// A list with one value of each type.
struct Memo {
    value: Box<dyn Any + Send + Sync>,
    next: OnceLock<Box<Memo>>,
}

/// `%name`, or `%name:3` for three results.
#[derive(Clone, Copy, Debug)]
pub struct ResultName<'a> {
    pub token: Token<'a>,
    pub count: usize,
}

impl Item {
    pub(crate) fn new(
        node: Arc<Node>,
        offset: u32,
        parent: Option<Region>,
        position: usize,
        vocabulary: &'static dyn Vocabulary,
    ) -> Self {
        let owner = parent.as_ref().map(Region::owner);
        let depth = owner.map_or(0, |owner| owner.0.depth + 1);
        let piece = owner.filter(|_| !node.regions.is_empty()).map(|owner| owner.piece().clone());
        Self(Arc::new(Placed {
            node,
            offset,
            parent,
            position: position as u32,
            depth,
            piece,
            vocabulary,
            memo: OnceLock::new(),
        }))
    }

    /// What the item's document was parsed with.
    pub fn vocabulary(&self) -> &'static dyn Vocabulary {
        self.0.vocabulary
    }

    pub(crate) fn node(&self) -> &Node {
        &self.0.node
    }

    /// A value that lives as long as this handle. The items of a region share the handle of its owner, so what each of
    /// them needs to know about the owner is worked out once. Each type has its own value.
    ///
    /// What `make` reads is left out of [`reads`].
    pub fn memo<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        let mut stored = std::iter::successors(self.0.memo.get(), |memo| memo.next.get());
        if let Some(value) = stored.find_map(|memo| memo.value.downcast_ref()) {
            return value;
        }
        // It is made outside the lock, since `make` may ask for a value of another type.
        let mut new = Some(Box::new(Memo { value: Box::new(reads::unrecorded(make)), next: OnceLock::new() }));
        let mut slot = &self.0.memo;
        loop {
            let memo = slot.get_or_init(|| new.take().expect("the loop ends once the value is stored"));
            match memo.value.downcast_ref() {
                Some(value) => return value,
                None => slot = &memo.next,
            }
        }
    }

    pub fn kind(&self) -> ItemKind {
        self.node().head.kind
    }

    pub fn is_op(&self) -> bool {
        self.kind() == ItemKind::Op
    }

    /// From the first token to the last, regions included.
    pub fn range(&self) -> TextRange {
        TextRange::new((self.0.offset + self.node().head.start).into(), self.full_range().end())
    }

    /// The range with the white space and comments before the item. Full ranges of siblings leave no gaps.
    pub fn full_range(&self) -> TextRange {
        TextRange::at(self.0.offset.into(), self.node().totals.len.into())
    }

    /// The text of [`Self::range`].
    pub fn text(&self) -> String {
        reads::note(self);
        let mut text = String::new();
        self.node().write(self.node().head.start..u32::MAX, &mut text);
        text
    }

    /// The text of [`Self::range`] with every region empty.
    pub fn own_text(&self) -> &str {
        reads::note(self);
        &self.node().text[self.node().head.start as usize..]
    }

    /// The white space and comments before the item.
    pub fn leading_trivia(&self) -> &str {
        reads::note(self);
        &self.node().text[..self.node().head.start as usize]
    }

    /// The text of a range that lies among the item's own tokens and crosses no region.
    pub fn slice(&self, range: TextRange) -> &str {
        let mut start = u32::from(range.start()).saturating_sub(self.0.offset);
        let before = self.node().placed_regions().take_while(|(offset, _)| *offset <= start);
        start = start.saturating_sub(before.map(|(_, slot)| slot.items.totals().len).sum());
        self.node().text.get(start as usize..start as usize + usize::from(range.len())).unwrap_or_default()
    }

    /// The indentation of an item that starts its line. A tab counts as four.
    pub fn indent(&self) -> Option<usize> {
        self.node().head.indent.map(usize::from)
    }

    fn token(&self, span: Span) -> Option<Token<'_>> {
        let node = self.node();
        let text = Some(&node.text[span.bytes()]).filter(|text| !text.is_empty())?;
        let before = node.regions.iter().take_while(|slot| slot.at <= span.start);
        let start = self.0.offset + span.start + before.map(|slot| slot.items.totals().len).sum::<u32>();
        Some(Token { kind: scan(text.as_bytes(), 0)?.0, text, range: TextRange::at(start.into(), size(text.len())) })
    }

    /// An op's name, a label's `^name` or an alias's `#name`.
    pub fn name_token(&self) -> Option<Token<'_>> {
        self.token(self.node().head.name)
    }

    /// The name as written, without quotes. Empty if there is none.
    pub fn name(&self) -> &str {
        unquote(&self.node().text[self.node().head.name.bytes()])
    }

    /// The name's range, or the first line's worth of an item that has none.
    pub fn name_range(&self) -> TextRange {
        let first = || self.tokens().next().map_or(TextRange::empty(self.range().start()), |token| token.range);
        self.name_token().map_or_else(first, |name| name.range)
    }

    pub fn is_generic(&self) -> bool {
        self.node().text[self.node().head.name.bytes()].starts_with('"')
    }

    /// The symbol that the op defines if it is of a kind that defines one: its first `@name`, or its `sym_name`.
    pub fn leading_symbol(&self) -> Option<(Name<'_>, TextRange)> {
        Some((self.node().symbol()?, self.token(self.node().head.symbol)?.range))
    }

    pub fn error(&self) -> Option<(SyntaxError, TextRange)> {
        let (error, span) = self.node().head.error?;
        Some((error, self.token(span)?.range))
    }

    /// Whether this is a piece of a pass dump.
    pub fn is_dump(&self) -> bool {
        self.node().head.in_dump
    }

    /// Whether this is a piece that is a section of `split-file` and holds no MLIR.
    pub fn is_other_language(&self) -> bool {
        self.kind() == ItemKind::Piece && self.node().regions.iter().any(|slot| slot.opener.is_none())
    }

    /// Opening braces less closing ones, among the item's own tokens.
    pub fn brace_balance(&self) -> i32 {
        self.node().head.balance
    }

    /// The item's own tokens with its leading trivia, white space and comments, but none from inside its regions.
    pub fn tokens_with_trivia(&self) -> impl Iterator<Item = Token<'_>> + Clone {
        self.tokens_from::<true>(0, false)
    }

    /// The item's own tokens. A region shows as `RegionOpen` directly followed by `RegionClose`.
    pub fn tokens(&self) -> impl Iterator<Item = Token<'_>> + Clone {
        self.tokens_from::<false>(self.node().head.start as usize, false)
    }

    /// Like [`Self::tokens`], but a list that is the item's [`Self::bulk`] shows as `[]`.
    pub fn tokens_outside_bulk(&self) -> impl Iterator<Item = Token<'_>> + Clone {
        self.tokens_from::<false>(self.node().head.start as usize, true)
    }

    /// The own tokens after the name.
    pub fn body_tokens(&self) -> impl Iterator<Item = Token<'_>> + Clone {
        self.tokens_from::<false>(self.body_start(), false)
    }

    /// Like [`Self::body_tokens`], but a list that is the item's [`Self::bulk`] shows as `[]`.
    pub fn body_tokens_outside_bulk(&self) -> impl Iterator<Item = Token<'_>> + Clone {
        self.tokens_from::<false>(self.body_start(), true)
    }

    fn body_start(&self) -> usize {
        let name = self.node().head.name;
        if name.is_empty() { self.node().results_end() } else { name.end as usize }
    }

    /// The kilobytes of data inside the brackets of `dense<[...]>`, the quotes of `dense<"...">`, or `{-# ... #-}`.
    pub fn bulk(&self) -> Option<TextRange> {
        self.node().bulk().map(|bulk| TextRange::new(size(bulk.start), size(bulk.end)) + TextSize::new(self.0.offset))
    }

    /// Like [`Self::slice`], but without the item's [`Self::bulk`].
    pub fn slice_outside_bulk(&self, range: TextRange) -> Cow<'_, str> {
        let Some(bulk) = self.bulk().filter(|bulk| range.contains_range(*bulk)) else {
            return self.slice(range).into();
        };
        let parts = [TextRange::new(range.start(), bulk.start()), TextRange::new(bulk.end(), range.end())];
        parts.map(|part| self.slice(part)).concat().into()
    }

    /// [`Self::own_text`] without the [`Self::bulk`].
    pub fn own_text_outside_bulk(&self) -> Cow<'_, str> {
        if self.node().bulk().is_some() { self.slice_outside_bulk(self.range()) } else { self.own_text().into() }
    }

    /// Whether the two have the same text and structure, wherever they stand. Quick for what an edit has only moved.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.node() == other.node()
    }

    fn tokens_from<const TRIVIA: bool>(
        &self,
        mut at: usize,
        skips_list: bool,
    ) -> impl Iterator<Item = Token<'_>> + Clone {
        reads::note(self);
        let node = self.node();
        let (mut regions, mut shift) = (&node.regions[..], self.0.offset);
        let braced = node.head.kind == ItemKind::Op;
        let (opener, closer) = node.bulk().map_or((usize::MAX, 0), |bulk| (bulk.start - 1, bulk.end));
        std::iter::from_fn(move || {
            let (start, mut kind, end) = loop {
                let start = at;
                if start == opener && node.text.as_bytes()[start] == b'"' {
                    at = closer + 1;
                    break (start, TokenKind::String, at);
                } else if start == opener && skips_list {
                    at = closer;
                    break (start, TokenKind::LBracket, start + 1);
                }
                let (kind, end) = scan(node.text.as_bytes(), start)?;
                at = end;
                if TRIVIA || !kind.is_trivia() {
                    break (start, kind, end);
                }
            };
            if let Some(slot) = regions.first().filter(|slot| slot.at as usize == start) {
                (kind, regions) = (TokenKind::RegionClose, &regions[1..]);
                shift += slot.items.totals().len;
            } else if braced && regions.first().is_some_and(|slot| slot.at as usize == end) {
                kind = TokenKind::RegionOpen;
            }
            let range = TextRange::new((shift + start as u32).into(), (shift + end as u32).into());
            Some(Token { kind, text: &node.text[start..end], range })
        })
    }

    /// The own token under the cursor. Between two tokens, a word wins over punctuation.
    pub fn token_at(&self, offset: TextSize) -> Option<Token<'_>> {
        let is_word = |token: &Token<'_>| token.text.ends_with(|last: char| last.is_alphanumeric() || last == '"');
        let near = self.tokens().take_while(|token| token.range.start() <= offset);
        near.filter(|token| offset <= token.range.end()).max_by_key(is_word)
    }

    /// The names before an op's `=`.
    pub fn results(&self) -> impl Iterator<Item = ResultName<'_>> {
        let node = self.node();
        let start = node.head.start as usize;
        let text = if self.is_op() { &node.text[start..node.results_end()] } else { "" };
        let mut tokens = tokenize(text, self.range().start()).filter(|token| !token.kind.is_trivia());
        std::iter::from_fn(move || {
            let token = tokens.find(|token| token.kind == TokenKind::Value)?;
            let count = tokens.next().filter(|next| next.kind == TokenKind::Colon).and_then(|_| tokens.next());
            Some(ResultName { token, count: count.and_then(|count| count.text.parse().ok()).unwrap_or(1) })
        })
    }

    /// The names that this item may introduce to its region: results, a label and its arguments, an alias, and
    /// [`Self::leading_symbol`].
    pub fn declared_names(&self) -> impl Iterator<Item = Name<'_>> {
        self.node().declared()
    }

    /// False only if none of the item's own tokens is this name.
    pub fn may_mention(&self, name: Name<'_>) -> bool {
        self.node().head.mentions[usize::from(name.namespace.is_local())] & name.bits() == name.bits()
    }

    /// Whether any own token is a symbol or an alias.
    pub fn mentions_global_names(&self) -> bool {
        self.node().head.mentions[0] != 0
    }

    /// Whether any token of the item or its regions is a symbol or an alias.
    pub fn contains_global_names(&self) -> bool {
        self.node().mentions()[0] != 0
    }

    /// The item's text from its first token, in the parts that lie before, between and after its regions.
    pub fn segments(&self) -> impl Iterator<Item = (TextSize, &str)> {
        reads::note(self);
        let node = self.node();
        let cuts = node.regions.iter().map(|slot| (slot.at, slot.items.totals().len));
        let (mut start, mut shift) = (node.head.start, self.0.offset);
        cuts.chain([(node.text.len() as u32, 0)]).map(move |(end, cut)| {
            let segment = ((shift + start).into(), &node.text[start as usize..end as usize]);
            (start, shift) = (end, shift + cut);
            segment
        })
    }

    pub fn region_count(&self) -> usize {
        self.node().regions.len()
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> + '_ {
        let regions = self.node().placed_regions().enumerate();
        regions.map(|(index, (offset, _))| Region::new(self.clone(), index, self.0.offset + offset))
    }

    pub fn region(&self, index: usize) -> Option<Region> {
        self.regions().nth(index)
    }

    pub(crate) fn child_at(&self, offset: TextSize) -> Option<Item> {
        self.regions().find(|region| region.range().contains(offset))?.item_at(offset)
    }

    /// The region that holds this item. A piece has none.
    pub fn parent_region(&self) -> Option<&Region> {
        self.0.parent.as_ref()
    }

    pub fn parent(&self) -> Option<&Item> {
        self.parent_region().map(Region::owner)
    }

    /// The regions that hold this item, from the inside out.
    pub fn regions_around(&self) -> impl Iterator<Item = &Region> {
        std::iter::successors(self.parent_region(), |region| region.owner().parent_region())
    }

    /// The enclosing ops from the inside out, and last the piece.
    pub fn ancestors(&self) -> impl Iterator<Item = &Item> {
        std::iter::successors(self.parent(), |item| item.parent())
    }

    pub fn piece(&self) -> &Item {
        self.0.piece.as_ref().or_else(|| self.parent().map(Item::piece)).unwrap_or(self)
    }

    /// How many regions lie around the item, that of its piece included.
    pub fn depth(&self) -> usize {
        self.0.depth as usize
    }

    /// The item's index among those of its region.
    pub fn position(&self) -> usize {
        self.0.position as usize
    }

    /// The earlier items of the region, nearest first.
    pub fn preceding(&self) -> impl Iterator<Item = Item> + '_ {
        (0..self.position()).rev().map_while(|position| self.parent_region()?.item(position))
    }

    pub fn following(&self) -> impl Iterator<Item = Item> + '_ {
        (self.position() + 1..).map_while(|position| self.parent_region()?.item(position))
    }

    /// Visits this item and, wherever `enter` returns true, the items of its regions, in text order.
    pub fn walk(&self, enter: &mut impl FnMut(&Item) -> bool) {
        if enter(self) && self.region_count() > 0 {
            crate::descend(|| self.regions().for_each(|region| region.items().for_each(|item| item.walk(enter))));
        }
    }

    pub(crate) fn walk_range(&self, range: TextRange, visit: &mut impl FnMut(&Item)) {
        visit(self);
        for region in self.regions() {
            crate::descend(|| region.items_in(range).for_each(|item| item.walk_range(range, visit)));
        }
    }
}

impl Drop for Placed {
    fn drop(&mut self) {
        // Dropping the chain of parents recursively would overflow the stack in deep nests.
        let mut parent = self.parent.take();
        while let Some(mut placed) = parent.and_then(|region| Arc::into_inner(region.into_owner().0)) {
            parent = placed.parent.take();
        }
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.0.offset == other.0.offset && Arc::ptr_eq(&self.0.node, &other.0.node)
    }
}

impl Eq for Item {}

impl Hash for Item {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.offset.hash(state);
    }
}

impl fmt::Debug for Item {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?} `{}` at {:?}", self.kind(), self.name(), self.range())
    }
}
