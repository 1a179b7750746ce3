//! Definition, references and highlights.

use ide::navigation::{self, Reference};
use syntax::TextSize;
use tower_lsp_server::ls_types::{
    DocumentHighlight, DocumentHighlightKind, GotoDefinitionResponse, Location, LocationLink,
};

use super::Snapshot;

pub fn definition(document: &Snapshot, offset: TextSize) -> Option<GotoDefinitionResponse> {
    let target = navigation::definition(&document.tree, offset)?;
    if !document.client_supports(|it| it.definition?.link_support) {
        return Some(GotoDefinitionResponse::Array(vec![document.location(target.name)]));
    }
    Some(GotoDefinitionResponse::Link(vec![LocationLink {
        origin_selection_range: Some(document.lines.range(target.origin)),
        target_uri: document.uri.clone(),
        target_range: document.lines.range(target.whole),
        target_selection_range: document.lines.range(target.name),
    }]))
}

pub fn references(document: &Snapshot, offset: TextSize, with_definition: bool) -> Option<Vec<Location>> {
    let references = navigation::references(&document.tree, offset).into_iter();
    Some(references.filter(|it| with_definition || !it.is_definition).map(|it| document.location(it.range)).collect())
}

pub fn highlights(document: &Snapshot, offset: TextSize) -> Option<Vec<DocumentHighlight>> {
    let highlight = |reference: Reference| DocumentHighlight {
        range: document.lines.range(reference.range),
        kind: Some(if reference.is_definition { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ }),
    };
    Some(navigation::references(&document.tree, offset).into_iter().map(highlight).collect())
}
