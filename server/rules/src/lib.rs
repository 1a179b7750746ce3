//! Findings and their fixes, the rules for all dialects, and [`Dialect`], through which everything above meets one.
//!
//! Rules read the tree and nothing else: no files, no MLIR.

mod check;
pub mod common;
mod dialect;
pub mod editing;
pub mod preview;
pub mod reach;
mod rule;
pub mod settings;
pub mod subject;
pub mod testing;
mod verdict;

pub use check::{Check, Context, said_once};
pub use dialect::{Dialect, Dialects};
pub use reach::Reach;
pub use rule::{Example, Finding, Fix, Rule, Safety, Severity};
pub use verdict::{Stop, Verdict};
