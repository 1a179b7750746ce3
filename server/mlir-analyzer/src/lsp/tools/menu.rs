//! The requests behind a plugin's list of tools, in which the user allows one or withdraws an answer.

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::Result;

use super::consent::Place;
use super::question::is_plain;
use crate::lsp::answer::failed;
use crate::lsp::editor::Editor;
use crate::lsp::snapshot::Snapshot;
use crate::tools::commands_of;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    program: PathBuf,
    /// None for a tool of the user's settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<PathBuf>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Allowed,
    Refused,
    /// An open document names it, and there is no answer.
    Found,
    Setting,
}

pub fn list(editor: &Editor, open: &[Snapshot]) -> Vec<Entry> {
    let found_for = |document: &Snapshot| {
        let place = Place::of(document).filter(|_| editor.tools.is_workspace_trusted())?;
        let named = place.programs_of(&commands_of(&document.tree.text(document.tree.range())));
        let entry = |program| Entry { program, project: Some(place.project.clone()), state: State::Found };
        Some(named.into_iter().chain(place.listed.clone()).filter(|it| is_plain(it)).map(entry).collect_vec())
    };
    let own = editor.tools.own_programs();
    let found = open.iter().filter_map(found_for).flatten().filter(|entry| !own.contains(&entry.program)).collect_vec();
    let answered = editor.tools.answers().into_iter().map(|answer| {
        let state = if answer.allowed { State::Allowed } else { State::Refused };
        Entry { program: answer.program, project: Some(answer.project), state }
    });
    let own = own.into_iter().map(|program| Entry { program, project: None, state: State::Setting });
    answered.chain(found).chain(own).unique_by(|entry| (entry.program.clone(), entry.project.clone())).collect()
}

/// Puts an entry into its `state`.
pub fn set(editor: &Editor, entry: &Entry) -> Result<()> {
    let project = entry.project.as_ref().filter(|_| entry.state != State::Setting);
    let project =
        project.ok_or_else(|| failed("this tool is allowed by the setting `tools`; remove it there".into()))?;
    let allowed = (entry.state != State::Found).then_some(entry.state == State::Allowed);
    editor.tools.record(project, &entry.program, allowed).map_err(|error| failed(format!("{error:#}")))
}
