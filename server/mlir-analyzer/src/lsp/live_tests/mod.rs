//! Lit tests in the editor. Nothing runs until the user asks; after that an open test is run again as it is edited.

mod hover;
mod lenses;
mod protocol;
mod state;
mod update;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ir::Language;
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{ExecuteCommandParams, TextDocumentItem, Uri};

pub use self::hover::hover;
pub use self::lenses::lenses;
pub use self::protocol::{ListParams, Params};
pub use self::state::LiveTest;
pub use self::update::actions;
use super::answer::{argument_of, failed, in_background};
use super::configuration::Configuration;
use super::definitions::Known;
use super::documents::Documents;
use super::features::workspace::MAX_FILE_BYTES;
use super::snapshot::{Snapshot, path_of};
use super::{diagnostics, tools};
use crate::child::Children;
use crate::testing::{self, Outcome, Runner};
use crate::tools::Cancel;
use crate::workspace::files::{is_bytecode, mlir_files};

const RUN: &str = "mlir-analyzer.runTest";
const STOP: &str = "mlir-analyzer.stopTest";
pub const COMMANDS: [&str; 3] = [RUN, STOP, update::COMMAND];

/// How long typing must rest before a live test runs again.
const PAUSE: Duration = Duration::from_millis(200);

pub struct LiveTests {
    documents: Arc<Documents>,
    configuration: Arc<Configuration>,
    definitions: Arc<Known>,
    children: Arc<Children>,
}

impl LiveTests {
    pub fn new(
        documents: Arc<Documents>,
        configuration: Arc<Configuration>,
        definitions: Arc<Known>,
        children: Arc<Children>,
    ) -> Self {
        Self { documents, configuration, definitions, children }
    }

    /// The files that have RUN lines: those of the workspace, or the one that is asked about.
    pub async fn list(&self, params: ListParams, folders: Vec<PathBuf>) -> Result<Value> {
        let documents = self.documents.clone();
        let entry = move |uri: Uri| {
            let text = documents.get(&uri).map(|open| open.lines.text()).or_else(|| saved_text(&uri).ok())?;
            let first = script_of(&text).into_iter().next()?;
            Some(json!({"uri": uri, "line": text[..first.range.start().into()].matches('\n').count()}))
        };
        in_background(move || {
            let files =
                folders.iter().flat_map(|folder| mlir_files(folder)).flatten().filter(|path| !is_bytecode(path));
            let uris = match params.text_document {
                Some(one) => vec![one.uri],
                None => files.unique().filter_map(Uri::from_file_path).collect(),
            };
            Value::Array(uris.into_par_iter().filter_map(entry).collect())
        })
        .await
    }

    /// For our plugins, which are also sent each later result.
    pub async fn run(&self, params: Params) -> Result<Value> {
        let (document, outcome) = self.start(&params, true).await?;
        in_background(move || protocol::result(&document, params.run_line, &outcome)).await
    }

    /// For any other client, which gets a message and the diagnostics.
    pub async fn execute(&self, command: &ExecuteCommandParams) -> Result<()> {
        if command.command == update::COMMAND {
            return self.update_checks(command).await;
        }
        let params: Params = argument_of(command)?;
        if command.command == STOP {
            self.stop(&params);
            return Ok(());
        }
        let (document, outcome) = self.start(&params, false).await?;
        document.editor.inform(&format!("The test {}", protocol::summary(&outcome)));
        Ok(())
    }

    pub fn stop(&self, params: &Params) {
        if let Some(document) = self.documents.get(&params.text_document.uri) {
            document.published.lock().live_test = None;
            show_change(&document, true);
        }
    }

    async fn start(&self, params: &Params, notifies: bool) -> Result<(Snapshot, Arc<Outcome>)> {
        let (uri, run_line) = (&params.text_document.uri, params.run_line);
        let document = match self.documents.get(uri) {
            Some(open) => open,
            None => self.closed(uri).await?,
        };
        let refusal = ask_for_tools(&document, run_line).await;
        // The user may have typed while the question was open.
        let document = self.documents.get(uri).unwrap_or(document);
        let (cancel, children) = (Cancel::default(), self.children.clone());
        document.published.lock().live_test = Some(LiveTest::new(run_line, notifies, refusal, &cancel));
        let _ends_with_the_request = cancel.on_drop();
        in_background(move || (document.clone(), run_now(&document, run_line, &children, &cancel))).await
    }

