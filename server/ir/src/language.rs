//! A table of definitions, as the parser needs it.

use std::any::Any;
use std::ops::Deref;

use ods::{Element, OpDef, Table, Trait};
use syntax::{Tree, Vocabulary};

use crate::header::{any_element, has_custom_part};

/// Dialects whose ops may be written without their prefix in some region.
const DEFAULT_DIALECTS: [&str; 7] = ["func", "builtin", "transform", "emitc", "async", "shape", "pdl"];

/// The definitions that a document is read with. Its tree carries them, so documents of different projects can differ.
pub struct Language {
    table: Table,
    /// What the layers above know about the dialects, such as their rules.
    behaviour: &'static (dyn Any + Send + Sync),
    /// Bare names that start an op although no `%result =` comes before them, with whether they are terminators.
    bare_names: std::sync::OnceLock<rustc_hash::FxHashMap<String, bool>>,
    /// The dialects that the project's ops make the default in their regions.
    projects_default_dialects: std::sync::OnceLock<Vec<String>>,
}

impl Language {
    /// Every tree and op refers to its language, which therefore lives as long as the process. Make few of them.
    pub fn new(table: Table, behaviour: impl Any + Send + Sync) -> &'static Self {
        Self::leaked(table, Box::leak(Box::new(behaviour)))
    }

    /// The same dialects with other definitions.
    pub fn with_table(&self, table: Table) -> &'static Self {
        Self::leaked(table, self.behaviour)
    }

    fn leaked(table: Table, behaviour: &'static (dyn Any + Send + Sync)) -> &'static Self {
        let (bare_names, projects_default_dialects) = Default::default();
        Box::leak(Box::new(Self { table, behaviour, bare_names, projects_default_dialects }))
    }

    pub fn of(tree: &Tree) -> &'static Self {
        Self::behind(tree.vocabulary())
    }

    pub(crate) fn behind(vocabulary: &'static dyn Vocabulary) -> &'static Self {
        (vocabulary as &dyn Any).downcast_ref().expect("a language parsed the tree")
    }

    pub fn behaviour<T: Any>(&self) -> Option<&T> {
        self.behaviour.downcast_ref()
    }

    /// The pieces are those that the tools of the text's RUN lines would see.
    pub fn parse(&'static self, text: &str) -> Tree {
        Tree::parse_split(text, self, lit::splitting(text))
    }

    /// Whether the table defines this dialect, be it upstream's or ours.
    pub fn knows_dialect(&self, dialect: &str) -> bool {
        self.table.dialects.contains(dialect)
    }

    /// Whether a project defines the op, and not as its version of one of MLIR's.
    pub(crate) fn is_projects_own(&self, def: &OpDef) -> bool {
        def.is_project() && !self.table.ops.is_upstream(&def.name)
    }

    fn bare_name(&self, name: &str) -> Option<bool> {
        let entry = |full: &str| {
            let (dialect, bare) = full.split_once('.').filter(|(dialect, _)| DEFAULT_DIALECTS.contains(dialect))?;
            // `do` and `while` are far more often keywords of a loop.
            let op = self.table.ops.get(full).filter(|_| !bare.contains('.') && !matches!(bare, "do" | "while"))?;
            let starts_alone = op.results.iter().all(|result| result.arity != ods::Arity::One);
            (starts_alone || dialect == "func").then(|| (bare.to_string(), op.has(Trait::Terminator)))
        };
        let has_one_dot = |name: &&str| name.matches('.').count() == 1;
        let all = || self.table.ops.names().filter(has_one_dot).filter_map(entry).collect();
        self.bare_names.get_or_init(all).get(name).copied()
    }

    /// The project's ops that a bare name may stand for.
    fn projects_bare_ops(&self, word: &str) -> impl Iterator<Item = &OpDef> {
        let ops = &self.table.ops;
        let dialects = self.projects_default_dialects.get_or_init(|| {
            let own = ops.names().filter(|name| !ops.is_upstream(name)).filter_map(|name| ops.get(name));
            let named = own.filter(|def| def.is_project()).filter_map(|def| def.default_dialect.clone());
            named.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        });
        let defs = dialects.iter().filter_map(move |dialect| ops.get(&format!("{dialect}.{word}")));
        defs.filter(|def| def.is_project())
    }

    fn has(&self, name: &str, property: Trait) -> bool {
        self.table.ops.get(name).is_some_and(|op: &OpDef| op.has(property))
    }
}

fn spells(elements: &[Element], word: &str) -> bool {
    any_element(elements, &|element| matches!(element, Element::Literal(text) if text == word))
}

/// Whether the word can be a part of the op only as a literal of its format.
fn spells_out_words(def: &OpDef, word: &str) -> bool {
    let may_be_word = |slot: &ods::AttributeSlot| slot.has_own_syntax || slot.cases.iter().any(|case| case.0 == word);
    def.elements().is_some_and(|elements| !has_custom_part(elements))
        && !def.attributes.iter().any(may_be_word)
        && !def.operands.iter().chain(&def.results).any(|slot| slot.has_own_syntax)
}

impl Deref for Language {
    type Target = Table;

    fn deref(&self) -> &Table {
        &self.table
    }
}

impl Vocabulary for Language {
    fn is_op(&self, name: &str) -> bool {
        self.table.ops.contains(name) || self.bare_name(name).is_some()
    }

    fn is_terminator(&self, name: &str) -> bool {
        if name.contains('.') {
            self.has(name, Trait::Terminator) || name.ends_with(".yield") || name.ends_with(".return")
        } else {
            self.bare_name(name) == Some(true)
        }
    }

    fn stands_alone(&self, name: &str) -> bool {
        let needs_none = |slots: &[ods::Slot]| slots.iter().all(|slot| slot.arity != ods::Arity::One);
        self.table.ops.get(name).is_some_and(|op| needs_none(&op.operands) && needs_none(&op.results))
    }

    fn has_keyword(&self, op: &str, word: &str) -> Option<bool> {
        let def = self.table.ops.get(op)?;
        // Any word may belong to a project's syntax that we cannot read.
        if self.is_projects_own(def) && word != "module" && !spells_out_words(def, word) {
            return Some(true);
        }
        let elements = def.elements()?;
        let has_keyword = spells(elements, word);
        (has_keyword || !has_custom_part(elements)).then_some(has_keyword)
    }

    fn knows_braces(&self, op: &str) -> bool {
        self.table.ops.get(op).map_or_else(|| self.is_op(op), |def| !self.is_projects_own(def))
    }

    fn is_projects_bare_op(&self, word: &str) -> bool {
        self.projects_bare_ops(word).next().is_some()
    }

    fn has_literal(&self, op: &str, word: &str) -> bool {
        let mut defs = self.table.ops.get(op).into_iter().chain(self.projects_bare_ops(op));
        defs.any(|def| def.elements().is_some_and(|elements| spells(elements, word)))
    }

    fn is_function(&self, name: &str) -> bool {
        self.has(name, Trait::Function)
    }
}
