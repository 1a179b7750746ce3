//! The types that only MLIR's parsers know. They serve hover and hints, never rules.

use std::sync::Arc;

use ir::{Origin, Value};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use syntax::Item;

use super::protocol::{Mlir, Question};
use super::writer::DISGUISE;
use super::{Session, Subject};

/// The type of each value, where MLIR can read the op that defines it.
pub fn inferred_types(values: &[Value], mlir: &dyn Mlir) -> Vec<Option<String>> {
    let mut types = FxHashMap::default();
    let owners =
        values.iter().filter(|value| !value.owner.is_external()).map(|value| value.owner.item().clone()).unique();
    for (_, targets) in &owners.chunk_by(|item: &Item| item.piece().clone()) {
        let subject =
            Subject { targets: targets.collect(), is_slice: true, broken: Arc::default(), replies: Arc::default() };
        let mut session = Session::new(&subject, &subject.targets);
        if let Ok(Some((excerpt, reply))) = session.run(Question::Types, mlir, &|| false, &|_| {}) {
            for (offset, index, ty) in reply.types.into_iter().filter(|entry| excerpt.is_copied(entry.0.into())) {
                types.insert((excerpt.source_offset(offset.into()), index as usize), ty.replace(DISGUISE, ""));
            }
        }
    }
    let key = |value: &Value| match value.origin {
        Origin::Result(index) => (value.owner.name_range().start(), index),
        Origin::BlockArgument(_) | Origin::Header(_) => (value.range.start(), 0),
    };
    values.iter().map(|value| types.get(&key(value)).cloned()).collect()
}
