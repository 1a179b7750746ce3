//! Code actions: fixes, rewrites and previews.

use ide::previews;
use rules::Fix;
use serde::{Deserialize, Serialize};
use serde_json::json;
use syntax::TextSize;
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionDisabled, CodeActionKind, CodeActionOrCommand, CodeActionParams, Position, TextEdit, Uri,
};

use super::snapshot::Snapshot;
use super::{diagnostics, live_tests, preview};

/// A selection of a whole file could otherwise ask for thousands of searches for a nearest name.
const MAX_DIAGNOSTICS: usize = 20;

pub fn at(document: &Snapshot, params: &CodeActionParams, mlir: &dyn analysis::Mlir) -> Vec<CodeActionOrCommand> {
    let range = document.lines.text_range(params.range);
    let mut previews = preview::commands(document, range.start(), &previews::offered_at(&document.tree, range.start()));
    previews.splice(0..0, preview::ops::command_at(document, range.start()));
    let checks = live_tests::actions(document, range.start(), &params.context);
    if document.client_says(|it| it.code_action.as_ref()?.code_action_literal_support.as_ref()).is_none() {
        let checks = checks.into_iter().filter_map(|action| action.command);
        return previews.into_iter().chain(checks).map(CodeActionOrCommand::Command).collect();
    }

    let mut actions = Vec::new();
    let published = document.diagnostics();
    // Some clients send the cursor as the range, and the diagnostics of its whole line as the context.
    let asked_about = |range| params.context.diagnostics.iter().any(|it| it.range == document.lines.range(range));
    let near = published.iter().filter(|it| it.range.intersect(range).is_some() || asked_about(it.range));
    for diagnostic in near.take(MAX_DIAGNOSTICS) {
        let (fixes, mending) = ide::actions::fixes(&document.tree, diagnostic, mlir);
        actions.extend(fixes.into_iter().enumerate().map(|(index, fix)| CodeAction {
            diagnostics: Some(vec![diagnostics::convert(document, diagnostic)]),
            is_preferred: (index == 0 && mending > 0 && fix.is_safe()).then_some(true),
            ..edit_action(document, fix, CodeActionKind::QUICKFIX)
        }));
    }
    actions.extend(previews.into_iter().map(|it| CodeAction {
        title: it.title.clone(),
        command: Some(it),
        ..CodeAction::default()
    }));
    actions.extend(super::dumps::actions(document, params.range.start, &published));
    actions.extend(rewrites(document, range.start()).chain(checks));

    let is_wanted = |action: &CodeAction| {
        let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
        params.context.only.as_ref().is_none_or(|only| only.iter().any(|wanted| is_of_kind(kind, wanted.as_str())))
    };
    actions.into_iter().filter(is_wanted).map(CodeActionOrCommand::CodeAction).collect()
}

/// Kinds form a tree, with dots between its levels and the empty kind at its root.
fn is_of_kind(kind: &str, wanted: &str) -> bool {
    wanted.is_empty() || kind.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// What a listed rewrite carries, by which it is found again when the user has picked it.
#[derive(Serialize, Deserialize)]
pub struct Deferred {
    pub uri: Uri,
    version: i32,
    position: Position,
}

/// A rewrite that cannot be made is listed with its reason, for clients that can show one.
fn rewrites(document: &Snapshot, offset: TextSize) -> impl Iterator<Item = CodeAction> {
    let shows_reasons = document.client_supports(|it| it.code_action.as_ref()?.disabled_support);
    ide::actions::rewrites(&document.tree, offset).into_iter().filter_map(move |rewrite| {
        let kind = CodeActionKind::REFACTOR_REWRITE;
        let listed = CodeAction { title: rewrite.title.clone(), kind: Some(kind.clone()), ..CodeAction::default() };
        if rewrite.is_deferred && document.editor.resolves_edits() {
            let (uri, version) = (document.uri.clone(), document.version);
            let data = json!(Deferred { uri, version, position: document.lines.position(offset) });
            return Some(CodeAction { data: Some(data), ..listed });
        }
        match ide::actions::build(&document.tree, rewrite) {
            Ok(fix) => Some(edit_action(document, fix, kind)),
            Err(reason) => {
                shows_reasons.then_some(CodeAction { disabled: Some(CodeActionDisabled { reason }), ..listed })
            }
        }
    })
}

/// The action with its edit, or the reason why it has none.
pub fn resolve(document: &Snapshot, deferred: &Deferred, title: &str) -> Result<CodeAction, String> {
    let offset = Some(document.lines.offset(deferred.position)).filter(|_| deferred.version == document.version);
    let mut rewrites = offset.into_iter().flat_map(|offset| ide::actions::rewrites(&document.tree, offset));
    let rewrite = rewrites.find(|it| it.title == title).ok_or("the text has changed since this action was offered")?;
    Ok(edit_action(document, ide::actions::build(&document.tree, rewrite)?, CodeActionKind::REFACTOR_REWRITE))
}

fn edit_action(document: &Snapshot, fix: Fix, kind: CodeActionKind) -> CodeAction {
    let edit = |(range, text): (_, String)| {
        TextEdit::new(document.lines.range(range), text.replace("\r\n", "\n").replace('\n', document.lines.newline()))
    };
    let edit = document.workspace_edit(fix.edits.into_iter().map(edit).collect());
    CodeAction { title: fix.title, kind: Some(kind), edit: Some(edit), ..CodeAction::default() }
}
