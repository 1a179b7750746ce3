//! The requests about dumps, which `docs/protocol.md` describes, and the command that serves clients without them.

use dump::{Diff, Dump, Event, History, Pass, Stages};
use ir::Language;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Position, Range, TextDocumentIdentifier};

use super::{Opened, open};
use crate::child::Children;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::tools;
use crate::testing::Runner;
use crate::tools::Cancel;

pub const COMMAND: &str = "mlir-analyzer.dump";

const NO_OP: &str = "there is no op here; put the cursor on one";

/// The reason why there is no answer is for the user.
type Answer<T> = Result<T, String>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommandParams {
    pub text_document: TextDocumentIdentifier,
    pub position: Position,
    pub show: View,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Diff,
    History,
    Test,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentParams {
    pub text_document: TextDocumentIdentifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HistoryParams {
    pub text_document: TextDocumentIdentifier,
    /// In the document, or in `stage` if there are stages.
    pub position: Position,
    /// Those of a preview of the document, as it was given to the client.
    stages: Option<Vec<Stage>>,
    #[serde(default)]
    stage: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stage {
    name: String,
    text: String,
    #[serde(default)]
    source_map: Vec<Origin>,
}

#[derive(Deserialize)]
struct Origin {
    line: usize,
    range: Range,
}

/// `None` if the document is no dump.
pub fn passes(document: &Snapshot) -> Option<Value> {
    let opened = open(document)?;
    let entry = |pass: &Pass| {
        json!({
            "title": pass.title(),
            "summary": pass.summary(usize::MAX),
            "unchanged": pass.changed_nothing(),
            "range": opened.range(pass.range),
        })
    };
    let passes = opened.dump.passes().iter().filter(|pass| !pass.is_repeated()).map(entry).collect_vec();
    let unchanged = opened.dump.unchanged_runs().into_iter().map(|run| opened.range(opened.extent(run))).collect_vec();
    Some(json!({"version": document.version, "passes": passes, "unchanged": unchanged}))
}

/// Answers about the pass at a position.
fn at_pass<T>(document: &Snapshot, at: Position, answer: impl FnOnce(&Opened, usize) -> Answer<T>) -> Answer<T> {
    let opened = open(document).ok_or("this file is no pass dump: it has no `// -----// IR Dump` line")?;
    answer(&opened, opened.pass_at(at).ok_or("this is before the first pass of the dump")?)
}

fn sides(document: &Snapshot, position: Position) -> Answer<(String, Diff)> {
    at_pass(document, position, |opened, index| {
        let pass = &opened.dump.passes()[index];
        let diff = opened.dump.diff(index).ok_or_else(|| format!("{}: {}", pass.title(), pass.summary(0)))?;
        Ok((pass.title(), diff))
    })
}

pub fn diff(document: &Snapshot, position: Position) -> Answer<Value> {
    let (title, Diff { before, after }) = sides(document, position)?;
    Ok(json!({"title": title, "before": before, "after": after}))
}

/// The pass that the test runs, and its text.
fn extract(document: &Snapshot, position: Position, children: &Children) -> Answer<(Option<String>, String)> {
    let test = at_pass(document, position, |opened, pass| {
        Ok(opened.dump.extract(pass, document.settings.tool_name()).ok_or("there is no IR under this header")?)
    })?;
    let (tools, language) = (tools::allowed(document), Language::of(&document.tree));
    let runner = Runner { children, tools: &tools, language, cancel: &Cancel::default() };
    Ok((test.pass.clone(), runner.with_check_lines(test)))
}

pub fn test(document: &Snapshot, position: Position, children: &Children) -> Answer<Value> {
    extract(document, position, children).map(|(pass, text)| json!({"pass": pass, "text": text}))
}

/// `place` adds where an event is.
fn history_as_json(dump: &Dump, history: &History, place: impl Fn(&Event, &mut Value)) -> Value {
    let event = |event: &Event| {
        let pass = event.pass.map(|pass| dump.passes()[pass].header.pass());
        let mut value = json!({"kind": event.kind.name(), "text": event.text, "guess": event.is_guess, "pass": pass});
        place(event, &mut value);
        value
    };
    json!({"title": history.title(), "events": history.events.iter().map(event).collect_vec()})
}

pub fn history(document: &Snapshot, params: &HistoryParams) -> Answer<Value> {
    let position = params.position;
    if let Some(stages) = &params.stages {
        return history_in_stages(document, stages, params.stage, position.line as usize).ok_or_else(|| NO_OP.into());
    }
    at_pass(document, position, |opened, _| {
        let history = opened.dump.history(opened.offset(position)).ok_or(NO_OP)?;
        Ok(history_as_json(&opened.dump, &history, |event, value| {
            value["position"] = json!(opened.range(event.range).start);
            value["header"] = json!(event.pass.map(|pass| opened.range(opened.dump.passes()[pass].header_range).start));
        }))
    })
}

fn history_in_stages(document: &Snapshot, stages: &[Stage], stage: usize, line: usize) -> Option<Value> {
    let origin =
        |Origin { line, range }: &Origin| (*line, u64::from(range.start.line) << 32 | u64::from(range.start.character));
    let stages = stages.iter().map(|stage| dump::Stage {
        name: &stage.name,
        text: &stage.text,
        origins: stage.source_map.iter().map(origin).collect(),
    });
    let stages = Stages::new(Language::of(&document.tree), &stages.collect_vec(), stage, line)?;
    let history = stages.dump.history(stages.offset(stage, line)?)?;
    Some(history_as_json(&stages.dump, &history, |event, value| {
        let (stage, line) = stages.line(event.range.start());
        value["stage"] = stage.into();
        value["position"] = json!(Position::new(line.unwrap_or(0) as u32, 0));
    }))
}

/// What the command shows, as a title, the extension of a file, and its text.
pub fn as_file(
    document: &Snapshot,
    params: &CommandParams,
    children: &Children,
) -> Answer<(String, &'static str, String)> {
    match params.show {
        View::Diff => {
            let (title, diff) = sides(document, params.position)?;
            let changes = crate::diff::unified(&title, &diff.before, &diff.after);
            let text = if changes.is_empty() { format!("{title} changed no op\n") } else { changes };
            Ok((title, "diff", text))
        }
        View::Test => extract(document, params.position, children)
            .map(|(pass, text)| (pass.unwrap_or("test".into()), "mlir", text)),
        View::History => at_pass(document, params.position, |opened, _| {
            let history = opened.dump.history(opened.offset(params.position)).ok_or(NO_OP)?;
            let line = |event: &Event| opened.range(event.range).start.line + 1;
            let rows = history.events.iter().map(|event| format!("line {}: {}\n", line(event), event.text)).join("");
            Ok((history.title(), "txt", format!("{}\n{rows}", history.title())))
        }),
    }
}
