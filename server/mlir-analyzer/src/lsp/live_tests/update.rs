//! The actions that write and mend CHECK lines. Listing them runs nothing, and the user sees a change before it is made.

use std::time::Duration;

use check_writer::{Offer, Update};
use ir::Language;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use similar::{ChangeTag, DiffTag, TextDiff};
use syntax::{TextRange, TextSize};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use super::{LiveTests, ask_for_tools};
use crate::lsp::answer::{argument_of, failed, in_background, not_open};
use crate::lsp::snapshot::{Snapshot, path_of};
use crate::lsp::tools;
use crate::testing::Runner;
use crate::tools::Cancel;

pub const COMMAND: &str = "mlir-analyzer.updateChecks";

/// A question has room for so much of a change.
const SHOWN_LINES: usize = 20;
const SHOWN_LINE_BYTES: usize = 160;

/// After this long, the search settles for a longer diff.
const PATIENCE: Duration = Duration::from_secs(2);

const APPLY: &str = "Apply";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: TextDocumentIdentifier,
    /// In the function that is to get lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<Position>,
}

pub fn actions(document: &Snapshot, offset: TextSize, context: &CodeActionContext) -> Vec<CodeAction> {
    let code = Some(NumberOrString::String("test-failure".into()));
    let failures = context.diagnostics.iter().filter(|it| it.code == code).cloned().collect_vec();
    let action = |offer: Offer| {
        let (title, position) = match offer {
            Offer::WriteAll => ("Write CHECK lines for this file".into(), None),
            Offer::Mend => ("Update the CHECK lines that fail".into(), None),
            Offer::Write(function) => (
                format!("Write CHECK lines for `@{}`", function.name),
                Some(document.lines.position(function.range.start())),
            ),
        };
        let params = Params { text_document: TextDocumentIdentifier::new(document.uri.clone()), position };
        let is_fix = position.is_none() && !failures.is_empty();
        CodeAction {
            kind: Some(if is_fix { CodeActionKind::QUICKFIX } else { CodeActionKind::REFACTOR_REWRITE }),
            diagnostics: is_fix.then(|| failures.clone()),
            command: Some(Command::new(title.clone(), COMMAND.into(), Some(vec![json!(params)]))),
            title,
            ..CodeAction::default()
        }
    };
    check_writer::offers(&document.tree, offset).into_iter().map(action).collect()
}

impl LiveTests {
    pub async fn update_checks(&self, command: &ExecuteCommandParams) -> Result<()> {
        let params: Params = argument_of(command)?;
        let document = self.documents.get(&params.text_document.uri).ok_or_else(not_open)?;
        let update = match ask_for_tools(&document, None).await {
            Some((_, reason)) => Err(reason),
            None => self.work_out(&document, params.position).await?,
        };
        let Update { text, left } =
            update.unwrap_or_else(|reason| Update { text: document.lines.text(), left: vec![reason] });
        let is_unchanged = text == document.lines.text();
        match (left.first(), is_unchanged) {
            (None, true) => document.editor.inform("The test passes as it is."),
            (Some(reason), true) => document.editor.warn(&format!("The CHECK lines are not updated: {reason}.")),
            (Some(reason), false) => document.editor.warn(&format!("The test will still fail: {reason}.")),
            (None, false) => {}
        }
        if is_unchanged { Ok(()) } else { self.propose(&document, &text).await }
    }

    async fn work_out(
        &self,
        document: &Snapshot,
        position: Option<Position>,
    ) -> Result<std::result::Result<Update, String>> {
        let (document, children, cancel) = (document.clone(), self.children.clone(), Cancel::default());
        let (_progress, _ends_with_the_request) =
            (document.editor.progress("Updating the CHECK lines"), cancel.on_drop());
        in_background(move || {
            let (path, language) =
                (path_of(&document.uri).unwrap_or_else(|| "untitled.mlir".into()), Language::of(&document.tree));
            let around = |position| {
                let mut ranges = check_writer::functions(&document.tree).into_iter().map(|function| function.range);
                ranges.find(|range| range.contains(document.lines.offset(position))).map(TextRange::start)
            };
            let chosen = position.map(|position| around(position).ok_or("there is no function here")).transpose()?;
            let runner = Runner { children: &children, tools: &tools::allowed(&document), language, cancel: &cancel };
            runner.update(&path, &document.lines.text(), chosen.as_slice())
        })
        .await
    }

    /// The client asks the user where it can, with a preview of its own. Otherwise the server does.
    async fn propose(&self, document: &Snapshot, new: &str) -> Result<()> {
        let (edits, shown) = changes(document, new);
        let (client, workspace) = (&document.editor.client, document.editor.capabilities().workspace.as_ref());
        let edit = match workspace.and_then(|it| it.workspace_edit.as_ref()?.change_annotation_support.as_ref()) {
            Some(_) => to_be_confirmed(document, edits, shown),
            None => {
                let question = format!("Change the CHECK lines? {shown}");
                if document.editor.ask(&question, &[APPLY, "Cancel"]).await? != Some(APPLY) {
                    return Ok(());
                }
                document.workspace_edit(edits)
            }
        };
        if self.documents.get(&document.uri).is_none_or(|now| now.version != document.version) {
            return Err(failed("the text has changed since the test was run".into()));
        }
        client.apply_edit(edit).await.map(drop)
    }
}

/// The edits, by whole lines, and the start of a diff.
fn changes(document: &Snapshot, new: &str) -> (Vec<TextEdit>, String) {
    let old = document.lines.text();
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old.as_str(), new);
    let starts = lit::line_starts(&old);
    let start = |line: usize| syntax::size(starts.get(line).copied().unwrap_or(old.len()));
    let edit = |(_, from, to): (DiffTag, std::ops::Range<usize>, std::ops::Range<usize>)| {
        TextEdit::new(
            document.lines.range(TextRange::new(start(from.start), start(from.end))),
            diff.new_slices()[to].concat(),
        )
    };
    let edits = diff.ops().iter().map(|op| op.as_tag_tuple()).filter(|op| op.0 != DiffTag::Equal).map(edit).collect();
    let changed = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal).collect_vec();
    let added = changed.iter().filter(|change| change.tag() == ChangeTag::Insert).count();
    let mut shown = format!("+{added} -{} lines", changed.len() - added);
    for change in changed.iter().take(SHOWN_LINES) {
        let line = change.value().trim();
        shown += &format!("\n{} {}", change.tag(), &line[..line.floor_char_boundary(SHOWN_LINE_BYTES)]);
    }
    (edits, if changed.len() > SHOWN_LINES { shown + "\n..." } else { shown })
}

fn to_be_confirmed(document: &Snapshot, edits: Vec<TextEdit>, description: String) -> WorkspaceEdit {
    let id = String::from("checks");
    let annotation = ChangeAnnotation {
        label: "CHECK lines".into(),
        needs_confirmation: Some(true),
        description: Some(description),
    };
    let annotated = |text_edit| OneOf::Right(AnnotatedTextEdit { text_edit, annotation_id: id.clone() });
    let text_document = OptionalVersionedTextDocumentIdentifier::new(document.uri.clone(), document.version);
    let change = TextDocumentEdit { text_document, edits: edits.into_iter().map(annotated).collect() };
    WorkspaceEdit {
        document_changes: Some(DocumentChanges::Edits(vec![change])),
        change_annotations: Some([(id, annotation)].into()),
        ..WorkspaceEdit::default()
    }
}
