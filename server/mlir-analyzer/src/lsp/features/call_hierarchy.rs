use ide::call_hierarchy::{self, Calls};
use ide::outline::Symbol;
use syntax::TextSize;
use tower_lsp_server::ls_types::{
    CallHierarchyIncomingCall, CallHierarchyItem, CallHierarchyOutgoingCall, Range, SymbolKind,
};

use super::Snapshot;

pub fn prepare(document: &Snapshot, offset: TextSize) -> Option<Vec<CallHierarchyItem>> {
    Some(vec![item(document, call_hierarchy::function(&document.tree, offset)?)])
}

pub fn incoming(document: &Snapshot, callee: &CallHierarchyItem) -> Option<Vec<CallHierarchyIncomingCall>> {
    let calls = call_hierarchy::incoming(&document.tree, offset_of(document, callee)?).into_iter();
    Some(
        calls
            .map(|it| convert(document, it))
            .map(|(from, from_ranges)| CallHierarchyIncomingCall { from, from_ranges })
            .collect(),
    )
}

pub fn outgoing(document: &Snapshot, caller: &CallHierarchyItem) -> Option<Vec<CallHierarchyOutgoingCall>> {
    let calls = call_hierarchy::outgoing(&document.tree, offset_of(document, caller)?).into_iter();
    Some(
        calls
            .map(|it| convert(document, it))
            .map(|(to, from_ranges)| CallHierarchyOutgoingCall { to, from_ranges })
            .collect(),
    )
}

/// `None` if an edit has moved the function since the client got the item.
fn offset_of(document: &Snapshot, item: &CallHierarchyItem) -> Option<TextSize> {
    let offset = document.lines.offset(item.selection_range.start);
    (call_hierarchy::function(&document.tree, offset)?.name == item.name).then_some(offset)
}

fn convert(document: &Snapshot, calls: Calls) -> (CallHierarchyItem, Vec<Range>) {
    (item(document, calls.function), calls.ranges.into_iter().map(|range| document.lines.range(range)).collect())
}

fn item(document: &Snapshot, function: Symbol) -> CallHierarchyItem {
    CallHierarchyItem {
        name: function.name,
        kind: SymbolKind::FUNCTION,
        tags: None,
        detail: Some(function.detail),
        uri: document.uri.clone(),
        range: document.lines.range(function.range),
        selection_range: document.lines.range(function.name_range),
        data: None,
    }
}
