//! Regions and branches. The arms of a branch run one after the other, each with its threads.

use std::rc::Rc;

use ir::Op;
use ir::views::Selector;
use program::Action;

use super::machine::{Machine, Step, Stop};
use super::ops::{Block, Instruction};
use super::outcome::Gap;
use super::value::{BLOCK, CUT, LIMIT, Marks, ORDER, PICKED, SIZE, SOURCES, STRIDE, THREAD, Values};

/// The marks that a decision passes on.
const OF_DECISION: Marks = THREAD | BLOCK | PICKED | STRIDE | LIMIT | ORDER | SOURCES;

/// A branch or a loop that threads are inside.
pub(super) struct Fork<'k> {
    pub(super) op: &'k Op,
    /// The threads that reached it.
    pub(super) before: Rc<[usize]>,
    /// Those of what decides it.
    pub(super) marks: Marks,
    pub(super) is_loop: bool,
}

impl<'k> Machine<'k> {
    /// The marks of all that decides whether the current instruction runs.
    pub(super) fn guards(&self) -> Marks {
        self.forks.iter().fold(0, |marks, fork| marks | fork.marks)
    }

    /// The same, without the loops that all threads of the grid share. Those keep no thread from a cell.
    pub(super) fn restrictions(&self) -> Marks {
        let restricts = |fork: &&Fork<'k>| !fork.is_loop || fork.marks & (THREAD | BLOCK) != 0;
        self.forks.iter().filter(restricts).fold(0, |marks, fork| marks | fork.marks)
    }

    /// The marks of a value that steers `instruction`. `Err` holds why some thread does not know it.
    pub(super) fn decide(&mut self, instruction: &Instruction, steering: &Values) -> Result<Marks, Marks> {
        let (active, mut marks, mut is_exact) = (self.active.clone(), 0, true);
        let threads = if matches!(steering, Values::Same(_)) { &active[..1] } else { &active[..] };
        self.spend(threads.len());
        for value in threads.iter().map(|&thread| steering.of(thread)) {
            (marks, is_exact) = (marks | value.marks, is_exact && value.is_exact());
            self.steer_by(&instruction.op, value);
        }
        self.outcome.steering |= marks;
        if is_exact {
            return Ok(marks & OF_DECISION | if marks & (SIZE | BLOCK) == SIZE { LIMIT } else { 0 });
        }
        if instruction.effects.matter() || instruction.regions.is_empty() {
            self.outcome.lacks_iterations |= marks & CUT != 0;
            self.outcome.note_gap(&instruction.op, Gap::UnknownCondition);
        }
        Err(marks & CUT)
    }

    /// The active threads for which `value` selects this arm.
    pub(super) fn taking(&mut self, selector: &Selector, value: &Values, arm: usize) -> Rc<[usize]> {
        match value {
            Values::Same(value) if selector.arm(value.bits) == arm => self.active.clone(),
            Values::Same(_) => Rc::new([]),
            Values::Each(values) => {
                self.spend(self.active.len() / 4);
                self.active.iter().copied().filter(|&thread| selector.arm(values[thread].bits) == arm).collect()
            }
        }
    }

    pub(super) fn choose(
        &mut self,
        instruction: &'k Instruction,
        selector: &Selector,
        value: &Values,
    ) -> Step<Vec<Values>> {
        let marks = match self.decide(instruction, value) {
            Ok(marks) => marks,
            Err(cause) => return Ok(self.skip(instruction, cause)),
        };
        let (before, mut results) = (self.active.clone(), vec![Values::UNKNOWN; instruction.results.len()]);
        for (arm, region) in instruction.regions.iter().enumerate().filter(|(_, region)| !region.is_empty()) {
            let inside = self.taking(selector, value, arm);
            if inside.is_empty() {
                self.pass_over(region, marks);
                continue;
            }
            self.forks.push(Fork { op: &instruction.op, before: before.clone(), marks, is_loop: false });
            self.active = inside.clone();
            let yielded = self.region(region, Vec::new())?;
            self.forks.pop();
            self.active = before.clone();
            self.deliver(&mut results, &yielded, &inside);
        }
        Ok(self.decided_by(results, marks))
    }

    /// Sets the results of the threads that leave with these values.
    pub(super) fn deliver(&mut self, results: &mut [Values], values: &[Values], threads: &[usize]) {
        for (result, value) in results.iter_mut().zip(values) {
            *result = self.merge(result, value, threads);
        }
    }

    /// Values that would have been others, had a decision with these marks gone another way.
    pub(super) fn decided_by(&mut self, values: Vec<Values>, marks: Marks) -> Vec<Values> {
        if marks == 0 {
            return values;
        }
        let doubts = self.doubts();
        let marked = |values: &Values| self.for_each_distinct([values], |_, it| values.of(it).chosen_by(marks, doubts));
        values.iter().map(marked).collect()
    }

    pub(super) fn region(&mut self, region: &'k [Block], arguments: Vec<Values>) -> Step<Vec<Values>> {
        let Some(entry) = region.first() else { return Ok(Vec::new()) };
        self.write(&entry.arguments, arguments);
        syntax::descend(|| {
            if region.len() > 1 || !entry.successors().is_empty() {
                return self.follow_jumps(region);
            }
            let (body, last) = split_terminator(entry);
            body.iter().try_for_each(|instruction| self.execute(instruction))?;
            last.map_or(Ok(Vec::new()), |last| self.leave(last))
        })
    }

    /// What a terminator that is no jump passes out of its region.
    pub(super) fn leave(&mut self, terminator: &Instruction) -> Step<Vec<Values>> {
        self.check_budget(&terminator.op)?;
        if matches!(terminator.action, Action::Leave | Action::Halt) {
            return Ok(self.read(&terminator.operands));
        }
        self.outcome.note_gap(&terminator.op, Gap::UnknownOp);
        Err(Stop::GaveUp)
    }
}

pub(super) fn split_terminator(block: &Block) -> (&[Instruction], Option<&Instruction>) {
    let ends = |it: &Instruction| match it.action {
        Action::Leave | Action::Halt | Action::Jump { .. } => true,
        Action::Opaque => it.op.has(ods::Trait::Terminator),
        _ => false,
    };
    let (body, rest) =
        block.instructions.split_at(block.instructions.iter().position(ends).unwrap_or(block.instructions.len()));
    (body, rest.first())
}
