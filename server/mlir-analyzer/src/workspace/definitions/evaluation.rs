//! The child's part: from the files of one root to its definitions and its problems.

use std::path::PathBuf;

use itertools::Itertools;
use mlir::tablegen::Error;
use ods::{Definitions, OpDef, Place};
use serde::{Deserialize, Serialize};

use super::repair::{Repairer, Repairs, Supplied, Supply};

pub(super) const BASE_FILE: &str = "mlir/IR/OpBase.td";

/// TableGen may quote whole records.
const MAX_MESSAGE_CHARACTERS: usize = 400;

#[derive(Clone, Serialize, Deserialize)]
pub struct Request<'a> {
    /// Names and texts, the root first. The project's files have absolute names, and others hide the bundled ones.
    #[serde(borrow)]
    pub(super) files: Vec<(&'a str, &'a str)>,
    pub(super) defines: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evaluation {
    /// [`Definitions`] as JSON. In a broken root, those that could still be read.
    pub(super) definitions: String,
    pub(super) repairs: Vec<Problem>,
    /// Whether a repair put something in the place of what is missing.
    pub(super) has_stubs: bool,
    /// The first that no repair mends.
    pub(super) error: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
    pub message: String,
}

pub fn evaluate(request: &Request<'_>) -> Evaluation {
    let (parsed, Repairs { supplied, skipped, missing_files }) = Repairer::new(request).parse_with_repairs();
    let records = ods::import::Records(serde_json::from_slice(&parsed.records).unwrap_or_default());
    let definitions = own_definitions(ods::import::definitions(&records));
    let error = skipped.into_iter().map(|(error, _)| error).next().or(parsed.error);
    let has_stubs = !missing_files.is_empty() || supplied.iter().any(|it| matches!(it.supply, Supply::Stubs(_)));
    // What is undefined after an error may only follow from it.
    let supplied = supplied.into_iter().filter(|_| error.is_none()).map(|Supplied { error, name, supply }| {
        let message = match supply {
            Supply::File(file) => format!("`{name}` is not defined here; it is taken from MLIR 22's `{file}`"),
            Supply::Stubs(_) => format!("`{name}` is not defined here, so the ops that use it are checked less"),
        };
        request.problem(Error { message, ..error })
    });
    Evaluation {
        definitions: serde_json::to_string(&definitions).expect("all names are UTF-8"),
        repairs: missing_files
            .iter()
            .map(|name| request.missing_include(name))
            .chain(supplied)
            .chain(definitions.ops.values().filter_map(faulty_format))
            .collect(),
        has_stubs,
        error: error.map(|error| request.problem(error)),
    }
}

/// TableGen takes any string as a format, and only a build would complain.
fn faulty_format(op: &OpDef) -> Option<Problem> {
    let name = op.undeclared_variable().filter(|_| !op.verifier.has_stub)?;
    let Place { file, line } = op.place.clone()?;
    let message =
        format!("`{}` declares no `${name}` for its `assemblyFormat`, so its custom form is not checked", op.name);
    Some(Problem { file, line: line.get(), message })
}

/// Only the project's files give places.
fn own_definitions(mut all: Definitions) -> Definitions {
    all.ops.retain(|_, op| op.place.is_some());
    all.types.retain(|_, record| record.place.is_some());
    all.attributes.retain(|_, record| record.place.is_some());
    all.passes.retain(|_, pass| pass.place.is_some());
    // A dialect of MLIR's that the project adds ops to is partly the project's.
    for (name, dialect) in all.dialects.iter_mut().filter(|(_, dialect)| dialect.place.is_none()) {
        dialect.place =
            all.ops.values().find(|op| ods::dialect_of(&op.name) == Some(name)).and_then(|op| op.place.clone());
    }
    all.dialects.retain(|_, dialect| dialect.place.is_some());
    all
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

impl Request<'_> {
    pub(super) fn root(&self) -> &str {
        self.files.first().map_or("", |(name, _)| name)
    }

    /// The first file and line that include `name`.
    pub(super) fn place_of_include(&self, name: &str) -> Option<(&str, u32)> {
        let include = quoted(name);
        let is_it = |line: &str| line.trim_start().starts_with("include") && line.contains(&include);
        let mut own = self.files.iter().filter(|(file, _)| file.starts_with('/'));
        own.find_map(|(file, text)| Some((*file, text.lines().position(is_it)? as u32 + 1)))
    }

    fn missing_include(&self, name: &str) -> Problem {
        let (file, line) = self.place_of_include(name).unwrap_or((self.root(), 1));
        let message = format!("`{name}` is not found, and is read as empty; `tablegen-folders` can name its folder");
        self.problem(Error { file: file.into(), line, column: 0, message })
    }

    /// One in a file of MLIR's is shown at the top of the root.
    fn problem(&self, Error { file, line, message, .. }: Error) -> Problem {
        let message = message.split_whitespace().join(" ").chars().take(MAX_MESSAGE_CHARACTERS).collect();
        match file.as_str() {
            "" => Problem { file: self.root().into(), line: 1, message },
            _ if file.starts_with('/') => Problem { file: file.into(), line, message },
            _ => Problem { file: self.root().into(), line: 1, message: format!("{file}:{line}: {message}") },
        }
    }
}
