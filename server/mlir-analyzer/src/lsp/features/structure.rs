//! Folding ranges and selection ranges.

use std::cmp::Reverse;

use ide::folding::{Fold, FoldKind};
use itertools::Itertools;
use tower_lsp_server::ls_types::{FoldingRange, FoldingRangeKind, Position, SelectionRange};

use super::Snapshot;

/// Whole lines, which every client can fold.
pub fn folding_ranges(document: &Snapshot) -> Option<Vec<FoldingRange>> {
    let client = document.client_says(|it| it.folding_range.as_ref()).cloned().unwrap_or_default();
    let known_kinds = client.folding_range_kind.and_then(|kinds| kinds.value_set);
    let convert = |Fold { range, kind }: Fold| {
        let lines = document.lines.range(range);
        let end_line = lines.end.line.saturating_sub(u32::from(kind == FoldKind::Brackets));
        let kind = match kind {
            FoldKind::Comments => Some(FoldingRangeKind::Comment),
            FoldKind::Piece => Some(FoldingRangeKind::Region),
            FoldKind::Brackets | FoldKind::Lines => None,
        };
        let kind = kind.filter(|kind| known_kinds.as_ref().is_none_or(|known| known.contains(kind)));
        (lines.start.line < end_line).then(|| FoldingRange {
            start_line: lines.start.line,
            end_line,
            kind,
            ..FoldingRange::default()
        })
    };
    let folds = ide::folding::folds(&document.tree).into_iter().filter_map(convert);
    let mut folds = folds.dedup_by(|outer, inner| outer.start_line == inner.start_line).collect_vec();
    if let Some(limit) = client.range_limit.map(|limit| limit as usize).filter(|limit| *limit < folds.len()) {
        folds.sort_by_key(|fold| Reverse(fold.end_line - fold.start_line));
        folds.truncate(limit);
        folds.sort_by_key(|fold| fold.start_line);
    }
    Some(crate::lsp::dumps::folds(document, folds))
}

pub fn selection_ranges(document: &Snapshot, positions: &[Position]) -> Option<Vec<SelectionRange>> {
    let chain = |position: &Position| {
        let ranges = ide::selection::ranges(&document.tree, document.lines.offset(*position));
        ranges.into_iter().rev().fold(None, |parent: Option<SelectionRange>, range| {
            Some(SelectionRange { range: document.lines.range(range), parent: parent.map(Box::new) })
        })
    };
    positions.iter().map(chain).collect()
}
