//! The mpi, gpu and sair dialects: their definitions, rules and analyses, and the tables that rules, hover and
//! lowering share. `common` holds the rules that apply to every dialect.
//!
//! Rules read the tree and nothing else: no files, no MLIR.

pub mod check;
pub mod common;
pub mod gpu;
pub mod mpi;
pub mod rule;
pub mod sair;
pub mod settings;
#[cfg(test)]
mod testing;

use std::sync::LazyLock;

use ir::Language;
use ods::Table;

use crate::check::Check;
use crate::rule::Rule;

/// What a dialect adds to the analyzer.
pub struct Dialect {
    /// Adds the definitions that MLIR 22 lacks.
    pub declare: fn(&mut Table),
    pub rules: &'static [&'static Rule],
    pub checks: &'static [Check],
}

const DIALECTS: &[&Dialect] = &[
    &common::DIALECT, //
    &gpu::DIALECT,
    &sair::DIALECT,
    &mpi::DIALECT,
];

/// MLIR 22's definitions and ours.
pub fn language() -> &'static Language {
    static LANGUAGE: LazyLock<Language> = LazyLock::new(|| {
        let mut table = Table::upstream();
        DIALECTS.iter().for_each(|dialect| (dialect.declare)(&mut table));
        Language::new(table)
    });
    &LANGUAGE
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    DIALECTS.iter().flat_map(|dialect| dialect.rules.iter().copied())
}

pub fn checks() -> impl Iterator<Item = &'static Check> {
    DIALECTS.iter().flat_map(|dialect| dialect.checks)
}
