//! A project's definitions on top of the built-in ones.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::slice;

use crate::definition::{Definitions, Documented, OpDef, Origin, PassDef, Place, Slot};
use crate::dialect_of;
use crate::kept::kept;
use crate::table::Table;

/// What one `.td` file and its includes add to a table. Each list is sorted by name.
pub struct Addition {
    /// Each with all its spellings.
    ops: Vec<&'static [OpDef]>,
    types: Vec<&'static Documented>,
    attributes: Vec<&'static Documented>,
    dialects: Vec<&'static Documented>,
    passes: Vec<&'static PassDef>,
}

impl Addition {
    pub fn new(Definitions { dialects, ops, types, attributes, passes }: Definitions, base: &Table) -> Self {
        let [dialects, types, attributes] =
            [dialects, types, attributes].map(|records| records.into_values().map(kept).collect());
        let ops = ops.into_values().map(|op| kept(spellings(op, base)).as_slice()).collect();
        Self { ops, types, attributes, dialects, passes: passes.into_values().map(kept).collect() }
    }

    /// The same for two that have the same records.
    pub fn identity(&self) -> u64 {
        fn addresses<T: ?Sized>(records: &[&T]) -> Vec<usize> {
            records.iter().map(|record| std::ptr::from_ref(*record).addr()).collect()
        }
        let documented = [&self.types, &self.attributes, &self.dialects].map(|records| addresses(records));
        BuildHasherDefault::<DefaultHasher>::new().hash_one((addresses(&self.ops), documented, addresses(&self.passes)))
    }

    pub fn is_empty(&self) -> bool {
        self.places().next().is_none() && self.passes.is_empty()
    }

    /// Where each op, type and attribute is defined, by its sigil and its name.
    pub fn places(&self) -> impl Iterator<Item = ((&str, &str), Option<&Place>)> {
        let ops = self.ops.iter().map(|spellings| (("", spellings[0].name.as_str()), spellings[0].place.as_ref()));
        let types = self.types.iter().map(|record| ("!", record));
        let others = types.chain(self.attributes.iter().map(|record| ("#", record)));
        ops.chain(others.map(|(sigil, record)| ((sigil, record.name.as_str()), record.place.as_ref())))
    }

    pub fn dialects(&self) -> impl Iterator<Item = &'static Documented> {
        self.dialects.iter().copied()
    }

    pub fn dialects_with_ops(&self) -> BTreeSet<&str> {
        self.ops.iter().filter_map(|spellings| dialect_of(&spellings[0].name)).collect()
    }
}

fn spellings(op: OpDef, base: &Table) -> Vec<OpDef> {
    let mut known = base.ops.spellings(&op.name).to_vec();
    let is_modelled = !dialect_of(&op.name).is_some_and(|dialect| base.dialects.is_upstream(dialect));
    match known.first_mut() {
        // MLIR goes on verifying an op that the project only copies.
        Some(linked) if linked.is_linked() && is_written_alike(linked, &op) => {
            (linked.summary, linked.description, linked.place) = (op.summary, op.description, op.place);
        }
        // Ours know what a `.td` file leaves to C++.
        Some(ours) if ours.is_ours() && is_modelled => ours.place = op.place,
        _ => {
            known.retain(OpDef::is_ours);
            known.insert(0, OpDef { origin: Origin::Project, ..op });
        }
    }
    known
}

fn is_written_alike(linked: &OpDef, other: &OpDef) -> bool {
    let slots = |op: &OpDef| {
        let shape = |slot: &Slot| (slot.name.clone(), slot.arity, slot.constraint.clone());
        [&op.operands, &op.results, &op.regions, &op.successors]
            .map(|slots| slots.iter().map(shape).collect::<Vec<_>>())
    };
    let attributes = |op: &OpDef| {
        let shapes =
            op.attributes.iter().map(|it| (it.name.clone(), it.optional, it.constraint.clone(), it.cases.clone()));
        shapes.collect::<Vec<_>>()
    };
    (&linked.format, &linked.traits, &linked.type_links) == (&other.format, &other.traits, &other.type_links)
        && slots(linked) == slots(other)
        && attributes(linked) == attributes(other)
}

impl Table {
    /// This table with a project's definitions, of which the first of a name wins. The dialects named in `partial` may
    /// have more ops. Tables are never freed, so this shares all that it can.
    pub fn with_additions(&'static self, additions: &[&Addition], partial: &BTreeSet<String>) -> Self {
        let mut table = self.layer();
        for Addition { ops, types, attributes, passes, .. } in additions {
            ops.iter().for_each(|&spellings| table.ops.cover(&spellings[0].name, spellings));
            types.iter().for_each(|&record| table.types.cover(&record.name, slice::from_ref(record)));
            attributes.iter().for_each(|&record| table.attributes.cover(&record.name, slice::from_ref(record)));
            passes.iter().for_each(|&pass| table.passes.cover(&pass.name, slice::from_ref(pass)));
        }
        let with_ops: BTreeSet<_> = additions.iter().flat_map(|addition| addition.dialects_with_ops()).collect();
        let dialects: BTreeMap<_, _> =
            additions.iter().rev().flat_map(|it| it.dialects()).map(|it| (&it.name, it)).collect();
        for (name, mut dialect) in dialects {
            let lacks_ops = !with_ops.contains(name.as_str()) && !self.dialects.contains(name);
            if lacks_ops || partial.contains(name) {
                dialect = Box::leak(Box::new(Documented { is_partial: true, ..dialect.clone() }));
            }
            table.dialects.cover(name, slice::from_ref(dialect));
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place() -> Option<Place> {
        Some(Place { file: "/a.td".into(), line: 3.into() })
    }

    fn with(ops: impl Fn(&Table) -> Vec<OpDef>) -> Table {
        let base: &Table = Box::leak(Box::new(Table::upstream()));
        let ops = ops(base).into_iter().map(|op| (op.name.clone(), OpDef { place: place(), ..op })).collect();
        let addition = Addition::new(Definitions { ops, ..Definitions::default() }, base);
        base.with_additions(&[&addition], &BTreeSet::new())
    }

    #[test]
    fn a_changed_upstream_op_hides_the_linked_one_and_its_later_spelling() {
        let table = with(|base| vec![base.ops.get("memref.alloc").unwrap().clone().format("attr-dict")]);
        let origins: Vec<_> = table.ops.spellings("memref.alloc").iter().map(|op| op.origin.clone()).collect();
        assert_eq!(origins, [Origin::Project]);
        assert!(table.ops.is_upstream("memref.alloc") && table.ops.get("memref.load").unwrap().is_linked());
        assert_eq!(table.ops.names().filter(|name| *name == "memref.alloc").count(), 1);
    }

    #[test]
    fn a_copy_of_an_upstream_op_stays_linked() {
        let table = with(|base| vec![base.ops.get("arith.addi").unwrap().clone().summary("Sum")]);
        let op = table.ops.get("arith.addi").unwrap();
        assert_eq!((op.is_linked(), op.summary.as_str(), &op.place), (true, "Sum", &place()));
    }
}
