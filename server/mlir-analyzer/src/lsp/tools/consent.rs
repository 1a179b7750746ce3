//! Which tools may run: those in the user's own settings, and those that the user has said yes to for a project.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Instant;

use ir::Language;
use itertools::Itertools;
use lit::Command;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::watch::{News, Post};
use crate::lsp::snapshot::{Snapshot, path_of};
use crate::tools::answers::{self, Answer};
use crate::tools::{Tool, Tools, find};
use crate::workspace::definitions::Scope;
use crate::workspace::settings::Settings;
use crate::workspace::settings_file::SettingsFile;

/// How many documents are verified at a time.
const MAX_RUNNING: usize = 2;

pub struct Consent {
    state: Mutex<State>,
    /// Held while a question is open that some work waits for.
    pub(super) demands: tokio::sync::Mutex<()>,
    pub(super) running: Semaphore,
    pub(super) runtime: tokio::runtime::Handle,
}

#[derive(Default)]
pub(super) struct State {
    from_settings: Vec<String>,
    is_untrusted: bool,
    workspace: Vec<PathBuf>,
    /// Answers that could not be written down.
    unsaved: Vec<Answer>,
    tools: HashMap<PathBuf, Tool>,
    watches: Vec<Weak<Post>>,
    /// Projects with a program that has been offered since the server started.
    pub offered: HashSet<(PathBuf, PathBuf)>,
    /// When some work last asked for a program in vain.
    pub declined: HashMap<PathBuf, Instant>,
}

/// Where a document is, and what its project says about tools.
pub(super) struct Place {
    file: PathBuf,
    pub project: PathBuf,
    /// The programs that `mlir-analyzer.toml` lists, or the user's settings by a path in the project.
    pub listed: Vec<PathBuf>,
}

impl Place {
    pub fn of(document: &Snapshot) -> Option<Self> {
        let file = path_of(&document.uri)?;
        let folder = file.parent()?;
        let workspace = document.editor.tools.state().workspace.clone();
        let project = root_of(&file, &workspace).unwrap_or_else(|| folder.into());
        let mut listed = Vec::new();
        if let Some(settings) = SettingsFile::nearest(folder, Language::of(&document.tree)) {
            listed
                .extend(settings.settings.tools.iter().flatten().filter_map(|it| find::listed(it, settings.folder())));
        }
        let own = document.editor.tools.state().from_settings.clone();
        listed.extend(own.iter().filter(|it| own_program(it).is_none()).filter_map(|it| find::listed(it, &project)));
        Some(Self { file, project, listed })
    }

    /// The program that a word of a RUN line may mean. Only an opt tool is looked for, unless the project lists it.
    pub fn program_named(&self, word: &str) -> Option<PathBuf> {
        if let Some(listed) = self.listed.iter().find(|program| find::is_named(program, word)) {
            return Some(listed.clone());
        }
        let name = word.rsplit('/').next().filter(|name| lit::is_opt_tool(name))?;
        let mut roots = root_of(&self.file, &[]).into_iter().chain([self.project.clone()]).dedup();
        roots.find_map(|root| find::in_build_folders(&root, name)).or_else(|| find::on_path(name.as_ref()))
    }

    pub fn programs_of(&self, commands: &[Command]) -> Vec<PathBuf> {
        let words = commands.iter().filter_map(|command| Some(&*command.tool.as_ref()?.text)).unique();
        words.filter_map(|word| self.program_named(word)).unique().collect()
    }
}

fn root_of(file: &Path, workspace: &[PathBuf]) -> Option<PathBuf> {
    Scope::of_file(file, workspace, &Settings::default()).map(|scope| scope.root)
}

/// The program of an entry in the user's settings. A relative path names none: every project could put its own there.
fn own_program(entry: &str) -> Option<PathBuf> {
    let path = find::with_home(entry);
    if find::is_bare(&path) { Some(find::on_path(&path).unwrap_or(path)) } else { path.is_absolute().then_some(path) }
}

