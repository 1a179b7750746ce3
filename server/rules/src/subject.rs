//! One program, kernel or function of a piece, whose analysis runs apart from the others, and the text that it may read.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};

use ir::Op;
use ods::Trait;
use syntax::{Item, ItemKind, TextRange, TextSize, reads};

use crate::check::Context;

/// A subject that reaches more ops and aliases outside itself counts as reading its whole piece.
const MAX_INPUTS: usize = 256;

/// Made by [`Context::analyze`].
pub struct Subject {
    pub op: Op,
    others: Vec<Op>,
    analysis: TypeId,
    run: Box<dyn FnOnce(&mut Context<'_>) + Send>,
}

impl Subject {
    pub(crate) fn new<F: FnOnce(&mut Context<'_>) + Send + 'static>(op: Op, others: Vec<Op>, run: F) -> Self {
        Self { op, others, analysis: TypeId::of::<F>(), run: Box::new(run) }
    }

    /// Tells apart two analyses of one op.
    pub fn analysis(&self) -> TypeId {
        self.analysis
    }

    pub fn run(self, cx: &mut Context<'_>) {
        if !cfg!(debug_assertions) {
            return (self.run)(cx);
        }
        // A search for a name reads the candidates that it passes over. Each listing repeats the search.
        let mut inputs = Inputs(Vec::new());
        let searched: HashSet<_> = reads::record(|| inputs = Links::default().inputs(&self)).into_iter().collect();
        let read = reads::record(|| (self.run)(cx));
        let is_code = |item: &&Item| !matches!(item.kind(), ItemKind::Piece | ItemKind::Space);
        let is_input = |item: &Item| inputs.hold(item.range().start()) || searched.contains(item);
        let stray = read.iter().filter(is_code).find(|item| !is_input(item));
        assert!(stray.is_none(), "the analysis of {:?} read {stray:?}, so its findings can go stale", self.op);
    }
}

/// The items that start in these ranges, which are sorted and don't overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs(pub Vec<TextRange>);

impl Inputs {
    pub fn hold(&self, start: TextSize) -> bool {
        self.0.get(self.0.partition_point(|range| range.end() <= start)).is_some_and(|range| range.contains(start))
    }
}

/// Which ops and aliases each op leads to. The subjects of a piece share one, since they share callees.
#[derive(Default)]
pub struct Links(HashMap<(Item, Extent), Vec<Item>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    Whole,
    OwnText,
}

impl Links {
    /// The subject and its other ops; the definitions of the values, symbols and aliases in them, and so on; and the own
    /// text of the ops around any of these.
    pub fn inputs(&mut self, subject: &Subject) -> Inputs {
        let given = std::iter::once(&subject.op).chain(&subject.others);
        let mut waiting: Vec<_> = given.map(|op| (op.item().clone(), Extent::Whole)).collect();
        let (mut seen, mut ranges) = (HashSet::new(), Vec::new());
        while let Some(next) = waiting.pop() {
            if !seen.insert(next.clone()) {
                continue;
            }
            if seen.len() > MAX_INPUTS {
                return Inputs(vec![subject.op.piece().full_range()]);
            }
            let (item, extent) = &next;
            let first_byte = TextRange::at(item.range().start(), 1.into());
            ranges.push(if *extent == Extent::Whole { item.range() } else { first_byte });
            waiting.extend(item.parent().filter(|it| it.is_op()).map(|parent| (parent.clone(), Extent::OwnText)));
            let linked = self.0.entry(next).or_insert_with_key(|(item, extent)| linked_from(item, *extent));
            waiting.extend(linked.iter().map(|item| (item.clone(), Extent::Whole)));
        }
        ranges.sort_by_key(|range| (range.start(), std::cmp::Reverse(range.end())));
        ranges.dedup_by(|inner, outer| outer.contains_range(*inner));
        Inputs(ranges)
    }
}

/// The definitions outside `root` of the names in it.
fn linked_from(root: &Item, extent: Extent) -> Vec<Item> {
    let takes_values = !Op::of(root).has(Trait::IsolatedFromAbove);
    let mut linked = HashSet::new();
    root.walk(&mut |item| {
        let op = Op::of(item);
        if item.mentions_global_names() {
            linked.extend(item.tokens().filter_map(|token| op.alias(token.name()?)).filter(|it| !is_location(it)));
            let symbols = op.symbol_references().into_iter().filter_map(|it| op.resolve_symbol(&it.path));
            linked.extend(symbols.map(|symbol| symbol.item().clone()));
        }
        if item.is_op() && (takes_values || item == root) {
            // In a broken header, a name in the place of a definition may lead outside too.
            let values = op.body_tokens_outside_bulk().filter_map(|token| op.value(token));
            linked.extend(values.filter_map(|value| source_of(&value)));
        }
        extent == Extent::Whole && (takes_values || item.contains_global_names())
    });
    linked.into_iter().filter(|item| !root.range().contains_range(item.range())).collect()
}

/// Such aliases mean nothing to an analysis, and a compiler's output has one for each op.
fn is_location(item: &Item) -> bool {
    item.kind() == ItemKind::Alias && item.body_tokens().nth(1).is_some_and(|token| token.text == "loc")
}

/// All that decides a value. For an argument of a function that is the header, which lies around the user anyway.
fn source_of(value: &ir::Value) -> Option<Item> {
    match value.owner.kind() {
        ItemKind::Label => value.owner.parent().cloned(),
        _ => (!value.owner.has(Trait::Function)).then(|| value.owner.item().clone()),
    }
}
