//! The child's part: evaluates one root, and repairs what only a build or another version of MLIR would supply.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use mlir::tablegen::{self, Error, Parsed};
use ods::Definitions;
use serde::{Deserialize, Serialize};

pub(super) const BASE_FILE: &str = "mlir/IR/OpBase.td";

/// Each try parses everything again.
const MAX_TRIES: usize = 24;

/// What a name that is not defined may be, with `NAME` for it.
const TYPE: &str = r#"def NAME : Type<CPred<"unknown">, "NAME">;"#;
const ATTRIBUTE: &str = r#"def NAME : Attr<CPred<"unknown">, "NAME">;"#;
const TRAIT: &str = r#"def NAME : OpInterface<"NAME">;"#;

#[derive(Clone, Serialize, Deserialize)]
pub struct Request<'a> {
    /// Names and texts, the root first. The project's files have absolute names, and others hide the bundled ones.
    #[serde(borrow)]
    pub(super) files: Vec<(&'a str, &'a str)>,
    pub(super) defines: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evaluation {
    /// [`Definitions`] as JSON. In a broken root, those before the error.
    pub(super) definitions: String,
    pub(super) repairs: Vec<Problem>,
    pub(super) error: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
    pub message: String,
}

#[derive(Clone)]
struct Repair {
    error: Error,
    name: String,
    /// Lines to put before the root. The first is in use, and the others are still to be tried.
    supplies: Vec<String>,
}

struct Evaluator<'a> {
    request: &'a Request<'a>,
    files: HashMap<&'a str, &'a str>,
    missing: BTreeSet<String>,
}