impl Consent {
    pub fn new(runtime: tokio::runtime::Handle) -> Self {
        Self { state: Mutex::default(), demands: Default::default(), running: Semaphore::new(MAX_RUNNING), runtime }
    }

    pub(super) fn state(&self) -> parking_lot::MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Takes the editor's settings. Only this exact key counts, as it is the one that a plugin keeps workspaces from.
    pub fn configure(&self, section: &Value) {
        let entries = section["tools"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let new = (entries.map(String::from).collect_vec(), section["trustedWorkspace"] == false);
        let mut state = self.state();
        if (&new.0, new.1) != (&state.from_settings, state.is_untrusted) {
            (state.from_settings, state.is_untrusted) = new;
            drop(state);
            self.look_again();
        }
    }

    /// A file may now be in another project, for which the answers about its old one don't hold.
    pub fn set_workspace(&self, folders: Vec<PathBuf>) {
        self.state().workspace = folders;
        self.look_again();
    }

    pub(super) fn is_workspace_trusted(&self) -> bool {
        !self.state().is_untrusted
    }

    /// Has every document find out anew which tools there are, since one may have been built, allowed or withdrawn.
    pub fn look_again(&self) {
        let watches = self.state().watches.iter().filter_map(Weak::upgrade).collect_vec();
        watches.iter().for_each(|post| post(News::ToolsChanged));
    }

    pub(super) fn subscribe(&self, post: &Arc<Post>) {
        let watches = &mut self.state().watches;
        watches.retain(|watch| watch.strong_count() > 0);
        watches.push(Arc::downgrade(post));
    }

    /// The file is read each time, so that another editor or the command line can withdraw an answer.
    pub(super) fn answers(&self) -> Vec<Answer> {
        let all = self.state().unsaved.clone().into_iter().chain(answers::read());
        all.unique_by(|answer| (answer.project.clone(), answer.program.clone())).filter(Answer::holds).collect()
    }

    /// `None` withdraws the answer. If that cannot be written down, it holds until the server ends.
    pub(super) fn record(&self, project: &Path, program: &Path, allowed: Option<bool>) -> anyhow::Result<()> {
        let saved = answers::change(|answers| {
            answers.retain(|answer| !answer.is_about(project, program));
            answers.extend(allowed.map(|allowed| Answer::new(project, program, allowed)));
        });
        let mut state = self.state();
        state.unsaved.retain(|answer| !answer.is_about(project, program));
        state.unsaved.extend(saved.is_err().then(|| Answer::new(project, program, allowed == Some(true))));
        state.offered.insert((project.into(), program.into()));
        drop(state);
        self.look_again();
        saved
    }

    pub(super) fn own_programs(&self) -> Vec<PathBuf> {
        let entries = self.state().from_settings.clone();
        entries.iter().filter_map(|entry| own_program(entry)).collect()
    }

    /// First come those that exist, and among them those that are nearest to the file.
    pub(super) fn allowed(&self, place: Option<&Place>) -> Tools {
        if !self.is_workspace_trusted() {
            return Tools::default();
        }
        let is_here = |answer: &Answer| answer.allowed && place.is_some_and(|place| place.project == answer.project);
        let answered = self.answers().into_iter().filter(is_here).map(|answer| answer.program).rev();
        let nearness = |program: &Path| {
            let shared = |place: &Place| program.iter().zip(&place.file).take_while(|(a, b)| a == b).count();
            place.map_or(0, shared)
        };
        let programs = answered.chain(self.own_programs()).unique();
        let programs = programs.sorted_by_cached_key(|program| (!program.exists(), Reverse(nearness(program))));
        let tools = &mut self.state().tools;
        let tool = |path: PathBuf| tools.entry(path.clone()).or_insert_with(|| Tool::allowed(path)).clone();
        Tools::new(programs.map(tool).collect())
    }
}
