//! Which files of a folder hold MLIR.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;

use super::Project;
use super::settings::{FILE_NAME, Settings};
use super::settings_file::SettingsFile;

pub const BYTECODE_EXTENSION: &str = "mlirbc";

/// Triton and its back ends name a file after the dialects in it.
const EXTENSIONS: [&str; 7] = ["mlir", BYTECODE_EXTENSION, "ttir", "ttgir", "ttcir", "tttcir", "ttsharedir"];

/// What a settings file says about the files below it.
struct Choice {
    extensions: Vec<String>,
    excluded: Gitignore,
}

pub(super) fn exclusions(folder: &Path, settings: &Settings) -> Result<Gitignore> {
    let mut patterns = GitignoreBuilder::new(folder);
    for pattern in settings.exclude.iter().flatten() {
        patterns.add_line(None, pattern)?;
    }
    Ok(patterns.build()?)
}

impl Choice {
    fn of_folder(folder: &Path) -> Self {
        let file = SettingsFile::nearest(folder, Project::default().language);
        let more = file.iter().flat_map(|file| file.settings.extensions.iter().flatten().map(String::as_str));
        let extensions = more.chain(EXTENSIONS).map(|it| format!(".{}", it.trim_start_matches(['*', '.']))).collect();
        let excluded = file.and_then(|file| exclusions(file.folder(), &file.settings).ok());
        Self { extensions, excluded: excluded.unwrap_or_else(Gitignore::empty) }
    }

    fn takes(&self, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        (is_folder || self.extensions.iter().any(|extension| name.ends_with(extension.as_bytes())))
            && !self.excluded.matched(path, is_folder).is_ignore()
    }
}

/// In the order of their names, without hidden files and those that a `.gitignore` or the setting `exclude` names.
pub fn mlir_files(top: &Path) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> + use<> {
    // Patterns are matched from the folder of their settings file, which `..` and links would hide.
    let (given, real) = (top.to_path_buf(), top.canonicalize().unwrap_or_else(|_| top.into()));
    let choices = Mutex::new(HashMap::<PathBuf, Arc<Choice>>::new());
    let takes = move |entry: &ignore::DirEntry| {
        let path = real.join(entry.path().strip_prefix(&given).unwrap_or(entry.path()));
        let (Some(folder), mut choices) = (path.parent(), choices.lock()) else { return true };
        let choice = choices.get(folder).cloned().unwrap_or_else(|| {
            let inherited =
                folder.parent().and_then(|above| choices.get(above)).filter(|_| !folder.join(FILE_NAME).is_file());
            let choice = inherited.cloned().unwrap_or_else(|| Arc::new(Choice::of_folder(folder)));
            choices.insert(folder.into(), choice.clone());
            choice
        });
        choice.takes(&path, entry.file_type().is_some_and(|kind| kind.is_dir()))
    };
    let walk = ignore::WalkBuilder::new(top).require_git(false).sort_by_file_name(Ord::cmp).filter_entry(takes).build();
    walk.map(|entry| entry.map(ignore::DirEntry::into_path))
        .filter(|path| path.as_ref().map_or(true, |path| path.is_file()))
}

pub fn is_bytecode(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == BYTECODE_EXTENSION)
}
