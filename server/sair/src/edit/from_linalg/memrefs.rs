//! What becomes of each memref that the steps name.

use ir::{Op, aliasing};
use itertools::Itertools;

use super::chain::Step;
use super::generic::Operand;

pub(super) struct Memref<'s> {
    pub operand: &'s Operand,
    /// Whether what it holds before the first step is read.
    is_imported: bool,
    /// Whether a step reads what an earlier one wrote to it.
    is_passed_on: bool,
    /// The step, and the place among its outputs.
    pub last_write: Option<(usize, usize)>,
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Unchanged,
    /// Its last value goes to a `to_memref`.
    Stored,
    /// Its last value is kept in the buffer of its `from_memref`. A `to_memref` would overlap that and cost a copy.
    InPlace,
    /// It only carries values between the steps, so the schedule is free to keep them anywhere.
    Temporary,
}

pub(super) fn are_apart(left: &Operand, right: &Operand) -> bool {
    left.value.as_ref().zip(right.value.as_ref()).is_some_and(|(left, right)| aliasing::are_disjoint(left, right))
}

/// In the order of their last writes. Unless `is_lean`, all that are written are stored.
pub(super) fn of(steps: &[Step], is_lean: bool) -> Vec<Memref<'_>> {
    let operands = steps.iter().flat_map(|step| &step.generic.operands).unique_by(|operand| operand.name.clone());
    let mut all = operands.map(|operand| Memref::new(operand, steps)).collect_vec();
    all.sort_by_key(|memref| memref.last_write);
    let fate = |memref: &Memref<'_>| {
        // Where outputs overlap, a `to_memref` wins over an update in place.
        let keeps_its_turn = |other: &Memref<'_>| {
            let is_later = other.last_write > memref.last_write && !other.is_imported;
            let is_rival = other.last_write.is_some() && other.last_write != memref.last_write;
            !is_rival || is_later || are_apart(other.operand, memref.operand)
        };
        match memref.last_write {
            None => Fate::Unchanged,
            _ if !is_lean => Fate::Stored,
            _ if memref.is_imported && all.iter().all(keeps_its_turn) => Fate::InPlace,
            _ if !memref.is_imported && memref.is_passed_on && memref.upkeep(steps).is_some() => Fate::Temporary,
            _ => Fate::Stored,
        }
    };
    let fates = all.iter().map(fate).collect_vec();
    all.into_iter().zip(fates).map(|(memref, fate)| Memref { fate, ..memref }).collect()
}

impl<'s> Memref<'s> {
    fn new(operand: &'s Operand, steps: &[Step]) -> Memref<'s> {
        let (mut is_imported, mut is_passed_on, mut last_write) = (false, false, None);
        for (number, step) in steps.iter().enumerate() {
            if step.reads().any(|(_, read)| read.name == operand.name) {
                is_imported |= last_write.is_none();
                is_passed_on |= last_write.is_some();
            }
            let place = step.outputs().iter().rposition(|output| output.name == operand.name);
            last_write = place.map(|place| (number, place)).or(last_write);
        }
        Memref { operand, is_imported, is_passed_on, last_write, fate: Fate::Unchanged }
    }

    /// The ops that allocate and free it, if it is besides only an operand of the steps.
    pub fn upkeep(&self, steps: &[Step]) -> Option<Vec<Op>> {
        let value = self.operand.value.as_ref()?;
        let allocation = value.defining_op().filter(|op| matches!(op.name(), "memref.alloc" | "memref.alloca"))?;
        let mut users = Vec::new();
        value.walk_references(&mut |user, _| {
            if user != allocation && steps.iter().all(|step| step.op != *user) {
                users.push(user.clone());
            }
        });
        let is_private = users.iter().all(|user| user.name() == "memref.dealloc");
        users.push(allocation.clone());
        is_private.then_some(users)
    }
}
