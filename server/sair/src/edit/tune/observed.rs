//! What a schedule may change without breaking a rule, though results can show it: the order of a fold over several
//! dimensions, and that of side effects.

use ir::Op;
use itertools::Itertools;

use super::nests::tiling;
use crate::analysis::Analysis;
use crate::edit::effects::first_effect;
use crate::graph::NodeId;
use crate::mapping::{Expr, Factors};
use crate::model::OpKind;

/// Equal for two lists of loops that visit the points in the same order.
type Walk = Vec<(Expr, Factors)>;

pub(super) struct Observed {
    /// The nodes with effects, in the order in which they run.
    effectful: Vec<NodeId>,
    folds: Vec<Walk>,
    effects: Vec<Walk>,
}

impl Observed {
    pub fn new(program: &Op, analysis: &Analysis<'_>) -> Observed {
        let graph = &analysis.graph;
        let impure = program.ops_in(0).filter(|op| first_effect(op).is_some()).map(|op| op.name_range()).collect_vec();
        let has_effect = |&node: &NodeId| match graph[node].kind {
            OpKind::Map => impure.contains(&graph[node].op.name),
            kind => matches!(kind, OpKind::Load | OpKind::Store | OpKind::Free),
        };
        let mut effectful = analysis.order.sequence.iter().copied().filter(has_effect).collect_vec();
        if effectful.iter().all(|&node| graph[node].kind == OpKind::Load) {
            effectful.clear();
        }
        Observed { folds: folds(analysis), effects: effects(analysis, &effectful), effectful }
    }

    /// For the end of a title. `after` has the same nodes in other loops.
    pub fn warning(&self, after: &Analysis<'_>) -> &'static str {
        match (folds(after) == self.folds, effects(after, &self.effectful) == self.effects) {
            (true, true) => "",
            (false, true) => " (reorders a reduction)",
            (true, false) => " (reorders side effects)",
            (false, false) => " (reorders a reduction and side effects)",
        }
    }
}

fn folds(analysis: &Analysis<'_>) -> Vec<Walk> {
    let graph = &analysis.graph;
    let of_fby = |fby: NodeId| {
        walk(analysis.spaces[fby].iterators().iter().filter(|iterator| graph[fby].is_in_second_subdomain(iterator)))
    };
    graph.ids().filter(|&node| graph[node].kind == OpKind::Fby).map(of_fby).collect()
}

/// The loops of each node, and those that it shares with the one before.
fn effects(analysis: &Analysis<'_>, nodes: &[NodeId]) -> Vec<Walk> {
    let own = nodes.iter().map(|&node| walk(analysis.spaces[node].iterators().iter()));
    let shared = nodes.iter().tuple_windows().map(|(&before, &node)| {
        walk(analysis.spaces[node].iterators().iter().take(analysis.common_loops(before, node)))
    });
    own.chain(shared).collect()
}

/// A loop over tiles directly around that over their points makes no difference, nor does a tile of whole tiles.
fn walk<'e>(iterators: impl Iterator<Item = &'e Expr>) -> Walk {
    let inside_out = iterators.map(tiling).collect_vec().into_iter().rev();
    let finest = inside_out.dedup_by(|inner, outer| inner.0 == outer.0);
    let borders = |factors: Factors| -> Factors {
        let kept = factors.into_iter().rev().coalesce(|fine, coarse| match coarse % fine {
            0 => Ok(fine),
            _ => Err((fine, coarse)),
        });
        kept.collect()
    };
    finest.map(|(tiled, factors)| (tiled, borders(factors))).collect()
}
