//! Editor features as plain functions of a tree and byte offsets, one file each. Nothing here knows LSP or does IO.
//! What is particular to a dialect comes from its [`rules::Dialect`].
//!
//! Every feature works on broken text and on ops of unknown dialects, as far as structure allows. A request at a point
//! or for a range never walks the whole tree, so it costs the same in a file of any size.

pub mod actions;
pub mod call_hierarchy;
pub mod code_lens;
pub mod completion;
pub mod entry;
pub mod folding;
pub mod formatting;
pub mod hover;
pub mod inlay_hints;
pub mod links;
pub mod navigation;
pub mod outline;
pub mod previews;
pub mod records;
pub mod rename;
pub mod selection;
pub mod semantic_tokens;
pub mod signature_help;
pub mod timing;
pub mod verdicts;
pub mod workspace_symbols;

#[cfg(test)]
mod broken_text_tests;
mod check_variables;
mod comments;
mod definition;
mod documentation;
#[cfg(test)]
mod fixture;
#[cfg(test)]
mod fourth_dialect;
mod markdown;
mod markup;
mod matching;
mod point;
mod run_line;
mod signature;
mod typing;
mod value_types;

pub use markup::Markup;
use ods::form;

/// How deep outlines and selections nest. Each level can be two of JSON, and some clients parse no more than 128.
const MAX_NESTING: usize = 60;
