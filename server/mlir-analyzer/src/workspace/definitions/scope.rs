//! Which folders a file's definitions come from.

use std::env;
use std::path::{Path, PathBuf};

use crate::workspace::normalized;
use crate::workspace::settings::{FILE_NAME, Settings};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub root: PathBuf,
    /// The folders between the root and the file that have a settings file. Other files don't see into them.
    pub(super) nested: Vec<PathBuf>,
    pub(super) more_folders: Vec<PathBuf>,
    pub(super) defines: Vec<String>,
}

impl Scope {
    /// The root is the innermost workspace folder that holds the file, or else [`root_of`] it.
    pub fn of_file(path: &Path, workspace: &[PathBuf], settings: &Settings) -> Option<Self> {
        let path = normalized(path);
        let holders = workspace.iter().map(|folder| normalized(folder)).filter(|folder| path.starts_with(folder));
        let folders = || settings.tablegen_folders.iter().flatten();
        let root = holders.max().filter(|folder| !holds_everything(folder)).or_else(|| root_of(&path));
        let root = root.or_else(|| Some(normalized(folders().find(|folder| folder.is_absolute())?)))?;
        let between = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&root) && *folder != root);
        let defines = settings.tablegen_defines.iter().flatten();
        Some(Self {
            nested: between.filter(|folder| folder.join(FILE_NAME).is_file()).map(Path::to_path_buf).collect(),
            more_folders: folders().map(|folder| normalized(&root.join(folder))).collect(),
            defines: defines.map(|flag| flag.trim_start_matches("-D").trim().into()).collect(),
            root,
        })
    }
}

/// The nearest folder above the file that has a settings file or a `.git`.
pub fn root_of(path: &Path) -> Option<PathBuf> {
    let is_root = |folder: &&Path| folder.join(FILE_NAME).is_file() || folder.join(".git").exists();
    normalized(path).ancestors().skip(1).find(is_root).filter(|root| !holds_everything(root)).map(Path::to_path_buf)
}

/// A home folder is no project, even if it is under version control or has settings.
fn holds_everything(folder: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    folder.parent().is_none() || env::home_dir().is_some_and(|home| real(&home).starts_with(real(folder)))
}

/// Greater for paths that share more folders from the start, and then for those that share more names anywhere.
pub(super) fn closeness(one: &Path, other: &Path) -> (usize, usize) {
    let shared_start = one.iter().zip(other).take_while(|(one, other)| one == other).count();
    (shared_start, one.iter().filter(|name| other.iter().any(|it| it.eq_ignore_ascii_case(name))).count())
}
