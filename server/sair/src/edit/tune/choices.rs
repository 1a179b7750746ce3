//! Which changes of a loop are worth offering.

use itertools::Itertools;

use super::nests::{members, tiling};
use crate::analysis::{Analysis, LoopId};
use crate::graph::NodeId;
use crate::mapping::{Expr, RangeKind};

/// A long range gets tiles of 16, 32 and 64 steps.
const TILE_STEPS: [i64; 6] = [2, 4, 8, 16, 32, 64];
const CHOICES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Change {
    /// Puts a loop over tiles of `size` points directly around `level`.
    Tile {
        level: LoopId,
        size: i64,
    },
    /// `level` is a loop over tiles.
    Resize {
        level: LoopId,
        size: i64,
    },
    Interchange {
        outer: LoopId,
        inner: LoopId,
    },
    Fuse {
        first: LoopId,
        second: LoopId,
    },
}

impl Change {
    pub fn title(self, analysis: &Analysis<'_>) -> String {
        let name = |level: LoopId| &analysis.loops[level].name;
        match self {
            Change::Tile { level, size } => format!("Tile loop `{}` by {size}", name(level)),
            Change::Resize { level, size } => {
                format!("Change the tile size of `{}` from {} to {size}", name(level), step_of(analysis, level))
            }
            Change::Interchange { outer, inner } => {
                format!("Interchange loops `{}` and `{}`", name(outer), name(inner))
            }
            Change::Fuse { first, second } => format!("Fuse loops `{}` and `{}`", name(first), name(second)),
        }
    }
}

/// `loops` are among those of `node`.
pub(super) fn of_loops(analysis: &Analysis<'_>, node: NodeId, loops: &[LoopId]) -> Vec<Change> {
    let resizings = loops
        .iter()
        .flat_map(|&level| other_sizes(analysis, level).into_iter().map(move |size| Change::Resize { level, size }));
    let pairs = analysis.loops_of(node).iter().copied().tuple_windows::<(_, _)>();
    let pairs = pairs.filter(|(outer, inner)| loops.contains(outer) || loops.contains(inner));
    let interchanges = pairs.map(|(outer, inner)| Change::Interchange { outer, inner });
    let fusions = loops.iter().flat_map(|&level| fusions(analysis, level));
    let tilings = loops
        .iter()
        .flat_map(|&level| tile_sizes(analysis, level).into_iter().map(move |size| Change::Tile { level, size }));
    resizings.chain(interchanges).chain(fusions).chain(tilings).collect()
}

/// How many points one iteration covers.
fn step_of(analysis: &Analysis<'_>, level: LoopId) -> i64 {
    tiling(&analysis.loops[level].expr).1.last().copied().unwrap_or(1)
}

/// How many points all iterations cover at most, if that is known.
fn extent_of(analysis: &Analysis<'_>, level: LoopId) -> Option<i64> {
    let depth = analysis.loops[level].outer.len();
    let of_range = members(analysis, level).find_map(|node| {
        let Expr::Dim(dim) = tiling(&analysis.spaces[node].iterators()[depth]).0 else { return None };
        let RangeKind::Static { bound, step } = analysis.graph[node].shape.dims[dim].kind else { return None };
        Some((bound + step - 1) / step)
    });
    of_range.into_iter().chain(tiling(&analysis.loops[level].expr).1.into_iter().rev().nth(1)).min()
}

fn tile_sizes(analysis: &Analysis<'_>, level: LoopId) -> Vec<i64> {
    let (step, extent) = (step_of(analysis, level), extent_of(analysis, level).unwrap_or(i32::MAX.into()));
    TILE_STEPS.iter().map(|steps| steps * step).filter(|&size| size < extent).tail(CHOICES).collect()
}

/// Half the size, twice the size, and the nearest other one that leaves no short tile.
fn other_sizes(analysis: &Analysis<'_>, level: LoopId) -> Vec<i64> {
    const MAX_SEARCHED: i64 = 4096;
    let (size, extent) = (step_of(analysis, level), extent_of(analysis, level));
    if size == 1 {
        return Vec::new();
    }
    let (depth, own) = (analysis.loops[level].outer.len(), tiling(&analysis.loops[level].expr).1.len());
    let finer_in = |node: NodeId| {
        let tilings = analysis.spaces[node].iterators()[depth..].iter().map(tiling).collect_vec();
        tilings.iter().filter(|(tiled, _)| *tiled == tilings[0].0).find_map(|(_, factors)| factors.get(own).copied())
    };
    let finer = members(analysis, level).filter_map(finer_in).max().unwrap_or(1);
    let fits = |other: &i64| *other != size && *other > finer && *other < extent.unwrap_or(i32::MAX.into());
    let near = [size / 2, size * 2];
    let even = (2..MAX_SEARCHED.min(4 * size))
        .filter(|other| fits(other) && !near.contains(other) && extent.is_some_and(|extent| extent % other == 0))
        .min_by_key(|other| other.abs_diff(size));
    near.into_iter().filter(fits).chain(even).sorted().collect()
}

/// With the loops that end directly before `level` starts, and start directly after it ends.
fn fusions(analysis: &Analysis<'_>, level: LoopId) -> Vec<Change> {
    let (depth, outer) = (analysis.loops[level].outer.len(), &analysis.loops[level].outer);
    let at_depth = |&node: &NodeId| {
        analysis.loops_of(node).get(depth).copied().filter(|&other| analysis.loops[other].outer == *outer)
    };
    let pairs = analysis.order.sequence.iter().map(at_depth).dedup().tuple_windows::<(_, _)>();
    let pairs = pairs.filter_map(|(first, second)| first.zip(second));
    let own = pairs.filter(|&(first, second)| first == level || second == level);
    own.map(|(first, second)| Change::Fuse { first, second }).collect()
}
