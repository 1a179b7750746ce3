//! The client, as any thread may talk to it, and what it said it can do.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use serde_json::json;
use tokio::sync::oneshot;
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{
    ClientCapabilities, InitializeParams, MessageActionItem, MessageType, PositionEncodingKind, ProgressToken,
    ShowMessageParams,
};

use super::tools::Consent;
use super::wire::Output;
use crate::lines::Encoding;

/// Work that ends sooner is not shown.
const NOTICEABLE: Duration = Duration::from_millis(400);

pub struct Editor {
    pub client: Client,
    /// For messages that must go out in order, without an await.
    pub output: Output,
    pub tools: Consent,
    runtime: tokio::runtime::Handle,
    initialized_with: OnceLock<InitializeParams>,
}

/// The work is shown until this is dropped.
pub struct Progress {
    _end: oneshot::Sender<()>,
}

impl Editor {
    pub fn new(client: Client, output: Output) -> Self {
        let runtime = tokio::runtime::Handle::current();
        Self { client, output, tools: Consent::new(runtime.clone()), runtime, initialized_with: OnceLock::new() }
    }

    pub fn initialize(&self, params: InitializeParams) {
        self.initialized_with.get_or_init(|| params);
    }

    pub fn initialize_params(&self) -> &InitializeParams {
        static NONE: LazyLock<InitializeParams> = LazyLock::new(InitializeParams::default);
        self.initialized_with.get().unwrap_or_else(|| &NONE)
    }

    pub fn capabilities(&self) -> &ClientCapabilities {
        &self.initialize_params().capabilities
    }

    /// The columns that both sides count in.
    pub fn encoding(&self) -> Encoding {
        let offered = self.capabilities().general.as_ref().and_then(|general| general.position_encodings.as_deref());
        if offered.unwrap_or_default().contains(&PositionEncodingKind::UTF8) { Encoding::Utf8 } else { Encoding::Utf16 }
    }

    /// Whether it asks for a code action's edit once the user has picked the action.
    pub fn resolves_edits(&self) -> bool {
        let actions = self.capabilities().text_document.as_ref().and_then(|it| it.code_action.as_ref());
        let resolved = actions.filter(|it| it.data_support == Some(true)).and_then(|it| it.resolve_support.as_ref());
        resolved.is_some_and(|it| it.properties.iter().any(|property| property == "edit"))
    }

    pub async fn refresh_hints_and_lenses(&self) {
        let Some(workspace) = &self.capabilities().workspace else { return };
        if workspace.inlay_hint.as_ref().and_then(|it| it.refresh_support) == Some(true) {
            _ = self.client.inlay_hint_refresh().await;
        }
        self.refresh_lenses();
    }

    pub fn refresh_lenses(&self) {
        let lenses = self.capabilities().workspace.as_ref().and_then(|it| it.code_lens.as_ref());
        if lenses.and_then(|it| it.refresh_support) == Some(true) {
            let client = self.client.clone();
            self.runtime.spawn(async move { client.code_lens_refresh().await });
        }
    }

    pub fn can_show_documents(&self) -> bool {
        self.capabilities().window.as_ref().and_then(|it| it.show_document.as_ref()).is_some_and(|it| it.support)
    }

    pub fn inform(&self, message: &str) {
        self.show(MessageType::INFO, message);
    }

    pub fn warn(&self, message: &str) {
        self.show(MessageType::WARNING, message);
    }

    fn show(&self, typ: MessageType, message: &str) {
        let params = ShowMessageParams { typ, message: without_links(message) };
        self.output.send(&json!({"jsonrpc": "2.0", "method": "window/showMessage", "params": params}));
    }

    /// The one of `answers` that the user picks.
    pub async fn ask<'a>(&self, question: &str, answers: &[&'a str]) -> Result<Option<&'a str>> {
        let item = |title: &&str| MessageActionItem { title: (*title).into(), properties: Default::default() };
        let items = Some(answers.iter().map(item).collect());
        let picked = self.client.show_message_request(MessageType::INFO, without_links(question), items).await?;
        Ok(picked.and_then(|picked| answers.iter().copied().find(|answer| *answer == picked.title)))
    }

    pub fn progress(&self, title: &'static str) -> Progress {
        static NEXT_TOKEN: AtomicI32 = AtomicI32::new(0);
        let (end, mut ended) = oneshot::channel();
        if self.capabilities().window.as_ref().and_then(|window| window.work_done_progress) == Some(true) {
            let client = self.client.clone();
            self.runtime.spawn(async move {
                let token = ProgressToken::Number(NEXT_TOKEN.fetch_add(1, Ordering::Relaxed));
                let is_long = tokio::time::timeout(NOTICEABLE, &mut ended).await.is_err();
                if is_long && client.create_work_done_progress(token.clone()).await.is_ok() {
                    let shown = client.progress(token, title).begin().await;
                    _ = ended.await;
                    shown.finish().await;
                }
            });
        }
        Progress { _end: end }
    }
}

/// Messages quote the user's files, and VS Code makes a link of `[text](command:...)` in one.
fn without_links(message: &str) -> String {
    message.replace("](", "] (")
}
