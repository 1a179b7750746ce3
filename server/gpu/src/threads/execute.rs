//! What each instruction does to the threads that run it.

use ir::{IntOp, Op, Predicate};
use program::{Action, MemoryOp};

use super::machine::{Machine, Step, Stop};
use super::number;
use super::ops::{Effects, GpuOp, Instruction, ShuffleMode};
use super::outcome::Gap;
use super::value::{BLOCK, DATA, LANES, PICKED, POISON, RAW, SIZE, THREAD, Value, Values, scramble};

impl<'k> Machine<'k> {
    pub(super) fn execute(&mut self, instruction: &'k Instruction) -> Step<()> {
        let (op, regions) = (&instruction.op, &instruction.regions);
        self.check_budget(op)?;
        let operands = self.read(&instruction.operands);
        let results = match &instruction.action {
            Action::Copy => operands,
            &Action::Integer(operation, width) => vec![self.integer(operation, width, &operands[0], &operands[1])],
            &Action::Cast { extension, from, to } => vec![self.map([&operands[0]], |[x]| {
                Value::derive(&[x], || Some(Value::int(extension.apply(x.bits, from, to)).with(x.marks & RAW)))
            })],
            Action::Select => vec![self.select(&operands[0], &operands[1], &operands[2])],
            Action::Pure(fingerprint) => {
                let result = |number| self.stand_in(op, scramble((fingerprint, number)), &operands);
                (0..instruction.results.len()).map(result).collect()
            }
            Action::Memory(operation) => vec![self.memory_op(op, operation, &operands)],
            Action::Dialect(own) => self.own_op(op, own, operands)?,
            Action::Choose(selector) => self.choose(instruction, selector, &operands[0])?,
            Action::For(counter) => self.counted_loop(instruction, *counter, operands)?,
            Action::While => self.while_loop(instruction, operands)?,
            Action::Scope => self.region(&regions[0], Vec::new())?,
            Action::Call { callee, is_recursive: false } => self.call(op, *callee, operands)?,
            Action::Assert => self.assert(op, &operands[0]).map(|()| Vec::new())?,
            _ => {
                self.assume_the_worst_of(op);
                Vec::new()
            }
        };
        self.write(&instruction.results, results);
        Ok(())
    }

    fn integer(&mut self, operation: IntOp, width: u32, left: &Values, right: &Values) -> Values {
        if let (IntOp::Compare(Predicate::Eq | Predicate::Ne), Values::Same(a), Values::Same(b)) =
            (operation, left, right)
        {
            for (size, named) in [(a, b), (b, a)] {
                if size.marks & (PICKED | THREAD | BLOCK) == SIZE && named.marks == 0 && width > 1 {
                    self.outcome.name_size(named.bits);
                }
            }
        }
        self.map([left, right], |[a, b]| number::integer(operation, width, a, b))
    }

    fn select(&mut self, condition: &Values, a: &Values, b: &Values) -> Values {
        let doubts = self.doubts();
        self.map([condition, a, b], |[condition, a, b]| match condition.is_exact() {
            true => if condition.bits == 0 { b } else { a }.chosen_by(condition.marks, doubts),
            false if a == b => a,
            false => {
                let key = (condition.bits, a.bits, b.bits);
                Value::derive(&[condition, a.excused(), b.excused()], || Some(Value::stand_in(key)))
            }
        })
    }

    /// The result of a function that we don't evaluate.
    fn stand_in(&mut self, op: &Op, function: u64, operands: &[Values]) -> Values {
        // Other ops on vectors may leave out the lanes that are poison.
        let uses_all = matches!(op.dialect(), Some("arith" | "math")) || op.name() == "vector.reduction";
        let mut values = Vec::new();
        self.for_each_distinct(operands, |this, thread| {
            values.clear();
            values.extend(operands.iter().map(|operand| this.digest(operand.of(thread))));
            let key = values.iter().fold(function, |hash, value| scramble((hash, value.bits)));
            let result = Value::derive(&values, || Some(Value::stand_in(key)));
            if uses_all { result } else { result.excused() }
        })
    }

