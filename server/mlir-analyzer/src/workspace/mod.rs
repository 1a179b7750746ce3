//! What a file is read with: its settings and its language. Nothing else in this crate picks a language.

pub mod definitions;
pub mod entries;
pub mod files;
pub mod settings;
pub mod settings_file;

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use analysis::MAX_DOCUMENT_BYTES;
use anyhow::Result;
use ir::Language;
use syntax::Tree;

use self::definitions::Scope;
use self::settings::Settings;
use self::settings_file::SettingsFile;

#[derive(Clone)]
pub struct Project {
    pub settings: Settings,
    pub language: &'static Language,
}

/// That of a text which belongs to no project.
impl Default for Project {
    fn default() -> Self {
        Self { settings: Settings::default(), language: dialects::built_in() }
    }
}

impl Project {
    /// The file need not exist. This waits for the project's own definitions.
    pub fn of_file(path: &Path) -> Result<Self> {
        let (project, file) = Self::despite_mistakes(path);
        file.iter().try_for_each(SettingsFile::ensure_flawless).map(|()| project.with_definitions(path))
    }

    /// Reads the `.td` files of the project that `path` is in, unless this process has already done so.
    pub fn with_definitions(self, path: &Path) -> Self {
        let loaded = Scope::of_file(path, &[], &self.settings).map(definitions::load_once);
        Self { language: loaded.map_or(self.language, |loaded| loaded.language_of(path)), ..self }
    }

    /// Skips the entries of the settings file that have a mistake. The language is the built-in one.
    pub fn despite_mistakes(path: &Path) -> (Self, Option<SettingsFile>) {
        let (path, language) = (normalized(path), Self::default().language);
        let file = SettingsFile::nearest(path.parent().unwrap_or(&path), language);
        let mut settings = Settings::default();
        if let Some(file) = &file {
            settings = file.settings.clone();
            settings.tablegen_folders.iter_mut().flatten().for_each(|folder| *folder = file.folder().join(&*folder));
        }
        (Self { settings, language }, file)
    }

    pub fn parse(&self, text: &str) -> Tree {
        analysis::parse(self.language, text)
    }
}

/// Absolute and without `..`. Links stay, so that a path is the one that the editor knows.
fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}

/// All the bytes, or one more than a document may have.
pub fn read_bounded(input: impl Read) -> io::Result<Vec<u8>> {
    read_bounded_into(input, Vec::new())
}

/// The same, for a caller that knows how much room to reserve.
pub fn read_bounded_into(input: impl Read, mut bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    input.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}
