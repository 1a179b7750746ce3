//! A lossless, error-tolerant, incremental parser for MLIR text.
//!
//! The tree holds structure only: pieces, ops, regions and block labels, each with its own text. What an op's tokens
//! mean is for the `ir` crate to say. This crate knows no dialect; the few names that op boundaries depend on come
//! through [`Vocabulary`].

mod bulk;
mod diff;
mod index;
mod item;
mod lexer;
mod name;
mod node;
mod parser;
pub mod reads;
mod region;
mod reparse;
mod siblings;
mod splitting;
mod tree;

pub use diff::Diff;
pub use item::{Item, ResultName};
pub use lexer::{Token, TokenKind, code_tokens, tokenize, unescape};
pub use name::{Name, Namespace};
pub use node::{ItemKind, SyntaxError};
pub use parser::{MAX_DEPTH, Vocabulary};
pub use region::{Block, Region};
pub use splitting::{DEFAULT_MARKER, DUMP_HEADER, Marker, Splitting, section_name};
pub use text_size::{TextRange, TextSize};
pub use tree::Tree;

/// Runs one level of a recursion over regions, which may be nested deeper than a thread's stack allows.
pub fn descend<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 * 1024, 4 * 1024 * 1024, level)
}

/// A length or offset within a document. Callers refuse documents of 4 GiB and more.
pub fn size(bytes: usize) -> TextSize {
    TextSize::new(bytes as u32)
}

#[cfg(test)]
mod tests;
