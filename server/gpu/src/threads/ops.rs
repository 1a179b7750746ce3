//! What a kernel's run adds to a compiled program: the `gpu` dialect, floats, and vectors lane by lane.

use std::ops::BitOr;

use ir::views::{AccessKind, Extract};
use ir::{Attr, Container, Op, Type, integer};
use ods::Trait;
use program::{Action, DialectOp, FloatOp, MemoryOp};

use super::memory::Space;
use super::number::{Combination, Element, lane_width, mask};
use super::site::MAX_LANES;
use super::value::Value;
use crate::axis;

pub(super) type Block = program::Block<GpuOp>;
pub(super) type Instruction = program::Instruction<GpuOp>;

pub(super) enum GpuOp {
    /// With its axis.
    Id(Id, usize),
    Barrier(Barrier),
    AllReduce(Reduction),
    SubgroupReduce {
        reduction: Reduction,
        is_uniform: bool,
        is_clustered: bool,
    },
    /// The operands are the value, the offset and the width.
    Shuffle(ShuffleMode),
    Rotate {
        offset: i64,
        width: i64,
    },
    DynamicSharedMemory,
    /// A float, or a vector whose lanes are equal.
    Constant(Value),
    Float(FloatOp),
    /// A vector whose lanes are known.
    Lanes(Vec<Value>),
    /// With the vector's sizes. The operands tell how many lanes are set along each dimension.
    Mask(Vec<i64>),
    /// One lane of a vector of one dimension.
    Extract(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Barrier {
    pub(super) is_for_subgroup: bool,
    /// Whether it orders the accesses to global memory, and those to workgroup memory.
    pub(super) fences: [bool; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub(super) combination: Option<Combination>,
    pub(super) element: Element,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Id {
    Block,
    Thread,
    GridSize,
    BlockSize,
    Global,
    Lane,
    Subgroup,
    SubgroupSize,
    Subgroups,
}

#[derive(Clone, Copy)]
pub(super) enum ShuffleMode {
    Xor,
    Up,
    Down,
    Index,
    Rotate,
}

/// `None` leaves the op to the compiler.
pub(super) fn read(op: &Op) -> Option<Action<GpuOp>> {
    match op.dialect()? {
        "gpu" => GpuOp::read(op).map(Action::Dialect),
        "arith" | "math" | "vector" => computation(op),
        _ => None,
    }
}

fn computation(op: &Op) -> Option<Action<GpuOp>> {
    let (operands, reading) = (op.used_values().len(), op.read());
    if let Some(operation) = FloatOp::read(op) {
        return Some(Action::Dialect(GpuOp::Float(operation)));
    }
    let is_vector = |ty: &Type| ty.shaped().is_some_and(|shaped| shaped.container == Container::Vector);
    let result = reading.result_types.first()?.as_ref()?;
    if op.name() == "arith.constant" {
        let literal = match (op.attr("value")?, is_vector(result)) {
            (Attr::Dense(lanes, _), true) if lanes.len() == 1 => lanes.into_iter().next()?,
            (float @ Attr::Float(..), false) => float,
            _ => return None,
        };
        return Some(Action::Dialect(GpuOp::Constant(match literal {
            Attr::Float(number, _) => Value::float(number),
            other => Value::int(integer::wrap(other.integer()?, lane_width(result)?)),
        })));
    }
    if matches!(op.name(), "vector.step" | "vector.create_mask" | "vector.constant_mask") {
        return pattern(op, result).map(Action::Dialect);
    }
    let source = reading.operands.first()?.ty.as_ref()?;
    match (op.name(), operands) {
        ("vector.broadcast", 1) if !is_vector(source) => Some(Action::Copy),
        _ if !is_vector(source) => None,
        ("vector.shape_cast", 1) => Some(Action::Copy),
        ("vector.extract", 1) if source.shaped()?.sizes?.len() == 1 => {
            let Extract { source, indices } = Extract::read(op)?;
            // The compiler looks into constants.
            op.value(source)?.defining_op().is_none_or(|it| it.name() != "arith.constant").then_some(())?;
            Some(Action::Dialect(GpuOp::Extract(indices.first()?.constant()?.try_into().ok()?)))
        }
        (_, 1) => {
            Some(Action::Cast { extension: op.integer_cast()?, from: lane_width(source)?, to: lane_width(result)? })
        }
        (_, 2) => Some(Action::Integer(op.integer_op()?, lane_width(source)?)),
        _ => None,
    }
}

/// A vector that follows from the position of each lane.
fn pattern(op: &Op, ty: &Type) -> Option<GpuOp> {
    let shaped = ty.shaped()?;
    let count = shaped.element_count().filter(|count| (1..=MAX_LANES).contains(count))? as i64;
    let sizes: Vec<_> = shaped.sizes?.into_iter().map(|size| Some(size? as i64)).collect::<Option<_>>()?;
    Some(match op.name() {
        "vector.step" => GpuOp::Lanes((0..count).map(Value::int).collect()),
        "vector.create_mask" => GpuOp::Mask(sizes),
        _ => {
            let ends: Vec<_> = op.attr("mask_dim_sizes")?.integers()?.into_iter().map(Value::int).collect();
            GpuOp::Lanes(mask(&sizes, &ends))
        }
    })
}

impl GpuOp {
    fn read(op: &Op) -> Option<Self> {
        let name = op.name().strip_prefix("gpu.")?;
        let has = |attribute| op.read().attribute(attribute).is_some();
        let reduction = || {
            let ty = op.read().result_types.into_iter().next().flatten();
            let element = ty.map_or(Element::Other, |ty| Element::within(&ty));
            // The custom form starts with the kind.
            let kind = op.keyword("op").or_else(|| Some(op.body_tokens().next()?.text.to_owned()));
            Reduction { combination: kind.and_then(|kind| Combination::named(&kind, element)), element }
        };
        Some(match (name, op.used_values().len()) {
            ("thread_id", _) => Self::Id(Id::Thread, axis(op)?),
            ("block_id", _) => Self::Id(Id::Block, axis(op)?),
            ("block_dim", _) => Self::Id(Id::BlockSize, axis(op)?),
            ("grid_dim", _) => Self::Id(Id::GridSize, axis(op)?),
            ("global_id", _) => Self::Id(Id::Global, axis(op)?),
            ("lane_id", _) => Self::Id(Id::Lane, 0),
            ("subgroup_id", _) => Self::Id(Id::Subgroup, 0),
            ("subgroup_size", _) => Self::Id(Id::SubgroupSize, 0),
            ("num_subgroups", _) => Self::Id(Id::Subgroups, 0),
            ("barrier", 0) => Self::Barrier(Barrier::read(op)?),
            ("all_reduce", 1) => Self::AllReduce(reduction()),
            ("subgroup_reduce", 1) => Self::SubgroupReduce {
                reduction: reduction(),
                is_uniform: has("uniform"),
                is_clustered: has("cluster_size"),
            },
            ("shuffle", 3) => Self::Shuffle(match op.keyword("mode")?.as_str() {
                "xor" => ShuffleMode::Xor,
                "up" => ShuffleMode::Up,
                "down" => ShuffleMode::Down,
                "idx" => ShuffleMode::Index,
                _ => return None,
            }),
            ("rotate", 1) => {
                Self::Rotate { offset: op.attr("offset")?.integer()?, width: op.attr("width")?.integer()? }
            }
            ("dynamic_shared_memory", _) => Self::DynamicSharedMemory,
            _ => return None,
        })
    }
}

impl Barrier {
    pub(super) const FULL: Self = Self { is_for_subgroup: false, fences: [true; 2] };

    /// A later MLIR has barriers with a scope, and with a list of the memories that they fence.
    fn read(op: &Op) -> Option<Self> {
        let is_for_subgroup = match op.keyword("scope").as_deref() {
            None | Some("workgroup") => false,
            Some("subgroup") => true,
            Some(_) => return None,
        };
        let listed = op.attr("address_spaces");
        let fences = |name| match listed.as_ref().and_then(Attr::elements) {
            Some(spaces) => spaces.iter().any(|space| space.keyword().is_none_or(|keyword| keyword == name)),
            None => true,
        };
        Some(Self { is_for_subgroup, fences: ["global", "workgroup"].map(fences) })
    }

    pub(super) fn fences(self, space: Space) -> bool {
        self.fences.get(space as usize) == Some(&true)
    }
}

/// What code may do, as a set of the constants below.
#[derive(Clone, Copy, Default)]
pub(super) struct Effects(u32);

impl Effects {
    pub(super) const READS: Self = Self(1);
    pub(super) const WRITES: Self = Self(1 << 1);
    /// All threads of the block meet.
    pub(super) const MEETS: Self = Self(1 << 2);
    /// It is a barrier of some kind, or may be one.
    pub(super) const ORDERS: Self = Self(1 << 3);
    /// The size of subgroups matters to it.
    pub(super) const IN_SUBGROUPS: Self = Self(1 << 4);
    pub(super) const TELLS_SUBGROUPS_APART: Self = Self(1 << 5);
    pub(super) const SUBGROUP_BARRIER: Self = Self(1 << 6);

    pub(super) const fn tells_threads_apart(axis: usize) -> Self {
        Self(1 << (8 + axis))
    }

    pub(super) const fn tells_blocks_apart(axis: usize) -> Self {
        Self(1 << (11 + axis))
    }

    /// It names the block or the grid, which a kernel for a single block has no reason to.
    pub(super) const fn expects_blocks(axis: usize) -> Self {
        Self(1 << (14 + axis))
    }

    pub(super) const fn names_thread(axis: usize) -> Self {
        Self(1 << (17 + axis))
    }

    pub(super) fn of_id(id: Id, axis: usize) -> Self {
        let in_subgroups = Self::IN_SUBGROUPS | Self::tells_threads_apart(0);
        match id {
            Id::Thread => Self::tells_threads_apart(axis) | Self::names_thread(axis),
            Id::Global => Self::tells_threads_apart(axis) | Self::tells_blocks_apart(axis),
            Id::Block | Id::GridSize => Self::tells_blocks_apart(axis) | Self::expects_blocks(axis),
            Id::BlockSize => Self::default(),
            Id::Lane | Id::SubgroupSize => in_subgroups,
            Id::Subgroup | Id::Subgroups => in_subgroups | Self::TELLS_SUBGROUPS_APART,
        }
    }

    /// An op that we don't follow may write anywhere and may be a barrier, unless its kind rules that out.
    pub(super) fn of_unfollowed(op: &Op) -> Self {
        let is_plain = op.def().is_some() && op.region_count() == 0 && !op.has(Trait::Call);
        match op.dialect() {
            _ if is_plain && op.has(Trait::Pure) || op.name() == "gpu.printf" => Self::default(),
            _ if is_plain && op.name() == "vector.gather" => Self::READS,
            Some("memref" | "vector" | "affine" | "cf") if is_plain => Self::WRITES,
            _ => Self::WRITES | Self::ORDERS,
        }
    }

    /// Whether it has any of these.
    pub(super) fn has(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    /// Whether skipping the code could hide a fault.
    pub(super) fn matter(self) -> bool {
        self.has(Self::READS | Self::WRITES | Self::ORDERS | Self::IN_SUBGROUPS)
    }
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl DialectOp for GpuOp {
    type Effects = Effects;

    fn effects(op: &Op, action: &Action<Self>) -> Effects {
        let in_subgroups = Effects::of_id(Id::Lane, 0);
        match action {
            &Action::Dialect(Self::Id(id, axis)) => Effects::of_id(id, axis),
            Action::Dialect(Self::Barrier(Barrier { is_for_subgroup: true, .. })) => {
                in_subgroups | Effects::ORDERS | Effects::SUBGROUP_BARRIER
            }
            Action::Dialect(Self::Barrier(_) | Self::AllReduce(_)) => Effects::MEETS | Effects::ORDERS,
            Action::Dialect(Self::SubgroupReduce { .. } | Self::Shuffle(_) | Self::Rotate { .. }) => in_subgroups,
            Action::Memory(MemoryOp::Access(access)) if access.kind == AccessKind::Read => Effects::READS,
            Action::Memory(MemoryOp::Access(_) | MemoryOp::Bulk { .. }) => Effects::WRITES,
            _ if is_unfollowed(action) => Effects::of_unfollowed(op),
            _ => Effects::default(),
        }
    }
}

pub(super) fn is_unfollowed(action: &Action<GpuOp>) -> bool {
    matches!(action, Action::Other | Action::Opaque | Action::Parallel { .. } | Action::Call { is_recursive: true, .. })
}
