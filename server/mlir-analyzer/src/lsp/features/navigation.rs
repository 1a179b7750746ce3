//! Definition, references and highlights.

use std::path::PathBuf;

use ide::navigation::{self, Jump, Reference};
use itertools::Itertools;
use syntax::TextSize;
use tower_lsp_server::ls_types::{
    DocumentHighlight, DocumentHighlightKind, GotoDefinitionResponse, Location, LocationLink,
};

use super::{Snapshot, links, records};

fn partners(document: &Snapshot, offset: TextSize) -> Vec<Jump> {
    navigation::partners(&document.tree, offset, &document.settings.config().settings)
}

pub fn definition(document: &Snapshot, offset: TextSize, workspace: &[PathBuf]) -> Option<GotoDefinitionResponse> {
    let targets =
        navigation::definition(&document.tree, offset).map_or_else(|| partners(document, offset), |it| vec![it]);
    let link = |target: &Jump| LocationLink {
        origin_selection_range: Some(document.lines.range(target.origin)),
        target_uri: document.uri.clone(),
        target_range: document.lines.range(target.whole),
        target_selection_range: document.lines.range(target.name),
    };
    Some(match &targets[..] {
        [] => vec![records::definition(document, offset).or_else(|| links::target_at(document, offset, workspace))?]
            .into(),
        _ if document.client_supports(|it| it.definition?.link_support) => {
            targets.iter().map(link).collect_vec().into()
        }
        _ => targets.iter().map(|target| document.location(target.name)).collect_vec().into(),
    })
}

pub fn references(document: &Snapshot, offset: TextSize, with_definition: bool) -> Option<Vec<Location>> {
    let references = navigation::references(&document.tree, offset).into_iter();
    let ranges = references.filter(|it| with_definition || !it.is_definition).map(|it| it.range);
    let partners = partners(document, offset).into_iter().map(|target| target.name);
    Some(ranges.chain(partners).map(|range| document.location(range)).collect())
}

pub fn highlights(document: &Snapshot, offset: TextSize) -> Option<Vec<DocumentHighlight>> {
    let highlight = |reference: Reference| DocumentHighlight {
        range: document.lines.range(reference.range),
        kind: Some(if reference.is_definition { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ }),
    };
    Some(navigation::references(&document.tree, offset).into_iter().map(highlight).collect())
}
