//! Lookup by name. A record is decoded when it is first asked for, so loading the table costs almost nothing.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use crate::definition::{Documented, OpDef, PassDef};

pub struct Table {
    pub dialects: Catalog<Documented>,
    pub ops: Catalog<OpDef>,
    pub types: Catalog<Documented>,
    pub attributes: Catalog<Documented>,
    pub passes: Catalog<PassDef>,
}

impl Table {
    /// The definitions of MLIR 22, and how later versions write its ops.
    pub fn upstream() -> Self {
        let mut ops = Catalog::load(include_str!("../data/ops.jsonl"));
        crate::later::declare(&mut ops);
        Self {
            dialects: Catalog::load(include_str!("../data/dialects.jsonl")),
            ops,
            types: Catalog::load(include_str!("../data/types.jsonl")),
            attributes: Catalog::load(include_str!("../data/attributes.jsonl")),
            passes: Catalog::load(include_str!("../data/passes.jsonl")),
        }
    }

    /// A table that shares all of this one, and in which a definition can take the place of another.
    pub(crate) fn layer(&'static self) -> Self {
        Self {
            dialects: self.dialects.layer(),
            ops: self.ops.layer(),
            types: self.types.layer(),
            attributes: self.attributes.layer(),
            passes: self.passes.layer(),
        }
    }
}

/// Definitions of one kind. A name has several where an op has several spellings; the project's comes first, or else
/// MLIR 22's.
pub struct Catalog<T: 'static> {
    entries: FxHashMap<Box<str>, Entry<T>>,
    /// A project's definitions, which hide those of `base`.
    covering: FxHashMap<&'static str, &'static [T]>,
    base: Option<&'static Self>,
}

struct Entry<T> {
    upstream: Option<&'static str>,
    definitions: OnceLock<Vec<T>>,
}

impl<T: DeserializeOwned> Catalog<T> {
    /// Each record is a line of JSON that starts with its name. Other lines are the licence notice.
    fn load(lines: &'static str) -> Self {
        let entry = |line: &'static str| {
            let (name, _) = line.strip_prefix(r#"{"name":""#)?.split_once('"')?;
            Some((name.into(), Entry { upstream: Some(line), definitions: OnceLock::new() }))
        };
        Self { entries: lines.lines().filter_map(entry).collect(), covering: FxHashMap::default(), base: None }
    }

    fn layer(&'static self) -> Self {
        Self { entries: FxHashMap::default(), covering: FxHashMap::default(), base: Some(self) }
    }

    /// Hides the definitions that the name has in the base. The first call for a name counts.
    pub(crate) fn cover(&mut self, name: &'static str, spellings: &'static [T]) {
        self.covering.entry(name).or_insert(spellings);
    }

    fn built_in(&self) -> &FxHashMap<Box<str>, Entry<T>> {
        &self.base.unwrap_or(self).entries
    }

    /// Adds a definition after those that the name already has.
    pub fn add(&mut self, name: &str, definition: T) {
        let entry =
            self.entries.entry(name.into()).or_insert_with(|| Entry { upstream: None, definitions: OnceLock::new() });
        entry.decoded();
        entry.definitions.get_mut().expect("it was just decoded").push(definition);
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.spellings(name).first()
    }

    pub fn spellings(&self, name: &str) -> &[T] {
        self.covering.get(name).copied().unwrap_or_else(|| self.built_in().get(name).map_or(&[], Entry::decoded))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.covering.contains_key(name) || self.built_in().contains_key(name)
    }

    /// Whether a project defines any of them.
    pub fn has_additions(&self) -> bool {
        !self.covering.is_empty()
    }

    /// Whether MLIR 22 itself has this name.
    pub fn is_upstream(&self, name: &str) -> bool {
        self.built_in().get(name).is_some_and(|entry| entry.upstream.is_some())
    }

    /// In no particular order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let added = self.covering.keys().copied().filter(|name| !self.built_in().contains_key(*name));
        self.built_in().keys().map(AsRef::as_ref).chain(added)
    }
}

impl<T: DeserializeOwned> Entry<T> {
    fn decoded(&self) -> &[T] {
        let decode = |line| serde_json::from_str(line).expect("generated records are valid");
        self.definitions.get_or_init(|| self.upstream.into_iter().map(decode).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Trait;

    #[test]
    fn every_format_parses() {
        let table = Table::upstream();
        let ops = table.ops.names().filter_map(|name| table.ops.get(name));
        let unread: Vec<_> =
            ops.filter(|op| op.format.is_some() && op.elements().is_none()).map(|op| &op.name).collect();
        assert_eq!(unread, Vec::<&String>::new());
    }

    #[test]
    fn records_carry_what_reading_needs() {
        let table = Table::upstream();
        let op = |name| table.ops.get(name).unwrap();
        assert!(op("func.func").has(Trait::Function) && op("func.func").has(Trait::IsolatedFromAbove));
        assert_eq!(op("func.func").default_dialect.as_deref(), Some("func"));
        assert_eq!(op("mpi.send").operands[1].fixed_type.as_deref(), Some("i32"));
        assert_eq!(op("mpi.retval_check").attributes[0].cases.len(), 63);
        assert!(table.types.contains("mpi.comm") && table.attributes.contains("dlti.map"));
        assert!(table.passes.contains("canonicalize") && table.ops.contains("affine.dma_start"));
    }
}
