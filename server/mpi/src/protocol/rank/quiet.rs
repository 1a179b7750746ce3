//! Code without MPI calls. It matters only for the numbers that it computes and the buffers that it touches, so each
//! stretch of it gets a few steps, and the rest is passed over.

use std::rc::Rc;

use ir::Op;
use program::{Action, MemoryOp};

use super::{Frame, Rank, Stop, Value};
use crate::protocol::compile::summary::{Source, Summary};
use crate::protocol::compile::{Block, Effects, Instruction};
use crate::protocol::data::hash;
use crate::protocol::data::store::Followed;
use crate::protocol::data::term::{Leaf, Origin};
use crate::protocol::trace::{Cause, End};

const MIN_STRETCH: usize = 300;
const MAX_STRETCH: usize = 20_000;
/// Integers in so few cells are likely to be ranks, counts or offsets.
const MAX_TABLE: i64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pool: usize,
    /// What is left for the current stretch, while in one.
    stretch: Option<usize>,
    is_in_loop: bool,
}

/// What has gone where code that we cannot see may find it.
#[derive(Default)]
pub(super) struct Leaks {
    pub has_requests: bool,
    has_communicators: bool,
}

impl Allowance {
    pub fn new(pool: usize) -> Self {
        Self { pool, stretch: None, is_in_loop: false }
    }

    /// Gives the state for [`Self::leave`].
    pub fn enter(&mut self, instruction: &Instruction) -> Self {
        let outer = *self;
        if !instruction.effects.is_active {
            self.stretch.get_or_insert(self.pool.clamp(MIN_STRETCH, MAX_STRETCH));
            self.is_in_loop |= is_loop(instruction);
        }
        outer
    }

    pub fn leave(&mut self, outer: Self) {
        (self.stretch, self.is_in_loop) = (outer.stretch.and(self.stretch), outer.is_in_loop);
    }

    pub fn spend(&mut self, steps: usize) {
        if let Some(left) = &mut self.stretch {
            (*left, self.pool) = (left.saturating_sub(steps), self.pool.saturating_sub(steps));
        }
    }

    /// Whether more than so many steps are left. Code that may communicate is not limited here.
    pub fn lasts_for(&self, steps: i128) -> bool {
        self.stretch.is_none_or(|left| left as i128 > steps)
    }

    pub fn is_in_loop(&self) -> bool {
        self.is_in_loop
    }
}

fn is_loop(instruction: &Instruction) -> bool {
    matches!(instruction.action, Action::For(_) | Action::While | Action::Parallel { .. })
}

impl<'a> Rank<'a> {
    pub(super) fn spend_on_data(&mut self, cells: usize) -> Result<(), Stop> {
        self.quiet.pool = self.quiet.pool.saturating_sub(cells);
        self.store.is_sparing = self.quiet.pool == 0;
        self.spend(cells / 2)
    }

    pub(super) fn summary(&self, instruction: &Instruction, frame: &Frame<'a>) -> Rc<Summary> {
        let program = self.world.program;
        program.summaries.of(&program.functions, frame.function, instruction)
    }

    /// Whether running quiet code may show a mistake in it.
    pub(super) fn must_look(&self, instruction: &Instruction) -> bool {
        let may_be_early = instruction.effects.needs_init && !self.phase.is_running();
        may_be_early || self.requests.open().next().is_some()
    }

    /// Whether quiet code is worth running.
    pub(super) fn matters(&self, instruction: &Instruction, frame: &Frame<'a>) -> bool {
        if instruction.effects.may_halt || instruction.effects.calls_out || self.must_look(instruction) {
            return true;
        }
        let (summary, is_cheap) = (self.summary(instruction, frame), self.quiet.pool > 0 || !is_loop(instruction));
        let is_worth_knowing = |source: &Source| {
            let Source::Slot(slot) = source else { return true };
            let Value::View(view) = &frame.values[*slot] else { return false };
            self.store.contents(view.allocation).is_some_and(|contents| {
                is_cheap || !contents.holds_floats() && contents.length.is_some_and(|length| length <= MAX_TABLE)
            })
        };
        summary.gives_others
            || summary.gives_floats && is_cheap && self.followed == Followed::All
            || summary.inputs.iter().any(|(source, how)| how.writes && is_worth_knowing(source))
    }

