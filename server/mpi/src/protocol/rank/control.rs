//! Single ops, structured branches, loops and calls.

use ir::integer;
use ir::views::Selector;
use program::{Action, Counter};

use super::decisions::Stakes;
use super::{Frame, Rank, Stop, Value};
use crate::protocol::compile::{Instruction, Region, Step};
use crate::protocol::data::store::Followed;
use crate::protocol::data::term::{Leaf, Operation, Origin};
use crate::protocol::trace::End;

const MAX_CALL_DEPTH: usize = 48;

/// What a region gives. `None` means that control got lost in it.
pub(super) type Results = Result<Option<Vec<Value>>, Stop>;

impl<'a> Rank<'a> {
    /// Gives `false` for an op that may have to wait for another rank, and leaves that to [`Self::execute`].
    pub(super) fn execute_at_once(
        &mut self,
        instruction: &'a Instruction,
        frame: &mut Frame<'a>,
    ) -> Result<bool, Stop> {
        let operand = |index| frame.operand(instruction, index).clone();
        let result = match &instruction.action {
            &Action::Integer(operation, width) => {
                Some(Operation::Integer(operation, width).on(&[operand(0), operand(1)], self.number))
            }
            &Action::Cast { extension, from, to } => {
                Some(Operation::Cast { extension, from, to }.on(&[operand(0)], self.number))
            }
            Action::Dialect(Step::Float(_)) if self.followed != Followed::All => Some(Value::Unknown),
            &Action::Dialect(Step::Float(operation)) => {
                let operands = [0, 1, 2].map(operand);
                Some(Operation::Float(operation).on(&operands[..instruction.operands.len().min(3)], self.number))
            }
            Action::Copy => Some(operand(0)),
            Action::Select => match Operation::Select.on(&[0, 1, 2].map(operand), self.number) {
                Value::Unknown => None,
                chosen => Some(chosen),
            },
            Action::Pure(fingerprint) if instruction.results.len() == 1 => {
                self.function_of(*fingerprint, &frame.all(&instruction.operands))
            }
            Action::Assert if operand(0).int() != Some(0) => {
                self.assert(operand(0));
                Some(Value::Unknown)
            }
            Action::Assert | Action::Halt => {
                if self.guesses == 0 {
                    self.end_trace(End::Aborted);
                }
                return Err(Stop);
            }
            Action::Memory(operation) => self.memory_op(instruction, operation, frame)?,
            Action::Pure(_) | Action::Dialect(Step::External { .. }) => None,
            Action::Other if instruction.regions.is_empty() => None,
            _ => return Ok(false),
        };
        match result {
            Some(result) => frame.assign(&instruction.results, [result]),
            None => {
                let results = self.skip(instruction, frame, &[])?;
                frame.assign(&instruction.results, results);
            }
        }
        Ok(true)
    }

    /// The result of an op that we don't evaluate. `None` if it takes anything but numbers.
    fn function_of(&mut self, fingerprint: u64, operands: &[Value]) -> Option<Value> {
        let identities: Vec<_> = operands.iter().map(Value::identity).collect::<Option<_>>()?;
        // What follows from known numbers, such as the logarithm of the size, is not ours to choose.
        let is_settled = !operands.is_empty() && operands.iter().all(|operand| operand.int().is_some());
        let leaf = if is_settled { self.store.fresh() } else { self.store.common((fingerprint, identities)) };
        let origin = operands.iter().map(Value::origin).fold(Origin::Lost, Origin::join);
        Some(Leaf { origin, ..leaf }.value())
    }

    pub(super) async fn execute(&mut self, instruction: &'a Instruction, frame: &mut Frame<'a>) -> Result<(), Stop> {
        if let Action::Dialect(Step::Mpi(call)) = &instruction.action {
            return self.mpi_call(instruction, call, frame).await;
        }
        let results = if instruction.effects.is_active || self.matters(instruction, frame) {
            let outer = self.quiet.enter(instruction);
            let results = self.steer(instruction, frame).await;
            self.quiet.leave(outer);
            results?.unwrap_or_default()
        } else {
            self.skip(instruction, frame, &[])?
        };
        frame.assign(&instruction.results, results);
        Ok(())
    }

    async fn steer(&mut self, instruction: &'a Instruction, frame: &mut Frame<'a>) -> Results {
        let chosen = match &instruction.action {
            Action::Choose(selector) => {
                let stakes = match instruction.effects {
                    effects if effects.has_collective => Stakes::Agreement,
                    effects if effects.is_active => Stakes::Messages,
                    _ => Stakes::Quiet,
                };
                let arm = self.decide(instruction, frame.operand(instruction, 0), selector, stakes)?;
                if let Some(arm) = arm.filter(|_| instruction.effects.is_active) {
                    let is_active = |arm: &Region| arm.iter().any(|block| block.effects.is_active);
                    self.watch(instruction, frame, arm, || instruction.regions.iter().map(is_active).collect())?;
                }
                arm
            }
            Action::Scope => Some(0),
            Action::For(counter) => return self.for_loop(instruction, *counter, frame).await,
            Action::While => return self.while_loop(instruction, frame).await,
            Action::Call { callee, .. } => return self.call(instruction, *callee, frame).await,
            _ => None,
        };
        let Some(index) = chosen else { return self.unknown_regions(instruction, frame, &[]).await };
        self.arms += 1;
        let results = self.region(&instruction.regions[index], Vec::new(), frame).await;
        self.arms -= 1;
        results
    }

