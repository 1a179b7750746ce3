//! What each root of a project defines: as it did before, from the cache, or by a child.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use itertools::Itertools;
use ods::Addition;
use parking_lot::Mutex;

use super::cache::{self, Cache};
use super::evaluation::{Evaluation, Problem, Request};
use super::scope::{Scope, closeness};
use super::shared;
use super::sources::{self, Source, Sources};
use crate::child::Children;

const MAX_CHILDREN: usize = 8;

#[derive(Clone)]
pub(super) struct Root {
    pub path: PathBuf,
    /// `None` if a copy of MLIR had a part in it, which the key does not cover.
    key: Option<u128>,
    pub addition: Arc<Addition>,
    pub extent: Extent,
    pub repairs: Vec<Problem>,
    /// With an extent that is not [`Extent::Broken`], the definitions are the last good ones.
    pub error: Option<Problem>,
}

/// How much of what a build would see is in a root's definitions.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    Whole,
    /// It has stubs, or has conditions that no setting decides.
    Doubtful,
    /// Only what could be read despite an error. It holds the root's files.
    Broken(BTreeSet<PathBuf>),
}

pub(super) struct Loader<'a> {
    scope: &'a Scope,
    sources: &'a Sources,
    mlir_copies: &'a [PathBuf],
    before: &'a [Root],
    children: Children,
    cache: Cache,
    has_written: AtomicBool,
}

impl<'a> Loader<'a> {
    pub fn new(scope: &'a Scope, sources: &'a Sources, mlir_copies: &'a [PathBuf], before: &'a [Root]) -> Self {
        let (children, cache) = (Children::new(MAX_CHILDREN), Cache::of_user());
        Self { scope, sources, mlir_copies, before, children, cache, has_written: AtomicBool::new(false) }
    }

    /// On threads of its own: rayon's parse documents, and wait for this in `check`.
    pub fn load_all(self) -> Vec<Root> {
        let (paths, next, roots) = (self.sources.roots(), AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            while let Some(path) = paths.get(next.fetch_add(1, Ordering::Relaxed)) {
                let root = self.load(path);
                roots.lock().extend(root);
            }
        };
        let count = thread::available_parallelism().map_or(1, usize::from).min(MAX_CHILDREN).min(paths.len());
        thread::scope(|threads| (0..count).for_each(|_| drop(threads.spawn(work))));
        if self.has_written.into_inner() {
            self.cache.trim();
        }
        roots.into_inner().into_iter().sorted_by_key(|root| (root.extent.clone(), root.path.clone())).collect()
    }

    fn load(&self, path: &Path) -> Option<Root> {
        let (files, before) = (self.sources.closure(path), self.before.iter().find(|root| root.path == path));
        if before.is_none() && !sources::is_about_mlir(&files) {
            return None;
        }
        let key = Some(cache::key(&files, &self.scope.defines));
        if let Some(same) = before.filter(|before| before.key == key) {
            return Some(same.clone());
        }
        let Evaluation { definitions, repairs, has_stubs, error } = self.evaluate_with_best_mlir(path, &files);
        let is_undecided = files.iter().flat_map(|it| &it.conditions).any(|it| !self.scope.defines.contains(it));
        let (addition, extent) = match (&error, before) {
            (Some(_), Some(good)) if !matches!(good.extent, Extent::Broken(_)) => {
                (good.addition.clone(), good.extent.clone())
            }
            (Some(_), _) => (
                shared::addition(&definitions),
                Extent::Broken(files.iter().map(|it| it.name.clone().into()).collect()),
            ),
            (None, _) if is_undecided || has_stubs => (shared::addition(&definitions), Extent::Doubtful),
            (None, _) => (shared::addition(&definitions), Extent::Whole),
        };
        let key = key.filter(|_| error.is_none() && repairs.is_empty() || self.mlir_copies.is_empty());
        Some(Root { path: path.into(), key, addition, extent, repairs, error })
    }

    /// The bundled MLIR comes first, since it is the one that our TableGen is sure to read.
    fn evaluate_with_best_mlir(&self, path: &Path, files: &[&Source]) -> Evaluation {
        let flaws = |evaluation: &Evaluation| (evaluation.error.is_some(), evaluation.repairs.len());
        let with_bundled = self.evaluate(path, files);
        let copy = self.mlir_copies.iter().max_by_key(|copy| closeness(copy, path));
        let Some(copy) = copy.filter(|_| flaws(&with_bundled) != (false, 0)) else { return with_bundled };
        let more = sources::from_copy_of_mlir(copy, files);
        let with_copy = self.evaluate(path, &files.iter().copied().chain(&more).collect_vec());
        std::cmp::min_by_key(with_bundled, with_copy, flaws)
    }

    fn evaluate(&self, path: &Path, files: &[&Source]) -> Evaluation {
        let key = cache::key(files, &self.scope.defines);
        if let Some(cached) = self.cache.get(key) {
            return cached;
        }
        let files = files.iter().map(|source| (source.name.as_str(), source.text.as_str())).collect();
        match self.children.evaluate_tablegen(Request { files, defines: self.scope.defines.clone() }) {
            Ok(evaluation) => {
                self.cache.put(key, &evaluation);
                self.has_written.store(true, Ordering::Relaxed);
                evaluation
            }
            Err(failure) => {
                let problem = Problem { file: path.into(), line: 1, message: format!("TableGen {failure}") };
                Evaluation { error: Some(problem), ..Evaluation::default() }
            }
        }
    }
}