    fn call(&mut self, op: &'k Op, callee: usize, arguments: Vec<Values>) -> Step<Vec<Values>> {
        let function = &self.trial.kernel.functions[callee];
        let inner = self.new_frame(function);
        let outer = std::mem::replace(&mut self.frame, inner);
        self.calls.push((op, self.forks.len()));
        let results = self.region(&function.body, arguments)?;
        self.calls.pop();
        self.frame = outer;
        Ok(results)
    }

    /// An assertion on data says nothing about the launch, so the run goes on.
    fn assert(&mut self, op: &Op, condition: &Values) -> Step<()> {
        let fails = |value: Value| value.is_exact() && !value.has(DATA) && value.bits == 0;
        if !self.active.iter().any(|&thread| fails(condition.of(thread))) {
            return Ok(());
        }
        self.outcome.note_gap(op, Gap::Assertion);
        Err(Stop::Refused)
    }

    fn memory_op(&mut self, op: &Op, operation: &'k MemoryOp, operands: &[Values]) -> Values {
        match operation {
            MemoryOp::Allocate { result, is_on_stack } => self.allocate(result, *is_on_stack, operands),
            MemoryOp::Global { name, result, is_constant, initial } => {
                self.global(name, result, is_constant.then_some(initial))
            }
            MemoryOp::View { shape, .. } => self.view(shape, operands),
            MemoryOp::Dimension => self.dimension(operands),
            MemoryOp::Access(access) => self.access(op, access, operands),
            MemoryOp::Bulk { first_written, kind } => {
                self.bulk(op, *kind, operands.split_at((*first_written).min(operands.len())));
                Values::UNKNOWN
            }
            MemoryOp::Free => Values::UNKNOWN,
        }
    }

    fn own_op(&mut self, op: &Op, own: &GpuOp, mut operands: Vec<Values>) -> Step<Vec<Values>> {
        Ok(vec![match *own {
            GpuOp::Id(id, axis) => self.ids(id, axis),
            GpuOp::Barrier(barrier) => {
                self.barrier(op, barrier);
                return Ok(Vec::new());
            }
            GpuOp::AllReduce(reduction) => self.all_reduce(op, reduction, &operands[0]),
            GpuOp::SubgroupReduce { reduction, is_uniform, is_clustered } => {
                let totals = self.subgroup_reduce(op, reduction, &operands[0], is_uniform);
                if is_clustered { Values::UNKNOWN } else { totals }
            }
            GpuOp::Shuffle(mode) => return self.shuffle(op, mode, &operands),
            GpuOp::Rotate { offset, width } => {
                operands.extend([offset, width].map(|number| Values::Same(Value::int(number))));
                return self.shuffle(op, ShuffleMode::Rotate, &operands);
            }
            GpuOp::DynamicSharedMemory => self.dynamic_shared_memory(),
            GpuOp::Constant(value) => Values::Same(value),
            GpuOp::Lanes(ref lanes) => Values::Same(self.vector(lanes)),
            GpuOp::Mask(ref sizes) => self.for_each_distinct(&operands, |this, thread| {
                let ends: Vec<_> = operands.iter().map(|end| end.of(thread)).collect();
                this.vector(&number::mask(sizes, &ends))
            }),
            GpuOp::Float(operation) => self
                .map([0, 1, 2].map(|index| &operands[index.min(operands.len() - 1)]), |x| number::float(operation, x)),
            GpuOp::Extract(lane) => self.for_each_distinct(&operands, |this, thread| {
                let vector = operands[0].of(thread);
                // A stand-in for a whole vector tells nothing about one lane.
                let is_opaque = !vector.has(LANES | POISON) && !vector.is_exact();
                let part = || Value::derive(&[vector], || Some(Value::stand_in((vector.bits, lane))));
                if is_opaque { part() } else { this.lane(vector, lane) }
            }),
        }])
    }

    fn assume_the_worst_of(&mut self, op: &Op) {
        let effects = Effects::of_unfollowed(op);
        if effects.matter() {
            self.outcome.note_gap(op, Gap::UnknownOp);
        }
        if effects.has(Effects::WRITES) {
            self.lose_all_contents(0);
        }
        if effects.has(Effects::ORDERS) {
            self.clock.may_have_met_anyone();
        }
    }
}
