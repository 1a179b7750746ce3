//! When a rank may assume the way that a branch or a loop on an unknown value takes.

use ir::views::Selector;

use super::{Frame, Rank, Stop, Value};
use crate::protocol::assumptions::Question;
use crate::protocol::compile::Instruction;
use crate::protocol::data::term::Origin;

/// The steps that finding numbers for a condition is taken to cost.
const COST: usize = 32;

/// What depends on a decision.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stakes {
    /// Only values and memory.
    Quiet,
    /// Messages, which ranks in different roles may well send or not.
    Messages,
    /// A collective, or another round of a loop that communicates.
    Agreement,
}

impl Rank<'_> {
    pub(super) fn may_assume(&self) -> bool {
        self.is_tracing && self.guesses == 0 && !self.quiet.is_in_loop() && self.world.entry.follows_data
    }

    fn question<'q>(&self, instruction: &'q Instruction, values: &'q [Value], stakes: Stakes) -> Question<'q> {
        let needs_agreement = stakes == Stakes::Agreement;
        Question { op: &instruction.op, rank: self.number, values, needs_agreement, may_choose: !self.is_released }
    }

    /// Gives the arm.
    pub(super) fn decide(
        &mut self,
        instruction: &Instruction,
        condition: &Value,
        selector: &Selector,
        stakes: Stakes,
    ) -> Result<Option<usize>, Stop> {
        if let Value::Int(number) = condition {
            return Ok(Some(selector.arm(*number)));
        }
        // Quiet code can be passed over, but a flag that it sets by the result of a reduction is worth knowing.
        if !self.may_assume() || stakes == Stakes::Quiet && condition.origin() != Some(Origin::Shared) {
            return Ok(None);
        }
        self.spend(COST)?;
        let (arms, mask) = if let Selector::Cases(cases) = selector { (cases.len() + 1, -1) } else { (2, 1) };
        let question = self.question(instruction, std::slice::from_ref(condition), stakes);
        let answer = self.world.network.borrow_mut().assumptions.branch(&question, arms, |it| selector.arm(it & mask));
        self.arbitrary_turns += usize::from(answer.is_some_and(|(_, is_arbitrary)| is_arbitrary));
        Ok(answer.map(|(arm, _)| arm))
    }

    /// Notes the arm that a branch takes on a known condition. `is_active` gives which arms may communicate.
    pub(super) fn watch(
        &mut self,
        branch: &Instruction,
        frame: &Frame<'_>,
        arm: usize,
        is_active: impl FnOnce() -> Vec<bool>,
    ) -> Result<(), Stop> {
        if !self.may_assume() || frame.int(branch, 0).is_none() {
            return Ok(());
        }
        let network = self.world.network;
        let note = || {
            let assumptions = &mut network.borrow_mut().assumptions;
            assumptions.decisions.is_empty() || assumptions.branches.note(&branch.op, self.number, arm, &frame.values)
        };
        if note() {
            return Ok(());
        }
        network.borrow_mut().assumptions.branches.add(frame.function, branch, is_active());
        note();
        self.spend(frame.values.len() / 16)
    }

    /// Also gives whether they rest on an assumed integer.
    pub(super) fn decide_bounds(
        &mut self,
        instruction: &Instruction,
        bounds: [Value; 3],
    ) -> Result<Option<([i64; 3], bool)>, Stop> {
        if let [Value::Int(lower), Value::Int(upper), Value::Int(step)] = bounds {
            return Ok(Some(([lower, upper, step], false)));
        }
        if !self.may_assume() || !instruction.effects.is_active {
            return Ok(None);
        }
        self.spend(COST)?;
        let question = self.question(instruction, &bounds, Stakes::Messages);
        let answer = self.world.network.borrow_mut().assumptions.bounds(&question);
        Ok(answer.and_then(|answer| Some((answer.numbers.try_into().ok()?, true))))
    }

    /// Later choices keep to what the program asserts.
    pub(super) fn assert(&mut self, condition: Value) {
        if matches!(condition, Value::Term(_)) && self.may_assume() {
            self.world.network.borrow_mut().assumptions.note_asserted(condition);
        }
    }
}
