//! A project's own dialects, from its `.td` files.

mod cache;
pub mod evaluation;
mod repair;
mod roots;
mod scan;
mod scope;
mod search;
mod shared;
mod sources;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use ir::Language;
use itertools::Itertools;
use parking_lot::Mutex;

use self::evaluation::Problem;
use self::roots::{Extent, Loader, Root};
pub use self::scope::Scope;
use self::search::Found;
pub use self::search::is_td_file;
use self::sources::Sources;

/// The times of files come from a clock that may be this far behind.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(10);

/// The definitions of one scope at one time.
#[derive(Default)]
pub struct Loaded {
    roots: Vec<Root>,
    /// The roots that define a name which another root defines elsewhere, as the chapters of a tutorial do.
    rivals: BTreeSet<usize>,
    partial_dialects: BTreeSet<String>,
    /// The `.td` files and the folders above them.
    stamps: Vec<(PathBuf, Option<(SystemTime, u64)>)>,
    search_problems: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consequence {
    KeptLastGood,
    LostDefinitions,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trouble {
    pub consequence: Consequence,
    pub problem: Problem,
}

impl Loaded {
    /// A root that is broken keeps the definitions that it had `before`.
    pub fn load(scope: &Scope, before: &Self) -> Self {
        let searched_from = SystemTime::now() - FILE_CLOCK_LAG;
        Self::read(scope, &search::search(scope), searched_from, before)
    }

    fn read(scope: &Scope, found: &Found, searched_from: SystemTime, before: &Self) -> Self {
        // Before the files are read, so that no change falls in between.
        let stamped =
            |paths: Vec<&Path>| paths.into_iter().unique().map(|path| (path.to_owned(), stamp(path))).collect_vec();
        let folders = found.files.iter().flat_map(|file| {
            let above = file.ancestors().skip(2).take_while(|folder| folder.starts_with(&scope.root));
            file.parent().into_iter().chain(above)
        });
        let folders = folders.chain([scope.root.as_path()]).chain(scope.more_folders.iter().map(PathBuf::as_path));
        let mut stamps = stamped(found.files.iter().map(PathBuf::as_path).chain(folders).collect());
        // A folder that changed during the search may have a file that the search has missed, so it counts as stale.
        let search = searched_from..=SystemTime::now();
        for (path, stamp) in &mut stamps {
            stamp.take_if(|(modified, _)| search.contains(modified) && path.is_dir());
        }
        let sources = Sources::read(&found.files, scope);
        stamps.extend(stamped(
            sources.paths().filter(|it| found.files.binary_search(it).is_err()).map(AsRef::as_ref).collect(),
        ));
        let roots = Loader::new(scope, &sources, &found.mlir_copies, &before.roots).load_all();
        let cut_short = found.is_cut_short.then(|| Problem {
            file: scope.root.clone(),
            line: 1,
            message:
                "this folder is too large to search for all `.td` files; list what is not needed in a `.gitignore`"
                    .into(),
        });
        let missing = scope.more_folders.iter().filter(|folder| !folder.is_dir()).map(|folder| Problem {
            file: folder.clone(),
            line: 1,
            message: "`tablegen-folders` names this folder, but it is not there".into(),
        });
        let search_problems = cut_short.into_iter().chain(missing).collect();
        Self { rivals: rivals(&roots), partial_dialects: partial_dialects(&roots), roots, stamps, search_problems }
    }

    /// Whether a `.td` file, or a folder that holds one, has changed since.
    pub fn is_stale(&self) -> bool {
        self.stamps.iter().any(|(path, before)| stamp(path) != *before)
    }

    /// Among rival definitions, those nearest to the file win.
    pub fn language_of(&self, file: &Path) -> &'static Language {
        let file = super::normalized(file);
        let rank = |(index, root): &(usize, &Root)| {
            self.rivals.contains(index).then(|| Reverse(scope::closeness(&root.path, &file)))
        };
        let roots = self.roots.iter().enumerate().filter(|(_, root)| !root.addition.is_empty());
        let additions = roots.sorted_by_cached_key(rank).map(|(_, root)| &*root.addition).collect_vec();
        shared::language(&additions, &self.partial_dialects)
    }

    pub fn troubles(&self) -> BTreeSet<Trouble> {
        let trouble = |consequence, problem: &Problem| Trouble { consequence, problem: problem.clone() };
        let errors = self.roots.iter().filter_map(|root| match root.extent {
            Extent::Broken(_) => Some(trouble(Consequence::LostDefinitions, root.error.as_ref()?)),
            _ => Some(trouble(Consequence::KeptLastGood, root.error.as_ref()?)),
        });
        let others = self.roots.iter().flat_map(|root| &root.repairs).chain(&self.search_problems);
        errors.chain(others.map(|problem| trouble(Consequence::Other, problem))).collect()
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let about = path.metadata().ok()?;
    Some((about.modified().ok()?, about.len()))
}

fn rivals(roots: &[Root]) -> BTreeSet<usize> {
    let all = roots.iter().enumerate().flat_map(|(index, root)| root.addition.places().map(move |it| (index, it)));
    let by_name = all.map(|(index, (name, place))| (name, (index, place))).into_group_map();
    let contested = by_name.into_values().filter(|claims| !claims.iter().map(|(_, place)| place).all_equal());
    contested.flatten().map(|(index, _)| index).collect()
}

fn partial_dialects(roots: &[Root]) -> BTreeSet<String> {
    let mut partial = BTreeSet::new();
    for root in roots.iter().filter(|root| root.extent != Extent::Whole) {
        let mut names = root.addition.dialects_with_ops();
        // It has lost all its ops, which may be of any dialect that it includes.
        if let (Extent::Broken(files), true) = (&root.extent, names.is_empty()) {
            let dialects = roots.iter().flat_map(|root| root.addition.dialects());
            let included = dialects.filter(|it| it.place.as_ref().is_some_and(|place| files.contains(&place.file)));
            names.extend(included.map(|dialect| dialect.name.as_str()));
        }
        partial.extend(names.into_iter().map(String::from));
    }
    partial
}

impl Trouble {
    pub fn message(&self) -> String {
        let consequence = match self.consequence {
            Consequence::KeptLastGood => " (the last good definitions stay in use)",
            Consequence::LostDefinitions => " (some definitions are not read)",
            Consequence::Other => "",
        };
        format!("{}{consequence}", self.problem.message)
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}: {}", self.problem.file.display(), self.problem.line, self.message())
    }
}

static LOADED_ONCE: LazyLock<Mutex<HashMap<Scope, Arc<Loaded>>>> = LazyLock::new(Mutex::default);

/// For the command line, which reads each project once.
pub(super) fn load_once(scope: Scope) -> Arc<Loaded> {
    LOADED_ONCE.lock().entry(scope).or_insert_with_key(|scope| Loaded::load(scope, &Loaded::default()).into()).clone()
}

/// Those of the projects that the command has read.
pub fn troubles_so_far() -> BTreeSet<Trouble> {
    LOADED_ONCE.lock().values().flat_map(|loaded| loaded.troubles()).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_that_the_search_has_missed_makes_the_definitions_stale() {
        let folder = tempfile::tempdir().unwrap();
        let scope =
            Scope::of_file(&folder.path().join("a.mlir"), &[folder.path().into()], &Default::default()).unwrap();
        let found = search::search(&scope);
        fs::write(folder.path().join("Ops.td"), "").unwrap();
        let created = stamp(folder.path()).unwrap().0;
        let is_stale = |searched_from| Loaded::read(&scope, &found, searched_from, &Loaded::default()).is_stale();
        assert!(is_stale(created));
        assert!(!is_stale(created + Duration::from_secs(1)));
    }
}
