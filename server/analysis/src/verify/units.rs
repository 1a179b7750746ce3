//! How a document is cut up for MLIR. A unit is an op directly inside a piece or a module; units go in batches.

use ir::Op;
use itertools::Itertools;
use syntax::{Item, ItemKind, TextRange, TextSize, Tree};

/// A piece or module up to this size goes to MLIR whole, exactly as `mlir-opt` would see it.
const WHOLE_BYTES: u32 = if cfg!(test) { 200 } else { 16 << 10 };

/// MLIR takes about 3 ms for this much.
const BATCH_BYTES: u32 = if cfg!(test) { 400 } else { 64 << 10 };

/// Of more pieces than this, neighbours share a job. Each is still a text of its own.
const MANY_PIECES: usize = if cfg!(test) { 4 } else { 64 };

/// Fewer batches of a piece are left as they are.
const MANY_BATCHES: usize = 3;

/// A module nested deeper is one unit.
const MAX_MODULE_DEPTH: usize = 8;

/// The pieces that the sorted ranges touch.
pub(crate) fn pieces(tree: &Tree, ranges: &[TextRange]) -> Vec<Item> {
    let mut pieces: Vec<Item> = Vec::new();
    for range in ranges {
        let mut piece = tree.piece_at(range.start().checked_sub(1.into()).unwrap_or_default());
        loop {
            if pieces.last().is_none_or(|last| last.position() < piece.position()) {
                pieces.push(piece.clone());
            }
            let next = tree.piece_at(piece.full_range().end());
            if next == piece || next.full_range().start() > range.end() {
                break;
            }
            piece = next;
        }
    }
    pieces
}

/// Lists of units that together cover the sorted ranges. One that [`is_large`] is a single unit, unless `may_widen`.
pub(crate) fn batches(tree: &Tree, ranges: &[TextRange], may_widen: bool) -> Vec<Vec<Item>> {
    let pieces = pieces(tree, ranges);
    let of_piece = |piece: &Item| {
        let mut runs = Vec::new();
        add(piece, ranges, &mut runs);
        if runs.len() < MANY_BATCHES { runs } else { gathered(piece, runs, may_widen) }
    };
    let is_piece = |batch: &[Item]| batch[0].kind() == ItemKind::Piece;
    let may_join = |first: &[Item], second: &[Item]| pieces.len() > MANY_PIECES && is_piece(first) && is_piece(second);
    joined(pieces.iter().flat_map(of_piece), WHOLE_BYTES, may_join)
}

/// Each batch takes along all the aliases that it reaches, which in debug information is a large share of them. So a
/// batch is made twice as large as the aliases of its piece, and what MLIR reads in all stays in step with the text.
fn gathered(piece: &Item, runs: Vec<Vec<Item>>, may_widen: bool) -> Vec<Vec<Item>> {
    let items = piece.regions().filter(|_| may_widen).flat_map(|region| region.items());
    let aliases: TextSize = items.filter(|item| item.kind() == ItemKind::Alias).map(|it| it.full_range().len()).sum();
    let (aliases, all) = (u32::from(aliases), u32::from(piece.full_range().len()));
    let is_mostly_due = runs.iter().map(|run| bytes(run)).sum::<u32>() > all / 2;
    if 2 * aliases > BATCH_BYTES && all <= 3 * aliases && is_mostly_due {
        return vec![vec![piece.clone()]];
    }
    joined(runs.into_iter(), BATCH_BYTES.max(2 * aliases), |_, _| true)
}

fn joined(
    batches: impl Iterator<Item = Vec<Item>>,
    limit: u32,
    may_join: impl Fn(&[Item], &[Item]) -> bool,
) -> Vec<Vec<Item>> {
    let join = |mut first: (u32, Vec<Item>), second: (u32, Vec<Item>)| {
        if first.0 + second.0 > limit || !may_join(&first.1, &second.1) {
            return Err((first, second));
        }
        first.1.extend(second.1);
        Ok((first.0 + second.0, first.1))
    };
    batches.map(|batch| (bytes(&batch), batch)).coalesce(join).map(|(_, batch)| batch).collect()
}

