//! Which items differ between two versions of a tree. Shared subtrees are passed over at once.

use crate::item::Item;
use crate::siblings::Siblings;
use crate::tree::Tree;

/// Items that changed, each standing for its own text alone: changed items of its regions are listed too.
#[derive(Debug, Default)]
pub struct Diff {
    /// Items of the old tree.
    pub removed: Vec<Item>,
    /// Items of the new tree.
    pub inserted: Vec<Item>,
}

impl Diff {
    pub fn between(old: &Tree, new: &Tree) -> Self {
        let mut diff = Self::default();
        diff.lists((&old.pieces, &|position| old.piece(position)), (&new.pieces, &|position| new.piece(position)));
        diff
    }

    fn lists(&mut self, old: List<'_>, new: List<'_>) {
        let (head, tail) = old.0.common_ends(new.0);
        let middle = |list: List<'_>| (head..list.0.count() - tail).filter_map(list.1).collect::<Vec<_>>();
        let (old, new) = (middle(old), middle(new));
        let alike = |pair: &(&Item, &Item)| is_same_op(pair.0, pair.1);
        let front = old.iter().zip(&new).take_while(alike).count();
        let back = old[front..].iter().rev().zip(new[front..].iter().rev()).take_while(alike).count();
        let (old_end, new_end) = (old.len() - back, new.len() - back);
        for (before, after) in old[..front].iter().zip(&new).chain(old[old_end..].iter().zip(&new[new_end..])) {
            self.pair(before, after);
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

    fn pair(&mut self, old: &Item, new: &Item) {
        if old.node().text != new.node().text || old.node().head != new.node().head {
            self.removed.push(old.clone());
            self.inserted.push(new.clone());
        }
        for (before, after) in old.regions().zip(new.regions()) {
            let (old, new) = (|position| before.item(position), |position| after.item(position));
            crate::descend(|| self.lists((before.siblings(), &old), (after.siblings(), &new)));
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
