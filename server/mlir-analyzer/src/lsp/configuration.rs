//! Keeps each document's settings in step with the editor and with `mlir-analyzer.toml`.

use serde_json::{Value, json};
use tower_lsp_server::ls_types::{ConfigurationItem, MessageType, Registration, Uri};

use super::server::Server;
use crate::settings::{FILE_NAME, Settings};

impl Server {
    pub(super) fn settings_for(&self, uri: &Uri) -> Settings {
        let path = uri.to_file_path().filter(|_| uri.scheme().as_str() == "file");
        let of_folder = path.as_ref().and_then(|path| path.parent()).map(Settings::of_folder);
        let of_folder = of_folder.and_then(|settings| self.or_complain(settings)).unwrap_or_default();
        self.editor_settings.lock().clone().over(of_folder)
    }

    fn or_complain(&self, settings: anyhow::Result<Settings>) -> Option<Settings> {
        let complain = |error: &anyhow::Error| {
            let (message, client) = (format!("{error:#}"), self.shared.client.clone());
            if self.last_complaint.lock().replace(message.clone()).as_ref() != Some(&message) {
                tokio::spawn(async move { client.show_message(MessageType::WARNING, message).await });
            }
        };
        settings.inspect_err(complain).ok()
    }

    pub(super) fn set_editor_settings(&self, value: &Value) {
        if let Some(settings) = self.or_complain(Settings::of_editor(value)) {
            *self.editor_settings.lock() = settings;
        }
    }

    /// Some clients send their settings with the notification, and others wait to be asked.
    pub(super) async fn editor_settings_changed(&self, sent: Value) {
        let can_ask = self.shared.capabilities().workspace.as_ref().and_then(|it| it.configuration) == Some(true);
        let is_empty = sent.as_object().is_none_or(|keys| keys.is_empty());
        if !is_empty {
            self.set_editor_settings(&sent);
        } else if can_ask {
            let section = ConfigurationItem { scope_uri: None, section: Some("mlir-analyzer".into()) };
            let answers = self.shared.client.configuration(vec![section]).await.unwrap_or_default();
            answers.iter().filter(|answer| answer.is_object()).for_each(|answer| self.set_editor_settings(answer));
        }
        self.reload_settings().await;
    }

    pub(super) async fn reload_settings(&self) {
        let changed = self.documents.configure(|uri| self.settings_for(uri));
        let Some(workspace) = self.shared.capabilities().workspace.as_ref().filter(|_| changed) else { return };
        if workspace.inlay_hint.as_ref().and_then(|it| it.refresh_support) == Some(true) {
            _ = self.shared.client.inlay_hint_refresh().await;
        }
        if workspace.code_lens.as_ref().and_then(|it| it.refresh_support) == Some(true) {
            _ = self.shared.client.code_lens_refresh().await;
        }
    }

    /// Without a watcher, the file is read again whenever a document is saved.
    pub(super) async fn watch_settings_files(&self) {
        let workspace = self.shared.capabilities().workspace.as_ref();
        if workspace.and_then(|it| it.did_change_watched_files?.dynamic_registration) == Some(true) {
            let registration = Registration {
                id: FILE_NAME.into(),
                method: "workspace/didChangeWatchedFiles".into(),
                register_options: Some(json!({"watchers": [{"globPattern": format!("**/{FILE_NAME}")}]})),
            };
            _ = self.shared.client.register_capability(vec![registration]).await;
        }
    }
}