/// The batches of the usual size that a widened one is made of.
pub(crate) fn narrowed(batch: &[Item]) -> Option<Vec<Vec<Item>>> {
    let mut runs = Vec::new();
    if is_large(batch) {
        batch.iter().for_each(|target| add(target, &[target.full_range()], &mut runs));
    }
    (runs.len() > 1).then_some(runs)
}

/// Adds the units of an item that the ranges touch to runs of neighbours.
fn add(item: &Item, ranges: &[TextRange], batches: &mut Vec<Vec<Item>>) {
    let whole = item.full_range();
    let nested_too_deep = item.depth() > MAX_MODULE_DEPTH;
    if whole.len() <= WHOLE_BYTES.into() || !is_container(item) || nested_too_deep {
        let joins = |last: &&mut Vec<Item>| {
            are_neighbours(&last[last.len() - 1], item) && range_of(last).len() + whole.len() <= BATCH_BYTES.into()
        };
        match batches.last_mut().filter(joins) {
            Some(last) => last.push(item.clone()),
            None => batches.push(vec![item.clone()]),
        }
        return;
    }
    let ranges = &ranges[ranges.partition_point(|range| range.end() < whole.start())..];
    let ranges = &ranges[..ranges.partition_point(|range| range.start() <= whole.end())];
    for region in item.regions() {
        let mut next = 0;
        for range in ranges {
            // A change in the module's own text is verified with its first unit.
            let start = range
                .start()
                .checked_sub(1.into())
                .unwrap_or_default()
                .clamp(region.range().start(), region.range().end());
            for unit in region.items_in(TextRange::new(start, range.end().max(start))) {
                if unit.position() >= next {
                    next = unit.position() + 1;
                    add(&unit, ranges, batches);
                }
            }
        }
    }
}

fn is_container(item: &Item) -> bool {
    let op = Op::of(item);
    op.holds_symbols() && item.region_count() == 1 && item.error().is_none()
}

/// The smallest units of a batch, to find the one that MLIR fails on.
pub(crate) fn smallest(targets: &[Item]) -> Vec<Item> {
    let mut units = Vec::new();
    for target in targets {
        target.walk(&mut |item| {
            let descends = is_container(item) && item.depth() <= MAX_MODULE_DEPTH;
            if !descends && matches!(item.kind(), ItemKind::Op | ItemKind::Alias | ItemKind::Metadata) {
                units.push(item.clone());
            }
            descends
        });
    }
    units
}

/// The runs of neighbours in a batch.
pub(crate) fn runs(batch: &[Item]) -> impl Iterator<Item = &[Item]> {
    batch.chunk_by(are_neighbours)
}

fn are_neighbours(first: &Item, second: &Item) -> bool {
    first.position() + 1 == second.position() && first.parent_region() == second.parent_region()
}

pub(crate) fn range_of(run: &[Item]) -> TextRange {
    run[0].full_range().cover(run[run.len() - 1].full_range())
}

fn bytes(items: &[Item]) -> u32 {
    items.iter().map(|item| u32::from(item.full_range().len())).sum()
}

pub(crate) fn is_large(batch: &[Item]) -> bool {
    bytes(batch) > BATCH_BYTES
}

/// Whether a slice takes the op with its regions, or just its header.
pub(crate) fn fits_slice(item: &Item) -> bool {
    item.region_count() == 0 || item.range().len() <= (WHOLE_BYTES / 4).into()
}

/// The starts of the ops that a slice verifies for this one.
pub(crate) fn slice_range(item: &Item) -> TextRange {
    if fits_slice(item) { item.range() } else { TextRange::empty(item.range().start()) }
}
