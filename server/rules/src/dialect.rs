//! What a dialect adds to the analyzer, and the dialects of one language.

use ir::{Language, Op};
use ods::{OpDef, Table};
use syntax::{TextRange, TextSize};

use crate::check::Check;
use crate::common::Common;
use crate::editing::{KeywordMeaning, OpHints, OwnName, Rewrite, Suggestion};
use crate::preview::Preview;
use crate::rule::Rule;
use crate::settings::Settings;

/// Every dialect is asked about every op, and answers only for what it knows. An `op` that comes with an offset is the
/// innermost item there.
pub trait Dialect: Sync {
    /// Adds the definitions that the linked MLIR lacks.
    fn declare(&self, _table: &mut Table) {}

    fn rules(&self) -> &'static [&'static Rule];

    fn checks(&self) -> &'static [Check];

    /// The first part of its ops' names, if completion is to list them early.
    fn prefix(&self) -> Option<&'static str> {
        None
    }

    /// Whether a program with this op runs as several processes, so that the user may choose how many.
    fn needs_ranks(&self, _op: &Op) -> bool {
        false
    }

    fn op_hints(&self, _name: &str) -> Option<OpHints> {
        None
    }

    /// Markdown to follow a definition's summary wherever that is shown.
    fn describe_definition(&self, _def: &OpDef) -> Option<String> {
        None
    }

    /// Markdown for the hover of an op's name, such as what the op becomes.
    fn describe_op(&self, _op: &Op) -> Option<String> {
        None
    }

    /// Markdown for another word of an op, and the text that it is about.
    fn hover(&self, _op: &Op, _offset: TextSize) -> Option<(TextRange, String)> {
        None
    }

    /// Whether a bare word is coloured as an enum's case in any op.
    fn is_keyword(&self, _word: &str) -> bool {
        false
    }

    fn describe_keyword(&self, _word: &str) -> Option<KeywordMeaning> {
        None
    }

    /// The keywords that a type takes as a string, as in `!name<"keyword">`.
    fn keywords_in(&self, _type_name: &str) -> Vec<&'static str> {
        Vec::new()
    }

    /// Completions after an op's name. If there are any, they replace the general ones.
    fn complete(&self, _op: &Op, _offset: TextSize) -> Vec<Suggestion> {
        Vec::new()
    }

    fn own_name(&self, _op: &Op, _offset: TextSize) -> Option<OwnName> {
        None
    }

    /// The names of the ops that this one communicates with. This may analyse the whole program.
    fn partners(&self, _op: &Op, _settings: &Settings) -> Vec<TextRange> {
        Vec::new()
    }

    /// The rewrites with the cursor on this op.
    fn rewrites(&self, _op: &Op, _offset: TextSize) -> Vec<Rewrite> {
        Vec::new()
    }

    /// The most particular first.
    fn previews(&self) -> &'static [Preview] {
        &[]
    }
}

/// The dialects of a language, after the rules that apply to all.
pub struct Dialects(Vec<&'static dyn Dialect>);

impl Dialects {
    /// The language of `table` with these dialects.
    pub fn language(mut table: Table, dialects: &[&'static dyn Dialect]) -> &'static Language {
        dialects.iter().for_each(|dialect| dialect.declare(&mut table));
        Language::new(table, Self([&[&Common as &dyn Dialect], dialects].concat()))
    }

    pub fn of(language: &Language) -> &Self {
        language.behaviour().expect("`Dialects::language` made the language")
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static dyn Dialect> {
        self.0.iter().copied()
    }

    pub fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        self.iter().flat_map(|dialect| dialect.rules().iter().copied())
    }

    pub fn checks(&self) -> impl Iterator<Item = &'static Check> {
        self.iter().flat_map(|dialect| dialect.checks())
    }

    pub fn previews(&self) -> impl Iterator<Item = &'static Preview> {
        self.iter().flat_map(|dialect| dialect.previews())
    }

    /// The first answer that a dialect gives.
    pub fn ask<T>(&self, question: impl FnMut(&'static dyn Dialect) -> Option<T>) -> Option<T> {
        self.iter().find_map(question)
    }

    pub fn op_hints(&self, name: &str) -> OpHints {
        self.ask(|dialect| dialect.op_hints(name)).unwrap_or(OpHints::NONE)
    }
}