    /// Runs a region that may or may not run.
    async fn guess(&mut self, region: &'a Region, frame: &mut Frame<'a>) -> Result<(), Stop> {
        self.guesses += 1;
        // If the code ends the process, the other branch is still there.
        let _ = self.region(region, Vec::new(), frame).await;
        self.guesses -= 1;
        self.spend(1)
    }

    /// An op whose regions run in an unknown way. `state` is how far a loop has got.
    async fn unknown_regions(
        &mut self,
        instruction: &'a Instruction,
        frame: &mut Frame<'a>,
        state: &[Value],
    ) -> Results {
        self.current = Some(instruction);
        let is_active = instruction.regions.iter().flatten().any(|block| block.effects.is_active);
        if is_active || matches!(instruction.action, Action::Opaque) {
            for region in &instruction.regions {
                self.lose_track(instruction.effects);
                self.guess(region, frame).await?;
            }
            self.lose_track(instruction.effects);
            return Ok(None);
        }
        if matches!(instruction.action, Action::For(_) | Action::Parallel { .. })
            && self.requests.open().next().is_some()
        {
            // A loop's body is taken to run, so what it does to a buffer in flight is reported. The arms of a branch are
            // not, since its condition may be there to keep them away from that buffer.
            self.skip(instruction, frame, state)?;
            for region in &instruction.regions {
                self.guess(region, frame).await?;
            }
        }
        self.skip(instruction, frame, state).map(Some)
    }

    async fn for_loop(&mut self, instruction: &'a Instruction, counter: Counter, frame: &mut Frame<'a>) -> Results {
        let bounds =
            self.decide_bounds(instruction, [0, 1, 2].map(|index| frame.operand(instruction, index).clone()))?;
        let Some(([mut index, upper, stride @ (1..)], is_arbitrary)) =
            bounds.map(|(bounds, is_arbitrary)| (bounds.map(|bound| counter.read(bound)), is_arbitrary))
        else {
            return self.unknown_regions(instruction, frame, &[]).await;
        };
        let (mut carried, mut results) = (frame.all(&instruction.operands[3..]), None);
        let size = if instruction.effects.is_active { 0 } else { self.summary(instruction, frame).size as i128 };
        while index < upper {
            let later_iterations = (upper - index - 1) / stride;
            let must_look = self.must_look(instruction);
            if later_iterations > 0 && !self.quiet.lasts_for(if must_look { 0 } else { later_iterations * size }) {
                carried.push(Value::Int(index as i64));
                results = Some(self.skip(instruction, frame, &carried)?);
                if !must_look {
                    return Ok(results);
                }
                // The last iteration is the likeliest to reach a neighbour's cells.
                index += later_iterations * stride;
                carried.clear();
            }
            self.arbitrary_turns += usize::from(is_arbitrary);
            carried.insert(0, Value::Int(integer::wrap(index as i64, counter.width)));
            carried = self.region(&instruction.regions[0], carried, frame).await?.unwrap_or_default();
            index += stride;
        }
        Ok(results.or(Some(carried)))
    }

    async fn while_loop(&mut self, instruction: &'a Instruction, frame: &mut Frame<'a>) -> Results {
        let mut carried = frame.all(&instruction.operands);
        let stakes = if instruction.effects.is_active { Stakes::Agreement } else { Stakes::Quiet };
        while self.quiet.lasts_for(0) {
            carried = self.region(&instruction.regions[0], carried, frame).await?.unwrap_or_default();
            let condition = carried.first().cloned().unwrap_or_default();
            match self.decide(instruction, &condition, &Selector::Boolean, stakes)? {
                Some(0) => {
                    carried =
                        self.region(&instruction.regions[1], carried.split_off(1), frame).await?.unwrap_or_default()
                }
                Some(_) => return Ok(Some(carried.split_off(1))),
                None => break,
            }
            self.wait_if_polling(instruction).await;
        }
        self.unknown_regions(instruction, frame, &carried).await
    }

    async fn call(&mut self, instruction: &'a Instruction, callee: usize, frame: &mut Frame<'a>) -> Results {
        if self.calls.len() >= MAX_CALL_DEPTH && instruction.effects.is_active {
            self.lose_track(instruction.effects);
            return Ok(None);
        }
        if self.calls.len() >= MAX_CALL_DEPTH || !self.quiet.lasts_for(0) {
            return self.skip(instruction, frame, &[]).map(Some);
        }
        let function = &self.world.program.functions[callee];
        self.spend(function.is_used.len() / 16)?;
        let mut inner = Frame::new(function);
        self.calls.push(instruction.op.clone());
        let results = self.region(&function.body, frame.all(&instruction.operands), &mut inner).await;
        self.calls.pop();
        if let (Ok(Some(_)), Some(exit)) = (&results, self.exit) {
            inner.stack_allocations.iter().for_each(|allocation| self.free(exit, *allocation));
        }
        results
    }
}
