//! What a change does to the nests and layouts of the nodes in its loops.

use itertools::Itertools;
use rewrite::Names;

use super::choices::Change;
use crate::analysis::{Analysis, LoopId};
use crate::graph::NodeId;
use crate::mapping::{Expr, Factors};
use crate::model::{Loop, NamedMapping, Spanned};

/// The new decisions of one compute node.
pub(super) struct Retuned {
    pub node: NodeId,
    pub nest: Vec<Loop>,
    pub moved: Moved,
    /// For each result, if one is given.
    pub layouts: Vec<Option<NamedMapping>>,
}

/// How the entries of a nest have changed places.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moved {
    Nothing,
    /// The entry at this depth is new.
    Inserted(usize),
    /// That at this depth, and the next.
    Swapped(usize),
}

/// What an iterator tiles, and how. One that runs over single points has the one factor 1.
pub(super) fn tiling(iterator: &Expr) -> (Expr, Factors) {
    match iterator.simplify() {
        Expr::Stripe(tiled, factors) => (*tiled, factors),
        whole => (whole, vec![1]),
    }
}

/// The compute nodes inside a loop.
pub(super) fn members(analysis: &Analysis<'_>, level: LoopId) -> impl Iterator<Item = NodeId> {
    analysis.graph.compute_ids().filter(move |&node| analysis.loops_of(node).contains(&level))
}

pub(super) fn after(analysis: &Analysis<'_>, change: Change) -> Result<Vec<Retuned>, String> {
    let (name, depth) =
        (|level: LoopId| analysis.loops[level].name.as_str(), |level: LoopId| analysis.loops[level].outer.len());
    let each_in = |level: LoopId, retune: &dyn Fn(&mut Retuned) -> Result<(), String>| {
        let retuned = |node| {
            let mut retuned = Retuned::unchanged(analysis, node);
            retune(&mut retuned).map(|()| retuned)
        };
        members(analysis, level).map(retuned).collect::<Result<Vec<_>, String>>()
    };
    match change {
        Change::Tile { level, size } => {
            let mut names = Names::new(analysis.loops.iter().map(|level| level.name.clone()));
            let tiles = names.claim(&format!("{}_tile", name(level)));
            each_in(level, &|retuned| retuned.tile(depth(level), size, &tiles))
        }
        Change::Resize { level, size } => each_in(level, &|retuned| {
            retuned.resize(depth(level), size);
            Ok(())
        }),
        Change::Interchange { outer, inner } => each_in(outer, &|retuned| {
            if !analysis.loops_of(retuned.node).contains(&inner) {
                let (outer, inner) = (name(outer), name(inner));
                return Err(format!("loop `{outer}` also holds an op that is not in `{inner}`"));
            }
            retuned.nest.swap(depth(outer), depth(inner));
            retuned.moved = Moved::Swapped(depth(outer));
            Ok(())
        }),
        Change::Fuse { first, second } => {
            let is_given = |level: LoopId| {
                analysis.graph[analysis.loops[level].first.0].given.is_some_and(|given| given.loop_nest.is_some())
            };
            let (kept, lost) = if is_given(second) && !is_given(first) { (second, first) } else { (first, second) };
            let mut all = each_in(lost, &|retuned| {
                retuned.rename(name(lost), name(kept));
                Ok(())
            })?;
            // A default loop can be shared only once it is written down.
            all.extend(members(analysis, kept).map(|node| Retuned::unchanged(analysis, node)));
            Ok(all)
        }
    }
}

impl Retuned {
    fn unchanged(analysis: &Analysis<'_>, node: NodeId) -> Retuned {
        let storage = analysis.graph[node].given.and_then(|given| given.storage.as_ref());
        let entries = storage.into_iter().flat_map(|storage| &storage.value);
        let layouts = entries.map(|entry| Some(entry.as_ref()?.layout.as_ref()?.value.clone())).collect();
        Retuned { node, nest: analysis.nests[node].clone().unwrap_or_default(), moved: Moved::Nothing, layouts }
    }

    pub fn holds_in(&self, analysis: &Analysis<'_>) -> bool {
        let said = |level: &Loop| (level.name.value.clone(), level.iter.value.clone());
        let nest = analysis.nests.get(self.node).and_then(Option::as_ref);
        nest.is_some_and(|nest| nest.iter().map(said).eq(self.nest.iter().map(said)))
    }

