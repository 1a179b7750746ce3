//! Which items differ between two versions of a tree. Shared subtrees are passed over at once.

use rustc_hash::FxHashMap;
use text_size::{TextRange, TextSize};

use crate::item::Item;
use crate::node::ItemKind;
use crate::region::Region;
use crate::siblings::Siblings;
use crate::tree::Tree;

/// Items that changed, each standing for its own text alone: changed items of its regions are listed too.
#[derive(Debug, Default)]
pub struct Diff {
    /// Items of the old tree.
    pub removed: Vec<Item>,
    /// Items of the new tree.
    pub inserted: Vec<Item>,
    /// For each old region of which only the differences are listed, the new one that it was compared with.
    pub compared: FxHashMap<Region, Region>,
}

/// Where an edit has moved the text. Two items of equal text are the same item only if it moved the one onto the other.
#[derive(Clone, Copy)]
struct Shift {
    replaced: TextRange,
    old_len: TextSize,
    new_len: TextSize,
}

impl Shift {
    fn keeps_start(self, old: &Item, new: &Item) -> bool {
        self.keeps(old.range().start(), new.range().start())
    }

    /// Its start, and what follows each region.
    fn keeps_own_text(self, old: &Item, new: &Item) -> bool {
        let mut closed = old.regions().zip(new.regions()).filter(|(old, _)| old.is_closed());
        self.keeps_start(old, new) && closed.all(|(old, new)| self.keeps(old.range().end(), new.range().end()))
    }

    fn keeps(self, old: TextSize, new: TextSize) -> bool {
        if old >= self.replaced.end() {
            self.old_len - old == self.new_len - new
        } else {
            old < self.replaced.start() && old == new
        }
    }

    /// Of `count` pairs of equal items that follow one another, how many in a row the edit has only moved.
    fn moved_whole(self, count: usize, pair: impl Fn(usize) -> Option<(Item, Item)>) -> usize {
        let is_moved = |index| {
            pair(index).is_some_and(|(old, new)| {
                let is_outside =
                    old.range().end() <= self.replaced.start() || self.replaced.end() <= old.range().start();
                is_outside && self.keeps_start(&old, &new)
            })
        };
        if count == 0 || !is_moved(0) {
            return 0;
        }
        let (mut moved, mut unsure) = (if is_moved(count - 1) { count } else { 1 }, count);
        while moved < unsure {
            let middle = (moved + unsure) / 2;
            if is_moved(middle) { moved = middle + 1 } else { unsure = middle }
        }
        moved
    }
}

impl Diff {
    /// `new` is what an edit of the range `replaced` made of `old`.
    pub fn between(old: &Tree, new: &Tree, replaced: TextRange) -> Self {
        let shift = Shift { replaced, old_len: old.range().len(), new_len: new.range().len() };
        let mut diff = Self::default();
        diff.lists(
            (&old.pieces, &|position| old.piece(position)),
            (&new.pieces, &|position| new.piece(position)),
            shift,
        );
        diff
    }

    fn lists(&mut self, old: List<'_>, new: List<'_>, shift: Shift) {
        let limit = old.0.count().min(new.0.count());
        let head = shift.moved_whole(old.0.common(new.0, false, limit), |index| old.1(index).zip(new.1(index)));
        let from_end = |list: List<'_>, index: usize| list.1(list.0.count() - 1 - index);
        let tail = old.0.common(new.0, true, limit - head);
        let tail = shift.moved_whole(tail, |index| from_end(old, index).zip(from_end(new, index)));
        let middle = |list: List<'_>| (head..list.0.count() - tail).filter_map(list.1).collect::<Vec<_>>();
        let (old, new) = (middle(old), middle(new));
        let alike = |pair: &(&Item, &Item)| is_same_op(pair.0, pair.1);
        let front = old.iter().zip(&new).take_while(alike).count();
        let back = old[front..].iter().rev().zip(new[front..].iter().rev()).take_while(alike).count();
        let (old_end, new_end) = (old.len() - back, new.len() - back);
        for (before, after) in old[..front].iter().zip(&new).chain(old[old_end..].iter().zip(&new[new_end..])) {
            self.pair(before, after, shift);
        }
        for (items, list) in [(&old[front..old_end], &mut self.removed), (&new[front..new_end], &mut self.inserted)] {
            for item in items {
                item.walk(&mut |item| {
                    list.push(item.clone());
                    true
                });
            }
        }
    }

    fn pair(&mut self, old: &Item, new: &Item, shift: Shift) {
        let is_elsewhere = old.kind() != ItemKind::Piece && !shift.keeps_own_text(old, new);
        if is_elsewhere || old.node().head != new.node().head || old.node().text != new.node().text {
            self.removed.push(old.clone());
            self.inserted.push(new.clone());
        }
        for (before, after) in old.regions().zip(new.regions()) {
            let (old, new) = (|position| before.item(position), |position| after.item(position));
            crate::descend(|| self.lists((before.siblings(), &old), (after.siblings(), &new), shift));
            self.compared.insert(before, after);
        }
    }
}

type List<'a> = (&'a Siblings, &'a dyn Fn(usize) -> Option<Item>);

/// Whether the contents of the two items mean the same, so that only their differences matter.
fn is_same_op(old: &Item, new: &Item) -> bool {
    old.kind() == new.kind()
        && old.name() == new.name()
        && old.region_count() == new.region_count()
        && old.is_generic() == new.is_generic()
        && old.is_dump() == new.is_dump()
}
