//! The state of the run of one function, and what each instruction does to it.

use std::ops::BitOr;
use std::rc::Rc;

use ir::Op;
use ir::views::{AccessKind, FunctionLike};
use ods::Trait;
use program::{Action, Budget, Compiler, DialectOp, MemoryOp, Slot};
use rules::Finding;
use rustc_hash::FxHashSet;
use syntax::TextRange;

use crate::doubt::{Doubt, Level, Levels};
use crate::functions::MAX_RUN_BYTES;
use crate::memory::{Cells, Memref, StatedSizes};
use crate::number::{Number, Unknowns};

/// The steps of a run grow with its text, so that many small functions cost no more than a large one.
const BASE_STEPS: usize = 20_000;
const STEPS_A_BYTE: usize = 4;

/// Any other function without a body is taken to return.
const HALTING: [&str; 7] = ["exit", "_exit", "_Exit", "quick_exit", "abort", "__assert_fail", "MPI_Abort"];

pub(crate) type Function = program::Function<Host>;
pub(crate) type Region = program::Region<Host>;
pub(crate) type Instruction = program::Instruction<Host>;

/// Host code has no ops of its own.
pub(crate) enum Host {}

#[derive(Clone, Copy, Default)]
pub(crate) struct Effects {
    pub uses_memory: bool,
    pub may_write: bool,
    pub may_halt: bool,
}

impl DialectOp for Host {
    type Effects = Effects;

    fn effects(op: &Op, action: &Action<Self>) -> Effects {
        let may_write = match action {
            Action::Memory(MemoryOp::Access(access)) => access.kind != AccessKind::Read,
            Action::Other => !op.has(Trait::Pure) && op.name() != "vector.print",
            Action::Memory(MemoryOp::Bulk { .. }) | Action::Opaque | Action::Call { is_recursive: true, .. } => true,
            _ => false,
        };
        let may_halt = matches!(action, Action::Assert | Action::Halt);
        Effects { uses_memory: matches!(action, Action::Memory(_)), may_write, may_halt }
    }
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            uses_memory: self.uses_memory | other.uses_memory,
            may_write: self.may_write | other.may_write,
            may_halt: self.may_halt | other.may_halt,
        }
    }
}

/// Of any type. One that is no integer is an unknown number, and so is a memref until it is used.
#[derive(Clone)]
pub(crate) struct Value {
    pub number: Number,
    pub memref: Option<Rc<Memref>>,
    pub varies: Levels,
}

impl Value {
    pub fn new(number: impl Into<Number>, varies: Levels) -> Self {
        Self { number: number.into(), memref: None, varies }
    }

    pub fn varying(self, levels: Levels) -> Self {
        Self { varies: self.varies | levels, ..self }
    }
}

/// The way ends here, or the budget does.
pub(crate) struct Halted;
pub(crate) type Step<T> = Result<T, Halted>;

#[derive(Clone)]
pub(crate) struct Frame {
    pub function: usize,
    pub values: Vec<Option<Value>>,
}

pub(crate) struct Machine<'p> {
    pub functions: &'p [Function],
    pub frame: Frame,
    pub budget: Budget<'p>,
    pub unknowns: Unknowns,
    pub cells: Cells,
    pub stated_sizes: StatedSizes<'p>,
    pub levels: Vec<Level<'p>>,
    pub doubt: Doubt,
    /// The levels that have led to a fault. One wrong bound is reported once.
    pub blamed: Levels,
    /// How often the loops under way run the present instruction.
    pub repeats: usize,
    /// The memrefs and indices of the faults so far. Each pair is reported once, and so is each place.
    pub overrun: FxHashSet<(Number, Number)>,
    pub underlined: FxHashSet<TextRange>,
    pub found: Vec<Finding>,
}

