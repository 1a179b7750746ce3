//! What a pass changed, in numbers.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::comparison::Comparison;

#[derive(Clone, Debug, Default)]
pub struct Change {
    /// The kinds of ops that there are more or fewer of, the most telling first.
    pub counts: Vec<Count>,
    /// How many ops have other attributes, types or operands, or were replaced by one of their kind.
    changed: usize,
    /// How many went to another region.
    moved: usize,
    is_reordered: bool,
    has_other_locations: bool,
    is_across_forms: bool,
    is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    pub op: Arc<str>,
    pub before: usize,
    pub after: usize,
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.after > self.before { '+' } else { '-' };
        write!(out, "{sign}{} {}", self.after.abs_diff(self.before), self.op)
    }
}

impl Change {
    pub(crate) fn of(comparison: &Comparison<'_>) -> Self {
        let Comparison { old, new, is_identical } = comparison;
        let has_other_locations =
            comparison.pairs().any(|(entry, partner)| old.node(entry).location != new.node(partner.entry).location);
        let is_partial = old.version.is_partial || new.version.is_partial;
        let mut change = Self { has_other_locations, is_partial, ..Self::default() };
        if *is_identical {
            return change;
        }
        change.counts = counts(comparison);
        change.is_across_forms = comparison.is_across_forms();
        change.changed = old.left.len().max(new.left.len());
        for (entry, partner) in comparison.pairs() {
            let difference = comparison.difference(entry, partner.entry);
            change.changed += usize::from(difference.text || difference.operands);
            change.moved += usize::from(difference.parent);
        }
        change.is_reordered = !comparison.pairs().map(|(_, partner)| partner.entry).is_sorted();
        change
    }

    /// Whether the pass is known to have left everything as it was.
    pub fn is_none(&self) -> bool {
        let differs = self.changed + self.moved > 0 || self.is_reordered || self.has_other_locations;
        self.counts.is_empty() && !differs && !self.is_partial && !self.is_across_forms
    }

    pub(crate) fn summary(&self, limit: usize) -> String {
        if !self.counts.is_empty() {
            let (more, fewer): (Vec<_>, Vec<_>) = self.counts.iter().partition(|count| count.after > count.before);
            let shown = more.iter().take(limit).chain(fewer.iter().take(limit)).collect_vec();
            let rest = Some(self.counts.len() - shown.len()).filter(|rest| *rest > 0);
            return shown.iter().map(ToString::to_string).chain(rest.map(|rest| format!("and {rest} more"))).join(", ");
        }
        let ops = |count: usize, verb: &str| format!("{} {verb}", ir::count(count, "op"));
        match (self.changed, self.moved) {
            _ if self.is_across_forms => "the same ops, but only one side is in generic form".into(),
            (0, 0) if self.is_reordered => "ops reordered".into(),
            (0, 0) if self.has_other_locations => "only locations changed".into(),
            (0, 0) if self.is_partial => "no change in the parts that were dumped on their own".into(),
            (0, 0) => "no change".into(),
            (changed, 0) => ops(changed, "changed"),
            (0, moved) => ops(moved, "moved"),
            (changed, moved) => format!("{}, {moved} moved", ops(changed, "changed")),
        }
    }
}

fn counts(Comparison { old, new, .. }: &Comparison<'_>) -> Vec<Count> {
    let mut totals = FxHashMap::<&Arc<str>, ([usize; 2], bool)>::default();
    for (index, side) in [old, new].into_iter().enumerate() {
        let entries = (0..side.partners.len()).filter(|entry| !side.implicit.contains(entry));
        for node in entries.map(|entry| side.node(entry)).filter(|node| node.is_op()) {
            let (total, has_regions) = totals.entry(&node.name).or_default();
            total[index] += 1;
            *has_regions |= node.has_regions;
        }
    }
    let differing = totals.into_iter().filter(|(_, ([before, after], _))| before != after);
    // Loops tell most about a pass, and constants least.
    let ranked = differing.sorted_by_key(|(op, ([before, after], has_regions))| {
        (!has_regions, op.ends_with(".constant"), Reverse(after.abs_diff(*before)), *op)
    });
    ranked.map(|(op, ([before, after], _))| Count { op: op.clone(), before, after }).collect()
}
