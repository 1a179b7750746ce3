//! What an editor can do with Sair beyond what it does for every dialect, as plain functions of an item and an offset.

mod complete;
mod from_linalg;
mod hover;
mod names;
mod write_defaults;

pub use complete::{Completion, complete};
pub use from_linalg::from_linalg;
pub use hover::{hover, result_type};
pub use names::{Occurrences, occurrences};
pub use write_defaults::{has_open_decisions, write_defaults};

/// The `sair.program` that is this item or is nearest around it.
pub fn program_around(op: &ir::Op) -> Option<ir::Op> {
    std::iter::once(op.clone()).chain(op.enclosing()).find(|op| op.name() == "sair.program")
}
