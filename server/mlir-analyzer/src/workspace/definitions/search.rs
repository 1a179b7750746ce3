//! Finds a project's `.td` files. Every command does this, so a folder costs one listing and a file nothing.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::Gitignore;

use super::Scope;
use super::evaluation::BASE_FILE;
use crate::workspace::settings::FILE_NAME;

/// Twice the files of LLVM's repository.
const MAX_ENTRIES: usize = 400_000;

/// A folder with one of these is build output, a Python environment, or a project of its own.
const FOREIGN_FOLDER_MARKS: [&str; 5] = ["CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", FILE_NAME];

#[derive(Default)]
pub(super) struct Found {
    pub files: Vec<PathBuf>,
    /// The include folders of the copies of MLIR that the project builds with. What they define is not the project's.
    pub mlir_copies: Vec<PathBuf>,
    pub is_cut_short: bool,
}

/// Only the project's own `.gitignore` files count, so that everyone gets the same result. The innermost comes last.
type Ignores = Vec<Rc<Gitignore>>;

pub fn is_td_file(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.ends_with(b".td") || name.ends_with(b".td.inc")
}

pub(super) fn search(scope: &Scope) -> Found {
    let tops: Vec<_> = [&scope.root].into_iter().chain(&scope.nested).chain(&scope.more_folders).collect();
    // In LLVM's own repository, MLIR is the project.
    let own_mlir = [scope.root.join("mlir/include"), scope.root.join("include"), scope.root.clone()];
    let mut unread: VecDeque<_> = tops.iter().map(|top| (top.to_path_buf(), Ignores::new())).collect();
    let (mut found, mut seen) = (Found::default(), 0);
    while let Some((folder, mut ignores)) = unread.pop_front().filter(|_| seen < MAX_ENTRIES) {
        let listing = fs::read_dir(&folder).into_iter().flatten().flatten();
        let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        let entries: Vec<(OsString, bool)> = listing.map(|entry| (entry.file_name(), is_folder(&entry))).collect();
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        seen += entries.len();
        if let Some(copy) = has("mlir").then(|| mlir_copy(&folder)).flatten().filter(|it| !own_mlir.contains(it)) {
            found.mlir_copies.push(copy);
            continue;
        }
        if FOREIGN_FOLDER_MARKS.into_iter().any(has) && !tops.contains(&&folder) {
            continue;
        }
        let ignore_file = Some(folder.join(".gitignore")).filter(|file| has(".gitignore") && file.is_file());
        ignores.extend(ignore_file.map(|file| Rc::new(Gitignore::new(file).0)));
        for (name, is_folder) in entries.iter().filter(|(name, is_folder)| *is_folder || is_td_file(name.as_ref())) {
            let path = folder.join(name);
            let verdict = ignores.iter().rev().map(|it| it.matched(&path, *is_folder)).find(|it| !it.is_none());
            if verdict.is_some_and(|it| it.is_ignore()) || name.as_encoded_bytes()[0] == b'.' || name == "node_modules"
            {
                continue;
            }
            match is_folder {
                true => unread.extend((!tops.contains(&&path)).then(|| (path, ignores.clone()))),
                false => found.files.push(path),
            }
        }
    }
    found.files.sort();
    found.files.dedup();
    found.mlir_copies.sort();
    Found { is_cut_short: seen >= MAX_ENTRIES, ..found }
}

/// The include folder, if `folder` is that of an MLIR or is a checkout of LLVM.
fn mlir_copy(folder: &Path) -> Option<PathBuf> {
    let in_checkout = folder.join("llvm").is_dir().then(|| folder.join("mlir/include"));
    in_checkout.into_iter().chain([folder.into()]).find(|include| include.join(BASE_FILE).is_file())
}
