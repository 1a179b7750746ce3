//! The data that goes from rank to rank, and what a collective makes of it.

use ir::{IntOp, Predicate};
use itertools::Itertools;
use program::FloatOp;

use super::Value;
use super::term::{Leaf, Operation, Origin};
use crate::CallKind;
use crate::element::{Class, Element};
use crate::protocol::compile::float::FloatStep;
use crate::protocol::trace::Collective;

/// A gather of more cells gives a block.
const MAX_GATHERED: i64 = 256;

#[derive(Clone)]
pub struct Parcel {
    pub element: Option<Element>,
    pub cells: Cells,
}

#[derive(Clone)]
pub enum Cells {
    Listed(Vec<Value>),
    /// So many cells that are not told apart.
    Block(Leaf, Option<i64>),
}

impl Parcel {
    pub fn count(&self) -> Option<i64> {
        match &self.cells {
            Cells::Listed(values) => Some(values.len() as i64),
            Cells::Block(_, count) => *count,
        }
    }

    /// The values that it lists.
    pub fn listed(&self) -> &[Value] {
        if let Cells::Listed(values) = &self.cells { values } else { &[] }
    }

    /// `None` if it is no number with an identity.
    pub fn cell(&self, index: usize) -> Option<Value> {
        match &self.cells {
            Cells::Listed(values) => values.get(index).filter(|value| value.identity().is_some()).cloned(),
            Cells::Block(leaf, _) => Some(leaf.part(index as i64).value()),
        }
    }

    pub fn origin(&self) -> Option<Origin> {
        match &self.cells {
            Cells::Listed(values) => values.iter().filter_map(Value::origin).reduce(|all, next| all.join(Some(next))),
            Cells::Block(leaf, _) => Some(leaf.origin),
        }
    }

    fn is_listed(&self) -> bool {
        matches!(self.cells, Cells::Listed(_))
    }
}

/// What all members of a collective get, before each takes its share. `parcels` are theirs, in the order of their
/// ranks, and `name` stands for the unknown cells of the result.
pub fn combine(collective: &Collective, parcels: &[Parcel], name: Leaf, computes_floats: bool) -> Option<Parcel> {
    if collective.kind == CallKind::Bcast {
        return parcels.get(usize::try_from(collective.root?).ok()?).cloned();
    }
    let (element, count) = parcels.iter().map(|parcel| (parcel.element, parcel.count())).all_equal_value().ok()?;
    let are_listed = parcels.iter().all(Parcel::is_listed);
    let cells = if matches!(collective.kind, CallKind::Gather | CallKind::Allgather) {
        match count?.checked_mul(parcels.len() as i64)? {
            ..=MAX_GATHERED if are_listed => Cells::Listed(parcels.iter().flat_map(Parcel::listed).cloned().collect()),
            total => Cells::Block(Leaf { origin: Origin::Lost, ..name }, Some(total)),
        }
    } else if are_listed {
        let reduced = |index: usize| {
            let element = element.filter(|element| computes_floats || element.class != Class::Float)?;
            let mut cells = parcels.iter().map(|parcel| parcel.listed()[index].clone());
            let first = cells.next().filter(|first| first.origin().is_none())?;
            cells.try_fold(first, |all, next| reduce(collective.reduction.as_deref()?, element, [all, next]))
        };
        let cell = |index: usize| reduced(index).unwrap_or_else(|| name.part(index).value());
        Cells::Listed((0..usize::try_from(count?).ok()?).map(cell).collect())
    } else {
        Cells::Block(name, count)
    };
    Some(Parcel { element, cells })
}

/// The part of a collective's result that goes to one of `members`, which is `rank` in the world.
pub fn share(kind: CallKind, all: &Parcel, member: usize, members: usize, rank: usize) -> Parcel {
    let cells = match (kind, &all.cells) {
        (CallKind::ReduceScatterBlock, Cells::Listed(values)) => {
            let length = values.len() / members;
            Cells::Listed(values[member * length..][..length].to_vec())
        }
        (CallKind::ReduceScatterBlock, Cells::Block(leaf, count)) => {
            let leaf = Leaf { origin: Origin::Lost, owner: rank, ..leaf.part(member) };
            Cells::Block(leaf, count.map(|count| count / members as i64))
        }
        // Each member has a hand in what is gathered.
        (CallKind::Gather | CallKind::Allgather, Cells::Block(leaf, count)) => {
            Cells::Block(Leaf { owner: rank, ..*leaf }, *count)
        }
        (_, cells) => cells.clone(),
    };
    Parcel { element: all.element, cells }
}

fn reduce(reduction: &str, element: Element, sides: [Value; 2]) -> Option<Value> {
    if element.class == Class::Float {
        let operation = match reduction {
            "MPI_SUM" => FloatOp::Add,
            "MPI_PROD" => FloatOp::Multiply,
            "MPI_MAX" => FloatOp::Maximum,
            "MPI_MIN" => FloatOp::Minimum,
            _ => return None,
        };
        return Operation::Float(FloatStep::Compute { operation, is_single: element.bytes == 4 }).evaluate(&sides);
    }
    let (left, right) = (sides[0].int()?, sides[1].int()?);
    let width = u32::try_from(element.bytes * 8).ok().filter(|width| (1..=64).contains(width))?;
    let is_unsigned = element.datatype.starts_with("MPI_UINT");
    let truth = |number| IntOp::Compare(Predicate::Ne).apply(number, 0, width);
    let result = match reduction {
        "MPI_SUM" => IntOp::Add.apply(left, right, width),
        "MPI_PROD" => IntOp::Mul.apply(left, right, width),
        "MPI_MAX" => (if is_unsigned { IntOp::MaxU } else { IntOp::MaxS }).apply(left, right, width),
        "MPI_MIN" => (if is_unsigned { IntOp::MinU } else { IntOp::MinS }).apply(left, right, width),
        "MPI_BAND" => Some(left & right),
        "MPI_BOR" => Some(left | right),
        "MPI_BXOR" => Some(left ^ right),
        "MPI_LAND" => Some(truth(left)? & truth(right)?),
        "MPI_LOR" => Some(truth(left)? | truth(right)?),
        "MPI_LXOR" => Some(truth(left)? ^ truth(right)?),
        _ => None,
    };
    result.map(Value::Int)
}
