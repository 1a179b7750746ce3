//! Rename and formatting.

use ide::rename::Refusal;
use syntax::{TextRange, TextSize};
use tower_lsp_server::ls_types::{Position, PrepareRenameResponse, Range, TextEdit, WorkspaceEdit};

use super::Snapshot;

fn text_edits(document: &Snapshot, edits: Vec<(TextRange, String)>) -> Vec<TextEdit> {
    edits.into_iter().map(|(range, text)| TextEdit::new(document.lines.range(range), text)).collect()
}

pub fn prepare_rename(document: &Snapshot, offset: TextSize) -> Option<Result<PrepareRenameResponse, Refusal>> {
    Some(ide::rename::prepare(&document.tree, offset)?.map(|it| PrepareRenameResponse::Range(document.lines.range(it))))
}

pub fn rename(document: &Snapshot, offset: TextSize, name: &str) -> Result<WorkspaceEdit, Refusal> {
    Ok(document.workspace_edit(text_edits(document, ide::rename::rename(&document.tree, offset, name)?)))
}

/// The client's options are ignored, so that the editor and `mlir-analyzer fmt` agree.
pub fn format(document: &Snapshot) -> Option<Vec<TextEdit>> {
    Some(text_edits(document, ide::formatting::format(&document.tree, document.tree.range())))
}

/// Formats every line that the range has a part of.
pub fn format_range(document: &Snapshot, Range { start, end }: Range) -> Option<Vec<TextEdit>> {
    let end = if end.character == 0 && end.line > start.line { end } else { Position::new(end.line, u32::MAX) };
    let lines = document.lines.text_range(Range::new(Position::new(start.line, 0), end));
    Some(text_edits(document, ide::formatting::format(&document.tree, lines)))
}
