//! What each instruction does to the threads that run it.

use std::hash::BuildHasher;

use ir::Op;
use ir::views::AccessKind;
use ods::Trait;
use program::{Action, MemoryOp};
use rustc_hash::FxBuildHasher;

use super::kernel::memory_space;
use super::machine::{Machine, Step, Values};
use super::ops::{GpuOp, Instruction, ShuffleMode};
use super::term::{MemorySpace, Operator, Term};

impl<'p> Machine<'p> {
    pub(super) fn execute(&mut self, instruction: &'p Instruction) -> Step<()> {
        self.check_budget()?;
        let (op, regions, operands) = (&instruction.op, &instruction.regions, self.read(&instruction.operands));
        let results = match &instruction.action {
            Action::Copy => operands,
            &Action::Integer(operation, width) => {
                vec![self.map(&operands, |terms, x| terms.arithmetic(operation, width, x[0], x[1]))]
            }
            &Action::Cast { extension, from, to } => {
                vec![self.map(&operands, |terms, x| terms.cast(x[0], extension, from, to))]
            }
            Action::Select => vec![self.map(&operands, |terms, x| terms.select(x[0], x[1], x[2]))],
            Action::Pure(fingerprint) => {
                let operator = |number| Operator::Unevaluated(fingerprint.wrapping_add(number));
                let result = |number| self.map(&operands, |terms, x| terms.apply(operator(number), x, |_| ()));
                (0..instruction.results.len() as u64).map(result).collect()
            }
            Action::Memory(operation) => self.memory_op(instruction, operation, &operands).into_iter().collect(),
            Action::Dialect(own) => self.gpu_op(op, own, operands)?,
            Action::Choose(selector) => {
                self.choose(op, selector, &operands[0], &mut |this, arm| this.region(&regions[arm], Vec::new()))?
            }
            Action::For(counter) => self.counted_loop(op, *counter, &regions[0], operands)?,
            Action::While => self.while_loop(op, regions, operands, 0)?,
            Action::Scope => self.region(&regions[0], Vec::new())?,
            Action::Call { callee, is_recursive: false } => self.call(op, *callee, operands)?,
            _ => {
                self.assume_the_worst_of(op);
                Vec::new()
            }
        };
        self.write(&instruction.results, results);
        let is_data = self.gives_data(instruction);
        instruction.results.iter().for_each(|slot| self.frame.is_data[*slot] = is_data);
        Ok(())
    }

    fn call(&mut self, op: &'p Op, callee: usize, arguments: Vec<Values>) -> Step<Vec<Values>> {
        let function = &self.kernel.functions[callee];
        let inner = self.new_frame(function);
        let outer = std::mem::replace(&mut self.frame, inner);
        self.calls.push((op, self.forks.len()));
        let results = self.region(&function.body, arguments)?;
        self.calls.pop();
        self.frame = outer;
        Ok(results)
    }

    fn memory_op(&mut self, instruction: &'p Instruction, operation: &MemoryOp, operands: &[Values]) -> Option<Values> {
        Some(match operation {
            MemoryOp::Allocate { result, is_on_stack } => match memory_space(&result.ty) {
                Some(MemorySpace::Workgroup) if !is_on_stack => self.allocate(MemorySpace::Workgroup),
                _ => self.allocate(MemorySpace::Private),
            },
            MemoryOp::Global { name, result, .. } => {
                self.view(FxBuildHasher.hash_one(name), &[], memory_space(&result.ty))
            }
            MemoryOp::View { fingerprint, .. } => self.view(*fingerprint, operands, None),
            MemoryOp::Dimension => self.map(operands, |terms, x| terms.apply(Operator::Size, x, |_| ())),
            MemoryOp::Access(access) if access.vector.is_none() => {
                let is_scattered = access.dimensions.len() == 1 && self.frame.is_data[instruction.operands[1]];
                self.access(&instruction.op, access, operands, is_scattered)
            }
            MemoryOp::Access(access) if access.kind == AccessKind::Read => return None,
            _ => {
                self.assume_the_worst_of(&instruction.op);
                return None;
            }
        })
    }

    /// A memref that shares cells with the first operand, or without one is in the given space.
    fn view(&mut self, fingerprint: u64, operands: &[Values], space: Option<MemorySpace>) -> Values {
        self.map(operands, |terms, x| {
            let space = x.first().map_or(space, |source| terms.facts(*source).memory);
            terms.apply(Operator::Unevaluated(fingerprint), x, |facts| (facts.memory, facts.is_view) = (space, true))
        })
    }

    fn gpu_op(&mut self, op: &Op, own: &GpuOp, mut operands: Vec<Values>) -> Step<Vec<Values>> {
        Ok(match *own {
            GpuOp::Id(id, axis) => vec![self.ids(id, axis)],
            GpuOp::Barrier => {
                self.meet_block(op);
                Vec::new()
            }
            GpuOp::AllReduce => vec![self.all_reduce(op, &operands[0])],
            GpuOp::SubgroupReduce { is_uniform, is_clustered } => {
                vec![self.subgroup_reduce(op, &operands[0], is_uniform, is_clustered)]
            }
            GpuOp::Shuffle(mode) => self.shuffle(op, mode, &operands)?,
            GpuOp::Rotate { offset, width } => {
                operands.extend([offset, width].map(|number| Values::Same(Term::int(number))));
                self.shuffle(op, ShuffleMode::Rotate, &operands)?
            }
            GpuOp::DynamicSharedMemory => vec![self.view(0, &[], Some(MemorySpace::Workgroup))],
        })
    }

    /// An op that we don't follow may write anywhere and may be a barrier, unless its kind rules that out.
    fn assume_the_worst_of(&mut self, op: &Op) {
        let is_plain = op.def().is_some() && op.region_count() == 0 && !op.has(Trait::Call);
        if is_plain && op.has(Trait::Pure) || op.name() == "gpu.printf" {
            return;
        }
        self.memories.write_anywhere();
        if !(is_plain && matches!(op.dialect(), Some("memref" | "vector" | "affine" | "cf"))) {
            self.memories.synchronize();
        }
    }

    fn gives_data(&self, instruction: &Instruction) -> bool {
        let varying =
            || instruction.operands.iter().filter(|slot| matches!(self.frame.values[**slot], Values::Each(_)));
        varying().next().is_some()
            && match &instruction.action {
                Action::Memory(MemoryOp::Access(access)) => access.vector.is_none(),
                Action::Copy | Action::Integer(..) | Action::Cast { .. } | Action::Select | Action::Pure(_) => {
                    varying().all(|slot| self.frame.is_data[*slot])
                }
                _ => false,
            }
    }
}
