//! Which items of a piece some of them need in order to be read alone.

use std::collections::BTreeMap;

use ir::{Op, Resolution, Value};
use itertools::Itertools;
use ods::Trait;
use rustc_hash::FxHashMap;
use syntax::{Item, ItemKind, Region, TextSize};

/// A defining op longer than this is left out of a slice, and its results have no type.
const MAX_DEFINITION_BYTES: u32 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// Its own text, and of its regions only what is kept on its own account.
    Header,
    Whole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Callees with their bodies, as for a lowering.
    Definitions,
    /// Only the headers of callees, as for verifying.
    Declarations,
}

#[derive(Default)]
pub struct Selection {
    /// By the parent region, then by position in it.
    kept: FxHashMap<Option<Region>, BTreeMap<usize, (Item, Extent)>>,
    /// Values that kept ops use and no kept item defines, by the region of their definition.
    missing: FxHashMap<Region, BTreeMap<TextSize, Value>>,
    /// Whether the items are taken without the ops around them.
    is_loose: bool,
}

impl Selection {
    pub fn new(targets: &[Item], needs: Needs) -> Self {
        Self::with_extents(targets.iter().map(|target| (target.clone(), Extent::Whole)), needs)
    }

    pub fn with_extents(targets: impl Iterator<Item = (Item, Extent)>, needs: Needs) -> Self {
        let (mut selection, mut waiting) = (Self::default(), Vec::new());
        targets.for_each(|(target, extent)| selection.keep(&target, extent, &mut waiting));
        // Only the targets bring their operands' definitions along, or one edit would pull in a whole function.
        let definitions: Vec<_> = waiting.iter().flat_map(|(item, extent)| outside_values(item, *extent)).collect();
        for op in definitions.iter().filter_map(Value::defining_op) {
            if needs == Needs::Definitions || op.range().len() <= MAX_DEFINITION_BYTES.into() {
                selection.keep(op, Extent::Whole, &mut waiting);
            }
        }
        let symbol_extent = |_: &Op, symbol: &Op| {
            let has_body = symbol.has(Trait::Function) || symbol.holds_symbols() || symbol.is_external();
            Some(if has_body && needs == Needs::Declarations { Extent::Header } else { Extent::Whole })
        };
        let mut used = Vec::new();
        while let Some((item, extent)) = waiting.pop() {
            used.extend(outside_values(&item, extent));
            selection.keep_globals(&item, extent, &symbol_extent, &mut waiting);
            // A region is not valid without the label that declares its arguments, nor without its terminator.
            for region in item.regions().filter(|_| extent == Extent::Header && !Op::of(&item).holds_symbols()) {
                let label = region.item(0).filter(|first| first.kind() == ItemKind::Label);
                let is_yield = |last: &Item| Op::of(last).has(Trait::Terminator) && !last.own_text().contains('^');
                let terminator =
                    region.ops().next_back().filter(|last| is_yield(last) && !Op::of(&item).has(Trait::Function));
                label.iter().chain(&terminator).for_each(|item| selection.keep(item, Extent::Whole, &mut waiting));
            }
        }
        for value in used {
            if let Some(region) = value.owner.parent_region().filter(|_| selection.extent(&value.owner).is_none()) {
                selection.missing.entry(region.clone()).or_default().insert(value.range.start(), value);
            }
        }
        selection
    }

    /// The targets with the aliases and symbols that they name, and those that these name, for a caller that puts them
    /// into ops of its own. `follows` is asked about each user with the symbol that it names.
    pub fn with_globals(targets: impl IntoIterator<Item = (Item, Extent)>, follows: impl Fn(&Op, &Op) -> bool) -> Self {
        let (mut selection, mut waiting) = (Self { is_loose: true, ..Self::default() }, Vec::new());
        targets.into_iter().for_each(|(target, extent)| selection.keep(&target, extent, &mut waiting));
        let symbol_extent = |user: &Op, symbol: &Op| follows(user, symbol).then_some(Extent::Whole);
        while let Some((item, extent)) = waiting.pop() {
            selection.keep_globals(&item, extent, &symbol_extent, &mut waiting);
        }
        selection
    }

