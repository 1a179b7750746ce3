//! Values that are unspecified on a device. Making one is harmless, so they are followed until they matter.

use ir::Op;

use super::machine::Machine;
use super::outcome::{Fault, Fit, Suspect};
use super::trial::Sample;
use super::value::{DATA, LIMIT, Marks, POISON, RAW, SIZE, UNKNOWN, Value};
use crate::invalid_lane::{BadLane, InvalidLane};
use crate::unwritten::Unwritten;

pub(super) enum Poison {
    Lane(BadLane),
    /// What a read of workgroup memory gives where nothing was written.
    Unwritten {
        site: usize,
        buffer: usize,
        thread: usize,
        indices: Option<Vec<i64>>,
    },
}

impl Value {
    /// The value, as picked by a decision with these marks. `doubts` are those that a caller's promise may overrule.
    #[inline]
    pub(super) fn chosen_by(self, marks: Marks, doubts: Marks) -> Self {
        let marked = self.with(marks & !RAW);
        if marks & doubts == 0 { marked } else { marked.excused() }
    }
}

impl Machine<'_> {
    /// The marks of decisions that might keep a real run from a poison. Sizes cannot be smaller than the ragged ones.
    pub(super) fn doubts(&self) -> Marks {
        if self.trial.sample == Sample::Ragged { DATA } else { DATA | LIMIT }
    }

    pub(super) fn poison(&mut self, poison: Poison) -> Value {
        self.poisons.push(poison);
        Value { bits: self.poisons.len() as i64 - 1, marks: POISON | UNKNOWN }
    }

    /// Whether a real run would read an unwritten cell too, through an address with these marks.
    pub(super) fn is_truly_unwritten(&self, buffer: usize, address: Marks) -> bool {
        let buffer = &self.buffers[buffer];
        let picked = if self.trial.sample == Sample::Ragged { DATA } else { DATA | SIZE };
        let is_this_cell = address & picked == 0 && self.restrictions() & self.doubts() == 0;
        matches!(self.trial.sample, Sample::Fitting | Sample::Ragged)
            && !buffer.may_be_fuller
            && (is_this_cell || !buffer.has_store)
    }

    /// For a value that decides a branch or names a cell.
    #[inline]
    pub(super) fn steer_by(&mut self, op: &Op, value: Value) {
        if value.has(POISON) && matches!(self.poisons[value.bits as usize], Poison::Unwritten { .. }) {
            self.depend_on(op, value);
        }
    }

    /// For a poison that has an effect beyond the block.
    pub(super) fn depend_on(&mut self, op: &Op, poison: Value) {
        let suspect = match &self.poisons[poison.bits as usize] {
            _ if self.restrictions() & self.doubts() != 0 => return,
            Poison::Lane(origin) => {
                Suspect::new(Fault::InvalidLane(InvalidLane { origin: origin.clone(), store: op.clone() }))
            }
            Poison::Unwritten { site, buffer, thread, indices } => {
                let site = &self.trial.kernel.sites.all[*site];
                if self.trial.sample == Sample::Fitting {
                    self.outcome.fit = self.outcome.fit.max(Fit::TooSmall);
                }
                if self.outcome.has_suspect_at(site.op.name_range()) {
                    return;
                }
                let fault = Fault::Unwritten(Unwritten {
                    read: site.op.clone(),
                    thread: self.thread_name(*thread, self.block().0),
                    cell: site.cell_name(indices.as_deref()),
                    user: op.clone(),
                    size: (self.trial.sample == Sample::Ragged).then(|| self.trial.size()),
                });
                Suspect { buffer: Some(*buffer), ..Suspect::new(fault) }
            }
        };
        self.outcome.add(suspect);
    }
}
