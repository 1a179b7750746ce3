use std::collections::HashSet;
use std::path::{Path, PathBuf};

use analysis::MAX_DOCUMENT_BYTES;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{Outcome, diff, files, write};
use crate::os;
use crate::workspace::Project;
use crate::workspace::files::is_bytecode;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders to rewrite, or `-` to copy standard input to standard output
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing, list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
    /// As --check, but print the changes as a unified diff
    #[arg(long)]
    diff: bool,
}

impl Arguments {
    fn writes(&self) -> bool {
        !self.check && !self.diff
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let files::Found { files: mut paths, troubles } = files::expand(&arguments.paths);
    paths.retain(|path| !is_bytecode(path));
    if arguments.writes() {
        // Under a second name, a file could be read while it is being written.
        let mut seen = HashSet::new();
        paths.retain(|path| path.metadata().ok().is_none_or(|file| seen.insert(os::file_identity(&file))));
    }
    let results: Vec<_> = paths.par_iter().map(|path| format_file(path, arguments)).collect();
    let mut outcome = troubles.iter().map(super::complain).max().unwrap_or(Outcome::Fine);
    for result in results {
        match result {
            Ok(Some(report)) => {
                write::print(report)?;
                outcome = outcome.max(Outcome::Errors);
            }
            Ok(None) => {}
            Err(error) => outcome = super::complain(&error),
        }
    }
    Ok(outcome)
}

/// Gives what to print about a file that is left unformatted.
fn format_file(path: &Path, arguments: &Arguments) -> Result<Option<String>> {
    let (name, bytes) = (files::display_name(path), files::read_bytes(path)?);
    ensure!(bytes.len() <= MAX_DOCUMENT_BYTES, "cannot format {name}: {}", analysis::too_large());
    let old = String::from_utf8(bytes).with_context(|| format!("cannot format {name}, which is not UTF-8 text"))?;
    // Formatting has no settings, so a mistake in them doesn't stop it.
    let new = ide::formatting::formatted(&Project::despite_mistakes(path).0.with_definitions(path).parse(&old));
    if !arguments.writes() {
        let report = || if arguments.diff { diff::unified(&name, &old, &new) } else { format!("{name}\n") };
        return Ok((new != old).then(report));
    }
    if files::is_stdin(path) {
        write::print(new)?;
    } else if new != old {
        write::write_whole(path, new.as_bytes())?;
    }
    Ok(None)
}
