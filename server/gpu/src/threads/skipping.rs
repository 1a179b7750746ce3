//! Code that a run leaves out, and what it might have done.

use std::rc::Rc;

use ir::views::AccessKind;
use program::{Action, MemoryOp, Slot};
use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::memory::Buffer;
use super::ops::{Barrier, Block, Effects, GpuOp, Instruction, is_unfollowed};
use super::value::{DATA, Marks, PICKED, THREAD, Value, Values};

/// Where a memref comes from, as seen from outside some code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    Outer(Slot),
    /// A global, or dynamic shared memory.
    Named,
    Local,
    Any,
}

/// The memrefs that some code may write to.
#[derive(Default)]
pub(super) struct Writes(Vec<Root>);

impl Writes {
    pub(super) fn of(blocks: &[Block]) -> Self {
        let mut writes = Self::default();
        writes.add_all(blocks, &mut FxHashMap::default());
        writes
    }

    pub(super) fn may_reach(&self, slot: Slot) -> bool {
        self.0.iter().any(|root| [Root::Any, Root::Outer(slot)].contains(root))
    }

    fn add_all(&mut self, blocks: &[Block], roots: &mut FxHashMap<Slot, Root>) {
        // A block may use a value that a later one defines.
        for block in blocks {
            let results = block.instructions.iter().flat_map(|instruction| &instruction.results);
            roots.extend(block.arguments.iter().chain(results).map(|slot| (*slot, Root::Any)));
        }
        for instruction in blocks.iter().flat_map(|block| &block.instructions) {
            let root = |slot: &Slot| roots.get(slot).copied().unwrap_or(Root::Outer(*slot));
            let Instruction { action, operands, .. } = instruction;
            let written = match action {
                Action::Memory(MemoryOp::Access(access)) if access.kind != AccessKind::Read => vec![root(&operands[0])],
                Action::Memory(MemoryOp::Bulk { first_written, .. }) => {
                    operands.iter().skip(*first_written).map(root).collect()
                }
                _ if is_unfollowed(action) || matches!(action, Action::Call { .. }) => {
                    Vec::from_iter(instruction.effects.has(Effects::WRITES).then_some(Root::Any))
                }
                _ => Vec::new(),
            };
            let made = match action {
                Action::Copy | Action::Memory(MemoryOp::View { .. }) => operands.first().map(root),
                Action::Memory(MemoryOp::Allocate { .. }) => Some(Root::Local),
                Action::Memory(MemoryOp::Global { .. }) | Action::Dialect(GpuOp::DynamicSharedMemory) => {
                    Some(Root::Named)
                }
                _ => None,
            };
            roots.extend(instruction.results.first().copied().zip(made));
            for root in written {
                if !self.0.contains(&root) {
                    self.0.push(root);
                }
            }
            instruction.regions.iter().for_each(|region| self.add_all(region, roots));
        }
    }
}

fn has(blocks: &[Block], effects: Effects) -> bool {
    blocks.iter().any(|block| block.effects.has(effects))
}

impl<'k> Machine<'k> {
    /// Takes the regions of an op to have run in an unknown way, and gives its results. `cause` tells why.
    pub(super) fn skip(&mut self, instruction: &Instruction, cause: Marks) -> Vec<Values> {
        for region in &instruction.regions {
            self.for_written(region, |buffer| buffer.lose_contents(cause));
        }
        if instruction.effects.has(Effects::ORDERS) {
            self.clock.pass(Barrier::FULL, None);
        }
        vec![Values::Same(Value::UNKNOWN.with(cause)); instruction.results.len()]
    }

    /// For code that no thread enters, by a decision with these marks. Callers may see to it that it always runs.
    pub(super) fn pass_over(&mut self, blocks: &[Block], marks: Marks) {
        let is_shared_choice = marks & PICKED != 0 && marks & THREAD == 0;
        if is_shared_choice && has(blocks, Effects::ORDERS) {
            self.clock.pass(Barrier::FULL, None);
        }
        if is_shared_choice || marks & DATA != 0 {
            self.for_written(blocks, |buffer| buffer.may_be_fuller = true);
        }
    }

    pub(super) fn lose_all_contents(&mut self, cause: Marks) {
        self.spend(self.buffers.len());
        self.may_have_written_named = true;
        self.buffers.iter_mut().for_each(|buffer| buffer.lose_contents(cause));
    }

    fn for_written(&mut self, blocks: &[Block], change: impl Fn(&mut Buffer<'k>)) {
        if !has(blocks, Effects::WRITES) {
            return;
        }
        let key = (blocks.as_ptr().addr(), blocks.len());
        let writes = self.writes.entry(key).or_insert_with(|| Rc::new(Writes::of(blocks))).clone();
        for root in &writes.0 {
            let buffers: Option<Vec<_>> = match *root {
                Root::Local => continue,
                Root::Named => Some(self.named.values().copied().collect()),
                Root::Outer(slot) => {
                    let buffer = |&thread: &usize| Some(self.view_of(self.frame[slot].of(thread))?.buffer);
                    let count = if matches!(self.frame[slot], Values::Same(_)) { 1 } else { self.threads };
                    self.active.iter().take(count).map(buffer).collect()
                }
                Root::Any => None,
            };
            self.may_have_written_named |= buffers.is_none() || *root == Root::Named;
            let buffers = buffers.unwrap_or_else(|| (0..self.buffers.len()).collect());
            self.spend(buffers.len());
            buffers.into_iter().for_each(|buffer| change(&mut self.buffers[buffer]));
        }
    }
}
