//! Previews: their announcement, the request of our own plugins, and the command that serves any other client.

pub mod file;
pub mod ops;
pub mod protocol;

use ide::previews::{self, PIPELINE};
use ir::Language;
use itertools::Itertools;
use rules::preview::{Chosen, Preview, Scope};
use serde_json::{Map, Value, json};
use syntax::TextSize;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Command, TextDocumentIdentifier};

use self::protocol::Params;
use super::snapshot::Snapshot;
use crate::child::Children;
use crate::preview::{self, Query, Rendering};
use crate::tools::Cancel;

pub const COMMAND: &str = "mlir-analyzer.preview";

/// The list from which a plugin builds its menus.
pub fn announcement(language: &Language) -> Value {
    let entry = |it: &Preview| json!({"target": it.id, "title": it.title, "place": it.place, "view": it.view, "choices": it.choices});
    previews::all(language).map(entry).collect()
}

/// One command for each way to show `previews` at `offset`, with titles that start with `Preview: `.
pub fn commands(document: &Snapshot, offset: TextSize, previews: &[&'static Preview]) -> Vec<Command> {
    let command = |preview: &Preview, choices, title: &str| command(document, offset, preview, None, choices, title);
    let ways = |preview: &&'static Preview| {
        let Some(choice) = preview.choices.iter().find(|choice| choice.has_action_per_value) else {
            let title = if preview.id == PIPELINE.id { "this RUN line, pass by pass" } else { preview.title };
            return vec![command(preview, Map::new(), title)];
        };
        let setting = preview::setting(&document.settings, choice);
        let values = choice.values.iter().sorted_by_key(|value| Some(value.id) != setting.as_deref());
        let only = |value: &str| Map::from_iter([(choice.id.into(), value.into())]);
        values.map(|value| command(preview, only(value.id), &format!("{} ({})", preview.title, value.title))).collect()
    };
    previews.iter().flat_map(ways).collect()
}

fn command(
    document: &Snapshot,
    offset: TextSize,
    preview: &Preview,
    scope: Option<Scope>,
    choices: Map<String, Value>,
    title: &str,
) -> Command {
    let params = Params {
        text_document: TextDocumentIdentifier::new(document.uri.clone()),
        position: document.lines.position(offset),
        target: Some(preview.id.into()),
        scope,
        pipeline: None,
        choices,
    };
    Command::new(format!("Preview: {title}"), COMMAND.into(), Some(vec![json!(params)]))
}

/// `None` if there is nothing of the kind to preview at the position.
pub fn render(
    document: &Snapshot,
    params: Params,
    children: &Children,
    cancel: Cancel,
) -> Result<Option<(Query, Rendering)>> {
    let _progress = document.editor.progress("Lowering");
    let Some(query) = query(document, params, cancel).map_err(Error::invalid_params)? else { return Ok(None) };
    Ok(preview::render(&document.tree, &query, &document.settings, children).map(|rendering| (query, rendering)))
}

fn query(document: &Snapshot, params: Params, cancel: Cancel) -> std::result::Result<Option<Query>, String> {
    let (language, offset) = (Language::of(&document.tree), document.lines.offset(params.position));
    let mut chosen = Chosen::new();
    for choice in previews::choices(language) {
        if let Some(value) = params.choices.get(choice.id).filter(|value| !value.is_null()) {
            let value = value.as_str().map_or_else(|| value.to_string(), String::from);
            chosen.extend([previews::choose(language, choice.id, &value)?]);
        }
    }
    let preview = match &params.target {
        Some(id) => Some(previews::named(language, id)?),
        None if params.pipeline.is_some() => Some(&PIPELINE),
        None => previews::offered_at(&document.tree, offset).first().copied(),
    };
    let (scope, pipeline) = (params.scope.unwrap_or_default(), params.pipeline);
    let tools = super::tools::allowed(document);
    Ok(preview.map(|preview| Query { preview, offset, scope, chosen, pipeline, tools, cancel }))
}
