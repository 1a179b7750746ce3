//! `test --update`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::diff;
use super::files::{self, Input};
use super::test::printable;
use super::write::write_whole;
use crate::testing::{Outcome, Runner, Verdict};

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(clap::Args)]
#[group(id = "updating")]
pub struct Arguments {
    /// Mend the CHECK lines that no longer match, write them where a RUN line has none, and print the changes
    #[arg(long)]
    update: bool,
    /// As --update, but change no file
    #[arg(long, conflicts_with = "update")]
    diff: bool,
    /// With --update or --diff: write CHECK lines for this function, which has none yet
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
}

#[derive(Default)]
pub struct Change {
    diff: String,
    /// Why the test is not mended, or not all of it.
    left: Vec<String>,
    /// It is written once the diff has been printed.
    file: Option<(PathBuf, Vec<u8>, String)>,
}

impl Arguments {
    pub fn validate(&self) -> Result<()> {
        ensure!(self.function.is_empty() || self.update || self.diff, "--function needs --update or --diff");
        Ok(())
    }

    /// Where the file is to change, `input` and `outcome` become those of the new text.
    pub fn change(&self, runner: &Runner<'_>, path: &Path, input: &mut Input, outcome: &mut Outcome) -> Result<Change> {
        let is_due = outcome.verdict == Verdict::Fail || outcome.verdict == Verdict::Pass && !self.function.is_empty();
        if !is_due || !self.update && !self.diff {
            return Ok(Change::default());
        }
        let (functions, mut chosen) = (check_writer::functions(&runner.language.parse(&input.text)), Vec::new());
        for name in self.function.iter().map(|name| name.trim_start_matches('@')) {
            ensure!(functions.iter().any(|it| it.name == name), "{} has no function `@{name}`", input.name);
            chosen.extend(functions.iter().filter(|it| it.name == name).map(|it| it.range.start()));
        }
        let update = match runner.update(path, &input.text, &chosen) {
            Ok(update) if update.text != input.text => update,
            Ok(update) => return Ok(Change { left: update.left, ..Change::default() }),
            Err(reason) => return Ok(Change { left: vec![reason], ..Change::default() }),
        };
        let saved = if files::is_stdin(path) { Vec::new() } else { files::read_bytes(path)? };
        let mark = if saved.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
        let [old, new] = [&input.text, &update.text].map(|text| format!("{mark}{text}"));
        let mut change = Change { diff: diff::unified(&input.name, &old, &new), left: update.left, file: None };
        if self.update && !files::is_stdin(path) {
            *outcome = if change.left.is_empty() { Outcome::default() } else { runner.run(path, &update.text, None) };
            (change.file, input.text) = (Some((path.into(), old.into_bytes(), new)), update.text);
        }
        Ok(change)
    }
}

impl Change {
    pub fn for_people(&self, name: &str) -> String {
        // A carriage return before a line feed is the file's own, and `patch` needs it.
        let diff = self.diff.split_inclusive('\n').map(|line| {
            let text = line.trim_end_matches(['\r', '\n']);
            printable(text) + &line[text.len()..]
        });
        diff.chain(self.left.iter().map(|reason| format!("not updated in {name}: {}\n", printable(reason)))).collect()
    }

    pub fn add_to(&self, entry: &mut serde_json::Value) {
        if !self.diff.is_empty() {
            entry["diff"] = self.diff.as_str().into();
        }
        if !self.left.is_empty() {
            entry["left"] = self.left.clone().into();
        }
    }

    /// Tells whether there was a file to write.
    pub fn write(&self) -> Result<bool> {
        let Some((path, old, new)) = &self.file else { return Ok(false) };
        // The same file may have been named twice.
        let saved = files::read_bytes(path)?;
        ensure!(saved == *old || saved == new.as_bytes(), "{} changed while its test ran", files::display_name(path));
        write_whole(path, new.as_bytes()).map(|()| true)
    }
}
