//! Asks the user whether a program of the project may run.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lit::Command;

use super::consent::Place;
use crate::lsp::editor::Editor;
use crate::lsp::snapshot::Snapshot;
use crate::tools::{Tools, commands_of, find};

const YES: &str = "Allow";
const LATER: &str = "Not now";
const NEVER: &str = "Never";

/// A run of many tests would otherwise ask for each.
const REST_AFTER_NO: Duration = Duration::from_secs(60);

/// Offers one tool that the document is for, unless the user has been asked about it before.
pub(super) fn offer(document: &Snapshot, place: &Place, allowed: &Tools) {
    let consent = &document.editor.tools;
    if !consent.is_workspace_trusted() {
        return;
    }
    let commands = if document.lines.may_contain("RUN:") { commands_of(&document.lines.text()) } else { Vec::new() };
    let is_served = |program: &PathBuf| allowed.named(&program.to_string_lossy()).is_some_and(|it| it.path().exists());
    // The linked MLIR stands for an `mlir-opt` that is not the project's own.
    let is_ordinary = |program: &PathBuf| {
        find::is_named(program, "mlir-opt")
            && !place.listed.contains(program)
            && program.file_name().and_then(|name| find::on_path(name.as_ref())).as_ref() == Some(program)
            && !program.starts_with(&place.project)
    };
    let mut programs = place.programs_of(&commands);
    if programs.is_empty() && !commands.iter().any(Command::is_opt) && !place.listed.iter().any(is_served) {
        programs.clone_from(&place.listed);
    }
    let answers = consent.answers();
    let is_answered = |program: &PathBuf| answers.iter().any(|answer| answer.is_about(&place.project, program));
    let program = programs.into_iter().find(|it| !is_served(it) && !is_ordinary(it) && !is_answered(it));
    if let Some(program) = program.filter(|it| consent.state().offered.insert((place.project.clone(), it.clone()))) {
        let (editor, project) = (document.editor.clone(), place.project.clone());
        consent.runtime.spawn(async move { ask(&editor, &project, &program).await });
    }
}

/// Asks also after "not now", since the user has started something that needs the program.
pub(super) async fn demand(editor: &Editor, place: &Place, program: &Path) {
    let is_refused = editor.tools.answers().iter().any(|answer| answer.is_about(&place.project, program));
    let is_resting = editor.tools.state().declined.get(program).is_some_and(|when| when.elapsed() < REST_AFTER_NO);
    if !is_refused && !is_resting && !ask(editor, &place.project, program).await {
        editor.tools.state().declined.insert(program.into(), Instant::now());
    }
}

/// Whether the path reads as itself in a message. VS Code would make a link of `[text](command:...)`.
pub(super) fn is_plain(path: &Path) -> bool {
    let is_plain = |next: char| next == ' ' || next.is_ascii_graphic() || !next.is_ascii() && is_visible(next);
    path.to_str().is_some_and(|text| text.chars().all(is_plain) && !text.contains("]("))
}

/// Not a control character, a line break or a change of the writing direction.
fn is_visible(character: char) -> bool {
    !character.is_control()
        && !matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

/// Tells whether the answer was yes.
async fn ask(editor: &Editor, project: &Path, program: &Path) -> bool {
    let target = || program.canonicalize().ok();
    let Some(shown) = target().filter(|target| [project, program, target].into_iter().all(is_plain)) else {
        return false;
    };
    let link = if shown == program { String::new() } else { format!(" (a link to {})", shown.display()) };
    let message = format!(
        "Allow {}{link} to run, with your rights, on the MLIR files of {}? It would verify them as you type, and run their passes.",
        program.display(),
        project.display()
    );
    let allowed = match editor.ask(&message, &[YES, LATER, NEVER]).await.ok().flatten() {
        // A question may stay open for long.
        Some(YES) if target() == Some(shown) => true,
        Some(NEVER) => false,
        _ => return false,
    };
    if let Err(error) = editor.tools.record(project, program, Some(allowed)) {
        editor.warn(&format!("Your answer holds only until the server ends: {error:#}"));
    }
    allowed
}
