//! What the user has said about each project's programs. It is kept among the user's own files, where no checkout
//! can write.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub project: PathBuf,
    pub program: PathBuf,
    /// Where its links led at the time.
    pub target: PathBuf,
    pub allowed: bool,
}

impl Answer {
    pub fn new(project: &Path, program: &Path, allowed: bool) -> Self {
        let target = program.canonicalize().unwrap_or_else(|_| program.into());
        Self { project: project.into(), program: program.into(), target, allowed }
    }

    pub fn is_about(&self, project: &Path, program: &Path) -> bool {
        self.project == project && self.program == program
    }

    /// A yes outlasts a rebuild, but not a link that is turned to another program.
    pub fn holds(&self) -> bool {
        !self.allowed || self.program.canonicalize().ok().is_none_or(|target| target == self.target)
    }
}

pub fn file() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let usual = || Some(env::home_dir()?.join(".config")).filter(|folder| folder.is_absolute());
    Ok(chosen.or_else(usual).context("there is no home folder")?.join("mlir-analyzer/tools.json"))
}

/// A file that is missing or damaged allows nothing.
pub fn read() -> Vec<Answer> {
    file().ok().and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok()).unwrap_or_default()
}

pub fn change(edit: impl FnOnce(&mut Vec<Answer>)) -> Result<()> {
    let (file, mut answers) = (file()?, read());
    edit(&mut answers);
    let write = || -> Result<()> {
        let folder = file.parent().expect("the file is in a folder");
        fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all((serde_json::to_string_pretty(&answers)? + "\n").as_bytes())?;
        Ok(new.persist(&file).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}
