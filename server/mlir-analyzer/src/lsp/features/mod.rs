//! The features of the `ide` crate as LSP answers, in the forms that the client says it supports.

pub mod call_hierarchy;
pub mod completion;
pub mod decorations;
pub mod edits;
pub mod hover;
pub mod links;
pub mod navigation;
pub mod records;
pub mod semantic_tokens;
pub mod structure;
pub mod symbols;
pub mod workspace;

use ide::Markup;
use tower_lsp_server::ls_types::{MarkupContent, MarkupKind};

use super::snapshot::{Snapshot, path_of};

/// `formats` are the client's, in the order of its preference.
fn markup(markup: &Markup, formats: Option<&Vec<MarkupKind>>) -> MarkupContent {
    match formats.and_then(|formats| formats.first()) {
        Some(MarkupKind::Markdown) => MarkupContent { kind: MarkupKind::Markdown, value: markup.to_markdown() },
        _ => MarkupContent { kind: MarkupKind::PlainText, value: markup.to_plain_text() },
    }
}
