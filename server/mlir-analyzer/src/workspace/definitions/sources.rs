//! A project's `.td` files, with what each includes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::evaluation::quoted;
use super::scan::scan;
use super::scope::{Scope, closeness};
use super::search::is_td_file;
use crate::workspace::{normalized, read_bounded};

pub(super) struct Source {
    /// What the child knows it by.
    pub name: String,
    /// Includes of the project's files name them by their paths, so each file can mean another `Dialect.td`.
    pub text: String,
    pub hash: u128,
    includes: Vec<PathBuf>,
    /// The includes that are MLIR's, or missing.
    pub other_includes: Vec<String>,
    pub conditions: Vec<String>,
}

pub(super) struct Sources(BTreeMap<PathBuf, Source>);

impl Source {
    fn read(path: &Path, name: &str, resolve: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let bytes = read_bounded(path.is_file().then(|| File::open(path).ok())??).ok()?;
        let written = String::from_utf8_lossy(&bytes);
        let written = written.trim_start_matches('\u{feff}');
        let (mut text, mut includes, mut other_includes) = (String::new(), Vec::new(), Vec::new());
        let (directives, mut copied) = (scan(written), 0);
        for include in directives.includes {
            let Some(file) = resolve(&written[include.clone()]) else {
                other_includes.push(written[include].into());
                continue;
            };
            text.extend([&written[copied..include.start - 1], &quoted(&file)]);
            includes.push(file.into());
            copied = include.end + 1;
        }
        text.push_str(&written[copied..]);
        let (hash, conditions) = (xxh3_128(text.as_bytes()), directives.conditions);
        Some(Self { name: name.into(), text, hash, includes, other_includes, conditions })
    }

    /// Tests of TableGen itself define what no compiler has, and are often wrong on purpose.
    fn is_test(&self) -> bool {
        self.text.lines().take(20).any(|line| line.starts_with("//") && line.contains("RUN:"))
    }

    /// Rewrite patterns name many ops, often of other projects, and define none.
    fn has_only_patterns(&self) -> bool {
        let has_any = |words: &[&str]| words.iter().any(|word| self.text.contains(word));
        has_any(&[" Pat<", ":Pat<", " Pattern<"])
            && !has_any(&["Op<\"", "Pass<", "let summary", "let arguments", "let mnemonic"])
    }
}

impl Sources {
    pub fn read(files: &[PathBuf], scope: &Scope) -> Self {
        let by_name: HashMap<Option<&OsStr>, Vec<&PathBuf>> = files.iter().into_group_map_by(|path| path.file_name());
        let (mut sources, mut unread) = (BTreeMap::new(), files.to_vec());
        while let Some(path) = unread.pop() {
            let resolve = |name: &str| {
                let folders = path.parent().into_iter().chain(scope.more_folders.iter().map(PathBuf::as_path));
                let is_other = |file: &PathBuf| *file != path && is_td_file(file);
                // A copy of MLIR among the further folders comes into play only where the bundled one fails.
                let mut exact = folders.filter(|_| !name.starts_with("mlir/")).map(|it| normalized(&it.join(name)));
                let namesakes = by_name.get(&Path::new(name).file_name()).into_iter().flatten().copied();
                let ending_so = namesakes.filter(|file| file.ends_with(name) && is_other(file));
                let nearest = || ending_so.rev().max_by_key(|file| closeness(file, &path)).cloned();
                exact
                    .find(|file| is_other(file) && file.is_file())
                    .or_else(nearest)?
                    .into_os_string()
                    .into_string()
                    .ok()
            };
            let name = path.to_str().filter(|_| !sources.contains_key(&path));
            if let Some(source) = name.and_then(|name| Source::read(&path, name, resolve)) {
                unread.extend(source.includes.iter().cloned());
                sources.insert(path, source);
            }
        }
        let included: BTreeSet<_> = sources.values().flat_map(|source| &source.includes).cloned().collect();
        sources.retain(|path, source| included.contains(path) || !source.is_test() && !source.has_only_patterns());
        Self(sources)
    }

    /// The files that nothing includes, and one of each cycle that those don't reach. Others may fail on their own.
    pub fn roots(&self) -> Vec<&Path> {
        let included: BTreeSet<_> = self.0.values().flat_map(|source| &source.includes).collect();
        let mut candidates = self.0.keys().collect_vec();
        candidates
            .sort_by_cached_key(|path| included.contains(path).then(|| std::cmp::Reverse(self.closure(path).len())));
        let mut reached = BTreeSet::new();
        candidates.retain(|path| {
            let is_root = !reached.contains(&self.0[*path].name);
            reached.extend(is_root.then(|| self.closure(path)).into_iter().flatten().map(|source| &source.name));
            is_root
        });
        candidates.into_iter().map(PathBuf::as_path).collect()
    }

    /// The file, and then all of the project's that it includes.
    pub fn closure(&self, root: &Path) -> Vec<&Source> {
        let (mut found, mut seen, mut next) = (Vec::from_iter(self.0.get(root)), BTreeSet::from([root]), 0);
        while let Some(source) = found.get(next).copied() {
            found.extend(source.includes.iter().filter(|path| seen.insert(path)).filter_map(|path| self.0.get(path)));
            next += 1;
        }
        found
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }
}

/// TableGen also describes processors and command lines.
pub(super) fn is_about_mlir(closure: &[&Source]) -> bool {
    let is_mlirs = |name: &str| name.starts_with("mlir/") || name.contains("/mlir/IR/") || name.contains("/mlir/Pass/");
    let uses_mlirs =
        |source: &Source| is_mlirs(&source.name) || source.other_includes.iter().any(|name| is_mlirs(name));
    closure.iter().any(|source| uses_mlirs(source) || source.text.contains(": Dialect {"))
}

/// The files of a copy of MLIR that these need, under the names by which they are included.
pub(super) fn from_copy_of_mlir(include_folder: &Path, closure: &[&Source]) -> Vec<Source> {
    let mut unread = closure.iter().flat_map(|source| &source.other_includes).cloned().collect_vec();
    let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
    while let Some(name) = unread.pop() {
        let is_new = name.starts_with("mlir/") && is_td_file(name.as_ref()) && seen.insert(name.clone());
        if let Some(source) = is_new.then(|| Source::read(&include_folder.join(&name), &name, |_| None)).flatten() {
            unread.extend(source.other_includes.iter().cloned());
            found.push(source);
        }
    }
    found
}
