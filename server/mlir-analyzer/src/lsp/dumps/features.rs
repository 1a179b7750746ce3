//! The lenses, actions, folds and outline of a dump.

use std::ops::Range as Span;

use analysis::Diagnostic;
use analysis::rules::UNREADABLE_FILE;
use dump::{Pass, When, noise};
use ide::outline::{Symbol, SymbolKind};
use itertools::Itertools;
use serde_json::json;
use syntax::TextRange;
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, CodeLens, Command, FoldingRange, FoldingRangeKind, Position, TextDocumentIdentifier,
    TextEdit,
};

use super::requests::{COMMAND, CommandParams, View};
use super::{Opened, open};
use crate::lsp::diagnostics;
use crate::lsp::snapshot::Snapshot;

/// How many kinds of added ops, and of removed ones, fit in a lens.
const SHOWN_COUNTS: usize = 3;

/// A shorter run of passes that changed nothing gets no entry of its own in the outline.
const MIN_GROUP: usize = 3;

const EXTRACT: &str = "Extract as a test";

fn command(document: &Snapshot, title: &str, position: Position, show: View) -> Command {
    let params = CommandParams { text_document: TextDocumentIdentifier::new(document.uri.clone()), position, show };
    // VS Code would draw `$(name)` in an op's name as an icon.
    Command::new(title.replace("$(", "$ ("), COMMAND.into(), Some(vec![json!(params)]))
}

/// A pass that is printed both before and after counts once.
fn nothing_changed(passes: &[Pass]) -> Option<String> {
    let count = passes.iter().filter(|pass| !pass.is_repeated()).count();
    (count > 1).then(|| format!("{count} passes changed nothing"))
}

pub fn lenses(document: &Snapshot) -> Vec<CodeLens> {
    let Some(opened) = (document.settings.code_lens != Some(false)).then(|| open(document)).flatten() else {
        return Vec::new();
    };
    let passes = opened.dump.passes();
    let mut titles = passes.iter().map(|pass| pass.summary(SHOWN_COUNTS)).collect_vec();
    // The first header of a run stays in sight when the run is folded.
    for run in opened.dump.unchanged_runs() {
        let first = run.start;
        nothing_changed(&passes[run]).into_iter().for_each(|all| titles[first] = format!("no change ({all})"));
    }
    let of_pass = |(pass, title): (&Pass, String)| {
        let range = opened.range(pass.header_range);
        let diff = match pass.change {
            Some(_) => command(document, &title, range.start, View::Diff),
            None => Command::new(title, String::new(), None),
        };
        let test = (!pass.subject.is_empty()).then(|| command(document, EXTRACT, range.start, View::Test));
        [diff].into_iter().chain(test).map(move |command| CodeLens { range, command: Some(command), data: None })
    };
    passes.iter().zip(titles).flat_map(of_pass).collect()
}

/// `published` are the document's diagnostics.
pub fn actions(document: &Snapshot, position: Position, published: &[Diagnostic]) -> Vec<CodeAction> {
    let is_here =
        |it: &&Diagnostic| it.rule == &UNREADABLE_FILE && document.lines.range(it.range).start.line == position.line;
    let mut actions = published.iter().filter(is_here).filter_map(|it| remove_noise(document, it)).collect_vec();
    let Some(opened) = open(document) else { return actions };
    let Some(pass) = opened.pass_at(position).map(|pass| &opened.dump.passes()[pass]) else { return actions };
    let offers = [
        (opened.dump.has_op_at(opened.offset(position)), "Show the history of this op", View::History),
        (pass.change.is_some(), "Show what this pass changed", View::Diff),
        (!pass.subject.is_empty(), EXTRACT, View::Test),
    ];
    actions.extend(offers.into_iter().filter(|(applies, ..)| *applies).map(|(_, title, show)| CodeAction {
        title: title.into(),
        command: Some(command(document, title, position, show)),
        ..CodeAction::default()
    }));
    actions
}

fn remove_noise(document: &Snapshot, diagnostic: &Diagnostic) -> Option<CodeAction> {
    let title = noise::find(&document.tree)?.kind.remedy()?;
    let edit = TextEdit::new(document.lines.range(document.tree.range()), noise::clean(&document.lines.text()).into());
    Some(CodeAction {
        title: title.into(),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![diagnostics::convert(document, diagnostic)]),
        is_preferred: Some(true),
        edit: Some(document.workspace_edit(vec![edit])),
        ..CodeAction::default()
    })
}

impl Opened {
    /// From the first header to the end of the last IR.
    pub(super) fn extent(&self, run: Span<usize>) -> TextRange {
        self.dump.passes()[run.start].range.cover(self.dump.passes()[run.end - 1].range)
    }
}

/// Adds a fold for each run of passes that changed nothing. If the client takes only so many, the passes come first.
pub fn folds(document: &Snapshot, mut others: Vec<FoldingRange>) -> Vec<FoldingRange> {
    let Some(opened) = open(document) else { return others };
    let single = (0..opened.dump.passes().len()).map(|pass| pass..pass + 1);
    let lines = opened.dump.unchanged_runs().into_iter().chain(single).map(|run| opened.range(opened.extent(run)));
    let client = document.client_says(|it| it.folding_range.as_ref());
    let kinds = client.and_then(|it| it.folding_range_kind.as_ref()?.value_set.as_ref());
    let kind = Some(FoldingRangeKind::Region).filter(|kind| kinds.is_none_or(|kinds| kinds.contains(kind)));
    let own = lines.filter(|lines| lines.start.line < lines.end.line).map(|lines| FoldingRange {
        start_line: lines.start.line,
        end_line: lines.end.line,
        kind: kind.clone(),
        ..FoldingRange::default()
    });
    others.retain(|_| !opened.is_cleaned);
    others.sort_by_key(|fold| std::cmp::Reverse(fold.end_line - fold.start_line));
    let limit = client.and_then(|it| it.range_limit).map_or(usize::MAX, |limit| limit as usize);
    own.chain(others).unique_by(|fold| fold.start_line).take(limit).sorted_by_key(|fold| fold.start_line).collect()
}

/// One entry for each header, with the ranges of the document. `None` if there are not several.
pub fn outline(document: &Snapshot) -> Option<Vec<Symbol>> {
    let opened = open(document).filter(|opened| opened.dump.passes().len() > 1)?;
    let passes = opened.dump.passes();
    let in_document = |range| document.lines.text_range(opened.range(range));
    let entry = |run: Span<usize>, name, detail, children| Symbol {
        name,
        detail,
        kind: SymbolKind::Piece,
        name_range: in_document(passes[run.start].header_range),
        range: in_document(opened.extent(run)),
        children,
    };
    let of_pass = |index: usize| {
        let pass = &passes[index];
        let side = if pass.header.when == When::Before { "Before" } else { "After" };
        entry(index..index + 1, format!("{side} {}", pass.title()), pass.summary(SHOWN_COUNTS), Vec::new())
    };
    let (mut symbols, mut next) = (Vec::new(), 0);
    for run in opened.dump.unchanged_runs().into_iter().filter(|run| run.len() >= MIN_GROUP) {
        let Some(name) = nothing_changed(&passes[run.clone()]) else { continue };
        symbols.extend((std::mem::replace(&mut next, run.end)..run.start).map(of_pass));
        symbols.push(entry(run.clone(), name, String::new(), run.map(of_pass).collect()));
    }
    symbols.extend((next..passes.len()).map(of_pass));
    Some(symbols)
}
