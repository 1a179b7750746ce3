//! Routes the requests about pass dumps.

use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{TextDocumentPositionParams, Uri};

use super::{Server, not_open};
use crate::lsp::answer::failed;
use crate::lsp::dumps::{self, CommandParams, DocumentParams, HistoryParams};
use crate::lsp::snapshot::Snapshot;

impl Server {
    async fn answer_or_say_why<T: Send + 'static>(
        &self,
        uri: &Uri,
        answer: impl FnOnce(&Snapshot) -> std::result::Result<T, String> + Send + 'static,
    ) -> Result<T> {
        self.read(uri, |document| Some(answer(document))).await?.ok_or_else(not_open)?.map_err(failed)
    }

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

    pub(super) async fn show_from_dump(&self, argument: Option<Value>) -> Result<()> {
        let params: CommandParams = (argument.and_then(|argument| serde_json::from_value(argument).ok()))
            .ok_or_else(|| Error::invalid_params(format!("expected {} with one argument", dumps::COMMAND)))?;
        let (uri, children) = (params.text_document.uri.clone(), self.children.clone());
        let as_file = move |document: &Snapshot| Ok((document.clone(), dumps::as_file(document, &params, &children)?));
        let (document, (title, extension, text)) = self.answer_or_say_why(&uri, as_file).await?;
        self.preview_folder.show_text(&document, &title, extension, &text, 0).await
    }
}
