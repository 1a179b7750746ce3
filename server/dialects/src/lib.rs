//! The dialects that ship with the analyzer. This is the one place that lists them.

use std::sync::OnceLock;

use ir::Language;
use ods::Table;
use rules::{Dialect, Dialects};

pub const ALL: &[&dyn Dialect] = &[&gpu::Gpu, &sair::Sair, &mpi::Mpi, &bounds::Bounds];

/// The linked MLIR's definitions and ours: the language of a document that belongs to no project.
pub fn built_in() -> &'static Language {
    static BUILT_IN: OnceLock<&Language> = OnceLock::new();
    BUILT_IN.get_or_init(|| Dialects::language(Table::upstream(), ALL))
}
