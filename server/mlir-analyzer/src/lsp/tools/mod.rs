//! A project's tools in the editor: which of them the user allows, and their work on the open documents.

mod consent;
pub mod menu;
mod question;
mod watch;

use std::path::Path;

pub use self::consent::Consent;
use self::consent::Place;
pub use self::watch::{News, Watch};
use super::snapshot::Snapshot;
use crate::tools::{Cancel, Tool, Tools, commands_of};

/// How far above the cursor the start of its RUN line may be.
const RUN_LINE_REACH: u32 = 16 << 10;

/// The tools that may run for this document. This asks nothing.
pub fn allowed(document: &Snapshot) -> Tools {
    document.editor.tools.allowed(Place::of(document).as_ref())
}

/// The tool that a word of a RUN line means. The user is asked if need be, so this is only for work that they have
/// started. The error says why there is none.
pub async fn ask(document: &Snapshot, word: &str) -> Result<Tool, String> {
    let consent = &document.editor.tools;
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    let _one_at_a_time = consent.demands.lock().await;
    if let Some(tool) = allowed(document).named(word) {
        return Ok(tool.clone());
    }
    if !consent.is_workspace_trusted() {
        return Err(format!("`{name}` is not run in a workspace that is not trusted"));
    }
    let place = Place::of(document).ok_or_else(|| format!("`{name}` is not run for a file that is in no folder"))?;
    let program = place.program_named(word).ok_or_else(|| format!("`{name}` is not on PATH or in a build folder"))?;
    question::demand(&document.editor, &place, &program).await;
    allowed(document).named(word).cloned().ok_or_else(|| format!("{} is not allowed to run", program.display()))
}

/// The passes of the tool in whose command the cursor is, if it is allowed and lists them.
pub fn pass_completions(document: &Snapshot, offset: syntax::TextSize) -> Option<ide::completion::Completions> {
    let line = document.lines.whole_lines(syntax::TextRange::empty(offset));
    if line.len() > RUN_LINE_REACH.into() || !document.tree.text(line).contains("RUN:") {
        return None;
    }
    let start = offset.checked_sub(RUN_LINE_REACH.into()).unwrap_or_default();
    let command = commands_of(&document.tree.text(syntax::TextRange::new(start, offset))).pop()?;
    let passes = &allowed(document).of_command(&command)?.help(&Cancel::default()).passes;
    (!passes.is_empty()).then(|| ide::completion::passes_among(&document.tree, offset, passes))
}
