//! Parses a root again and again, and each time supplies or leaves out what TableGen stopped at.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use mlir::tablegen::{self, Error, Parsed};

use super::evaluation::{BASE_FILE, Request, quoted};
use crate::os;

/// Half of the CPU time that a child gets.
const PATIENCE: Duration = Duration::from_millis(2500);

/// When a class is broken, each of its records fails in turn.
const MAX_SKIPPED: usize = 8;

/// What a name that is not defined may be, with `NAME` for it.
const TYPE: &str = r#"def NAME : Type<CPred<"unknown">, "NAME">;"#;
const ATTRIBUTE: &str = r#"def NAME : Attr<CPred<"unknown">, "NAME">;"#;
const TRAIT: &str = r#"def NAME : OpInterface<"NAME">;"#;

const STATEMENT_STARTS: [&str; 11] =
    ["def ", "class ", "defm ", "defvar ", "defset ", "multiclass ", "foreach ", "let ", "assert ", "include ", "#"];

#[derive(Clone, Default)]
pub(super) struct Repairs {
    pub supplied: Vec<Supplied>,
    /// Each error with the lines of its statement, from 0.
    pub skipped: Vec<(Error, Range<usize>)>,
    pub missing_files: BTreeSet<String>,
}

#[derive(Clone)]
pub(super) struct Supplied {
    pub error: Error,
    pub name: String,
    pub supply: Supply,
}

#[derive(Clone)]
pub(super) enum Supply {
    /// The file of MLIR's that defines the name.
    File(&'static str),
    /// The first is in use, and the others are still to be tried.
    Stubs(&'static [&'static str]),
}

pub(super) struct Repairer<'a> {
    request: &'a Request<'a>,
    files: HashMap<&'a str, &'a str>,
}

impl<'a> Repairer<'a> {
    pub fn new(request: &'a Request<'a>) -> Self {
        Self { request, files: request.files.iter().copied().collect() }
    }

    pub fn parse_with_repairs(&self) -> (Parsed, Repairs) {
        let (mut repairs, deadline) = (Repairs::default(), os::cpu_time() + PATIENCE);
        let mut furthest = None::<(usize, Error, Repairs)>;
        loop {
            let parsed = self.parse(&mut repairs, false);
            let Some(error) = parsed.error.clone() else { return (parsed, repairs) };
            if furthest.as_ref().is_none_or(|(progress, ..)| parsed.progress > *progress) {
                furthest = Some((parsed.progress, error.clone(), repairs.clone()));
            }
            let has_time = os::cpu_time() < deadline;
            if has_time && self.supply_more(&mut repairs, error) {
                continue;
            }
            let (_, error, best) = furthest.take().expect("it was set above");
            repairs = best;
            if !has_time || self.skip_statement(&mut repairs, error).is_none() {
                return (self.parse(&mut repairs, true), repairs);
            }
        }
    }

    fn parse(&self, repairs: &mut Repairs, despite_errors: bool) -> Parsed {
        let include = |name: &str| format!("include {}", quoted(name));
        let is_macro = |name: &&String| !name.is_empty() && name.chars().all(is_in_name);
        let defines = self.request.defines.iter().filter(is_macro).map(|name| format!("#define {name}"));
        let own_base = self.request.files.iter().map(|file| file.0).find(|name| Path::new(name).ends_with(BASE_FILE));
        let base = (!repairs.supplied.is_empty()).then(|| include(own_base.unwrap_or(BASE_FILE)));
        let supplies = repairs.supplied.iter().map(|supplied| match supplied.supply {
            Supply::File(file) => include(file),
            Supply::Stubs(stubs) => stubs[0].replace("NAME", &supplied.name),
        });
        let text = defines.chain(base).chain(supplies).chain([include(self.request.root()), String::new()]).join("\n");
        let mut read = |name: &str| {
            let Some(text) = self.text_of(name) else {
                repairs.missing_files.insert(name.into());
                return String::new();
            };
            let skipped = repairs.skipped.iter().filter(|(error, _)| error.file == name).collect_vec();
            let kept = |(index, line)| if skipped.iter().any(|it| it.1.contains(&index)) { "\n" } else { line };
            text.split_inclusive('\n').enumerate().map(kept).collect()
        };
        tablegen::parse(&text, &mut read, despite_errors)
    }

