//! Trees refer to a project's records for ever, so those are never freed. Each is therefore kept only once, however
//! often its file is saved and wherever in the file it moves.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::definition::{Documented, OpDef, PassDef, Place};

/// A line of a `.td` file, from 1. It follows its record when lines above come or go, and so do its clones.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
pub struct Line(Arc<AtomicU32>);

impl Line {
    pub fn get(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }

    fn replace(&self, number: u32) -> u32 {
        self.0.swap(number, Ordering::Relaxed)
    }
}

impl From<u32> for Line {
    fn from(number: u32) -> Self {
        Self(Arc::new(number.into()))
    }
}

impl From<Line> for u32 {
    fn from(line: Line) -> Self {
        line.get()
    }
}

impl PartialEq for Line {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Eq for Line {}

pub(crate) trait Record: Serialize + Any + Send + Sync {
    fn places(&self) -> impl Iterator<Item = &Place>;
}

/// All the spellings of one op.
impl Record for Vec<OpDef> {
    fn places(&self) -> impl Iterator<Item = &Place> {
        self.iter().flat_map(|op| op.attributes.iter().map(|slot| &slot.place).chain([&op.place])).flatten()
    }
}

impl Record for Documented {
    fn places(&self) -> impl Iterator<Item = &Place> {
        self.place.iter()
    }
}

impl Record for PassDef {
    fn places(&self) -> impl Iterator<Item = &Place> {
        self.place.iter()
    }
}

/// The record that differs from this one only in its lines, which it now takes over.
pub(crate) fn kept<T: Record>(record: T) -> &'static T {
    static BY_CONTENT: Mutex<BTreeMap<(TypeId, u64), &'static (dyn Any + Send + Sync)>> = Mutex::new(BTreeMap::new());
    let lines: Vec<_> = record.places().map(|place| place.line.replace(0)).collect();
    let mut hasher = DefaultHasher::new();
    hasher.write(&serde_json::to_vec(&record).expect("all names are UTF-8"));
    let mut known = BY_CONTENT.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = *known.entry((TypeId::of::<T>(), hasher.finish())).or_insert_with(|| Box::leak(Box::new(record)));
    let record: &T = entry.downcast_ref().expect("the key holds the type");
    record.places().zip(lines).for_each(|(place, line)| _ = place.line.replace(line));
    record
}
