//! Executes a function as one rank would, as far as its numbers are known or can be assumed.
//!
//! Where control depends on something else and the code there may communicate, the trace ends. Execution still goes
//! on, through every branch, for the mistakes that are certain within one rank.

mod blocks;
mod calls;
mod control;
mod decisions;
pub mod lifetime;
pub mod memory;
pub mod peers;
mod polling;
mod quiet;
pub mod requests;

use std::cell::RefCell;

use ir::Op;
use program::{Action, Budget, Slot};
use rules::{Finding, Rule, Severity};

use self::lifetime::Phase;
use self::requests::Requests;
use super::compile::{Effects, Function, Instruction, Step};
use super::data::Value;
use super::data::store::{Followed, Store};
use super::data::transfer::Parcel;
use super::entry::{Entry, Program, is_main};
use super::network::{self, Network};
use super::trace::{Cause, Cut, End, Event, What};
use crate::abi::Abi;

/// The share of its steps that a rank keeps once it is stuck.
const SHARE_WHEN_RELEASED: usize = 4;

/// What all ranks of one run share.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub program: &'a Program,
    pub entry: &'a Entry,
    pub network: &'a RefCell<Network>,
    /// `None` where the number of ranks is unknown.
    pub size: Option<usize>,
    pub abi: &'static Abi,
    pub budget: &'a Budget<'a>,
    /// Those of each rank, and how many of them it may spend on code without MPI calls.
    pub steps: usize,
    pub quiet_steps: usize,
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// Whether the rank passed a negative rank or tag, whose meaning depends on the library.
    pub uses_sentinels: bool,
    /// The calls that pass one which some library gives a meaning. They count only where no library is named.
    pub sentinels: Vec<(Op, Finding)>,
    /// A number of ranks with which a finding would go away.
    pub better_size: Option<usize>,
}

/// Execution cannot go on.
struct Stop;

struct Rank<'a> {
    world: World<'a>,
    number: usize,
    outcome: Outcome,
    is_tracing: bool,
    is_released: bool,
    /// How many regions that may or may not run enclose the current op.
    guesses: usize,
    /// How many arms of branches enclose it.
    arms: usize,
    /// How many branches and iterations it has passed on the strength of an assumed integer.
    arbitrary_turns: usize,
    steps_left: usize,
    quiet: quiet::Allowance,
    leaks: quiet::Leaks,
    phase: Phase,
    requests: Requests,
    polls: polling::Polls,
    followed: Followed,
    store: Store,
    globals: memory::Globals,
    splits: usize,
    /// The calls that lead to the current function, outermost first.
    calls: Vec<Op>,
    current: Option<&'a Instruction>,
    /// The last terminator that ended a region.
    exit: Option<&'a Op>,
}

/// The values of one call of a function.
struct Frame<'a> {
    function: &'a Function,
    values: Vec<Value>,
    stack_allocations: Vec<usize>,
}

/// Gives the outcome of each rank, and leaves their traces in the network.
pub fn execute(world: World<'_>) -> Vec<Outcome> {
    let ranks = (0..world.size.unwrap_or(1)).map(|number| Rank::new(world, number).run());
    network::run(world.network, ranks, world.budget)
}

impl<'a> Rank<'a> {
    fn new(world: World<'a>, number: usize) -> Self {
        let followed = match world.program.functions[world.entry.function].effects.reads_floats {
            _ if !world.entry.follows_data => Followed::Nothing,
            true => Followed::All,
            false => Followed::Integers,
        };
        Self {
            world,
            number,
            outcome: Outcome::default(),
            is_tracing: world.entry.is_whole_program,
            is_released: false,
            guesses: 0,
            arms: 0,
            arbitrary_turns: 0,
            steps_left: world.steps,
            quiet: quiet::Allowance::new(world.quiet_steps),
            leaks: quiet::Leaks::default(),
            phase: Phase::Fresh(None),
            requests: Requests::default(),
            polls: polling::Polls::default(),
            followed,
            store: Store::new(number, followed),
            globals: memory::Globals::default(),
            splits: 0,
            calls: Vec::new(),
            current: None,
            exit: None,
        }
    }

