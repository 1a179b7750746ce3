//! Loops. One runs in full while that is cheap, and otherwise skips from its first iterations to its last.

use ir::views::Selector;
use ir::{IntOp, integer};
use itertools::Itertools;
use program::Counter;

use super::control::Fork;
use super::machine::{Machine, Step, Stop};
use super::number;
use super::ops::Instruction;
use super::outcome::Gap;
use super::value::{CUT, ORDER, PICKED, SOURCES, VIEW, Value, Values};

/// Enough to see what an iteration does to the next, and to the one after that where two buffers take turns.
const LEAST_ITERATIONS: i64 = 3;
/// A loop whose end cannot be foreseen gets enough for a tree of any height.
const LEAST_OPEN_ITERATIONS: usize = 12;

impl<'k> Machine<'k> {
    /// How many values the rest of a loop may compute.
    fn allowance(&self) -> usize {
        if self.trial.is_thorough { 1_500_000 } else { 32_000 }
    }

    /// The same for a loop that cannot skip to its end.
    pub(super) fn allowance_of_open_loops(&self) -> usize {
        self.allowance().max(200_000)
    }

    pub(super) fn counted_loop(
        &mut self,
        instruction: &'k Instruction,
        counter: Counter,
        mut bounds: Vec<Values>,
    ) -> Step<Vec<Values>> {
        let (body, mut carried) = (&instruction.regions[0], bounds.split_off(3));
        let trips = self.map([&bounds[0], &bounds[1], &bounds[2]], |bounds| {
            let [start, end, step] = bounds.map(|bound| counter.read(bound.bits));
            let trips = || (step > 0).then(|| ((end - start).max(0) + step - 1) / step);
            Value::derive(&bounds, || Some(Value::int(trips()?.try_into().unwrap_or(i64::MAX))))
        });
        let marks = match self.decide(instruction, &trips) {
            Ok(marks) => marks,
            Err(cause) => return Ok(self.skip(instruction, cause)),
        };
        let before = self.active.clone();
        let range = before.iter().map(|&thread| trips.of(thread).bits).minmax();
        let (mut fewest, most) = range.into_option().unwrap_or_default();
        if most == 0 {
            self.pass_over(body, marks);
        }
        self.forks.push(Fork { op: &instruction.op, before: before.clone(), marks, is_loop: true });
        let mut results = vec![Values::UNKNOWN; carried.len()];
        let (mut number, mut cuts, mut since) = (0, 0, (0, self.spent()));
        while number < most {
            if number >= fewest {
                let (done, going): (Vec<_>, Vec<_>) = self.active.iter().partition(|&&it| trips.of(it).bits <= number);
                self.deliver(&mut results, &carried, &done);
                fewest = going.iter().map(|&thread| trips.of(thread).bits).min().unwrap_or(most);
                self.active = going.into();
            }
            let position = self.map([&bounds[0], &bounds[2]], |[start, step]| {
                let distance = Value { bits: integer::wrap(step.bits.wrapping_mul(number), counter.width), ..step };
                number::integer(IntOp::Add, counter.width, start, distance).with(marks & (PICKED | SOURCES))
            });
            let given = [vec![position], carried].concat();
            carried = self.region(body, given.clone())?;
            carried.resize(results.len(), Values::UNKNOWN);
            self.check_budget(&instruction.op)?;
            number += 1;
            let (ran, work) = (number - since.0, self.spent() - since.1);
            let is_long = (work / ran as usize).saturating_mul((most - number) as usize) > self.allowance();
            // The first block has shown what one iteration does to the next.
            let is_repeat = self.blocks.len() > 1 && self.outcome.has_cut_loop && !self.trial.is_thorough;
            let has_seen_enough = is_repeat || ran >= LEAST_ITERATIONS && work > self.allowance() / 4;
            if is_long && has_seen_enough && most - number > 2 {
                // Where threads leave one after another, the first to go shows that as well as any.
                number = if cuts == 0 && fewest - 1 > number { fewest - 1 } else { most - 1 };
                (cuts, since) = (cuts + 1, (number, self.spent()));
                self.outcome.has_cut_loop = true;
                self.skip(instruction, CUT);
                carried = carried.iter().zip(&given[1..]).map(|(now, earlier)| self.blur(now, earlier)).collect();
            }
        }
        self.forks.pop();
        let last = std::mem::replace(&mut self.active, before);
        self.deliver(&mut results, &carried, &last);
        Ok(self.decided_by(results, marks & (PICKED | SOURCES)))
    }

    /// A value after iterations that we did not run. Threads that agreed on it are taken to still agree.
    fn blur(&mut self, now: &Values, earlier: &Values) -> Values {
        self.for_each_distinct([now, earlier], |this, thread| match this.digest(now.of(thread)) {
            view if view.has(VIEW) && view == earlier.of(thread) => view,
            value => Value::derive(&[value], || Some(Value::stand_in(value.bits))).with(CUT),
        })
    }

    pub(super) fn while_loop(&mut self, instruction: &'k Instruction, mut state: Vec<Values>) -> Step<Vec<Values>> {
        let (before, start, depth) = (self.active.clone(), self.spent(), self.forks.len());
        self.forks.push(Fork { op: &instruction.op, before: before.clone(), marks: 0, is_loop: true });
        let mut results = vec![Values::UNKNOWN; instruction.results.len()];
        for iteration in 0.. {
            self.check_budget(&instruction.op)?;
            let mut tested = self.region(&instruction.regions[0], state)?;
            let passed = tested.split_off(tested.len().min(1));
            let continues = tested.first().ok_or(Stop::GaveUp)?;
            let is_long = iteration >= LEAST_OPEN_ITERATIONS && self.spent() - start > self.allowance_of_open_loops();
            let decision = match self.decide(instruction, continues) {
                Ok(marks) if marks & ORDER != 0 => {
                    self.outcome.note_gap(&instruction.op, Gap::Waiting);
                    self.clock.is_ordered_by_atomics = true;
                    Err(0)
                }
                Ok(_) if is_long => {
                    self.outcome.has_cut_loop = true;
                    Err(CUT)
                }
                decision => decision,
            };
            match decision {
                Ok(marks) => self.forks[depth].marks |= marks,
                Err(cause) => {
                    let (unknown, active) = (self.skip(instruction, cause), self.active.clone());
                    self.deliver(&mut results, &unknown, &active);
                    break;
                }
            }
            let [going, done] = [0, 1].map(|arm| self.taking(&Selector::Boolean, continues, arm));
            if !done.is_empty() {
                self.deliver(&mut results, &passed, &done);
            }
            if going.is_empty() {
                if iteration == 0 {
                    self.pass_over(&instruction.regions[1], self.forks[depth].marks);
                }
                break;
            }
            self.active = going;
            let passed = self.decided_by(passed, self.forks[depth].marks & PICKED);
            state = self.region(&instruction.regions[1], passed)?;
        }
        self.active = before;
        let marks = self.forks.pop().map_or(0, |fork| fork.marks);
        Ok(self.decided_by(results, marks & PICKED))
    }
}