    /// Nothing is published for it, and it is forgotten after the run.
    async fn closed(&self, uri: &Uri) -> Result<Snapshot> {
        let (uri, documents, configuration) = (uri.clone(), self.documents.clone(), self.configuration.clone());
        let definitions = self.definitions.clone();
        in_background(move || {
            let text = saved_text(&uri).map_err(failed)?;
            let mut project = configuration.project_of(&uri);
            if let Some(path) = path_of(&uri) {
                project.language = definitions.language_once_loaded(&path, &project.settings);
            }
            Ok(documents.snapshot(TextDocumentItem::new(uri, "mlir".into(), 0, text), project))
        })
        .await?
    }

    /// Called after each edit. The run for the edit before is cancelled.
    pub fn follow(&self, uri: &Uri) {
        let Some(document) = self.documents.get(uri) else { return };
        let Some((run_line, cancel)) = document.published.lock().live_test.as_mut().map(LiveTest::next_run) else {
            return;
        };
        let children = self.children.clone();
        tokio::spawn(async move {
            tokio::time::sleep(PAUSE).await;
            if !cancel.is_cancelled() {
                _ = in_background(move || run_now(&document, run_line, &children, &cancel)).await;
            }
        });
    }
}

/// lit would take the `RUN:` in a log's line for a command too, but nobody means such a file as a test.
fn script_of(text: &str) -> Vec<lit::RunLine> {
    if lit::run_lines(text).is_empty() { Vec::new() } else { lit::script(text) }
}

fn saved_text(uri: &Uri) -> std::result::Result<String, String> {
    let path = path_of(uri).ok_or("the document is not open")?;
    let is_test = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES);
    let text = is_test.then(|| std::fs::read_to_string(&path).ok()).flatten();
    let text = text.ok_or_else(|| format!("cannot read {} as a test", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// Asks about each of the project's tools that the lines name. Gives the first that may not run, and why.
async fn ask_for_tools(document: &Snapshot, run_line: Option<usize>) -> Option<(String, String)> {
    let script = testing::expanded_script(&document.lines.text());
    let commands = testing::lines_to_run(&script, run_line).into_iter().flat_map(|(_, line)| &line.commands);
    let words = commands.filter(|command| testing::needs_consent(command)).filter_map(|it| Some(it.tool.clone()?.text));
    for word in words.unique().collect_vec() {
        if let Err(reason) = tools::ask(document, &word).await {
            return Some((word, reason));
        }
    }
    None
}

fn run_now(document: &Snapshot, run_line: Option<usize>, children: &Children, cancel: &Cancel) -> Arc<Outcome> {
    let is_open = document.published.lock().newest_version.is_some();
    let progress = is_open.then(|| document.editor.progress("Running the test"));
    let path = path_of(&document.uri).unwrap_or_else(|| "untitled.mlir".into());
    let runner = Runner { children, tools: &tools::allowed(document), language: Language::of(&document.tree), cancel };
    let mut outcome = runner.run(&path, &document.lines.text(), run_line);
    drop(progress);

    let mut published = document.published.lock();
    let is_current = published.newest_version == Some(document.version) && !cancel.is_cancelled();
    let Some(test) = published.live_test.as_mut() else { return Arc::new(outcome) };
    test.explain_refusal(&mut outcome);
    let (outcome, notifies) = (Arc::new(outcome), test.notifies);
    if is_current {
        let has_new_verdicts = test.finish(document.version, outcome.clone());
        drop(published);
        show_change(document, has_new_verdicts);
        if notifies {
            let params = protocol::result(document, run_line, &outcome);
            document
                .editor
                .output
                .send(&json!({"jsonrpc": "2.0", "method": "mlir-analyzer/testResult", "params": params}));
        }
    }
    outcome
}

fn show_change(document: &Snapshot, has_new_lenses: bool) {
    diagnostics::publish_again(document);
    if has_new_lenses {
        document.editor.refresh_lenses();
    }
}