    async fn run(mut self) -> Outcome {
        let function = &self.world.program.functions[self.world.entry.function];
        self.globals.may_have_changed = !is_main(&function.op);
        let parameters = function.op.entry_arguments(0);
        let arguments = parameters.iter().enumerate().map(|(position, it)| self.argument(position, it)).collect();
        match self.region(&function.body, arguments, &mut Frame::new(function)).await {
            Ok(results) => self.leave_entry(function, results),
            Err(Stop) => self.abandon_entry(function),
        };
        self.outcome
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.quiet.spend(steps);
        self.steps_left = self.steps_left.saturating_sub(steps);
        if self.world.budget.spend(steps) && self.steps_left > 0 {
            return Ok(());
        }
        self.cut(Cause::Budget);
        self.end_trace(End::OutOfBudget);
        Err(Stop)
    }

    /// Gives the event's index. `parcel` is the data that it hands over.
    fn record(&mut self, op: &Op, what: What, parcel: Option<Parcel>) -> Option<usize> {
        let event = Event { op: op.clone(), what };
        if event.comm() == Some(0) && self.world.network.borrow().traces[self.number].unseen_from.is_some() {
            self.end_trace(End::Unknown);
        }
        self.is_tracing.then(|| self.world.network.borrow_mut().record(self.number, event, parcel, self.world.budget))
    }

    /// Waits until the rank's events are complete, or no rank can go on.
    async fn settle(&mut self) {
        if self.is_tracing && !self.is_released && self.world.network.borrow().is_waiting(self.number) {
            self.pause().await;
        }
    }

    async fn pause(&mut self) {
        network::pause().await;
        if self.world.network.borrow().is_released {
            self.is_released = true;
            self.steps_left /= SHARE_WHEN_RELEASED;
        }
    }

    fn end_trace(&mut self, end: End) {
        if self.is_tracing && end == End::Unknown {
            self.cut_here();
        }
        if std::mem::take(&mut self.is_tracing) {
            self.world.network.borrow_mut().traces[self.number].end = end;
        }
    }

    fn cut_here(&mut self) {
        self.cut(match self.current.map(|instruction| &instruction.action) {
            Some(Action::Dialect(Step::Mpi(_))) => Cause::Argument,
            Some(Action::Choose(_) | Action::For(_) | Action::While | Action::Jump { .. }) => Cause::Control,
            Some(Action::Call { .. }) => Cause::Budget,
            _ => Cause::Unreadable,
        });
    }

    fn cut(&mut self, cause: Cause) {
        if let Some(instruction) = self.current {
            self.cut_at(&instruction.op, cause);
        }
    }

    /// Only the first counts.
    fn cut_at(&self, op: &Op, cause: Cause) {
        if self.is_tracing || !self.world.entry.is_whole_program {
            let mut network = self.world.network.borrow_mut();
            network.traces[self.number].cut.get_or_insert_with(|| Cut { op: op.clone(), cause });
        }
    }

    /// Gives up what code with these effects may have changed.
    fn lose_track(&mut self, effects: Effects) {
        self.cut_here();
        self.end_trace(End::Unknown);
        self.requests.forget_all();
        self.leaks.has_requests = true;
        self.store.forget_all();
        self.globals.may_have_changed = true;
        self.phase.blur(effects);
    }

    /// Each rule reports an op once.
    fn report(&mut self, rule: &'static Rule, op: &Op, message: String) -> Option<&mut Finding> {
        let (findings, range) = (&mut self.outcome.findings, op.name_range());
        if findings.iter().any(|known| known.rule == rule && known.range == range) {
            return None;
        }
        findings.push(Finding::new(rule, range, message));
        Some(findings.last_mut()?.severity(Severity::Warning))
    }

    /// The subject of a sentence about this rank.
    fn who(&self) -> String {
        match self.world.size {
            Some(size) => format!("{}, rank {}", super::with_ranks(size), self.number),
            None => "this".into(),
        }
    }
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function) -> Self {
        let mut values = vec![Value::Unknown; function.is_used.len()];
        function.constants.iter().for_each(|&(slot, constant)| values[slot] = Value::Int(constant));
        Self { function, values, stack_allocations: Vec::new() }
    }

    fn operand(&self, instruction: &Instruction, index: usize) -> &Value {
        instruction.operands.get(index).map_or(&Value::Unknown, |slot| &self.values[*slot])
    }

    fn int(&self, instruction: &Instruction, index: usize) -> Option<i64> {
        self.operand(instruction, index).int()
    }

    fn all(&self, slots: &[Slot]) -> Vec<Value> {
        slots.iter().map(|slot| self.values[*slot].clone()).collect()
    }

    /// Slots past the end of `values` become unknown.
    fn assign(&mut self, slots: &[Slot], values: impl IntoIterator<Item = Value>) {
        let mut values = values.into_iter();
        slots.iter().for_each(|slot| self.values[*slot] = values.next().unwrap_or_default());
    }
}
