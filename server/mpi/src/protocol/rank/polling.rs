//! `test`, and the loops that call it until it succeeds.

use ir::{IntOp, Op, Predicate};
use program::Action;
use rustc_hash::FxHashSet;

use super::calls::Site;
use super::requests::Held;
use super::{Rank, Value};
use crate::CallKind;
use crate::protocol::compile::{Effects, Instruction, Step};
use crate::protocol::matching::EventId;
use crate::protocol::trace::{Cause, What};

/// After so many tests in a row with no rank getting further, we cannot tell whether the rank will give up.
const MAX_FUTILE_TESTS: usize = 128;

/// The tests that have failed since any rank last got further.
#[derive(Default)]
pub(super) struct Polls {
    moves: usize,
    /// Each with the message that it asks about.
    futile: Vec<(Op, usize)>,
}

impl Rank<'_> {
    /// Gives the flag and the status. MPI lets any test fail for a while, so the first of each request does.
    pub(super) async fn test(&mut self, site: Site<'_>) -> (Option<bool>, Value) {
        let request = site.value("req").cloned().unwrap_or_default();
        let id = match self.requests.held(&request) {
            // Whoever ignores the answer must still wait.
            _ if site.drops("flag") => return (None, Value::Unknown),
            Held::Request(id) => id,
            Held::Null => return (Some(true), Value::Unknown),
            Held::Nothing => return (None, Value::Unknown),
            Held::Unknown => {
                self.lose_track(Effects::default());
                return (None, Value::Unknown);
            }
        };
        if !std::mem::replace(&mut self.requests.all[id].was_tested, true) {
            return (Some(false), Value::Unknown);
        }
        if let Some(index) = self.requests.all[id].event.filter(|_| self.is_tracing && !self.is_released) {
            if !self.is_matched(index) {
                self.world.network.borrow_mut().polling.push(self.number);
                self.pause().await;
            }
            if !self.is_matched(index) {
                return (self.fail_test(&site.instruction.op, index), Value::Unknown);
            }
        }
        (Some(true), self.wait(site, vec![request]).await.pop().unwrap_or_default())
    }

    fn is_matched(&self, index: usize) -> bool {
        self.world.network.borrow().matching.partners.contains_key(&EventId { rank: self.number, index })
    }

    fn fail_test(&mut self, op: &Op, message: usize) -> Option<bool> {
        let moves = self.world.network.borrow().moves;
        if std::mem::replace(&mut self.polls.moves, moves) != moves {
            self.polls.futile.clear();
        }
        self.polls.futile.push((op.clone(), message));
        if self.polls.futile.len() < MAX_FUTILE_TESTS {
            return Some(false);
        }
        self.cut(Cause::Polling);
        self.lose_track(Effects::default());
        None
    }

    /// A loop that does nothing else that other ranks could notice, and that only its test can end, is a wait.
    pub(super) async fn wait_if_polling(&mut self, repetition: &Instruction) {
        let is_current = self.polls.moves == self.world.network.borrow().moves;
        let futile = &self.polls.futile;
        if let [first, _, ..] = &futile[..]
            && is_current
            && futile.iter().all(|poll| poll == first)
            && ending_test(repetition) == Some(&first.0)
        {
            let (op, message) = first.clone();
            self.polls.futile.clear();
            self.record(&op, What::Wait(vec![message]), None);
            self.settle().await;
        }
    }
}

/// The one `test` from which alone the condition of an `scf.while` is computed.
fn ending_test(repetition: &Instruction) -> Option<&Op> {
    let (before, after) = (repetition.regions.first()?.first()?, repetition.regions.get(1)?.first()?);
    let (passed, yielded) = (&before.instructions.last()?.operands, &after.instructions.last()?.operands);
    let (mut waiting, mut seen, mut test) = (vec![*passed.first()?], FxHashSet::default(), None);
    while let Some(slot) = waiting.pop() {
        let mut instructions = before.instructions.iter().chain(&after.instructions);
        if !seen.insert(slot) {
            continue;
        } else if let Some(position) = before.arguments.iter().position(|it| *it == slot) {
            waiting.push(*yielded.get(position)?);
        } else if let Some(position) = after.arguments.iter().position(|it| *it == slot) {
            waiting.push(*passed.get(position + 1)?);
        } else if let Some(source) = instructions.find(|instruction| instruction.results.contains(&slot)) {
            match &source.action {
                Action::Dialect(Step::Mpi(call)) if call.kind == CallKind::Test && test.is_none() => {
                    test = Some(&source.op)
                }
                Action::Integer(IntOp::Xor | IntOp::Compare(Predicate::Eq | Predicate::Ne), _)
                | Action::Cast { .. }
                | Action::Select => waiting.extend(&source.operands),
                _ => return None,
            }
        }
    }
    test
}
