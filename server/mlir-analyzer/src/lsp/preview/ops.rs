//! The ops that can be previewed alone: their list for plugins, and their buttons for any client.

use ide::previews::{self, MAX_LISTED_OPS, PreviewableOp};
use rules::preview::Scope;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use syntax::{TextRange, TextSize};
use tower_lsp_server::ls_types::{
    CodeLens, Command, InlayHint, InlayHintLabel, InlayHintLabelPart, Position, Range, TextDocumentIdentifier,
};

use crate::lsp::snapshot::Snapshot;
use crate::workspace::settings::OpButtons;

/// Those of `mlir-analyzer/previewable`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub text_document: TextDocumentIdentifier,
    range: Option<Range>,
    position: Option<Position>,
}

pub fn list(document: &Snapshot, params: &Params) -> Value {
    let (tree, lines) = (&document.tree, &document.lines);
    let of_function = params.position.map(|position| previews::function_at(tree, lines.offset(position)));
    let range = params.range.map(|range| lines.text_range(range)).or(of_function).unwrap_or(tree.range());
    let found = previews::previewable_in(tree, range);
    let entry = |PreviewableOp { op, preview, is_own }: &PreviewableOp| {
        json!({
            "range": lines.range(op.range()),
            "position": lines.position(op.name_range().start()),
            "anchor": lines.position(previews::header(op).end()),
            "name": op.name(),
            "target": preview.id,
            "own": is_own,
        })
    };
    let ops: Value = found.iter().take(MAX_LISTED_OPS).map(entry).collect();
    json!({"version": document.version, "truncated": found.len() > MAX_LISTED_OPS, "ops": ops})
}

/// For the code actions at the cursor.
pub fn command_at(document: &Snapshot, offset: TextSize) -> Option<Command> {
    let found = previews::previewable(previews::op_at(&document.tree, offset));
    let found = found.filter(|_| previews::run_line_at(&document.tree, offset).is_none())?;
    Some(command(document, &found, &format!("this op ({})", found.preview.title)))
}

pub fn lenses(document: &Snapshot) -> impl Iterator<Item = CodeLens> {
    with_button(document, OpButtons::Lens, document.tree.range()).map(move |found| CodeLens {
        range: document.lines.range(found.op.name_range()),
        command: Some(command(document, &found, found.op.name())),
        data: None,
    })
}

pub fn hints(document: &Snapshot, range: TextRange) -> impl Iterator<Item = InlayHint> {
    let in_range = with_button(document, OpButtons::Hint, range);
    in_range.filter(move |found| range.contains_inclusive(previews::header(&found.op).end())).map(move |found| {
        let command = Some(command(document, &found, found.op.name()));
        let label = InlayHintLabelPart { value: "▸ preview".into(), command, ..InlayHintLabelPart::default() };
        InlayHint {
            position: document.lines.position(previews::header(&found.op).end()),
            label: InlayHintLabel::LabelParts(vec![label]),
            kind: None,
            text_edits: None,
            tooltip: None,
            padding_left: Some(true),
            padding_right: None,
            data: None,
        }
    })
}

fn with_button(document: &Snapshot, kind: OpButtons, range: TextRange) -> impl Iterator<Item = PreviewableOp> + use<> {
    let is_wanted = document.settings.op_buttons == Some(kind);
    let found = if is_wanted { previews::previewable_in(&document.tree, range) } else { Vec::new() };
    found.into_iter().filter(|found| found.is_own)
}

fn command(document: &Snapshot, found: &PreviewableOp, title: &str) -> Command {
    super::command(document, found.op.name_range().start(), found.preview, Some(Scope::Op), Map::new(), title)
}
