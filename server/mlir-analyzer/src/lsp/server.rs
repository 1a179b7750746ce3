//! Routes each message. A handler changes the documents, or takes its snapshot, before its first await.

mod dumps;

use std::sync::Arc;

use ir::Language;
use parking_lot::Mutex;
use serde_json::Value;
use syntax::TextSize;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::answer::{argument_of, failed, in_background, not_open};
use super::configuration::Configuration;
use super::definitions::{Definitions, Look};
use super::documents::Documents;
use super::editor::Editor;
use super::live_tests::{self, LiveTests};
use super::preview::file::PreviewFolder;
use super::snapshot::Snapshot;
use super::wire::Output;
use super::workers::Workers;
use super::{actions, bytecode, capabilities, features, preview, runs};
use crate::child::{self, Children};
use crate::workspace::Project;

pub struct Server {
    editor: Arc<Editor>,
    children: Arc<Children>,
    documents: Arc<Documents>,
    configuration: Arc<Configuration>,
    definitions: Definitions,
    workspace: Arc<features::workspace::Workspace>,
    sent_tokens: Arc<features::semantic_tokens::Sent>,
    preview_folder: PreviewFolder,
    live_tests: LiveTests,
    /// That of the last list of completions. An item that is to be resolved names no document.
    completed_language: Mutex<Option<&'static Language>>,
}

impl Server {
    pub fn new(client: Client, output: Output, children: Children) -> Self {
        let (editor, children) = (Arc::new(Editor::new(client, output)), Arc::new(children));
        let documents = Arc::new(Documents::new(editor.clone(), Workers::start(&children)));
        let configuration = Arc::new(Configuration::new(editor.clone()));
        let workspace = Arc::<features::workspace::Workspace>::default();
        let definitions = Definitions::start(editor.clone(), documents.clone(), workspace.clone());
        Self {
            live_tests: LiveTests::new(documents.clone(), configuration.clone(), definitions.known(), children.clone()),
            definitions,
            documents,
            configuration,
            editor,
            children,
            workspace,
            sent_tokens: Arc::default(),
            preview_folder: PreviewFolder::default(),
            completed_language: Mutex::default(),
        }
    }

    /// Answers from the document as it is now, on another thread. A document that is not open gives `None`.
    async fn read<T: Send + 'static>(
        &self,
        uri: &Uri,
        answer: impl FnOnce(&Snapshot) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(document) = self.documents.get(uri) else { return Ok(None) };
        in_background(move || answer(&document)).await
    }

    async fn read_at<T: Send + 'static>(
        &self,
        at: TextDocumentPositionParams,
        answer: impl FnOnce(&Snapshot, TextSize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.read(&at.text_document.uri, move |document| answer(document, document.lines.offset(at.position))).await
    }

    async fn answer_or_say_why<T: Send + 'static>(
        &self,
        uri: &Uri,
        answer: impl FnOnce(&Snapshot) -> std::result::Result<T, String> + Send + 'static,
    ) -> Result<T> {
        self.read(uri, |document| Some(answer(document))).await?.ok_or_else(not_open)?.map_err(failed)
    }

    pub async fn preview(&self, params: preview::protocol::Params) -> Result<Option<Value>> {
        let (uri, children) = (params.text_document.uri.clone(), self.children.clone());
        let cancel = crate::tools::Cancel::default();
        let _if_cancelled = cancel.on_drop();
        let answer = move |document: &Snapshot| {
            let rendered = preview::render(document, params, &children, cancel).transpose()?;
            Some(rendered.map(|(query, rendering)| preview::protocol::result(document, &query, rendering)))
        };
        self.read(&uri, answer).await?.transpose()
    }

    async fn show_preview(&self, params: preview::protocol::Params) -> Result<()> {
        let (uri, children) = (params.text_document.uri.clone(), self.children.clone());
        let cancel = crate::tools::Cancel::default();
        let _if_cancelled = cancel.on_drop();
        let render = move |document: &Snapshot| {
            Some((document.clone(), preview::render(document, params, &children, cancel).transpose()?))
        };
        let (document, rendered) =
            self.read(&uri, render).await?.ok_or_else(|| failed("there is nothing to preview here".into()))?;
        self.preview_folder.show(&document, &rendered?.1).await
    }

    pub async fn tests(&self, params: live_tests::ListParams) -> Result<Value> {
        self.live_tests.list(params, self.workspace.folders()).await
    }

    pub async fn run_test(&self, params: live_tests::Params) -> Result<Value> {
        self.live_tests.run(params).await
    }

    pub async fn stop_test(&self, params: live_tests::Params) -> Result<()> {
        self.live_tests.stop(&params);
        Ok(())
    }

    pub async fn run_command(&self, params: runs::Params) -> Result<Value> {
        let uri = params.text_document.uri.clone();
        self.answer_or_say_why(&uri, move |document| runs::command(document, &params)).await
    }

    pub async fn previewable(&self, params: preview::ops::Params) -> Result<Option<Value>> {
        let uri = params.text_document.uri.clone();
        self.read(&uri, move |document| Some(preview::ops::list(document, &params))).await
    }

    pub async fn convert_from_bytecode(&self, params: bytecode::Params) -> Result<bytecode::Converted> {
        let children = self.children.clone();
        in_background(move || bytecode::read(&params.uri, &children)).await?.map_err(failed)
    }

    pub async fn list_tools(&self, _: Value) -> Result<Vec<super::tools::menu::Entry>> {
        let (editor, open) = (self.editor.clone(), self.documents.all());
        in_background(move || super::tools::menu::list(&editor, &open)).await
    }

    pub async fn set_tool(&self, entry: super::tools::menu::Entry) -> Result<()> {
        super::tools::menu::set(&self.editor, &entry)
    }

    pub async fn convert_to_bytecode(&self, params: bytecode::Params) -> Result<bytecode::Converted> {
        let children = self.children.clone();
        self.answer_or_say_why(&params.uri, move |document| bytecode::write(document, &children)).await
    }
}