pub(crate) fn run(function: &Op, is_cancelled: &dyn Fn() -> bool) -> Vec<Finding> {
    let mut read_own = |op: &Op| {
        let callee = matches!(op.name(), "func.call" | "llvm.call").then(|| op.callee())??;
        let callee = FunctionLike::read(&callee).filter(|callee| !callee.has_body())?;
        HALTING.contains(&callee.name()?).then_some(Action::Halt)
    };
    let mut compiler = Compiler::new(MAX_RUN_BYTES, &mut read_own);
    let Some(root) = compiler.function(function) else { return Vec::new() };
    let functions = compiler.finish();
    let bytes: usize = functions.iter().map(|function| usize::from(function.op.range().len())).sum();
    let mut machine = Machine {
        functions: &functions,
        frame: Frame::new(&functions, root),
        budget: Budget::new(BASE_STEPS + STEPS_A_BYTE * bytes, is_cancelled),
        unknowns: Unknowns::default(),
        cells: Cells::default(),
        stated_sizes: StatedSizes::default(),
        levels: Vec::new(),
        doubt: Doubt::default(),
        blamed: Levels::default(),
        repeats: 1,
        overrun: FxHashSet::default(),
        underlined: FxHashSet::default(),
        found: Vec::new(),
    };
    let body = &functions[root].body;
    let arguments =
        body.iter().take(1).flat_map(|entry| &entry.arguments).map(|slot| machine.argument(*slot)).collect();
    _ = machine.region(body, arguments);
    machine.found
}

impl Frame {
    pub fn new(functions: &[Function], function: usize) -> Self {
        let mut values = vec![None; functions[function].is_used.len()];
        for &(slot, number) in &functions[function].constants {
            values[slot] = Some(Value::new(number, Levels::default()));
        }
        Self { function, values }
    }
}

impl<'p> Machine<'p> {
    pub fn spend(&self, steps: usize) -> Step<()> {
        if self.budget.spend(steps) { Ok(()) } else { Err(Halted) }
    }

    /// It may differ in each iteration and call.
    pub fn unknown(&mut self) -> Value {
        Value::new(self.unknowns.fresh(), Levels::outside(self.levels.len()))
    }

    pub fn read(&mut self, slot: Slot) -> Value {
        self.frame.values[slot].clone().unwrap_or_else(|| self.unknown())
    }

    pub fn read_all(&mut self, slots: &[Slot]) -> Vec<Value> {
        slots.iter().map(|slot| self.read(*slot)).collect()
    }

    /// Slots beyond the values become unknown.
    pub fn write(&mut self, slots: &[Slot], values: impl IntoIterator<Item = Value>) {
        let mut values = values.into_iter();
        for slot in slots {
            self.frame.values[*slot] = Some(values.next().unwrap_or_else(|| self.unknown()));
        }
    }

    pub fn execute(&mut self, instruction: &'p Instruction) -> Step<()> {
        self.spend(1 + instruction.operands.len() / 8)?;
        let result = match (&instruction.action, &instruction.operands[..]) {
            (&Action::Integer(op, width), &[left, right]) => {
                let (left, right) = (self.read(left), self.read(right));
                let number = self.unknowns.apply(op, width, &left.number, &right.number);
                Some(Value::new(number, left.varies | right.varies))
            }
            (&Action::Cast { extension, from, to }, &[slot]) => {
                let value = self.read(slot);
                Some(Value::new(self.unknowns.cast(&value.number, extension, from, to), value.varies))
            }
            // A cast may hide the sizes that its source's type states.
            (Action::Copy, &[slot]) if instruction.op.name() == "memref.cast" => Some(self.read_memref(slot)),
            (Action::Copy, &[slot]) => Some(self.read(slot)),
            (Action::Select, &[condition, chosen, other]) => {
                let [condition, chosen, other] = [condition, chosen, other].map(|slot| self.read(slot));
                let value = match self.decide(&condition.number) {
                    Some(0) => other,
                    Some(_) => chosen,
                    None => Value::new(self.unknowns.fresh(), chosen.varies | other.varies),
                };
                Some(value.varying(condition.varies))
            }
            (Action::Pure(_), slots) => Some(Value::new(self.unknowns.fresh(), self.variation(slots))),
            (Action::Memory(operation), _) => self.memory_op(instruction, operation),
            _ => {
                let results = syntax::descend(|| self.steer(instruction))?;
                self.write(&instruction.results, results);
                return Ok(());
            }
        };
        self.write(&instruction.results, result);
        Ok(())
    }

    /// The levels with which any of these varies.
    pub fn variation(&self, slots: &[Slot]) -> Levels {
        let values = slots.iter().filter_map(|slot| self.frame.values[*slot].as_ref());
        values.fold(Levels::default(), |levels, value| levels | value.varies)
    }

    pub fn decide(&self, condition: &Number) -> Option<i64> {
        condition.known().or_else(|| self.doubt.assumed(condition).map(i64::from))
    }
}
