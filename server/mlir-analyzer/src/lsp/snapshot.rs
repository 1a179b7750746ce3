//! One version of a document, from which a request is answered while typing goes on.

use std::path::PathBuf;
use std::sync::Arc;

use analysis::Diagnostic;
use parking_lot::Mutex;
use syntax::{TextRange, Tree};
use tower_lsp_server::ls_types::{
    DocumentChanges, Location, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentClientCapabilities,
    TextDocumentEdit, TextEdit, Uri, WorkspaceEdit,
};

use super::editor::Editor;
use super::live_tests::LiveTest;
use crate::lines::Lines;
use crate::workspace::settings::Settings;

/// Cheap to clone.
#[derive(Clone)]
pub struct Snapshot {
    pub uri: Uri,
    pub version: i32,
    pub tree: Tree,
    pub lines: Lines,
    pub settings: Arc<Settings>,
    pub editor: Arc<Editor>,
    pub published: Arc<Mutex<Published>>,
    pub verdicts: Arc<super::verdicts::Slot>,
    pub dump: Arc<super::dumps::Cache>,
}

#[derive(Default)]
pub struct Published {
    /// `None` once the document is closed.
    pub newest_version: Option<i32>,
    pub diagnostics: Option<(i32, Arc<[Diagnostic]>)>,
    /// From the user's first run of the document as a test.
    pub live_test: Option<LiveTest>,
}

impl Snapshot {
    /// The diagnostics that were last published for this version. Just after an edit there are none yet.
    pub fn diagnostics(&self) -> Arc<[Diagnostic]> {
        let published = self.published.lock().diagnostics.clone();
        published
            .filter(|(version, _)| *version == self.version)
            .map(|(_, diagnostics)| diagnostics)
            .unwrap_or_default()
    }

    /// Something that the client says about its text document features.
    pub fn client_says<'a, T>(
        &'a self,
        find: impl FnOnce(&'a TextDocumentClientCapabilities) -> Option<T>,
    ) -> Option<T> {
        find(self.editor.capabilities().text_document.as_ref()?)
    }

    pub fn client_supports(&self, find: impl FnOnce(&TextDocumentClientCapabilities) -> Option<bool>) -> bool {
        self.client_says(find) == Some(true)
    }

    pub fn location(&self, range: TextRange) -> Location {
        Location::new(self.uri.clone(), self.lines.range(range))
    }

    /// With the version where the client takes one, so that it can refuse an edit that typing has overtaken.
    pub fn workspace_edit(&self, edits: Vec<TextEdit>) -> WorkspaceEdit {
        let workspace = self.editor.capabilities().workspace.as_ref();
        if workspace.and_then(|it| it.workspace_edit.as_ref()?.document_changes) != Some(true) {
            return WorkspaceEdit::new([(self.uri.clone(), edits)].into());
        }
        let text_document = OptionalVersionedTextDocumentIdentifier::new(self.uri.clone(), self.version);
        let change = TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() };
        WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![change])), ..WorkspaceEdit::default() }
    }
}

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path().filter(|_| uri.scheme().as_str() == "file").map(PathBuf::from)
}
