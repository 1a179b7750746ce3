//! MLIR's replies by the text that it was asked about, so that undoing an edit or moving a unit asks nothing new.

use std::hash::{Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use syntax::Item;
use xxhash_rust::xxh3::Xxh3Default;

use super::protocol::{Failure, Mlir, Question, Reply};

const MAX_REPLIES: usize = 8192;

#[derive(Default)]
pub(crate) struct ReplyCache(Mutex<Known>);

#[derive(Default)]
struct Known {
    replies: FxHashMap<u64, Result<Reply, Failure>>,
    /// Units that MLIR fails on. They are kept out of batches, where they would take the others down too.
    failures: FxHashSet<u64>,
}

fn key(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl ReplyCache {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ask(
        &self,
        mlir: &dyn Mlir,
        question: Question,
        text: &str,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Reply, Failure> {
        let key = key((question, text));
        if let Some(reply) = self.known().replies.get(&key) {
            return reply.clone();
        }
        let reply = mlir.ask_until(question, text, is_cancelled);
        let replies = &mut self.known().replies;
        if replies.len() >= MAX_REPLIES {
            replies.retain(|_, reply| reply.is_err());
        }
        if !matches!(reply, Err(Failure::Unavailable)) {
            replies.insert(key, reply.clone());
        }
        reply
    }

    pub fn has_failures(&self) -> bool {
        !self.known().failures.is_empty()
    }

    pub fn fails_on(&self, unit: &Item) -> bool {
        let key = key(unit.text());
        self.known().failures.contains(&key)
    }

    pub fn remember_failure(&self, unit: &Item) {
        let key = key(unit.text());
        self.known().failures.insert(key);
    }
}
