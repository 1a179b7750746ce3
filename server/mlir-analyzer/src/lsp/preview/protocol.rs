//! The JSON of `mlir-analyzer/preview`, which `docs/protocol.md` describes.

use ide::previews;
use rules::preview::{Choice, Scope, Timeline};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tower_lsp_server::ls_types::{Position, TextDocumentIdentifier};

use crate::lsp::snapshot::Snapshot;
use crate::preview::{Query, Rendering, Stage, timeline_json};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub text_document: TextDocumentIdentifier,
    pub position: Position,
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    /// All other keys. Those that are the id of a choice set it.
    #[serde(flatten)]
    pub choices: Map<String, Value>,
}

pub fn result(document: &Snapshot, query: &Query, rendering: Rendering) -> Value {
    let choices: Vec<&Choice> = rendering.choices.iter().map(|(choice, _)| *choice).collect();
    let mut result = json!({
        "version": document.version,
        "target": query.preview.id,
        "view": query.preview.view,
        "title": rendering.title,
        "scope": query.scope,
        "range": document.lines.range(rendering.range),
        "anchor": document.lines.position(previews::anchor(&document.tree, query.offset)),
        "choices": choices,
        "defaultStage": rendering.default_stage,
    });
    result["stages"] = rendering.stages.into_iter().map(|it| stage(document, it)).collect();
    for (choice, value) in rendering.choices {
        value.into_iter().for_each(|value| result[choice.id] = value.into());
    }
    if let Some(refusal) = rendering.refusal {
        result["refusal"] = json!({
            "message": refusal.message,
            "range": document.lines.range(refusal.range),
            "broken": refusal.is_broken,
            "late": rendering.is_refusal_late,
            "upstream": query.is_upstream() && !refusal.is_broken,
        });
    }
    if let Some(it) = &rendering.timeline {
        result["timeline"] = timeline(document, it);
    }
    result
}

fn stage(document: &Snapshot, stage: Stage) -> Value {
    let origin = |(line, range)| json!({"line": line, "range": document.lines.range(range)});
    let mut value = json!({"name": stage.name, "language": stage.language, "unchanged": stage.unchanged});
    stage.syntax.into_iter().for_each(|syntax| value["syntax"] = syntax.into());
    value["text"] = stage.text.into();
    value["sourceMap"] = stage.source_map.into_iter().map(origin).collect();
    value
}

fn timeline(document: &Snapshot, timeline: &Timeline) -> Value {
    timeline_json(timeline, |name| json!(document.lines.range(document.tree.item_at(name.start()).range())))
}