/// Other threads may still hold the children when the process exits.
impl Drop for Server {
    fn drop(&mut self) {
        self.children.dismiss();
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.workspace.start(&params);
        self.editor.tools.set_workspace(self.workspace.folders());
        self.editor.initialize(params);
        // The definitions load while the children do.
        Project::default().parse(child::COMMON_OPS);
        Ok(InitializeResult {
            capabilities: capabilities::of_server(&self.editor),
            server_info: Some(ServerInfo {
                name: "mlir-analyzer".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
            ..InitializeResult::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        tokio::join!(self.configuration.start(&self.documents), self.definitions.watch_files());
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let project = self.configuration.project_of(&params.text_document.uri);
        self.definitions.open(params.text_document, project);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.documents.change(&params.text_document.uri, params.text_document.version, &params.content_changes);
        self.live_tests.follow(&params.text_document.uri);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.definitions.saved(&params.text_document.uri);
        self.editor.tools.look_again();
        self.configuration.reload(&self.documents).await;
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.sent_tokens.forget(&params.text_document.uri);
        self.documents.close(&params.text_document.uri);
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.configuration.editor_settings_changed(params.settings, &self.documents).await;
        self.definitions.look(Look::AtKnownFiles);
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        params.changes.iter().for_each(|change| self.configuration.file_changed(&change.uri));
        self.definitions.look(Look::ForNewFiles);
        self.configuration.reload(&self.documents).await;
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.workspace.change_folders(&params.event);
        self.editor.tools.set_workspace(self.workspace.folders());
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let children = self.children.clone();
        let hover = move |document: &Snapshot, offset| features::hover::hover(document, offset, &*children);
        self.read_at(params.text_document_position_params, hover).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        let folders = self.workspace.folders();
        let find = move |document: &Snapshot, offset| features::navigation::definition(document, offset, &folders);
        self.read_at(params.text_document_position_params, find).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let (open, known, with_definition) =
            (self.documents.all(), self.definitions.known(), params.context.include_declaration);
        self.read_at(params.text_document_position, move |document, offset| {
            let in_document = features::navigation::references(document, offset, with_definition)?;
            let in_project = || features::records::references(document, offset, with_definition, &open, &known);
            in_document.is_empty().then(in_project).flatten().or(Some(in_document))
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
        let (workspace, editor, open) = (self.workspace.clone(), self.editor.clone(), self.documents.all());
        let known = self.definitions.known();
        in_background(move || Some(features::workspace::search(&workspace, &known, &editor, &open, &params.query)))
            .await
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
        let folders = self.workspace.folders();
        self.read(&params.text_document.uri, move |it| features::links::links(it, &folders)).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.read(&params.text_document.uri, features::structure::folding_ranges).await
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        self.read(&params.text_document.uri, move |it| features::structure::selection_ranges(it, &params.positions))
            .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let document = self.documents.get(&params.text_document_position.text_document.uri);
        *self.completed_language.lock() = document.map(|document| Language::of(&document.tree));
        self.read_at(params.text_document_position, features::completion::completion).await
    }

    async fn completion_resolve(&self, item: CompletionItem) -> Result<CompletionItem> {
        let Some(language) = *self.completed_language.lock() else { return Ok(item) };
        Ok(features::completion::resolve(language, self.editor.capabilities(), item))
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
        let children = self.children.clone();
        let hints = move |it: &Snapshot| features::decorations::inlay_hints(it, params.range, &*children);
        self.read(&params.text_document.uri, hints).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let all = |it: &Snapshot| {
            let of_runs = runs::lenses(it);
            let of_verdicts = super::verdicts::lenses(it, &of_runs);
            let lenses =
                [of_runs, of_verdicts, features::decorations::code_lenses(it)?, super::dumps::lenses(it)].concat();
            Some(features::decorations::in_fixed_order(it, lenses))
        };
        self.read(&params.text_document.uri, all).await
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        let sent = self.sent_tokens.clone();
        self.read(&params.text_document.uri, move |it| features::semantic_tokens::full(it, &sent).map(Into::into)).await
    }

    async fn semantic_tokens_full_delta(
        &self,
        params: SemanticTokensDeltaParams,
    ) -> Result<Option<SemanticTokensFullDeltaResult>> {
        let sent = self.sent_tokens.clone();
        let delta = move |it: &Snapshot| features::semantic_tokens::delta(it, &sent, &params.previous_result_id);
        self.read(&params.text_document.uri, delta).await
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
        let (uri, children) = (params.text_document.uri.clone(), self.children.clone());
        self.read(&uri, move |document| Some(actions::at(document, &params, &*children))).await
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        let deferred = action.data.clone().and_then(|data| serde_json::from_value::<actions::Deferred>(data).ok());
        let Some(deferred) = deferred else { return Ok(action) };
        let uri = deferred.uri.clone();
        self.answer_or_say_why(&uri, move |document| actions::resolve(document, &deferred, &action.title)).await
    }

    async fn execute_command(&self, command: ExecuteCommandParams) -> Result<Option<Value>> {
        match command.command.as_str() {
            preview::COMMAND => self.show_preview(argument_of(&command)?).await?,
            super::dumps::COMMAND => self.show_from_dump(argument_of(&command)?).await?,
            super::verdicts::COMMAND => super::verdicts::execute(&self.editor, &command).await?,
            name if live_tests::COMMANDS.contains(&name) => self.live_tests.execute(&command).await?,
            name => return Err(Error::invalid_params(format!("there is no command `{name}`"))),
        }
        Ok(None)
    }
}
