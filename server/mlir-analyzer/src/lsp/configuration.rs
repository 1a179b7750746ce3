//! Keeps each document's settings in step with the editor and with `mlir-analyzer.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{ConfigurationItem, Registration, Uri};

use super::documents::Documents;
use super::editor::Editor;
use super::settings_mistakes::SettingsMistakes;
use super::snapshot::path_of;
use crate::workspace::Project;
use crate::workspace::settings::{FILE_NAME, SECTION, Settings};
use crate::workspace::settings_file::SettingsFile;

const LOOK_AT_FILES_EVERY: Duration = Duration::from_secs(1);

pub struct Configuration {
    editor: Arc<Editor>,
    from_editor: Mutex<FromEditor>,
    mistakes: SettingsMistakes,
}

#[derive(Default)]
struct FromEditor {
    settings: Settings,
    was_pulled: bool,
    /// How many changes the client has told of. The answer to a question from before the last one is out of date.
    changes: u64,
}

impl Configuration {
    pub fn new(editor: Arc<Editor>) -> Self {
        Self { mistakes: SettingsMistakes::new(editor.clone()), editor, from_editor: Mutex::default() }
    }

    pub fn project_of(&self, uri: &Uri) -> Project {
        let (project, file) = path_of(uri).map(|path| Project::despite_mistakes(&path)).unwrap_or_default();
        file.inspect(|file| self.mistakes.in_file(file));
        Project { settings: self.from_editor.lock().settings.clone().over(project.settings), ..project }
    }

    fn set_editor_settings(&self, section: &Value, was_pulled: bool) {
        let (settings, mistakes) = Settings::of_editor(section, Project::default().language);
        self.mistakes.in_editor(&mistakes);
        self.editor.tools.configure(section);
        let mut from_editor = self.from_editor.lock();
        *from_editor = FromEditor { settings, was_pulled, changes: from_editor.changes };
    }

    pub async fn start(self: &Arc<Self>, documents: &Arc<Documents>) {
        tokio::spawn(self.clone().follow_files(documents.clone()));
        let options = self.editor.initialize_params().initialization_options.clone().unwrap_or_default();
        let waits_to_be_asked = Settings::section_in(&options).is_none();
        self.editor_settings_changed(options, documents).await;
        let Some(workspace) = &self.editor.capabilities().workspace else { return };
        let mut wanted = Vec::new();
        // Such a client tells of a change only those who have registered.
        if waits_to_be_asked && workspace.did_change_configuration.and_then(|it| it.dynamic_registration) == Some(true)
        {
            wanted.push((SECTION, "workspace/didChangeConfiguration", json!({"section": SECTION})));
        }
        if workspace.did_change_watched_files.and_then(|it| it.dynamic_registration) == Some(true) {
            let watchers = json!({"watchers": [{"globPattern": format!("**/{FILE_NAME}")}]});
            wanted.push((FILE_NAME, "workspace/didChangeWatchedFiles", watchers));
        }
        for (id, method, options) in wanted {
            let registration = Registration { id: id.into(), method: method.into(), register_options: Some(options) };
            _ = self.editor.client.register_capability(vec![registration]).await;
        }
    }

    /// Some clients send their settings with the notification, some wait to be asked, and some send another server's.
    pub async fn editor_settings_changed(&self, sent: Value, documents: &Documents) {
        self.from_editor.lock().changes += 1;
        let change = self.from_editor.lock().changes;
        if let Some(section) = Settings::section_in(&sent) {
            self.set_editor_settings(section, false);
        } else if self.editor.capabilities().workspace.as_ref().and_then(|it| it.configuration) == Some(true) {
            let question = ConfigurationItem { scope_uri: None, section: Some(SECTION.into()) };
            let Ok(Some(answer)) = self.editor.client.configuration(vec![question]).await.map(|mut all| all.pop())
            else {
                return;
            };
            let FromEditor { was_pulled, changes, .. } = *self.from_editor.lock();
            // A client that sent its settings may know nothing of the section.
            let is_for_us = sent.as_object().is_none_or(|keys| keys.is_empty());
            let replaces = was_pulled || Settings::section_in(&answer).is_some() || is_for_us && answer.is_object();
            if replaces && changes == change {
                self.set_editor_settings(Settings::section_in(&answer).unwrap_or(&Value::Null), true);
            }
        }
        self.reload(documents).await;
    }

    /// A settings file is checked when it is saved, also if no document that it governs is open.
    pub fn file_changed(&self, uri: &Uri) {
        let path = path_of(uri).filter(|path| path.ends_with(FILE_NAME) && path.is_file());
        if let Some(file) = path.and_then(|path| Project::despite_mistakes(&path).1) {
            self.mistakes.in_file(&file);
        }
    }

    pub async fn reload(&self, documents: &Documents) {
        self.mistakes.forget_deleted_files();
        if documents.configure(|uri| self.project_of(uri)) {
            self.editor.refresh_hints_and_lenses().await;
        }
    }

    /// Many clients watch no files, and none those above its workspace.
    async fn follow_files(self: Arc<Self>, documents: Arc<Documents>) {
        let mut known = BTreeMap::new();
        loop {
            tokio::time::sleep(LOOK_AT_FILES_EVERY).await;
            let folders =
                documents.all().iter().filter_map(|it| Some(path_of(&it.uri)?.parent()?.into())).collect_vec();
            let Ok(now) = tokio::task::spawn_blocking(|| stamps(folders)).await else { return };
            if std::mem::replace(&mut known, now) != known {
                let (configuration, documents) = (self.clone(), documents.clone());
                tokio::spawn(async move { configuration.reload(&documents).await });
            }
        }
    }
}

/// Each folder with its settings file, and when that was written.
fn stamps(folders: Vec<PathBuf>) -> BTreeMap<PathBuf, Option<(PathBuf, SystemTime, u64)>> {
    let stamp = |folder: &PathBuf| {
        let path = SettingsFile::path_for(folder)?;
        let file = path.metadata().ok()?;
        Some((path, file.modified().ok()?, file.len()))
    };
    folders.into_iter().unique().map(|folder| (folder.clone(), stamp(&folder))).collect()
}
