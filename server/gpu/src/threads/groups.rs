//! Ops that the threads of a block or the lanes of a subgroup run together.

use std::ops::Range;

use ir::Op;
use itertools::Itertools;

use super::machine::{Machine, Step, Stop};
use super::number::Combination;
use super::ops::{Barrier, Reduction, ShuffleMode};
use super::outcome::{Fault, Fit, Gap, Suspect};
use super::poison::Poison;
use super::value::{PICKED, THREAD, Value, Values};
use crate::divergence::Divergence;
use crate::invalid_lane::BadLane;

fn members<'t>(threads: &'t [usize], group: &Range<usize>) -> &'t [usize] {
    &threads[threads.partition_point(|it| *it < group.start)..threads.partition_point(|it| *it < group.end)]
}

impl Machine<'_> {
    /// Reports `op` if some of `group` reach it and others do not.
    fn meet(&mut self, op: &Op, group: &Range<usize>, is_for_subgroup: bool) {
        let arriving = members(&self.active, group).len();
        if arriving == 0 || arriving == group.len() {
            return;
        }
        let is_whole = |threads: &[usize]| members(threads, group).len() == group.len();
        let Some(depth) = self.forks.iter().rposition(|fork| is_whole(&fork.before)) else { return };
        let is_counted = self.guards() & PICKED == 0 && !self.trial.is_guessed;
        self.outcome.add(Suspect::new(Fault::Divergence(Divergence {
            op: op.clone(),
            fork: self.forks[depth].op.clone(),
            call: self.calls.iter().find(|(_, forks)| *forks > depth).map(|(call, _)| (*call).clone()),
            count: is_counted.then_some((arriving, group.len())),
            is_for_subgroup,
        })));
    }

    pub(super) fn barrier(&mut self, op: &Op, barrier: Barrier) {
        if !barrier.is_for_subgroup {
            self.meet(op, &(0..self.threads), false);
            return self.clock.pass(barrier, None);
        }
        for (subgroup, group) in self.subgroups(self.trial.subgroup).iter().enumerate() {
            self.meet(op, group, true);
            if !members(&self.active, group).is_empty() {
                self.clock.pass(barrier, Some(subgroup));
            }
        }
    }

    /// The first `lanes` threads of each subgroup.
    fn subgroups(&self, lanes: usize) -> Vec<Range<usize>> {
        (0..self.threads).step_by(self.trial.subgroup).map(|first| first..(first + lanes).min(self.threads)).collect()
    }

    /// What the active threads of `group` compute together.
    fn reduce(&mut self, Reduction { combination, element }: Reduction, value: &Values, group: &Range<usize>) -> Value {
        self.spend(group.len());
        let shares = members(&self.active, group).iter().map(|&thread| self.digest(value.of(thread)));
        let total = shares.reduce(|a, b| Combination::apply(combination, element, a, b)).unwrap_or(Value::UNKNOWN);
        if group.len() == self.threads { Value { marks: total.marks & !THREAD, ..total } } else { total }
    }

    pub(super) fn all_reduce(&mut self, op: &Op, reduction: Reduction, value: &Values) -> Values {
        self.barrier(op, Barrier::FULL);
        Values::Same(self.reduce(reduction, value, &(0..self.threads)))
    }

    pub(super) fn subgroup_reduce(
        &mut self,
        op: &Op,
        reduction: Reduction,
        value: &Values,
        is_uniform: bool,
    ) -> Values {
        let subgroups = self.subgroups(self.trial.subgroup);
        if is_uniform {
            subgroups.iter().for_each(|group| self.meet(op, group, true));
        }
        let totals = subgroups.iter().map(|group| self.reduce(reduction, value, group)).collect_vec();
        self.each(|this, thread| totals[thread / this.trial.subgroup])
    }

    pub(super) fn shuffle(&mut self, op: &Op, mode: ShuffleMode, operands: &[Values]) -> Step<Vec<Values>> {
        let (width, size) = (operands[2].of(self.active[0]), self.trial.subgroup);
        let is_settled = width.is_settled();
        if is_settled && width.bits > size as i64 && self.trial.kernel.subgroup_size.is_none() {
            return Err(Stop::SubgroupTooSmall);
        }
        let width = width.bits;
        if !is_settled || !(1..=size as i64).contains(&width) {
            self.outcome.note_gap(op, Gap::UnknownOp);
            return Ok(Vec::new());
        }
        self.subgroups(width as usize).iter().for_each(|group| self.meet(op, group, true));
        let lanes = |thread: usize| {
            let (lane, offset) = ((thread % size) as i64, Some(operands[1].of(thread)).filter(|it| it.is_exact())?);
            let source = match mode {
                ShuffleMode::Xor => lane ^ offset.bits,
                ShuffleMode::Up => lane.wrapping_sub(offset.bits),
                ShuffleMode::Down => lane.wrapping_add(offset.bits),
                ShuffleMode::Rotate => lane.wrapping_add(offset.bits).rem_euclid(width),
                ShuffleMode::Index => offset.bits,
            };
            Some((lane, source, lane < width && (0..width).contains(&source), offset.marks & PICKED))
        };
        let valid = self.each(|_, thread| match lanes(thread) {
            Some((.., is_valid, marks)) => Value::int(is_valid.into()).with(marks | THREAD),
            None => Value::UNKNOWN,
        });
        let received = self.each(|this, thread| match lanes(thread) {
            Some((lane, source, false, 0)) => {
                this.poison(Poison::Lane(BadLane { shuffle: op.clone(), lane, source, width }))
            }
            Some((lane, source, true, marks)) => {
                let sender = thread - lane as usize + source as usize;
                if sender >= this.threads && this.trial.is_guessed {
                    this.outcome.fit = Fit::Refused;
                }
                if this.active.binary_search(&sender).is_ok() {
                    operands[0].of(sender).with(marks)
                } else {
                    Value::UNKNOWN
                }
            }
            _ => Value::UNKNOWN,
        });
        Ok(vec![received, valid])
    }
}
