//! The outline of a document.

use ide::outline::{self, Symbol};
use tower_lsp_server::ls_types::{DocumentSymbol, DocumentSymbolResponse, Location, SymbolInformation, SymbolKind};

use super::Snapshot;

pub fn outline(document: &Snapshot) -> Option<DocumentSymbolResponse> {
    let symbols = crate::lsp::dumps::outline(document).unwrap_or_else(|| outline::outline(&document.tree));
    if document.client_supports(|it| it.document_symbol.as_ref()?.hierarchical_document_symbol_support) {
        return Some(DocumentSymbolResponse::Nested(symbols.into_iter().map(|it| nested(document, it)).collect()));
    }
    let entries = outline::flatten(&symbols, None).into_iter();
    Some(DocumentSymbolResponse::Flat(
        entries
            .map(|(it, parent)| flat(it, parent.map(|parent| parent.name.clone()), document.location(it.range)))
            .collect(),
    ))
}

/// Every client knows these kinds.
fn kind(kind: outline::SymbolKind) -> SymbolKind {
    match kind {
        outline::SymbolKind::Piece => SymbolKind::NAMESPACE,
        outline::SymbolKind::Module => SymbolKind::MODULE,
        outline::SymbolKind::Function => SymbolKind::FUNCTION,
        outline::SymbolKind::Global => SymbolKind::VARIABLE,
        outline::SymbolKind::Program => SymbolKind::METHOD,
        outline::SymbolKind::Block => SymbolKind::FIELD,
        outline::SymbolKind::TypeAlias => SymbolKind::CLASS,
        outline::SymbolKind::AttributeAlias => SymbolKind::CONSTANT,
    }
}

#[expect(deprecated, reason = "the struct cannot be made without its `deprecated` field")]
fn nested(document: &Snapshot, symbol: Symbol) -> DocumentSymbol {
    let children: Vec<_> = symbol.children.into_iter().map(|child| nested(document, child)).collect();
    DocumentSymbol {
        name: symbol.name,
        detail: Some(symbol.detail).filter(|detail| !detail.is_empty()),
        kind: kind(symbol.kind),
        tags: None,
        deprecated: None,
        range: document.lines.range(symbol.range),
        selection_range: document.lines.range(symbol.name_range),
        children: Some(children).filter(|children| !children.is_empty()),
    }
}

#[expect(deprecated, reason = "the struct cannot be made without its `deprecated` field")]
pub(super) fn flat(symbol: &Symbol, container_name: Option<String>, location: Location) -> SymbolInformation {
    SymbolInformation {
        name: symbol.name.clone(),
        kind: kind(symbol.kind),
        tags: None,
        deprecated: None,
        location,
        container_name,
    }
}
