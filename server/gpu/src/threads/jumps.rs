//! Regions of several blocks. Each thread goes its own way, and waits for the others where they must meet.

use std::collections::BTreeMap;

use program::{Action, Edge};

use super::control::{Fork, split_terminator};
use super::machine::{Machine, Step, Stop};
use super::ops::{Block, Effects, Instruction};
use super::outcome::Gap;
use super::value::{ORDER, PICKED, Values};

/// The threads that wait at each block, by the block's turn and its index.
type Waiting = BTreeMap<((u8, usize), usize), Vec<usize>>;

impl<'k> Machine<'k> {
    pub(super) fn follow_jumps(&mut self, region: &'k [Block]) -> Step<Vec<Values>> {
        let Some(first) = region[0].instructions.last() else { return Ok(Vec::new()) };
        let (before, turns, start) = (self.active.clone(), turns(region), self.spent());
        let is_cyclic =
            (0..region.len()).any(|it| region[it].successors().iter().any(|to| turns[to.block].1 <= turns[it].1));
        self.spend(4 * region.len());
        self.forks.push(Fork { op: &first.op, before: before.clone(), marks: 0, is_loop: false });
        let (mut waiting, mut results) = (Waiting::from([((turns[0], 0), before.to_vec())]), Vec::new());
        while let Some(((_, index), mut threads)) = waiting.pop_first() {
            threads.sort_unstable();
            self.active = threads.as_slice().into();
            let (body, last) = split_terminator(&region[index]);
            for instruction in body {
                // The other threads may still need what they have computed here.
                let mut kept = self.read(&instruction.results);
                self.execute(instruction)?;
                if threads.len() < before.len() {
                    self.deliver(&mut kept, &self.read(&instruction.results), &threads);
                    self.write(&instruction.results, kept);
                }
            }
            match last {
                Some(jump @ Instruction { action: Action::Jump { .. }, .. }) => {
                    if is_cyclic && self.spent() - start > self.allowance_of_open_loops() {
                        self.outcome.note_gap(&jump.op, Gap::Budget);
                        return Err(Stop::GaveUp);
                    }
                    for (edge, taking) in self.jump(region, jump, is_cyclic)? {
                        waiting.entry((turns[edge.block], edge.block)).or_default().extend(taking);
                    }
                }
                Some(last) => {
                    let passed = self.leave(last)?;
                    results.resize(passed.len().max(results.len()), Values::UNKNOWN);
                    self.deliver(&mut results, &passed, &threads);
                }
                None => {}
            }
        }
        self.active = before;
        let marks = self.forks.pop().map_or(0, |fork| fork.marks);
        Ok(self.decided_by(results, marks))
    }

    /// Sets the arguments of the successors, and gives the threads that take each edge.
    fn jump(
        &mut self,
        region: &'k [Block],
        jump: &'k Instruction,
        is_cyclic: bool,
    ) -> Step<Vec<(&'k Edge, Vec<usize>)>> {
        self.check_budget(&jump.op)?;
        let Action::Jump { selector, edges } = &jump.action else { return Ok(Vec::new()) };
        let operands = self.read(&jump.operands);
        let marks = if selector.is_some() { self.decide(jump, &operands[0]).map_err(|_| Stop::GaveUp)? } else { 0 };
        if is_cyclic && marks & ORDER != 0 {
            self.outcome.note_gap(&jump.op, Gap::Waiting);
            return Err(Stop::GaveUp);
        }
        let depth = self.forks.len() - 1;
        self.forks[depth].marks |= marks;
        let mut taken = Vec::new();
        for (arm, edge) in edges.iter().enumerate() {
            let threads = match selector {
                Some(selector) => self.taking(selector, &operands[0], arm),
                None => self.active.clone(),
            };
            if threads.is_empty() {
                self.pass_over(&region[edge.block..=edge.block], marks);
                continue;
            }
            if threads.len() < self.active.len() && self.active.len() == self.forks[depth].before.len() {
                self.forks[depth].op = &jump.op;
            }
            let passed = self.decided_by(operands[edge.operands.clone()].to_vec(), self.forks[depth].marks & PICKED);
            let slots = &region[edge.block].arguments;
            let mut arguments = self.read(slots);
            self.deliver(&mut arguments, &passed, &threads);
            self.write(slots, arguments);
            taken.push((edge, threads.to_vec()));
        }
        Ok(taken)
    }
}

/// Blocks run in reverse postorder, except that those where threads meet wait until no other can run.
fn turns(region: &[Block]) -> Vec<(u8, usize)> {
    let (mut order, mut is_seen, mut finished) = (vec![0; region.len()], vec![false; region.len()], 0);
    let mut path = vec![(0, region[0].successors().iter())];
    is_seen[0] = true;
    while let Some((index, edges)) = path.last_mut() {
        if let Some(edge) = edges.rfind(|edge| !is_seen[edge.block]) {
            is_seen[edge.block] = true;
            path.push((edge.block, region[edge.block].successors().iter()));
        } else {
            (order[*index], finished) = (region.len() - finished, finished + 1);
            path.pop();
        }
    }
    let patience = |block: &Block| match block.effects {
        effects if effects.has(Effects::MEETS) => 2,
        effects => u8::from(effects.has(Effects::ORDERS | Effects::IN_SUBGROUPS)),
    };
    region.iter().map(patience).zip(order).collect()
}
