//! A document's diagnostics, kept current edit by edit.
//!
//! Our own checks run at once on the items that an edit affects. What takes longer, asking MLIR and the whole-program
//! analyses, is handed out as [`Job`]s, and the caller decides where and when they run. This crate does no IO and
//! starts no process: MLIR is whatever implements [`Mlir`].

mod affected;
mod cascades;
mod comments;
mod config;
mod diagnostic;
mod document;
mod edit;
mod jobs;
mod lit_lints;
mod noise;
mod own_findings;
mod programs;
mod ranges;
pub mod rules;
mod suggestions;
pub mod verify;

pub use config::{Config, Level};
pub use diagnostic::Diagnostic;
pub use document::{Analysis, MAX_DOCUMENT_BYTES, apply_edit, parse, too_large};
pub use edit::Edit;
pub use jobs::{Done, Job, Pace};
pub use programs::Conclusion;
pub use suggestions::fixes;
pub use verify::Mlir;

#[cfg(test)]
mod tests;