    fn text_of(&self, name: &str) -> Option<&'a str> {
        // A few of MLIR's files include their neighbours.
        let neighbour = || {
            let file = tablegen::bundled_names().filter(|it| Path::new(it).ends_with(name)).exactly_one().ok()?;
            self.request.place_of_include(name).is_none().then(|| tablegen::bundled_file(file))?
        };
        self.files.get(name).copied().or_else(|| tablegen::bundled_file(name)).or_else(neighbour)
    }

    /// Supplies the name that the error is about, or else tries the last stub as another kind.
    fn supply_more(&self, repairs: &mut Repairs, error: Error) -> bool {
        let new = self.supply_for(error).filter(|new| repairs.supplied.iter().all(|it| it.name != new.name));
        match (new, repairs.supplied.last_mut().map(|last| &mut last.supply)) {
            (Some(new), _) => repairs.supplied.push(new),
            (None, Some(Supply::Stubs(stubs))) if stubs.len() > 1 => *stubs = &stubs[1..],
            (None, _) => return false,
        }
        true
    }

    fn supply_for(&self, error: Error) -> Option<Supplied> {
        let named = |start: &str| error.message.strip_prefix(start)?.strip_suffix('\'').map(String::from);
        let (variable, class) = (named("Variable not defined: '"), named("Couldn't find class '"));
        let name = variable.clone().or(class).or_else(|| named("Expected a class name, got '"))?;
        let stubs = || Some(Supply::Stubs(self.stubs(&variable?, &error)));
        let supply = core_file_defining(&name).map(Supply::File).or_else(stubs)?;
        Some(Supplied { error, name, supply })
    }

    /// The likeliest first, since among an op's arguments a type and an attribute both evaluate.
    fn stubs(&self, name: &str, error: &Error) -> &'static [&'static str] {
        let text = self.files.get(error.file.as_str()).copied().unwrap_or_default();
        let line_start: usize = text.split_inclusive('\n').take(error.line as usize - 1).map(str::len).sum();
        let before = text.get(..line_start + error.column as usize).unwrap_or_default();
        let list_start = before.rsplit_once('[').filter(|(_, inside)| !inside.contains([']', '(', ';']));
        match list_start {
            _ if name.contains("Attr") || name.ends_with("Prop") => &[ATTRIBUTE, TRAIT, TYPE],
            Some((head, _)) if !head.ends_with('<') => &[TRAIT, TYPE, ATTRIBUTE],
            _ => &[TYPE, TRAIT, ATTRIBUTE],
        }
    }

    /// A statement is taken to run from one line that starts with a keyword to the next.
    fn skip_statement(&self, repairs: &mut Repairs, error: Error) -> Option<()> {
        let text = self.files.get(error.file.as_str()).filter(|_| repairs.skipped.len() < MAX_SKIPPED)?;
        let starts = text.lines().positions(|line| STATEMENT_STARTS.iter().any(|start| line.starts_with(start)));
        let (above, below): (Vec<_>, Vec<_>) = starts.partition(|start| *start < error.line as usize);
        let lines = *above.last()?..below.first().copied().unwrap_or(usize::MAX);
        let is_new = repairs.skipped.iter().all(|(other, skipped)| other.file != error.file || *skipped != lines);
        // The stubs so far have had their tries.
        if let Some(Supplied { supply: Supply::Stubs(stubs), .. }) = repairs.supplied.last_mut() {
            *stubs = &stubs[..1];
        }
        is_new.then(|| repairs.skipped.push((error, lines)))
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
