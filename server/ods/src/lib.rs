//! Op, type, attribute and pass definitions as data, and assembly formats.
//!
//! Upstream's definitions are generated from MLIR's `.td` files by `make ods`. This crate never sees a document.

mod addition;
mod definition;
pub mod form;
mod format;
pub mod import;
mod kept;
mod later;
mod sight;
mod table;
mod verifier;

pub use addition::Addition;
pub use definition::{
    Arity, AttributeKind, AttributeSlot, AttributeSyntax, Definitions, Documented, OpDef, Origin, PassDef, PassOption,
    Place, Slot, Trait, TypeLink, TypeRelation,
};
pub use format::{Element, Variable};
pub use kept::Line;
pub use later::{Clause, ClauseForm, LATER_CASES, LATER_KEYWORDS, LATER_TYPES};
pub use sight::Sight;
pub use table::{Catalog, Table};
pub use verifier::{Agreement, Aspect, Members, TypeKind, TypeTest, Verifier};

/// The part of a name before its first dot.
pub fn dialect_of(name: &str) -> Option<&str> {
    name.split_once('.').map(|(dialect, _)| dialect)
}
