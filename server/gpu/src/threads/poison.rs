//! Values that are unspecified on a device. Making one is harmless, so they are followed until they matter.

use ir::Op;

use super::machine::Machine;
use super::outcome::{Doubt, Fault, Fit, Suspect};
use super::trial::{Sample, TINY_SIZE};
use super::value::{DATA, LIMIT, Marks, POISON, RAW, SIZE, SOURCES, UNKNOWN, Value};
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
    /// The marks of decisions that might keep a real run from a poison.
    pub(super) fn doubts(&self) -> Marks {
        if self.has_small_sizes() { DATA } else { DATA | LIMIT }
    }

    /// Then no promise of a smaller size is of any help.
    fn has_small_sizes(&self) -> bool {
        matches!(self.trial.sample, Sample::Ragged | Sample::Tiny)
    }

    pub(super) fn poison(&mut self, poison: Poison) -> Value {
        self.poisons.push(poison);
        Value { bits: self.poisons.len() as i64 - 1, marks: POISON | UNKNOWN }
    }

    /// Whether a real run would read an unwritten cell too, through an address with these marks.
    pub(super) fn is_truly_unwritten(&self, buffer: usize, address: Marks) -> bool {
        let buffer = &self.buffers[buffer];
        let picked = if self.has_small_sizes() { DATA } else { DATA | SIZE };
        let restrictions = self.restrictions();
        // Where one size bounds the stores and another the reads, callers keep the two in step.
        let [reading, writing] = [address | restrictions, buffer.store_guards].map(|marks| marks & SOURCES);
        let has_other_size = reading != 0 && writing != 0 && reading & writing == 0;
        let is_this_cell = address & picked == 0 && restrictions & self.doubts() == 0 && !has_other_size;
        (self.trial.sample == Sample::Fitting || self.has_small_sizes())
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
        let is_divergence = |suspect: &Suspect| matches!(suspect.fault, Fault::Divergence(_));
        let suspect = match &self.poisons[poison.bits as usize] {
            _ if self.restrictions() & self.doubts() != 0 => return,
            Poison::Lane(origin) => {
                Suspect::new(Fault::InvalidLane(InvalidLane { origin: origin.clone(), store: op.clone() }))
            }
            // Threads that have left a barrier out have left out its stores too, and one mistake gives one finding.
            Poison::Unwritten { .. } if self.outcome.suspects.iter().any(is_divergence) => return,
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
                let is_filled_by_tiny = self.trial.block.iter().any(|size| (2..=TINY_SIZE).contains(size));
                let is_odd = self.trial.sample == Sample::Ragged && !is_filled_by_tiny;
                let doubt = if is_odd { Doubt::OpenSize } else { Doubt::None };
                Suspect { buffer: Some(*buffer), doubt, ..Suspect::new(fault) }
            }
        };
        self.outcome.add(suspect);
    }
}
