//! Tells the user about work that takes long enough to notice.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use tokio::sync::oneshot;
use tower_lsp_server::ls_types::ProgressToken;

use super::server::Shared;

const NOTICEABLE: Duration = Duration::from_millis(400);

/// The work is shown until this is dropped.
pub struct Progress {
    _end: oneshot::Sender<()>,
}

impl Shared {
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
