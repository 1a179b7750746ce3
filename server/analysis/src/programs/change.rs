//! What an edit means to an analysis, which reads code but no comments.

use ir::Op;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Diff, Item, ItemKind, Name, TextRange, TextSize, Token, TokenKind, Tree};

use crate::edit::Edit;

/// A longer item is not searched for the comment that may be all that changed in it.
const MAX_COMPARED_BYTES: usize = 64 << 10;

/// Items stand for their own text. An edit inside a comment leaves all of these empty.
#[derive(Default)]
pub(super) struct Change {
    /// Where the items started whose code has changed or gone, in the old text.
    pub removed: Vec<TextSize>,
    /// The items of the new tree whose code has changed or is new.
    pub inserted: Vec<Item>,
    /// Where the items started that are only laid out differently, in the old text.
    pub relaid: Vec<TextSize>,
    /// Whether a symbol or an alias may have been given a definition that it lacked.
    pub defines_anew: bool,
}

impl Change {
    pub fn between(old: &Tree, new: &Tree, edit: Edit) -> Self {
        let (diff, mut change) = (Diff::between(old, new, edit.removed), Self::default());
        change.defines_anew = {
            let defined: FxHashSet<_> = diff.removed.iter().flat_map(definitions).collect();
            diff.inserted.iter().flat_map(definitions).any(|it| !defined.contains(&it))
        };
        let place = |item: &Item, start: TextSize| (start, item.depth(), item.kind() == ItemKind::Space);
        let mut unpaired: FxHashMap<_, _> =
            diff.inserted.into_iter().map(|item| (place(&item, item.range().start()), item)).collect();
        for old in diff.removed {
            let start = old.range().start();
            let new = unpaired.remove(&place(&old, edit.moved(start)));
            match new {
                Some(new) if !edit.removed.contains(start) && has_same_code(&old, &new) => {
                    change.relaid.extend((!has_same_layout(&old, &new)).then_some(start));
                }
                _ if old.kind() == ItemKind::Space => change.relaid.push(start),
                _ => {
                    change.removed.push(start);
                    change.inserted.extend(new);
                }
            }
        }
        change.inserted.extend(unpaired.into_values().filter(|item| item.kind() != ItemKind::Space));
        change
    }

    /// The range of the new text around all changed code.
    pub fn extent(&self, edit: Edit) -> Option<TextRange> {
        let removed = self.removed.iter().map(|start| TextRange::empty(edit.moved(*start)));
        let around = removed.chain(self.inserted.iter().map(Item::full_range)).reduce(TextRange::cover)?;
        Some(around.cover(edit.inserted()))
    }

    /// The names of the ops that the new code refers to, as a launch does to its kernel.
    pub fn referred_to(&self) -> impl Iterator<Item = TextRange> {
        self.inserted.iter().map(Op::of).flat_map(|op| {
            let symbols = op.symbol_references().into_iter().filter_map(|it| op.resolve_symbol(&it.path));
            symbols.map(|symbol| symbol.name_range()).collect::<Vec<_>>()
        })
    }
}

/// The global names that an item declares, each with the item's own name.
fn definitions(item: &Item) -> impl Iterator<Item = (&str, Name<'_>)> {
    item.declared_names().filter(|name| !name.namespace.is_local()).map(|name| (item.name(), name))
}

fn has_same_code(old: &Item, new: &Item) -> bool {
    let outline = |item: &Item| (item.kind(), item.region_count(), item.is_dump(), item.error().map(|it| it.0));
    let is_short = |item: &Item| item.own_text().len() <= MAX_COMPARED_BYTES;
    outline(old) == outline(new)
        && (old.own_text() == new.own_text() || is_short(old) && is_short(new) && code(old) == code(new))
}

/// The own text with a bare line break for all that lies between two lines of code. Spaces within a line are kept,
/// since messages quote types as they are written.
fn code(item: &Item) -> String {
    let (mut code, mut gap) = (String::new(), String::new());
    for token in item.tokens_with_trivia().skip_while(|token| token.kind.is_trivia()) {
        if token.kind.is_trivia() {
            gap += token.text;
        } else {
            code += if gap.contains(['\n', '\r']) { "\n" } else { &gap };
            code += token.text;
            gap.clear();
        }
    }
    code
}

/// Whether two items of the same code differ only in what their comments say.
fn has_same_layout(old: &Item, new: &Item) -> bool {
    fn layout(item: &Item, with_own_text: bool) -> impl Iterator<Item = &str> {
        let tokens = item.tokens_with_trivia().take_while(move |token| with_own_text || token.kind.is_trivia());
        tokens.map(|token: Token<'_>| if token.kind == TokenKind::Comment { "//" } else { token.text })
    }
    let with_own_text = old.own_text() != new.own_text();
    layout(old, with_own_text).eq(layout(new, with_own_text))
}
