//! Trees refer to their language for ever, so it is never freed. Equal ones are therefore made only once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ir::Language;
use ods::Addition;
use parking_lot::Mutex;

/// `json` holds `ods::Definitions`, or is empty.
pub(super) fn addition(json: &str) -> Arc<Addition> {
    Addition::new(serde_json::from_str(json).unwrap_or_default(), dialects::built_in()).into()
}

pub(super) fn language(additions: &[&Addition], partial: &BTreeSet<String>) -> &'static Language {
    type Parts = (Vec<u64>, BTreeSet<String>);
    static BY_PARTS: Mutex<BTreeMap<Parts, &Language>> = Mutex::new(BTreeMap::new());
    let built_in = dialects::built_in();
    if additions.is_empty() {
        return built_in;
    }
    let parts = (additions.iter().map(|addition| addition.identity()).collect(), partial.clone());
    BY_PARTS.lock().entry(parts).or_insert_with(|| built_in.with_table(built_in.with_additions(additions, partial)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Of one root that has these ops from `first_line` on.
    fn load(names: [&str; 2], first_line: u32) -> &'static Language {
        let op =
            |(name, line): (&str, u32)| (name.into(), json!({"name": name, "place": {"file": "/a.td", "line": line}}));
        let ops: serde_json::Map<_, _> = names.into_iter().zip(first_line..).map(op).collect();
        language(&[&addition(&json!({"ops": ops}).to_string())], &BTreeSet::new())
    }

    #[test]
    fn a_reload_makes_only_the_records_that_have_changed() {
        let (first, changed) = (load(["acme.old", "acme.kept"], 1), load(["acme.new", "acme.kept"], 5));
        assert!(changed.ops.contains("acme.new") && !changed.ops.contains("acme.old"));
        for name in ["acme.kept", "arith.addi"] {
            assert!(std::ptr::eq(first.ops.get(name).unwrap(), changed.ops.get(name).unwrap()), "{name}");
        }
    }

    #[test]
    fn records_that_only_move_keep_their_language_and_tell_their_new_lines() {
        let first = load(["moving.a", "moving.b"], 1);
        for first_line in [7, 1] {
            assert!(std::ptr::eq(first, load(["moving.a", "moving.b"], first_line)));
            assert_eq!(first.ops.get("moving.b").unwrap().place.as_ref().unwrap().line.get(), first_line + 1);
        }
    }
}
