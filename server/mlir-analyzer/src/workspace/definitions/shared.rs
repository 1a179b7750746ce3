//! Trees refer to their language for ever, so definitions are never freed. Equal ones are therefore made only once.

use std::collections::{BTreeMap, BTreeSet};

use ir::Language;
use ods::Addition;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

/// `json` holds `ods::Definitions`, or is empty.
pub(super) fn addition(json: &str) -> &'static Addition {
    static BY_CONTENT: Mutex<BTreeMap<u128, &Addition>> = Mutex::new(BTreeMap::new());
    let hash = xxh3_128(json.as_bytes());
    if let Some(known) = BY_CONTENT.lock().get(&hash) {
        return known;
    }
    let new = Addition::new(serde_json::from_str(json).unwrap_or_default(), dialects::built_in());
    BY_CONTENT.lock().entry(hash).or_insert_with(|| Box::leak(Box::new(new)))
}

pub(super) fn language(additions: &[&'static Addition], partial: &BTreeSet<String>) -> &'static Language {
    type Parts = (Vec<usize>, BTreeSet<String>);
    static BY_PARTS: Mutex<BTreeMap<Parts, &Language>> = Mutex::new(BTreeMap::new());
    let built_in = dialects::built_in();
    if additions.is_empty() {
        return built_in;
    }
    let parts = (additions.iter().map(|addition| std::ptr::from_ref(*addition).addr()).collect(), partial.clone());
    BY_PARTS.lock().entry(parts).or_insert_with(|| built_in.with_table(built_in.with_additions(additions, partial)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reload_makes_only_what_has_changed() {
        let root = |op: &str| addition(&format!(r#"{{"ops": {{"{op}": {{"name": "{op}"}}}}}}"#));
        let load = |second: &str| language(&[root("acme.kept"), root(second)], &BTreeSet::new());
        let (first, changed) = (load("acme.old"), load("acme.new"));
        assert!(std::ptr::eq(first, load("acme.old")) && changed.ops.contains("acme.new"));
        for name in ["acme.kept", "arith.addi"] {
            assert!(std::ptr::eq(first.ops.get(name).unwrap(), changed.ops.get(name).unwrap()), "{name}");
        }
    }
}
