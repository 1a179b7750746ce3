//! Which items MLIR does not get to see as they are.

use std::cell::LazyCell;

use ir::Op;
use ods::{OpDef, Trait};
use rustc_hash::FxHashSet;
use syntax::{Item, ItemKind, Name, SyntaxError, TextSize, Token, TokenKind};

use super::foreign::{has_unknown_parameter, may_name_other_types, unread_parameters};
use super::spellings::Spellings;

pub(super) struct StandIns<'a> {
    broken: &'a FxHashSet<TextSize>,
    is_slice: bool,
    /// Items that had a stand-in in the last text, and those that MLIR has rejected since.
    written: FxHashSet<Item>,
    rejected: FxHashSet<Item>,
    /// Ops whose regions are left out too.
    hollow: FxHashSet<Item>,
    /// Names with two definitions, so that their uses may meet the wrong one.
    pub ambiguous: FxHashSet<String>,
    /// False while no alias can be among them, which spares looking up the many that debug information uses.
    may_lack_alias: bool,
    /// The same for labels.
    may_lack_label: bool,
    spellings: Spellings,
}

impl<'a> StandIns<'a> {
    pub fn new(broken: &'a FxHashSet<TextSize>, is_slice: bool) -> Self {
        let (written, rejected, hollow, ambiguous, spellings) = Default::default();
        Self {
            broken,
            is_slice,
            written,
            rejected,
            hollow,
            ambiguous,
            may_lack_alias: !broken.is_empty(),
            may_lack_label: false,
            spellings,
        }
    }

    pub fn contains(&self, item: &Item) -> bool {
        self.written.contains(item)
    }

    /// Whether the item was rejected after the last text was written.
    pub fn is_new(&self, item: &Item) -> bool {
        self.rejected.contains(item) && !self.written.contains(item)
    }

    /// Whether the item is a stand-in, or was left out with the regions of one.
    pub fn hides(&self, item: &Item) -> bool {
        self.contains(item) || item.ancestors().any(|outer| self.is_hollow(outer))
    }

    pub fn has_any_inside(&self, op: &Op) -> bool {
        op.region_count() > 0 && self.written.iter().any(|item| op.range().contains_range(item.range()))
    }

    pub fn is_ambiguous(&self, value: &str) -> bool {
        self.ambiguous.contains(value)
    }

    /// The ops around stand-ins that may care what they hold.
    pub fn parents_that_may_object(&self) -> Vec<Item> {
        let holders = self.written.iter().filter_map(Item::parent).filter(|parent| parent.is_op());
        holders.filter(|parent| !takes_any_ops(&Op::of(parent))).cloned().collect()
    }

    /// Tells whether the item had no stand-in yet.
    pub fn add(&mut self, item: &Item) -> bool {
        self.may_lack_alias |= item.kind() == ItemKind::Alias;
        item.kind() != ItemKind::Piece && !self.written.contains(item) && self.rejected.insert(item.clone())
    }

    pub fn hollow(&mut self, item: &Item) -> bool {
        self.add(item);
        self.hollow.insert(item.clone())
    }

    pub fn has_hollow(&self) -> bool {
        !self.hollow.is_empty()
    }

    pub fn is_hollow(&self, item: &Item) -> bool {
        self.hollow.contains(item) || is_too_deep(item)
    }

    pub fn is_wrong(&self, item: &Item) -> bool {
        self.broken.contains(&item.range().start()) || self.rejected.contains(item)
    }

    /// Decides for an item that is about to be written. Its parent has been decided.
    pub fn decide(&mut self, op: &Op, parent_stands_in: bool) -> bool {
        let has_successor = || op.tokens().any(|token| token.kind == TokenKind::Block);
        let stands_in = self.is_unreadable(op)
            || parent_stands_in && op.has(Trait::Terminator) && !has_successor()
            || self.is_slice && op.is_op() && op.own_text().contains('^')
            || self.may_lack_label && self.branches_to_stand_in(op)
            || op.mentions_global_names() && self.names_what_is_missing(op)
            || op.piece().is_dump() && uses_undefined_value(op);
        if stands_in {
            self.may_lack_alias |= op.kind() == ItemKind::Alias;
            self.may_lack_label |= op.kind() == ItemKind::Label;
            self.written.insert(op.item().clone());
        }
        stands_in
    }

    /// A label's stand-in has no arguments. MLIR would object to each branch to it, in a round of its own.
    fn branches_to_stand_in(&self, op: &Op) -> bool {
        let labels = op.tokens().filter(|token| token.kind == TokenKind::Block).filter_map(|it| op.block(it.name()?));
        op.is_op() && op.own_text().contains('^') && { labels }
            .any(|it| self.contains(&it) && it.own_text().contains('%'))
    }

    pub fn is_upstream(&self, op: &Op) -> bool {
        self.spellings.is_upstream(op)
    }

    /// What can be told from the item alone.
    fn is_unreadable(&self, op: &Op) -> bool {
        self.is_wrong(op)
            || is_too_deep(op)
            || op.error().is_some_and(|(error, _)| error == SyntaxError::UnclosedRegion)
            || op.is_op() && !op.is_generic() && !self.is_upstream(op)
            || may_name_other_types(op) && has_unknown_parameter(op)
            || op.later_case().is_some()
    }

    pub fn names_what_is_missing(&self, op: &Op) -> bool {
        let is_dump = op.piece().is_dump();
        let tokens = LazyCell::new(|| op.tokens_outside_bulk().collect::<Vec<_>>());
        let lacks_alias = (is_dump || self.may_lack_alias)
            && tokens.iter().enumerate().any(|(index, token)| {
                let is_alias = matches!(token.kind, TokenKind::Attribute | TokenKind::Type)
                    && tokens.get(index + 1).is_none_or(|next| next.kind != TokenKind::Less);
                let name = token.name().filter(|_| is_alias);
                name.is_some_and(|name| {
                    op.alias(name).map_or(is_dump, |alias| {
                        alias != *op.item() && (self.contains(&alias) || self.is_wrong(&alias))
                    })
                })
            });
        let is_hidden = |symbol: &Op| symbol.is_external() || self.is_unreadable(symbol) || self.contains(symbol);
        let is_aliased = |name: Name<'_>| {
            op.ancestors().map(Op::of).any(|outer| outer.holds_symbols() && outer.holds_aliased_symbol(name))
        };
        let lacks_symbol = |path: &[Token<'_>]| match op.resolve_symbol_prefix(path) {
            Some(symbol) => is_hidden(&symbol) || symbol.enclosing().any(|outer| is_hidden(&outer)),
            None if path[0].name().is_some_and(is_aliased) => true,
            None => is_dump && !op.enclosing().any(|outer| outer.name() == "builtin.module"),
        };
        let is_read = |path: &[Token<'_>]| {
            !unread_parameters(op, &tokens).iter().any(|unread| unread.contains_range(path[0].range))
        };
        lacks_alias
            || !op.is_external() && op.symbol_references().iter().any(|it| lacks_symbol(&it.path) && is_read(&it.path))
    }
}

/// MLIR's time grows with the square of the depth, so it is not shown what lies below this.
fn is_too_deep(item: &Item) -> bool {
    item.depth() > 1000 && item.region_count() > 0
}

pub(super) fn takes_any_ops(op: &Op) -> bool {
    op.def().is_some_and(OpDef::takes_any_ops)
}

fn uses_undefined_value(op: &Op) -> bool {
    !op.enclosing().any(|outer| outer.has(Trait::IsolatedFromAbove))
        && op.used_values().into_iter().any(|token| op.resolve(token) == ir::Resolution::Undefined)
}
