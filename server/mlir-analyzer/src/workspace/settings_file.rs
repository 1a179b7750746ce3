//! `mlir-analyzer.toml`.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ir::Language;
use itertools::Itertools;
use serde::Deserialize;
use syntax::size;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, ValueDeserializer};

use super::entries::{self, Entry, Mistake};
use super::read_bounded;
use super::settings::{FILE_NAME, Settings};
use crate::lines::{Encoding, Lines};

#[derive(Clone)]
pub struct SettingsFile {
    pub path: PathBuf,
    /// Without a byte-order mark.
    pub text: String,
    /// Those of all entries that have no mistake.
    pub settings: Settings,
    pub mistakes: Vec<Mistake>,
}

impl SettingsFile {
    /// The one that holds for the files of `folder`.
    pub fn path_for(folder: &Path) -> Option<PathBuf> {
        folder.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())
    }

    pub fn nearest(folder: &Path, language: &'static Language) -> Option<Self> {
        let path = Self::path_for(folder)?;
        let read = || anyhow::Ok(String::from_utf8(read_bounded(File::open(&path)?)?)?);
        Some(match read() {
            Ok(text) => Self::parse(path, text.trim_start_matches('\u{feff}'), language),
            Err(error) => {
                let mistakes = vec![Mistake { message: format!("the file cannot be read: {error}"), span: 0..0 }];
                Self { path, text: String::new(), settings: Settings::default(), mistakes }
            }
        })
    }

    fn parse(path: PathBuf, text: &str, language: &'static Language) -> Self {
        let (table, errors) = DeTable::parse_recoverable(text);
        let entries = table.get_ref().iter().flat_map(|(key, value)| match value.get_ref() {
            DeValue::Table(inner) if entries::setting_named(key.get_ref()).is_some() => {
                inner.iter().map(|(inner, value)| entry(Some(key.get_ref()), inner, value)).collect()
            }
            _ => vec![entry(None, key, value)],
        });
        let (settings, wrong) = entries::read(entries, language);
        let unreadable =
            errors.iter().map(|error| Mistake { message: error.message().into(), span: error.span().unwrap_or(0..0) });
        // One mistake a line: what the parser makes of a broken line is wrong in other ways too.
        let line = |mistake: &Mistake| {
            text.as_bytes()[..mistake.span.start.min(text.len())].iter().rposition(|it| *it == b'\n')
        };
        let mistakes = unreadable.chain(wrong).unique_by(line).sorted_by_key(|mistake| mistake.span.start).collect();
        Self { path, text: text.into(), settings, mistakes }
    }

    /// Relative paths in the settings start here.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The mistakes, each with its place.
    pub fn complaints(&self) -> Vec<String> {
        let lines = Lines::new(&self.text, Encoding::Characters);
        let describe = |mistake: &Mistake| {
            let (line, column) = lines.line_and_column(size(mistake.span.start));
            format!("{}:{line}:{column}: {}", self.path.display(), mistake.message)
        };
        self.mistakes.iter().map(describe).collect()
    }

    /// A script must not go on with settings other than those that it was given.
    pub fn ensure_flawless(&self) -> Result<()> {
        match &self.complaints()[..] {
            [] => Ok(()),
            complaints => bail!("cannot use the settings\n{}", complaints.join("\n")),
        }
    }
}

fn entry(table: Option<&str>, key: &Spanned<DeString<'_>>, value: &Spanned<DeValue<'_>>) -> Entry {
    let json = serde_json::Value::deserialize(ValueDeserializer::from(value.clone()));
    let end = if matches!(value.get_ref(), DeValue::Table(_)) {
        key.span().end
    } else {
        value.span().end.max(key.span().end)
    };
    // An integer beyond 64 bits has no JSON value, and no setting takes the text that stands for it.
    let value = json.unwrap_or_else(|error| error.message().into());
    Entry { table: table.map(String::from), key: key.get_ref().to_string(), value, span: key.span().start..end }
}

#[cfg(test)]
mod tests {
    use analysis::Level;

    use super::*;

    fn parse(text: &str) -> SettingsFile {
        SettingsFile::parse("a.toml".into(), text, dialects::built_in())
    }

    #[test]
    fn a_mistake_costs_only_its_entry() {
        let file = parse(
            "rank = 2\nranks = 0\napi = 'opencl'\nmpi = openmpi\nexclude = ['a{']\n[rules]\nmpi-deadlok = 'off'\n\
             unknown-op = 'hint'\ninvalid-op = 'loud'\n'zz-*' = 'off'\n[inlay-hints]\ntype = true\noperand-names = false",
        );
        let places = file.complaints().iter().map(|it| it.split(':').nth(1).unwrap().to_string()).join(" ");
        assert_eq!(places, "1 2 4 5 7 9 10 12", "{:#?}", file.complaints());
        assert_eq!(file.mistakes[0].message, "there is no setting `rank`; did you mean `ranks`?");
        assert_eq!(&file.text[file.mistakes[4].span.clone()], "mpi-deadlok = 'off'");
        assert_eq!(file.settings.api, Some(lowering::Api::OpenCl));
        assert_eq!(file.settings.config().levels, [("unknown-op".into(), Level::Hint)].into());
        assert_eq!(file.settings.inlay_hints.unwrap().operand_names, Some(false));
    }

    #[test]
    fn the_narrower_entry_wins_in_any_order() {
        let file = parse("[rules]\nmpi-deadlock = 'error'\n'*' = 'hint'\n'mpi-*' = 'off'");
        let levels = file.settings.config().levels;
        let found = ["mpi-deadlock", "mpi-invalid-tag", "unknown-op"].map(|code| levels[code]);
        assert_eq!((found, file.mistakes), ([Level::Error, Level::Off, Level::Hint], vec![]));
    }
}
