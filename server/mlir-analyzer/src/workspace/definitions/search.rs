//! Finds a project's `.td` files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;

use super::Scope;
use super::evaluation::BASE_FILE;
use crate::workspace::settings::FILE_NAME;

/// Twice the files of LLVM's repository.
const MAX_ENTRIES: usize = 400_000;

/// A folder with one of these is build output, a Python environment, or a project of its own.
const FOREIGN_FOLDER_MARKS: [&str; 4] = ["CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", FILE_NAME];

#[derive(Default)]
pub(super) struct Found {
    pub files: Vec<PathBuf>,
    /// The include folders of the copies of MLIR that the project builds with. What they define is not the project's.
    pub mlir_copies: Vec<PathBuf>,
    pub is_cut_short: bool,
}

pub fn is_td_file(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.ends_with(b".td") || name.ends_with(b".td.inc")
}

pub(super) fn search(scope: &Scope) -> Found {
    let (found, entries) = (Arc::new(Mutex::new(Found::default())), AtomicUsize::new(0));
    let mut walk = WalkBuilder::new(&scope.root);
    for folder in scope.nested.iter().chain(&scope.more_folders) {
        match mlir_copy(folder) {
            Some(copy) => found.lock().mlir_copies.push(copy),
            None => _ = walk.add(folder),
        }
    }
    // In LLVM's own repository, MLIR is the project.
    let (own, copies) = ([scope.root.join("mlir/include"), scope.root.join("include")], found.clone());
    let is_searched = move |entry: &DirEntry| {
        if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
            return true;
        }
        if let Some(copy) = mlir_copy(entry.path()).filter(|copy| !own.contains(copy)) {
            copies.lock().mlir_copies.push(copy);
            return false;
        }
        entry.file_name() != "node_modules" && !FOREIGN_FOLDER_MARKS.iter().any(|mark| entry.path().join(mark).exists())
    };
    // Only the project's own `.gitignore` files count, so that everyone gets the same result.
    walk.require_git(false).parents(false).ignore(false).git_global(false).git_exclude(false);
    walk.filter_entry(is_searched).build_parallel().run(|| {
        Box::new(|entry| {
            let path = entry.map(DirEntry::into_path).ok();
            if let Some(path) = path.filter(|path| is_td_file(path) && path.is_file()) {
                found.lock().files.push(path);
            }
            if entries.fetch_add(1, Ordering::Relaxed) < MAX_ENTRIES { WalkState::Continue } else { WalkState::Quit }
        })
    });
    let mut found = std::mem::take(&mut *found.lock());
    found.files.sort();
    found.files.dedup();
    found.mlir_copies.sort();
    Found { is_cut_short: entries.into_inner() > MAX_ENTRIES, ..found }
}

/// The include folder, if `folder` is that of an MLIR or is a checkout of LLVM.
fn mlir_copy(folder: &Path) -> Option<PathBuf> {
    let mlir = Some(folder.join("mlir")).filter(|mlir| mlir.is_dir())?;
    let in_checkout = folder.join("llvm").is_dir().then(|| mlir.join("include"));
    in_checkout.into_iter().chain([folder.into()]).find(|include| include.join(BASE_FILE).is_file())
}
