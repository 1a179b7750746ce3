//! Keeps the tool's verdicts on one document current.

use std::sync::Arc;

use analysis::verify::ToolReport;

use super::consent::Place;
use super::question;
use crate::lsp::snapshot::Snapshot;
use crate::tools::{Cancel, CancelOnDrop, Verifier};

pub enum News {
    ToolsChanged,
    /// It is for the document as it is now, unless its run has been cancelled.
    Report(ToolReport, Cancel),
}

/// Leads to the document's checker, which hands the news to [`Watch::accept`].
pub(super) type Post = dyn Fn(News) + Send + Sync;

pub struct Watch {
    post: Arc<Post>,
    verifier: Arc<Verifier>,
    running: Option<CancelOnDrop>,
    is_due: bool,
    /// A question would interrupt typing, so it comes only when a file is opened or saved.
    may_offer: bool,
}

impl Watch {
    pub fn new(document: &Snapshot, post: impl Fn(News) + Send + Sync + 'static) -> Self {
        let post: Arc<Post> = Arc::new(post);
        document.editor.tools.subscribe(&post);
        Self { post, verifier: Arc::default(), running: None, is_due: true, may_offer: true }
    }

    /// Ends the tool, since its verdict would be out of date.
    pub fn interrupt(&mut self) {
        (self.running, self.is_due) = (None, true);
    }

    pub fn accept(&mut self, news: News) -> Option<ToolReport> {
        match news {
            News::Report(report, cancel) => (!cancel.is_cancelled()).then_some(report),
            News::ToolsChanged => {
                self.interrupt();
                self.may_offer = true;
                None
            }
        }
    }

    pub fn start_if_due(&mut self, document: &Snapshot) {
        if !std::mem::take(&mut self.is_due) {
            return;
        }
        let (cancel, may_offer) = (Cancel::default(), std::mem::take(&mut self.may_offer));
        self.running = Some(cancel.on_drop());
        let (owned, verifier, post) = (document.clone(), self.verifier.clone(), self.post.clone());
        document.editor.tools.runtime.spawn_blocking(move || {
            let (place, consent) = (Place::of(&owned), &owned.editor.tools);
            let tools = consent.allowed(place.as_ref());
            place.iter().filter(|_| may_offer).for_each(|place| question::offer(&owned, place, &tools));
            let _work = (!tools.is_empty()).then(|| {
                let turn = futures::executor::block_on(consent.running.acquire());
                (turn, owned.editor.progress("Verifying with the project's tool"))
            });
            if !cancel.is_cancelled() {
                post(News::Report(verifier.report(&owned.tree, &tools, &cancel), cancel));
            }
        });
    }
}
