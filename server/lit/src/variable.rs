//! Which definition each `[[VAR]]` of a test stands for.

use std::collections::{BTreeSet, HashMap};

use syntax::{TextRange, TextSize, size};

use crate::check_line::{CheckKind, CheckLine, in_keyword};
use crate::file_check::FileCheckOptions;
use crate::pattern::parts;
use crate::run_line::run_lines;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VariableMention<'a> {
    pub name: &'a str,
    /// Of the name.
    pub range: TextRange,
    /// With the brackets.
    pub block: TextRange,
    pub is_definition: bool,
}

/// Where a mention gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// The name in the definition.
    Defined(TextRange),
    /// `-D`
    CommandLine,
    /// `--enable-var-scope` has ended this definition at a label.
    OutOfScope(TextRange),
    Undefined,
}

/// A variable with the mentions that must keep the same name. All ranges are of names, in text order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckVariable {
    pub name: String,
    /// The mention that was asked about.
    pub at: TextRange,
    /// Of that mention. RUN lines with different prefixes may each have their own.
    pub definitions: Vec<TextRange>,
    pub all: Vec<VariablePlace>,
    /// Whether some of them get their value from no definition in the file.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VariablePlace {
    pub range: TextRange,
    pub is_definition: bool,
}

impl<'a> CheckLine<'a> {
    pub fn variables(&self) -> Vec<VariableMention<'a>> {
        let at = |start, text: &str| TextRange::at(self.pattern_range.start() + size(start), TextSize::of(text));
        let mut mentions = Vec::new();
        for part in parts(if self.is_literal { "" } else { self.pattern }) {
            mentions.extend(part.names().into_iter().map(|it| VariableMention {
                name: it.name,
                range: at(it.start, it.name),
                block: at(part.start, part.text),
                is_definition: it.is_definition,
            }));
        }
        mentions
    }
}

impl FileCheckOptions {
    /// Every mention in the directives that these options select. A definition is bound to itself.
    pub fn bindings<'a>(&self, text: &'a str) -> Vec<(VariableMention<'a>, Binding)> {
        let mut known: HashMap<&str, (Binding, usize)> = HashMap::new();
        for define in &self.defines {
            let name = define.split('=').next().and_then(|left| left.rsplit(['#', ',']).next());
            known.insert(name.unwrap_or_default().trim(), (Binding::CommandLine, 0));
        }
        let (mut bindings, mut block) = (Vec::new(), 0);
        for line in self.check_lines(text) {
            block += usize::from(line.kind == CheckKind::Label && self.enable_var_scope);
            for mention in line.variables() {
                if mention.is_definition {
                    known.insert(mention.name, (Binding::Defined(mention.range), block));
                }
                let binding = match known.get(mention.name) {
                    Some(&(Binding::Defined(range), its)) if its != block && !mention.name.starts_with('$') => {
                        Binding::OutOfScope(range)
                    }
                    found => found.map_or(Binding::Undefined, |found| found.0),
                };
                bindings.push((mention, binding));
            }
        }
        bindings
    }
}

/// The bindings under each RUN line that reads the line at `offset`, and under those that share a line with it.
/// Where none reads it, its prefix stands alone.
pub fn bindings_around(text: &str, offset: TextSize) -> Vec<(VariableMention<'_>, Binding)> {
    let mut calls: Vec<FileCheckOptions> = Vec::new();
    for call in run_lines(text).iter().flat_map(|line| &line.commands).filter_map(|it| it.file_check_call()) {
        calls.extend(Some(call.options).filter(|options| !calls.contains(options)));
    }
    let start = text[..offset.into()].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let line = text[start..].split(['\n', '\r']).next().unwrap_or_default();
    if calls.iter().all(|options| options.check_lines(line).is_empty()) {
        let word = line.split_once("//").map_or(line, |split| split.1).trim_start_matches(['/', ' ', '\t']);
        let prefix = CheckKind::split(word.split(|next| !in_keyword(next)).next().unwrap_or_default()).0;
        let prefixes = vec![prefix.into()];
        calls = Vec::from_iter((!prefix.is_empty()).then(|| FileCheckOptions { prefixes, ..Default::default() }));
    }
    calls.iter().flat_map(|options| options.bindings(text)).collect()
}

/// The variable whose name is at `offset`, or whose brackets are around it.
pub fn variable_at(text: &str, offset: TextSize) -> Option<CheckVariable> {
    let mut bindings = bindings_around(text, offset);
    let find = |holds: &dyn Fn(&VariableMention<'_>) -> bool| bindings.iter().map(|it| it.0).find(holds);
    let here = find(&|it| it.range.contains_inclusive(offset)).or_else(|| find(&|it| it.block.contains(offset)))?;
    bindings.retain(|(mention, _)| mention.name == here.name);
    let definition = |binding: &Binding| match *binding {
        Binding::Defined(range) | Binding::OutOfScope(range) => Some(range.start()),
        Binding::CommandLine | Binding::Undefined => None,
    };
    // `None` joins the uses that have no definition.
    let links: Vec<_> = bindings.iter().map(|(it, binding)| [Some(it.range.start()), definition(binding)]).collect();
    let (mut joined, mut known) = (BTreeSet::from([Some(here.range.start())]), 0);
    while std::mem::replace(&mut known, joined.len()) < joined.len() {
        for link in &links {
            joined.extend(link.iter().any(|end| joined.contains(end)).then_some(*link).into_iter().flatten());
        }
    }
    let name_at = |start: TextSize| TextRange::at(start, here.range.len());
    let own = links.iter().filter(|link| link[0] == Some(here.range.start())).filter_map(|link| link[1]);
    let place =
        |start: &TextSize| VariablePlace { range: name_at(*start), is_definition: links.contains(&[Some(*start); 2]) };
    Some(CheckVariable {
        name: here.name.into(),
        at: here.range,
        definitions: own.collect::<BTreeSet<_>>().into_iter().map(name_at).collect(),
        all: joined.iter().flatten().map(place).collect(),
        is_open: joined.contains(&None),
    })
}