    fn keep(&mut self, item: &Item, extent: Extent, waiting: &mut Vec<(Item, Extent)>) {
        let is_loose = self.is_loose;
        let around = item.ancestors().take_while(|_| !is_loose).map(|outer| (outer, Extent::Header));
        let levels = std::iter::once((item, extent)).chain(around);
        if self.extent(item) >= Some(extent) {
            return;
        }
        for (item, extent) in levels {
            let siblings = self.kept.entry(item.parent_region().cloned()).or_default();
            if siblings.get(&item.position()).is_some_and(|kept| kept.1 >= extent) {
                return;
            }
            siblings.insert(item.position(), (item.clone(), extent));
            waiting.push((item.clone(), extent));
        }
    }

    fn keep_globals(
        &mut self,
        item: &Item,
        extent: Extent,
        symbol_extent: &impl Fn(&Op, &Op) -> Option<Extent>,
        waiting: &mut Vec<(Item, Extent)>,
    ) {
        if item.kind() == ItemKind::Piece && extent == Extent::Whole && !self.is_loose {
            return;
        }
        item.walk(&mut |inner| {
            if inner.mentions_global_names() {
                let op = Op::of(inner);
                for alias in op.tokens_outside_bulk().filter_map(|token| op.alias(token.name()?)) {
                    self.keep(&alias, Extent::Whole, waiting);
                }
                for symbol in op.symbol_references().iter().filter_map(|it| op.resolve_symbol_prefix(&it.path)) {
                    if let Some(extent) = symbol_extent(&op, &symbol) {
                        self.keep(&symbol, extent, waiting);
                    }
                }
            }
            extent == Extent::Whole && inner.contains_global_names()
        });
    }

    /// The items that are kept on their own account, in text order.
    pub fn items(&self) -> Vec<Item> {
        let kept = self.kept.values().flat_map(BTreeMap::values).map(|(item, _)| item.clone());
        kept.sorted_by_key(|item| item.range().start()).collect()
    }

    /// About the size of the items that are kept whole.
    pub fn whole_bytes(&self) -> usize {
        let whole = self.kept.values().flat_map(BTreeMap::values).filter(|kept| kept.1 == Extent::Whole);
        whole.map(|(item, _)| usize::from(item.full_range().len())).sum()
    }

    /// How much of the item is kept. All that lies in a whole item is whole.
    pub fn extent(&self, item: &Item) -> Option<Extent> {
        if item.ancestors().any(|outer| self.own_extent(outer) == Some(Extent::Whole)) {
            return Some(Extent::Whole);
        }
        self.own_extent(item)
    }

    /// Like [`Self::extent`], for an item whose parent is not whole.
    pub fn own_extent(&self, item: &Item) -> Option<Extent> {
        Some(self.kept.get(&item.parent_region().cloned())?.get(&item.position())?.1)
    }

    /// In text order. The region's owner must not be whole.
    pub fn kept_in(&self, region: &Region) -> impl Iterator<Item = &Item> {
        self.kept.get(&Some(region.clone())).into_iter().flat_map(|kept| kept.values().map(|kept| &kept.0))
    }

    pub fn missing_in(&self, region: &Region) -> impl Iterator<Item = &Value> {
        self.missing.get(region).into_iter().flat_map(BTreeMap::values)
    }
}

/// The values that an item uses, or with [`Extent::Whole`] the ops in it, and that are defined outside it.
fn outside_values(item: &Item, extent: Extent) -> Vec<Value> {
    let mut values = Vec::new();
    item.walk(&mut |inner| {
        let op = Op::of(inner);
        for token in op.used_values() {
            match op.resolve(token) {
                Resolution::Found(value) if !item.range().contains_range(value.range) => values.push(value),
                _ => {}
            }
        }
        extent == Extent::Whole && inner.is_op() && !op.has(Trait::IsolatedFromAbove)
    });
    values
}
