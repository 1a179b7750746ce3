//! Functions in a form that is quick to run many times: values are numbered slots, and each op is read once.
//!
//! This crate runs nothing and knows only upstream's ops. A dialect adds its own as a [`DialectOp`], and brings the
//! machine that suits its question. Affine maps become integer instructions, so a machine needs only [`ir::IntOp`].

mod arithmetic;
mod budget;
mod compiler;
mod control;
mod float;
mod instruction;
mod memory;
#[cfg(test)]
mod tests;
mod translator;
mod view;

pub use budget::Budget;
pub use compiler::Compiler;
pub use float::FloatOp;
pub use instruction::{Action, Block, Counter, DialectOp, Edge, Function, Instruction, Region, Slot};
pub use ir::views::{Initial, Table};
pub use memory::{Access, BulkKind, MemoryOp, MemrefType};
pub use view::ViewShape;
