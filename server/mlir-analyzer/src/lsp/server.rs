//! Routes each message. A handler changes the documents, or takes its snapshot, before its first await.

use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::Mutex;
use serde_json::Value;
use syntax::TextSize;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::documents::{Documents, Snapshot};
use super::preview::PreviewFolder;
use super::wire::Output;
use super::workers::{self, Workers};
use super::{actions, capabilities, features};
use crate::child::Children;
use crate::lines::Encoding;
use crate::settings::Settings;

pub struct Server {
    pub(super) shared: Arc<Shared>,
    pub(super) documents: Documents,
    pub(super) editor_settings: Mutex<Settings>,
    pub(super) last_complaint: Mutex<Option<String>>,
    pub(super) preview_folder: PreviewFolder,
}

/// What every thread of the server may use.
pub struct Shared {
    pub client: Client,
    pub children: Children,
    pub(super) output: Output,
    pub(super) workers: Workers,
    pub(super) runtime: tokio::runtime::Handle,
    pub(super) workspace: features::workspace::Workspace,
    pub(super) semantic_tokens: features::semantic_tokens::Sent,
    initialized_with: OnceLock<InitializeParams>,
}

impl Shared {
    pub fn initialize_params(&self) -> &InitializeParams {
        static NONE: LazyLock<InitializeParams> = LazyLock::new(InitializeParams::default);
        self.initialized_with.get().unwrap_or_else(|| &NONE)
    }

    pub fn capabilities(&self) -> &ClientCapabilities {
        &self.initialize_params().capabilities
    }

    pub fn encoding(&self) -> Encoding {
        capabilities::encoding(self.capabilities())
    }
}

/// LSP's `RequestFailed`: the request was well formed, and this is why it has no answer.
pub fn failed(message: String) -> Error {
    Error { code: ErrorCode::ServerError(-32803), message: message.into(), data: None }
}

impl Server {
    pub fn new(client: Client, output: Output) -> Self {
        let shared = Shared {
            client,
            // One for each worker, and one for previews and hovers.
            children: Children::new(workers::COUNT + 1),
            output,
            workers: Workers::start(),
            runtime: tokio::runtime::Handle::current(),
            workspace: Default::default(),
            semantic_tokens: Default::default(),
            initialized_with: OnceLock::new(),
        };
        let (documents, editor_settings, last_complaint, preview_folder) = Default::default();
        Self { shared: Arc::new(shared), documents, editor_settings, last_complaint, preview_folder }
    }

    /// Answers from the document as it is now, on another thread. A document that is not open gives `None`.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        uri: &Uri,
        answer: impl FnOnce(&Snapshot) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(document) = self.documents.get(uri) else { return Ok(None) };
        Self::in_background(move || answer(&document)).await
    }

    async fn read_at<T: Send + 'static>(
        &self,
        at: TextDocumentPositionParams,
        answer: impl FnOnce(&Snapshot, TextSize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.read(&at.text_document.uri, move |document| answer(document, document.lines.offset(at.position))).await
    }

    pub(super) async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        tokio::task::spawn_blocking(work).await.map_err(|_| Error::internal_error())
    }
}

/// Other threads may still hold [`Shared`] when the process exits.
impl Drop for Server {
    fn drop(&mut self) {
        self.shared.children.dismiss();
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.shared.children.start(workers::COUNT);
        self.shared.workspace.start(&params);
        self.shared.initialized_with.get_or_init(|| params);
        Ok(InitializeResult {
            capabilities: capabilities::of_server(self.shared.capabilities()),
            server_info: Some(ServerInfo {
                name: "mlir-analyzer".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
            ..InitializeResult::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        let options = self.shared.initialize_params().initialization_options.clone();
        self.editor_settings_changed(options.unwrap_or_default()).await;
        self.watch_settings_files().await;
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let settings = self.settings_for(&params.text_document.uri);
        self.documents.open(params.text_document, settings, self.shared.clone());
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.documents.change(&params.text_document.uri, params.text_document.version, &params.content_changes);
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.reload_settings().await;
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.shared.semantic_tokens.forget(&params.text_document.uri);
        self.documents.close(&params.text_document.uri, &self.shared);
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.editor_settings_changed(params.settings).await;
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.reload_settings().await;
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.shared.workspace.change_folders(&params.event);
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.read_at(params.text_document_position_params, features::hover::hover).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.read_at(params.text_document_position_params, features::navigation::definition).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.read_at(params.text_document_position, move |document, offset| {
            features::navigation::references(document, offset, params.context.include_declaration)
        })
        .await
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        self.read_at(params.text_document_position_params, features::navigation::highlights).await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.read(&params.text_document.uri, features::symbols::outline).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<WorkspaceSymbolResponse>> {
        let (shared, open) = (self.shared.clone(), self.documents.all());
        Self::in_background(move || Some(features::workspace::search(&shared, &open, &params.query))).await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        self.read_at(params.text_document_position_params, features::call_hierarchy::prepare).await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        self.read(&params.item.uri.clone(), move |it| features::call_hierarchy::incoming(it, &params.item)).await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        self.read(&params.item.uri.clone(), move |it| features::call_hierarchy::outgoing(it, &params.item)).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.read(&params.text_document.uri, features::links::links).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.read(&params.text_document.uri, features::structure::folding_ranges).await
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        self.read(&params.text_document.uri, move |it| features::structure::selection_ranges(it, &params.positions))
            .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.read_at(params.text_document_position, features::completion::completion).await
    }

    async fn completion_resolve(&self, item: CompletionItem) -> Result<CompletionItem> {
        Ok(features::completion::resolve(self.shared.capabilities(), item))
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.read_at(params.text_document_position_params, features::completion::signature_help).await
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.read_at(params, features::edits::prepare_rename).await?.transpose().map_err(failed)
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let rename = move |it: &Snapshot, offset| Some(features::edits::rename(it, offset, &params.new_name));
        self.read_at(params.text_document_position, rename).await?.transpose().map_err(failed)
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.read(&params.text_document.uri, features::edits::format).await
    }

    async fn range_formatting(&self, params: DocumentRangeFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.read(&params.text_document.uri, move |it| features::edits::format_range(it, params.range)).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.read(&params.text_document.uri, move |it| features::decorations::inlay_hints(it, params.range)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.read(&params.text_document.uri, features::decorations::code_lenses).await
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        self.read(&params.text_document.uri, |it| features::semantic_tokens::full(it).map(Into::into)).await
    }

    async fn semantic_tokens_full_delta(
        &self,
        params: SemanticTokensDeltaParams,
    ) -> Result<Option<SemanticTokensFullDeltaResult>> {
        self.read(&params.text_document.uri, move |it| features::semantic_tokens::delta(it, &params.previous_result_id))
            .await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.read(&params.text_document.uri, move |it| {
            Some(features::semantic_tokens::of_range(it, params.range).into())
        })
        .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.read(&params.text_document.uri.clone(), move |document| Some(actions::at(document, &params))).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        self.show_preview(params).await.map(|()| None)
    }
}
