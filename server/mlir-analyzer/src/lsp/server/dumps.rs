//! Routes the requests about pass dumps.

use serde_json::Value;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::TextDocumentPositionParams;

use super::Server;
use crate::lsp::dumps::{self, CommandParams, DocumentParams, HistoryParams};
use crate::lsp::snapshot::Snapshot;

impl Server {
    pub async fn dump_passes(&self, params: DocumentParams) -> Result<Option<Value>> {
        self.read(&params.text_document.uri, dumps::passes).await
    }

    pub async fn dump_diff(&self, at: TextDocumentPositionParams) -> Result<Value> {
        self.answer_or_say_why(&at.text_document.uri, move |document| dumps::diff(document, at.position)).await
    }

    pub async fn dump_test(&self, at: TextDocumentPositionParams) -> Result<Value> {
        let children = self.children.clone();
        self.answer_or_say_why(&at.text_document.uri, move |it| dumps::test(it, at.position, &children)).await
    }

    pub async fn history(&self, params: HistoryParams) -> Result<Value> {
        self.answer_or_say_why(&params.text_document.uri.clone(), move |it| dumps::history(it, &params)).await
    }

    pub(super) async fn show_from_dump(&self, params: CommandParams) -> Result<()> {
        let (uri, children) = (params.text_document.uri.clone(), self.children.clone());
        let as_file = move |document: &Snapshot| Ok((document.clone(), dumps::as_file(document, &params, &children)?));
        let (document, (title, extension, text)) = self.answer_or_say_why(&uri, as_file).await?;
        self.preview_folder.show_text(&document, &title, extension, &text, 0).await
    }
}
