//! The thread that keeps each document's language in step with its project's `.td` files.

mod troubles;

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use ir::Language;
use parking_lot::Mutex;
use serde_json::json;
use tower_lsp_server::ls_types::{Registration, TextDocumentItem, Uri};

use self::troubles::Troubles;
use super::documents::Documents;
use super::editor::Editor;
use super::features::workspace::Workspace;
use super::snapshot::path_of;
use crate::workspace::Project;
use crate::workspace::definitions::{Loaded, Scope, is_td_file};
use crate::workspace::settings::Settings;

/// Many clients watch no files, and none those outside its workspace.
const LOOK_AT_FILES_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    /// At the documents, and at the `.td` files that are known.
    AtKnownFiles,
    ForNewFiles,
}

pub struct Definitions {
    known: Arc<Known>,
    documents: Arc<Documents>,
    editor: Arc<Editor>,
    wishes: Sender<Look>,
}

/// What has been loaded so far.
pub struct Known {
    workspace: Arc<Workspace>,
    loaded: Mutex<HashMap<Scope, Arc<Loaded>>>,
    /// Held while a project loads.
    loading: Mutex<()>,
}

impl Known {
    pub fn scope_of(&self, path: &Path, settings: &Settings) -> Option<Scope> {
        Scope::of_file(path, &self.workspace.folders(), settings)
    }

    /// Never waits. It is the built-in one until the file's project is loaded.
    pub fn language_of(&self, path: &Path, settings: &Settings) -> &'static Language {
        let loaded = self.scope_of(path, settings).and_then(|scope| self.loaded.lock().get(&scope).cloned());
        loaded.map_or(Project::default().language, |loaded| loaded.language_of(path))
    }

    /// For a file that is not open, so that nothing may be following its project.
    pub fn language_once_loaded(&self, path: &Path, settings: &Settings) -> &'static Language {
        let Some(scope) = self.scope_of(path, settings) else { return Project::default().language };
        let _one_at_a_time = self.loading.lock();
        self.unchanged(&scope).unwrap_or_else(|| self.load(&scope)).language_of(path)
    }

    fn unchanged(&self, scope: &Scope) -> Option<Arc<Loaded>> {
        let loaded = self.loaded.lock().get(scope).cloned();
        loaded.filter(|loaded| !loaded.is_stale())
    }

    fn load(&self, scope: &Scope) -> Arc<Loaded> {
        let before = self.loaded.lock().get(scope).cloned().unwrap_or_default();
        // After a panic the documents must still be checked.
        let loaded = catch_unwind(AssertUnwindSafe(|| Loaded::load(scope, &before))).map_or(before, Arc::new);
        self.loaded.lock().insert(scope.clone(), loaded.clone());
        loaded
    }
}

impl Definitions {
    pub fn start(editor: Arc<Editor>, documents: Arc<Documents>, workspace: Arc<Workspace>) -> Self {
        let known = Arc::new(Known { workspace, loaded: Mutex::default(), loading: Mutex::default() });
        let (wishes, inbox) = unbounded();
        let follower = Follower {
            known: known.clone(),
            documents: documents.clone(),
            editor: editor.clone(),
            runtime: tokio::runtime::Handle::current(),
            in_use: HashSet::new(),
            troubles: Troubles::default(),
        };
        thread::spawn(move || follower.run(&inbox));
        Self { known, documents, editor, wishes }
    }

    pub fn known(&self) -> Arc<Known> {
        self.known.clone()
    }

    /// A project's document answers requests at once, but is checked only when its definitions are known to be current.
    pub fn open(&self, item: TextDocumentItem, mut project: Project) {
        let (uri, path) = (item.uri.clone(), path_of(&item.uri));
        let in_project = path.filter(|path| self.known.scope_of(path, &project.settings).is_some());
        if let Some(path) = &in_project {
            project.language = self.known.language_of(path, &project.settings);
        }
        let language = project.language;
        self.documents.open(item, project);
        match in_project {
            Some(_) => self.look(Look::AtKnownFiles),
            None => _ = self.documents.check_with(&uri, language),
        }
    }

    pub fn look(&self, look: Look) {
        _ = self.wishes.send(look);
    }

    pub fn saved(&self, uri: &Uri) {
        if !self.client_watches() || path_of(uri).is_some_and(|path| is_td_file(&path)) {
            self.look(Look::ForNewFiles);
        }
    }

    fn client_watches(&self) -> bool {
        let workspace = self.editor.capabilities().workspace.as_ref();
        workspace.and_then(|it| it.did_change_watched_files?.dynamic_registration) == Some(true)
    }

    pub async fn watch_files(&self) {
        if self.client_watches() {
            let watchers = json!({"watchers": [{"globPattern": "**/*.td"}, {"globPattern": "**/*.td.inc"}]});
            let method = "workspace/didChangeWatchedFiles".into();
            let registration = Registration { id: "td-files".into(), method, register_options: Some(watchers) };
            _ = self.editor.client.register_capability(vec![registration]).await;
        }
    }
}

struct Follower {
    known: Arc<Known>,
    documents: Arc<Documents>,
    editor: Arc<Editor>,
    runtime: tokio::runtime::Handle,
    /// The scopes of the documents that were open at the last look. Others have not been followed.
    in_use: HashSet<Scope>,
    troubles: Troubles,
}

impl Follower {
    fn run(mut self, wishes: &Receiver<Look>) {
        loop {
            let first = wishes.recv_timeout(LOOK_AT_FILES_EVERY);
            if first == Err(RecvTimeoutError::Disconnected) {
                return;
            }
            let look = first.into_iter().chain(wishes.try_iter()).max().unwrap_or(Look::AtKnownFiles);
            _ = catch_unwind(AssertUnwindSafe(|| self.follow(look)));
        }
    }

    fn follow(&mut self, look: Look) {
        let mut by_scope = HashMap::<Option<Scope>, Vec<(Uri, PathBuf)>>::new();
        for document in self.documents.all() {
            if let Some(path) = path_of(&document.uri) {
                let scope = self.known.scope_of(&path, &document.settings);
                by_scope.entry(scope).or_default().push((document.uri, path));
            }
        }
        let (mut has_changed, mut troubles) = (false, Vec::new());
        for (scope, documents) in &by_scope {
            let loaded = scope.as_ref().map(|scope| self.current(scope, look)).unwrap_or_default();
            for (uri, path) in documents {
                has_changed |= self.documents.check_with(uri, loaded.language_of(path));
            }
            troubles.extend(loaded.troubles());
        }
        self.in_use = by_scope.into_keys().flatten().collect();
        self.troubles.show(troubles.into_iter().collect(), &self.editor);
        if has_changed {
            self.runtime.spawn(refresh_views(self.editor.clone()));
        }
    }

    fn current(&self, scope: &Scope, look: Look) -> Arc<Loaded> {
        let is_followed = look == Look::AtKnownFiles && self.in_use.contains(scope);
        is_followed.then(|| self.known.unchanged(scope)).flatten().unwrap_or_else(|| {
            let (_progress, _one_at_a_time) = (self.editor.progress("Reading .td files"), self.known.loading.lock());
            self.known.load(scope)
        })
    }
}

async fn refresh_views(editor: Arc<Editor>) {
    let Some(workspace) = &editor.capabilities().workspace else { return };
    if workspace.semantic_tokens.as_ref().and_then(|it| it.refresh_support) == Some(true) {
        _ = editor.client.semantic_tokens_refresh().await;
    }
    editor.refresh_hints_and_lenses().await;
}
