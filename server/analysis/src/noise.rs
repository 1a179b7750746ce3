//! Text from a terminal or a build log gets one message that names the cause, in place of an error on each line.

use rules::Finding;
use syntax::{TextSize, Tree};

use crate::diagnostic::Diagnostic;
use crate::edit::Edit;
use crate::rules::UNREADABLE_FILE;

/// Noise is pasted, never typed, so a shorter edit needs no search for it.
const PASTED: TextSize = TextSize::new(64);

pub(crate) fn find(tree: &Tree) -> Option<Diagnostic> {
    let noise = dump::noise::find(tree)?;
    Some(Finding::new(&UNREADABLE_FILE, noise.range, noise.kind.message()).into())
}

pub(crate) fn after_edit(had_noise: bool, tree: &Tree, edit: Edit) -> Option<Diagnostic> {
    (had_noise || edit.inserted_len >= PASTED).then(|| find(tree))?
}
