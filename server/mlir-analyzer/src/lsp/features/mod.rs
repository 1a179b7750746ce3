//! The features of the `ide` crate as LSP answers, in the forms that the client says it supports.

pub mod call_hierarchy;
pub mod completion;
pub mod decorations;
pub mod edits;
pub mod hover;
pub mod links;
pub mod navigation;
pub mod semantic_tokens;
pub mod structure;
pub mod symbols;
pub mod workspace;

use std::path::PathBuf;

use ide::Markup;
use tower_lsp_server::ls_types::{Location, MarkupContent, MarkupKind, TextDocumentClientCapabilities, Uri};

use super::documents::Snapshot;

impl Snapshot {
    /// Something that the client says about its text document features.
    fn client_says<'a, T>(&'a self, find: impl FnOnce(&'a TextDocumentClientCapabilities) -> Option<T>) -> Option<T> {
        find(self.shared.capabilities().text_document.as_ref()?)
    }

    fn client_supports(&self, find: impl FnOnce(&TextDocumentClientCapabilities) -> Option<bool>) -> bool {
        self.client_says(find) == Some(true)
    }

    fn location(&self, range: syntax::TextRange) -> Location {
        Location::new(self.uri.clone(), self.lines.range(range))
    }
}

fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path().filter(|_| uri.scheme().as_str() == "file").map(PathBuf::from)
}

/// `formats` are the client's, in the order of its preference.
fn markup(markup: &Markup, formats: Option<&Vec<MarkupKind>>) -> MarkupContent {
    match formats.and_then(|formats| formats.first()) {
        Some(MarkupKind::Markdown) => MarkupContent { kind: MarkupKind::Markdown, value: markup.to_markdown() },
        _ => MarkupContent { kind: MarkupKind::PlainText, value: markup.to_plain_text() },
    }
}