    /// Passes over an op and gives its results. `state` is how far a loop has got.
    pub(super) fn skip(
        &mut self,
        instruction: &Instruction,
        frame: &Frame<'a>,
        state: &[Value],
    ) -> Result<Vec<Value>, Stop> {
        let summary = self.summary(instruction, frame);
        // Other code may compute several things that have nothing to do with each other.
        let is_one_computation = match &instruction.action {
            Action::For(_) | Action::Parallel { .. } | Action::Memory(MemoryOp::Access(_) | MemoryOp::Bulk { .. }) => {
                true
            }
            _ => instruction.op.dialect() == Some("linalg"),
        };
        let leaf = self.pass_over(&summary, &instruction.op, frame, state, is_one_computation)?;
        let result = |(position, is_loaded): (usize, &bool)| {
            let origin = if *is_loaded || leaf.origin == Origin::Mixed { leaf.origin } else { Origin::Lost };
            Leaf { origin, ..leaf.part(("result", position)) }.value()
        };
        Ok(summary.loaded_results.iter().enumerate().map(result).collect())
    }

    pub(super) fn skip_blocks(&mut self, jump: &Instruction, blocks: &[&Block], frame: &Frame<'a>) -> Result<(), Stop> {
        let program = self.world.program;
        let summary = program.summaries.of_blocks(&program.functions, jump, blocks);
        self.pass_over(&summary, &jump.op, frame, &[], false).map(drop)
    }

    /// Forgets what the code may change, and gives the name of all that it computes.
    fn pass_over(
        &mut self,
        summary: &Summary,
        op: &Op,
        frame: &Frame<'a>,
        state: &[Value],
        is_one_computation: bool,
    ) -> Result<Leaf, Stop> {
        self.spend((summary.inputs.len() + self.store.leaked_count()) / 4)?;
        let mut inputs = Vec::new();
        for (source, how) in &summary.inputs {
            inputs.push(match source {
                Source::Slot(slot) => (frame.values[*slot].clone(), *how),
                Source::Global(global) => (Value::View(self.global(global)), *how),
            });
        }
        let (mut id, mut origin) = ((!summary.is_erratic).then(|| hash(op.name_range().start())), None);
        for value in inputs.iter().filter(|(_, how)| how.reads).map(|(value, _)| value).chain(state) {
            let (own_id, own_origin) = self.store.describe(value);
            id = id.zip(own_id).map(hash);
            origin = own_origin.map(|own| own.join(origin)).or(origin);
        }
        // An integer that follows from known numbers is not ours to choose, so no other rank must seem to share it.
        let holds_integers = |value: &Value| match value {
            Value::View(view) => self.store.contents(view.allocation).is_some_and(|it| !it.holds_floats()),
            _ => false,
        };
        let gives_integers = summary.gives_others || inputs.iter().any(|(it, how)| how.writes && holds_integers(it));
        let leaf = match id.filter(|_| origin.is_some() || !gives_integers) {
            Some(id) => self.store.common(id),
            None => self.store.fresh(),
        };
        let origin = match Origin::Lost.join(origin) {
            Origin::Own(_) if !is_one_computation || summary.call_out.is_some() => Origin::Mixed,
            origin => origin,
        };
        let leaf = Leaf { origin, ..leaf };

        for (position, (value, how)) in inputs.iter().enumerate().filter(|(_, (_, how))| how.writes) {
            match value {
                Value::View(view) => {
                    // What is written depends on where, too.
                    let name = view.shape().map(|shape| leaf.part((position, shape)));
                    let name = name.unwrap_or_else(|| Leaf { origin, ..self.store.fresh() });
                    self.store.change(view.allocation, name);
                }
                _ if !how.leaks && value.origin().is_some() => self.store.change_leaked(),
                _ => {}
            }
            if how.leaks {
                self.leak(value);
            }
        }
        if summary.calls_external {
            self.leak_globals();
        }
        if summary.writes_anywhere {
            self.store.change_leaked();
        }
        if let Some(call) = &summary.call_out {
            self.call_out(call);
        }
        Ok(leaf)
    }

    /// The value goes where we cannot follow it.
    pub(super) fn leak(&mut self, value: &Value) {
        match value {
            Value::View(view) => self.store.leak(view.allocation),
            Value::Comm(Some(1..)) => self.leaks.has_communicators = true,
            Value::Request(_) | Value::Vector(_) | Value::Slot(..) => {
                self.leaks.has_requests = true;
                self.requests.escape(std::slice::from_ref(value));
            }
            _ => {}
        }
    }

    /// A function without a body can use the world, and any communicator or request that has leaked.
    fn call_out(&mut self, call: &Op) {
        if self.leaks.has_requests {
            self.requests.forget_all();
        }
        if self.world.entry.is_whole_program {
            self.cut_at(call, Cause::External);
        }
        if self.is_tracing && !self.world.network.borrow().assumptions.scenario.is_wary {
            return;
        }
        self.phase.blur(Effects { calls_out: true, ..Effects::default() });
        if self.is_tracing {
            let trace = &mut self.world.network.borrow_mut().traces[self.number];
            trace.unseen_from.get_or_insert(trace.events.len());
        }
        if self.leaks.has_communicators {
            self.end_trace(End::Unknown);
        }
    }
}