    fn rename(&mut self, old: &str, new: &str) {
        let in_layouts = self.layouts.iter_mut().flatten().flat_map(|layout| &mut layout.loops);
        for name in self.nest.iter_mut().map(|level| &mut level.name).chain(in_layouts) {
            if name.value == old {
                name.value = new.to_owned();
            }
        }
    }

    /// Changes the factors of the loop at `depth` and of the finer loops of its tiling. `change` is given the place of
    /// that loop's own factor. Gives the name of each loop, and how many levels finer it is.
    fn change_factors(&mut self, depth: usize, change: impl Fn(&mut Factors, usize)) -> Vec<(String, usize)> {
        let mut changed = Vec::new();
        if self.nest[depth].iter.value == Expr::None {
            return changed;
        }
        let (tiled, own) = tiling(&self.nest[depth].iter.value);
        for level in &mut self.nest[depth..] {
            let (other, mut factors) = tiling(&level.iter.value);
            if other == tiled && factors.starts_with(&own) {
                changed.push((level.name.value.clone(), factors.len() - own.len()));
                change(&mut factors, own.len() - 1);
                level.iter.value = Expr::stripe(other, &factors);
            }
        }
        changed
    }

    fn resize(&mut self, depth: usize, size: i64) {
        let old = tiling(&self.nest[depth].iter.value).1.last().copied().unwrap_or(1);
        let changed = self.change_factors(depth, |factors, own| factors[own] = size);
        for NamedMapping { loops, mapping } in self.layouts.iter_mut().flatten() {
            let levels_finer = |operand: &Expr| {
                let Expr::Dim(input) = *operand else { return None };
                changed.iter().find(|(name, _)| *name == loops[input].value).map(|(_, finer)| *finer)
            };
            for output in &mut mapping.outputs {
                visit_unstripes(output, &mut |operands, factors| {
                    let mut operands = operands.iter().enumerate();
                    let own = operands.find_map(|(place, operand)| place.checked_sub(levels_finer(operand)?));
                    if let Some(own) = own.filter(|&own| factors[own] == old) {
                        factors[own] = size;
                    }
                });
            }
        }
    }

    fn tile(&mut self, depth: usize, size: i64, tiles: &str) -> Result<(), String> {
        let points = self.nest[depth].clone();
        let (tiled, mut factors) = tiling(&points.iter.value);
        let is_finest = factors.pop() == Some(1);
        factors.push(size);
        let iter = if points.iter.value == Expr::None { Expr::None } else { Expr::stripe(tiled, &factors) };
        self.change_factors(depth, |factors, own| factors.insert(own, size));
        let name = Spanned { value: tiles.to_owned(), range: points.name.range };
        let iter = Spanned { value: iter, range: points.iter.range };
        self.nest.insert(depth, Loop { name: name.clone(), iter, unroll: None });
        self.moved = Moved::Inserted(depth);

        // Each layout puts the two loops together again, so that every element stays in its cell.
        for NamedMapping { loops, mapping } in self.layouts.iter_mut().flatten() {
            let Some(old) = loops.iter().position(|own| own.value == points.name.value) else { continue };
            let (outer, inner) = (Expr::Dim(old), Expr::Dim(old + 1));
            let mut inputs = (0..loops.len()).map(|input| Expr::Dim(input + usize::from(input >= old))).collect_vec();
            if is_finest {
                inputs[old] = Expr::Unstripe(vec![outer.clone(), inner.clone()], vec![size, 1]);
            }
            loops.insert(old, name.clone());
            mapping.inputs += 1;
            for output in &mut mapping.outputs {
                *output = output.substitute(&inputs).simplify();
                visit_unstripes(output, &mut |operands, factors| {
                    if let Some(place) = operands.iter().position(|operand| !is_finest && *operand == inner) {
                        operands.insert(place, outer.clone());
                        factors.insert(place, size);
                    }
                });
            }
            if mapping.uses(|input| input == old + 1) && !mapping.uses(|input| input == old) {
                return Err(format!("a `layout` has a cell for each iteration of `{}`", points.name.value));
            }
        }
        Ok(())
    }
}

fn visit_unstripes(expr: &mut Expr, visit: &mut impl FnMut(&mut Vec<Expr>, &mut Factors)) {
    match expr {
        Expr::Stripe(operand, _) => visit_unstripes(operand, visit),
        Expr::Unstripe(operands, factors) => {
            for operand in operands.iter_mut() {
                visit_unstripes(operand, visit);
            }
            visit(operands, factors);
        }
        _ => {}
    }
}
