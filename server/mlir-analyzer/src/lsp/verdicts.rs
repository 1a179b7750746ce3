//! The verdicts of a document: how they get from its checker to requests, their lenses, and the lenses' command.

use std::sync::Arc;
use std::time::{Duration, Instant};

use analysis::{Analysis, Conclusion};
use ide::hover::Hover;
use ide::verdicts::{self, Account};
use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use serde_json::json;
use syntax::TextSize;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{
    CodeLens, Command, ExecuteCommandParams, Range, ShowDocumentParams, TextDocumentIdentifier,
};

use super::answer::argument_of;
use super::editor::Editor;
use super::runs;
use super::snapshot::Snapshot;

pub const COMMAND: &str = "mlir-analyzer.verdict";

/// How long a request waits for the checker to follow an edit. That usually takes a millisecond.
const PATIENCE: Duration = Duration::from_secs(1);

/// While results keep coming, new lenses wait this long for each verdict that the document has, up to the maximum.
const REST_PER_VERDICT: Duration = Duration::from_millis(4);
const MAX_REST: Duration = Duration::from_secs(1);

/// The verdicts of one version. `None` until the checker has moved those of the version before.
pub struct Slot(Mutex<Option<Arc<[Conclusion]>>>, Condvar);

impl Default for Slot {
    fn default() -> Self {
        Self(Mutex::new(Some(Arc::default())), Condvar::new())
    }
}

impl Slot {
    /// For the next version. Nobody has to wait if there is nothing to move.
    pub fn next(&self) -> Arc<Self> {
        let is_empty = self.0.lock().as_ref().is_some_and(|verdicts| verdicts.is_empty());
        Arc::new(Self(Mutex::new(is_empty.then(Arc::default)), Condvar::new()))
    }

    fn get(&self) -> Arc<[Conclusion]> {
        let mut held = self.0.lock();
        self.1.wait_while_for(&mut held, |held| held.is_none(), PATIENCE);
        held.get_or_insert_default().clone()
    }

    fn is_awaited(&self) -> bool {
        self.0.lock().is_none()
    }

    /// Tells whether a request may have been given others.
    fn fill(&self, verdicts: Arc<[Conclusion]>) -> bool {
        let before = self.0.lock().replace(verdicts.clone());
        self.1.notify_all();
        before.is_some_and(|before| before != verdicts)
    }
}

/// The checker's side: it fills the slots, and has the client ask for lenses when verdicts arrive.
#[derive(Default)]
pub struct Poster {
    has_news: bool,
    quiet_until: Option<Instant>,
}

impl Poster {
    pub fn note_news(&mut self) {
        self.has_news = true;
    }

    /// When [`Self::post`] has news to pass on that it has held back.
    pub fn next_due(&self) -> Option<Instant> {
        self.quiet_until.filter(|_| self.has_news)
    }

    pub fn post(&mut self, document: &Snapshot, analysis: &mut Analysis) {
        self.quiet_until.take_if(|end| *end <= Instant::now());
        if document.verdicts.is_awaited() || self.has_news && self.quiet_until.is_none() {
            self.has_news = false;
            let verdicts = analysis.verdicts();
            let rest = MAX_REST.min(REST_PER_VERDICT * verdicts.len() as u32);
            if document.verdicts.fill(verdicts.into()) {
                self.quiet_until = Some(Instant::now() + rest);
                if document.settings.code_lens != Some(false) {
                    document.editor.refresh_lenses();
                }
            }
        }
    }

    /// For a version that the next one overtakes.
    pub fn release(document: &Snapshot, analysis: &mut Analysis) {
        if document.verdicts.is_awaited() {
            document.verdicts.fill(analysis.verdicts().into());
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: TextDocumentIdentifier,
    range: Range,
    explanation: String,
}

fn line_of(document: &Snapshot) -> impl Fn(TextSize) -> u32 {
    |offset| document.lines.position(offset).line + 1
}

/// `of_runs` are the document's Run lenses, beside which no other offer to run is needed.
pub fn lenses(document: &Snapshot, of_runs: &[CodeLens]) -> Vec<CodeLens> {
    if document.settings.code_lens == Some(false) {
        return Vec::new();
    }
    let lenses = |account: Account| {
        let range = document.lines.range(account.range);
        let params = Params {
            text_document: TextDocumentIdentifier::new(document.uri.clone()),
            range: document.lines.range(account.next_place),
            explanation: account.explanation(line_of(document)).to_plain_text(),
        };
        let verdict = Command::new(account.title(), COMMAND.into(), Some(vec![json!(params)]));
        let needs_offer = account.offers_run && of_runs.iter().all(|lens| lens.range != range);
        let offer = needs_offer.then(|| runs::offer(document, "▷ Run @main")).flatten();
        [verdict].into_iter().chain(offer).map(move |command| CodeLens { range, command: Some(command), data: None })
    };
    let accounts = verdicts::accounts(&document.tree, document.verdicts.get().iter(), line_of(document));
    accounts.into_iter().flat_map(lenses).collect()
}

pub fn add_to_hover(hover: Option<Hover>, document: &Snapshot, offset: TextSize) -> Option<Hover> {
    // Only the name of an op can have a verdict, so no other hover waits for the checker.
    if !document.tree.item_at(offset).name_range().contains_inclusive(offset) {
        return hover;
    }
    verdicts::add_to_hover(hover, &document.tree, offset, &document.verdicts.get(), line_of(document))
}

/// For any client: leads to the place, and tells why. Our own plugins show the hover there instead.
pub async fn execute(editor: &Editor, command: &ExecuteCommandParams) -> Result<()> {
    let params: Params = argument_of(command)?;
    if editor.can_show_documents() {
        let (uri, selection) = (params.text_document.uri, Some(params.range));
        editor
            .client
            .show_document(ShowDocumentParams { uri, external: None, take_focus: Some(true), selection })
            .await?;
    }
    editor.inform(&params.explanation);
    Ok(())
}
