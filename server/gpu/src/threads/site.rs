//! The places in a kernel's text that touch memory, read once for all runs.

use ir::views::{AccessKind, Coverage};
use ir::{AffineExpr, Op};
use itertools::Itertools;
use program::{Access, Action, Function, MemoryOp, Slot};
use rustc_hash::FxHashMap;
use syntax::Item;

use super::number::{Combination, Element};
use super::ops::{Block, GpuOp};

/// Longer vectors are not followed.
pub(super) const MAX_LANES: u64 = 1024;

pub(super) struct Site {
    pub(super) op: Op,
    pub(super) kind: AccessKind,
    /// The memref's name at this op.
    pub(super) buffer: String,
    /// For each lane, how far it lies from the indices. `None` if a mask or a map hides that.
    pub(super) lanes: Option<Vec<Vec<i64>>>,
    /// For each dimension, whether the lanes beyond its end are left out.
    pub(super) stops_at_end: Vec<bool>,
    pub(super) combination: Option<Combination>,
    /// Tells which lanes take part.
    pub(super) mask: Option<Slot>,
    /// What a read gives for the lanes that it leaves out.
    pub(super) padding: Option<Slot>,
}

/// In text order. A copy has two: the read and then the write.
#[derive(Default)]
pub(super) struct Sites {
    pub(super) all: Vec<Site>,
    first_of: FxHashMap<Item, usize>,
}

impl Sites {
    pub(super) fn of(functions: &[Function<GpuOp>]) -> Self {
        let mut sites = Self::default();
        functions.iter().for_each(|function| sites.add_all(function, &function.body));
        sites
    }

    pub(super) fn index(&self, op: &Op) -> usize {
        self.first_of[op.item()]
    }

    fn add_all(&mut self, function: &Function<GpuOp>, blocks: &[Block]) {
        for instruction in blocks.iter().flat_map(|block| &block.instructions) {
            let op = &instruction.op;
            match &instruction.action {
                Action::Memory(MemoryOp::Access(access)) => self.add(Site::of_access(function, op, access)),
                Action::Memory(MemoryOp::Bulk { .. }) => {
                    self.add(Site::of_operand(op, 0, AccessKind::Read));
                    self.add(Site::of_operand(op, 1, AccessKind::Write));
                }
                _ => instruction.regions.iter().for_each(|region| self.add_all(function, region)),
            }
        }
    }

    fn add(&mut self, site: Site) {
        self.first_of.entry(site.op.item().clone()).or_insert(self.all.len());
        self.all.push(site);
    }
}

impl Site {
    /// Such as `` `%tile[3]` ``.
    pub(super) fn cell_name(&self, indices: Option<&[i64]>) -> String {
        match indices {
            Some(indices) => format!("`{}[{}]`", self.buffer, indices.iter().join(", ")),
            None => format!("one cell of `{}`", self.buffer),
        }
    }

    fn of_access(function: &Function<GpuOp>, op: &Op, access: &Access) -> Self {
        let rank = access.dimensions.len();
        let operand = |name| function.slot_of.get(&op.value(op.read().operand(name)?.token)?).copied();
        // The lanes of a compressed access do not keep their distances, and those of a permuted mask not their order.
        let is_plain =
            || !op.name().contains("compress") && !op.name().contains("expand") && op.attr("permutation_map").is_none();
        let mask = operand("mask").filter(|_| is_plain());
        let axes = axes(op, access).filter(|_| access.coverage != Coverage::Masked || mask.is_some());
        let is_along = |dimension| axes.iter().flatten().any(|(along, _)| *along == Some(dimension));
        let combination = || {
            let element = Element::within(op.read().result_types.first()?.as_ref()?);
            Combination::named(&op.keyword("kind")?, element)
        };
        Self {
            op: op.clone(),
            kind: access.kind,
            buffer: access.buffer.clone(),
            lanes: axes.as_ref().map(|axes| lanes(axes, rank)),
            stops_at_end: (0..rank)
                .map(|it| access.coverage != Coverage::Full && op.name().contains("transfer") && is_along(it))
                .collect(),
            combination: (access.kind == AccessKind::AtomicUpdate).then(combination).flatten(),
            mask,
            padding: operand("padding").or_else(|| operand("pass_thru")),
        }
    }

    fn of_operand(op: &Op, position: usize, kind: AccessKind) -> Self {
        let buffer = op.used_values().get(position).map(|token| token.text.to_owned()).unwrap_or_default();
        Self {
            op: op.clone(),
            kind,
            buffer,
            lanes: None,
            stops_at_end: Vec::new(),
            combination: None,
            mask: None,
            padding: None,
        }
    }
}

/// For each dimension of the vector, the memref's dimension that it goes along, if any, and its length.
fn axes(op: &Op, access: &Access) -> Option<Vec<(Option<usize>, u64)>> {
    let lengths: Vec<u64> = access.vector.iter().flatten().copied().collect::<Option<_>>()?;
    lengths
        .iter()
        .try_fold(1_u64, |all, length| all.checked_mul(*length))
        .filter(|all| (1..=MAX_LANES).contains(all))?;
    let rank = access.dimensions.len();
    let along: Vec<_> = match (access.coverage == Coverage::FirstCell).then(|| op.attr("permutation_map")).flatten() {
        None => (rank.checked_sub(lengths.len())?..rank).map(Some).collect(),
        Some(map) => {
            let dimension = |result: &AffineExpr| match *result {
                AffineExpr::Input(dimension) if dimension < rank => Some(Some(dimension)),
                AffineExpr::Constant(0) => Some(None),
                _ => None,
            };
            map.affine_map()?.results.iter().map(dimension).collect::<Option<_>>()?
        }
    };
    (along.len() == lengths.len()).then(|| along.into_iter().zip(lengths).collect())
}

fn lanes(axes: &[(Option<usize>, u64)], rank: usize) -> Vec<Vec<i64>> {
    axes.iter().fold(vec![vec![0; rank]], |outer, &(along, length)| {
        let moved = |(mut lane, step): (Vec<i64>, u64)| {
            along.into_iter().for_each(|dimension| lane[dimension] += step as i64);
            lane
        };
        outer.into_iter().cartesian_product(0..length).map(moved).collect()
    })
}