pub fn evaluate(request: &Request<'_>) -> Evaluation {
    let mut evaluator = Evaluator { request, files: request.files.iter().copied().collect(), missing: BTreeSet::new() };
    let (parsed, repairs) = evaluator.parse_with_repairs();
    let records = ods::import::Records(serde_json::from_slice(&parsed.records).unwrap_or_default());
    let definitions = own_definitions(ods::import::definitions(&records));
    let repaired = repairs.into_iter().map(|Repair { error, name, .. }| {
        let message = format!("`{name}` is not defined here, so some checks of this dialect are off");
        evaluator.problem(Error { message, ..error })
    });
    Evaluation {
        definitions: serde_json::to_string(&definitions).expect("all names are UTF-8"),
        repairs: evaluator.missing.iter().map(|name| evaluator.missing_include(name)).chain(repaired).collect(),
        error: parsed.error.map(|error| evaluator.problem(error)),
    }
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

impl Evaluator<'_> {
    fn parse_with_repairs(&mut self) -> (Parsed, Vec<Repair>) {
        let (mut repairs, mut best) = (Vec::<Repair>::new(), None::<(usize, Vec<Repair>)>);
        for _ in 0..MAX_TRIES {
            let parsed = self.parse(&repairs, false);
            let Some(error) = parsed.error.clone() else { return (parsed, repairs) };
            if best.as_ref().is_none_or(|(progress, _)| parsed.progress > *progress) {
                best = Some((parsed.progress, repairs.clone()));
            }
            match (self.repair(error).filter(|new| repairs.iter().all(|it| it.name != new.name)), repairs.last_mut()) {
                (Some(repair), _) => repairs.push(repair),
                (None, Some(last)) if last.supplies.len() > 1 => _ = last.supplies.remove(0),
                (None, _) => break,
            }
        }
        let repairs = best.unwrap_or_default().1;
        (self.parse(&repairs, true), repairs)
    }

    fn parse(&mut self, repairs: &[Repair], despite_errors: bool) -> Parsed {
        let include = |name: &str| format!("include {}", quoted(name));
        let is_macro = |name: &&String| !name.is_empty() && name.chars().all(is_in_name);
        let defines = self.request.defines.iter().filter(is_macro).map(|name| format!("#define {name}"));
        let own_base = self.request.files.iter().map(|file| file.0).find(|name| Path::new(name).ends_with(BASE_FILE));
        let base = (!repairs.is_empty()).then(|| include(own_base.unwrap_or(BASE_FILE)));
        let supplies = repairs.iter().map(|repair| repair.supplies[0].clone());
        let text = defines.chain(base).chain(supplies).chain([include(self.root()), String::new()]).join("\n");
        let mut read = |name: &str| {
            // A few of MLIR's files include their neighbours.
            let neighbour = || tablegen::bundled_names().filter(|it| Path::new(it).ends_with(name)).exactly_one().ok();
            let bundled = || tablegen::bundled_file(name).or_else(|| tablegen::bundled_file(neighbour()?));
            let text = self.files.get(name).copied().or_else(bundled);
            self.missing.extend(text.is_none().then(|| name.into()));
            text.unwrap_or_default().to_string()
        };
        tablegen::parse(&text, &mut read, despite_errors)
    }

    fn root(&self) -> &str {
        self.request.files.first().map_or("", |(name, _)| name)
    }

    fn repair(&self, error: Error) -> Option<Repair> {
        let named = |start: &str| error.message.strip_prefix(start)?.strip_suffix('\'').map(String::from);
        let (variable, class) = (named("Variable not defined: '"), named("Couldn't find class '"));
        let name = variable.clone().or(class).or_else(|| named("Expected a class name, got '"))?;
        let supplies = match core_file_defining(&name) {
            Some(file) => vec![format!("include {}", quoted(file))],
            None => self.stubs(&variable?, &error).map(|stub| stub.replace("NAME", &name)).into(),
        };
        Some(Repair { error, name, supplies })
    }

    /// The likeliest first, since among an op's arguments a type and an attribute both evaluate.
    fn stubs(&self, name: &str, error: &Error) -> [&'static str; 3] {
        let text = self.files.get(error.file.as_str()).copied().unwrap_or_default();
        let line_start: usize = text.split_inclusive('\n').take(error.line as usize - 1).map(str::len).sum();
        let before = text.get(..line_start + error.column as usize).unwrap_or_default();
        let list_start = before.rsplit_once('[').filter(|(_, inside)| !inside.contains([']', '(', ';']));
        match list_start {
            _ if name.contains("Attr") || name.ends_with("Prop") => [ATTRIBUTE, TRAIT, TYPE],
            Some((head, _)) if !head.ends_with('<') => [TRAIT, TYPE, ATTRIBUTE],
            _ => [TYPE, TRAIT, ATTRIBUTE],
        }
    }

    fn missing_include(&self, name: &str) -> Problem {
        let include = quoted(name);
        let place = self.request.files.iter().find_map(|(file, text)| {
            let is_it = |line: &str| line.trim_start().starts_with("include") && line.contains(&include);
            Some((*file, text.lines().position(is_it)? as u32 + 1))
        });
        let (file, line) = place.unwrap_or((self.root(), 1));
        let message = format!("`{name}` is not found, and is read as empty; `tablegen-folders` can name its folder");
        self.problem(Error { file: file.into(), line, column: 0, message })
    }

    /// One in a file of MLIR's is shown at the top of the root.
    fn problem(&self, Error { file, line, message, .. }: Error) -> Problem {
        let message = message.split_whitespace().join(" ").chars().take(400).collect();
        match file.as_str() {
            "" => Problem { file: self.root().into(), line: 1, message },
            _ if file.starts_with('/') => Problem { file: file.into(), line, message },
            _ => Problem { file: self.root().into(), line: 1, message: format!("{file}:{line}: {message}") },
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Records move between MLIR's files from version to version, and a missing include may have brought one in.
fn core_file_defining(name: &str) -> Option<&'static str> {
    let defines_it = |line: &str| {
        let defined = line.strip_prefix("def ").or_else(|| line.strip_prefix("class "));
        defined.and_then(|rest| rest.strip_prefix(name)).is_some_and(|after| !after.starts_with(is_in_name))
    };
    let is_core = |file: &&str| ["mlir/IR/", "mlir/Interfaces/", "mlir/Pass/"].iter().any(|it| file.starts_with(it));
    let mut core = tablegen::bundled_names().filter(is_core);
    core.find(|file| {
        tablegen::bundled_file(file).is_some_and(|text| text.contains(name) && text.lines().any(defines_it))
    })
}
