//! The state of a run: a value for each thread in each slot.

use std::rc::Rc;

use ir::Op;
use itertools::Itertools;
use program::{Budget, Function, Slot};
use rustc_hash::FxHashMap;

use super::conflicts::Clock;
use super::control::Fork;
use super::kernel::{BufferInput, Input};
use super::memory::{Buffer, Space, Start};
use super::ops::{GpuOp, Id};
use super::outcome::{Fault, Fit, Gap, Outcome, Suspect};
use super::poison::Poison;
use super::skipping::Writes;
use super::trial::{Existence, Sample, Trial};
use super::value::{ARGUMENTS, BLOCK, CUT, INEXACT, LANES, POISON, SIZE, THREAD, Value, Values, scramble};
use super::view::View;

/// After this much work, only the blocks that matter most are run.
const WORK_FOR_MORE_BLOCKS: usize = 100_000;

/// Why a block's run ends early.
pub(super) enum Stop {
    /// It is out of budget, is cancelled, or has met control flow that we don't follow.
    GaveUp,
    /// A shuffle is wider than the subgroup that we try, so the kernel is not meant for it.
    SubgroupTooSmall,
    /// An assertion fails, so the kernel is not meant for this launch or this sample.
    Refused,
}

pub(super) type Step<T> = Result<T, Stop>;

pub(super) struct Machine<'k> {
    pub(super) trial: Trial<'k>,
    pub(super) threads: usize,
    pub(super) grid: [i64; 3],
    /// The blocks so far. The last one is running.
    pub(super) blocks: Vec<([i64; 3], Existence)>,
    /// Whether it has used an index that shows that the launch has no such block.
    pub(super) is_beyond_grid: bool,
    /// The slots of the current call.
    pub(super) frame: Vec<Values>,
    /// The threads that run the current instruction, in ascending order.
    pub(super) active: Rc<[usize]>,
    /// The branches and loops around it, outermost first.
    pub(super) forks: Vec<Fork<'k>>,
    /// The calls around it, each with the number of forks around that call.
    pub(super) calls: Vec<(&'k Op, usize)>,
    pub(super) buffers: Vec<Buffer<'k>>,
    /// The buffers of globals, and that of dynamic shared memory.
    pub(super) named: FxHashMap<&'k str, usize>,
    pub(super) may_have_written_named: bool,
    /// How many integer arguments, and how many dimensions of buffers, have a picked value.
    pub(super) open_arguments: usize,
    pub(super) open_sizes: u32,
    pub(super) views: Vec<View>,
    pub(super) poisons: Vec<Poison>,
    pub(super) clock: Clock,
    /// By the address of the code.
    pub(super) writes: FxHashMap<(usize, usize), Rc<Writes>>,
    pub(super) outcome: Outcome,
    vectors: Vec<Rc<[Value]>>,
    arguments: FxHashMap<Slot, usize>,
    budget: Budget<'k>,
    allowed: usize,
}

impl<'k> Machine<'k> {
    /// `None` if the kernel cannot run with this subgroup size. `allowed` bounds the number of values that it computes.
    pub(super) fn run(trial: Trial<'k>, allowed: usize, is_cancelled: &'k dyn Fn() -> bool) -> Option<Outcome> {
        let mut machine = Self {
            trial,
            threads: trial.threads(),
            grid: trial.grid(),
            blocks: Vec::new(),
            is_beyond_grid: false,
            frame: Vec::new(),
            active: Rc::new([]),
            forks: Vec::new(),
            calls: Vec::new(),
            buffers: Vec::new(),
            named: FxHashMap::default(),
            may_have_written_named: false,
            open_arguments: 0,
            open_sizes: 0,
            views: Vec::new(),
            poisons: Vec::new(),
            clock: Clock::default(),
            writes: FxHashMap::default(),
            outcome: Outcome::new(&trial),
            vectors: Vec::new(),
            arguments: FxHashMap::default(),
            budget: Budget::new(allowed, is_cancelled),
            allowed,
        };
        let (blocks, important) = trial.blocks();
        for (position, block) in blocks.into_iter().enumerate() {
            let limit = if position < important { allowed / 2 } else { WORK_FOR_MORE_BLOCKS };
            if position > 0 && machine.spent() > limit {
                break;
            }
            machine.run_block(block)?;
        }
        machine.outcome.work = machine.spent();
        Some(machine.outcome)
    }

    fn run_block(&mut self, block: ([i64; 3], Existence)) -> Option<()> {
        let (earlier, fit, gap) = (self.outcome.suspects.len(), self.outcome.fit, self.outcome.gap);
        self.start_block(block);
        let function = &self.trial.kernel.functions[0];
        match self.region(&function.body, Vec::new()) {
            Err(Stop::SubgroupTooSmall) => return None,
            Err(Stop::Refused) if self.trial.is_guessed || self.trial.sample != Sample::Fitting => {
                self.outcome.suspects.truncate(earlier);
                self.outcome.fit = Fit::Refused;
            }
            _ => {}
        }
        if self.is_beyond_grid {
            self.outcome.suspects.truncate(earlier);
            self.outcome.gap = gap;
        } else {
            self.outcome.blocks += 1;
        }
        if block.1 == Existence::Likely {
            let is_inside_block = |it: &mut Suspect| !matches!(&it.fault, Fault::Race(race) if race.spans_blocks);
            self.outcome.suspects.extract_if(earlier.., is_inside_block).for_each(drop);
        }
        if block.1 != Existence::Certain {
            self.outcome.fit = fit;
        }
        if self.blocks.len() == 1 && self.trial.is_guessed {
            let is_its_own = |buffer: &Buffer<'_>| buffer.space == Space::Workgroup || self.grid == [1; 3];
            self.outcome.filled = self.buffers.iter().positions(|it| is_its_own(it) && it.is_filled()).collect();
        }
        for suspect in &mut self.outcome.suspects[earlier..] {
            let buffer = suspect.buffer.map(|buffer| &self.buffers[buffer]);
            suspect.is_contained = buffer.is_some_and(|buffer| buffer.count().is_some() && !buffer.is_overrun);
        }
        // A read that comes too early finds nothing, and one mistake gives one finding.
        let follows_from_race = |suspect: &Suspect| {
            matches!(suspect.fault, Fault::Unwritten(_)) && suspect.buffer.is_some_and(|it| self.buffers[it].has_race)
        };
        self.outcome.suspects.retain(|suspect| !follows_from_race(suspect));
        Some(())
    }

    fn start_block(&mut self, block: ([i64; 3], Existence)) {
        self.blocks.push(block);
        (self.active, self.is_beyond_grid) = ((0..self.threads).collect(), false);
        self.forks.clear();
        self.calls.clear();
        self.views.clear();
        self.vectors.clear();
        self.clock.start_block(self.threads.div_ceil(self.trial.subgroup));
        self.buffers.iter_mut().filter(|buffer| buffer.space != Space::Global).for_each(Buffer::release);
        self.named.retain(|_, buffer| self.buffers[*buffer].space == Space::Global);
        let Trial { kernel, setup, .. } = self.trial;
        self.frame = self.new_frame(&kernel.functions[0]);
        self.open_arguments = 0;
        for (slot, input) in &setup.inputs {
            self.frame[*slot] = match input {
                Input::Id(id, axis) => self.ids(*id, *axis),
                Input::Integer(value, width) => {
                    let number = self.trial.integer(value, *width, self.open_arguments);
                    self.open_arguments += usize::from(number.has(SIZE));
                    Values::Same(number)
                }
                Input::Float => Values::Same(Value::float(0.5).with(SIZE | ARGUMENTS)),
                Input::Buffer(buffer) => self.argument(*slot, buffer),
                Input::Alias(first) => self.frame[*first].clone(),
                Input::Other => Values::UNKNOWN,
            };
        }
    }

    fn argument(&mut self, slot: Slot, input: &BufferInput) -> Values {
        if input.space != Space::Global || !self.arguments.contains_key(&slot) {
            let sizes = input.sizes.iter().map(|size| self.trial.integer(size, 64, 0)).collect();
            let start = match input.space {
                Space::Global => Start::Input,
                _ if input.is_attribution => Start::Nothing,
                _ => Start::Unknown,
            };
            let mut buffer = Buffer::new(input.space, input.element, sizes, start);
            (buffer.is_dense, buffer.is_written) = (input.is_dense, input.is_written);
            match self.arguments.get(&slot) {
                // Each block has its own, but a race in it is one mistake.
                Some(&index) => {
                    buffer.has_race = self.buffers[index].has_race;
                    self.buffers[index] = buffer;
                }
                None => {
                    let index = self.add_buffer(buffer);
                    self.arguments.insert(slot, index);
                }
            }
        }
        self.whole(self.arguments[&slot])
    }

    pub(super) fn new_frame(&mut self, function: &Function<GpuOp>) -> Vec<Values> {
        self.spend(function.is_used.len() / 4);
        let mut frame = vec![Values::UNKNOWN; function.is_used.len()];
        function.constants.iter().for_each(|&(slot, constant)| frame[slot] = Values::Same(Value::int(constant)));
        frame
    }

    pub(super) fn block(&self) -> ([i64; 3], Existence) {
        self.blocks[self.blocks.len() - 1]
    }

    pub(super) fn ids(&mut self, id: Id, axis: usize) -> Values {
        let (block, subgroup, block_id) = (self.trial.block[axis], self.trial.subgroup, self.block().0[axis]);
        let of_block = if self.grid[axis] > 1 { BLOCK } else { 0 };
        let of_thread = if block > 1 { THREAD } else { 0 };
        let same = |number, marks| Values::Same(Value::int(number).with(marks));
        match id {
            Id::Block => same(block_id, of_block),
            Id::BlockSize => same(block, 0),
            Id::GridSize if self.trial.known_grid(axis).is_some() => same(self.grid[axis], 0),
            Id::GridSize => same(self.grid[axis].max(self.block().0[axis] + 1), SIZE),
            Id::SubgroupSize => same(subgroup as i64, 0),
            Id::Subgroups => same(self.threads.div_ceil(subgroup) as i64, 0),
            Id::Thread => self.each(|this, thread| Value::int(this.thread_id(thread, axis)).with(of_thread)),
            Id::Global => self.each(|this, thread| {
                Value::int(block_id * block + this.thread_id(thread, axis)).with(of_thread | of_block)
            }),
            Id::Lane => self.each(|_, thread| Value::int((thread % subgroup) as i64).with(THREAD)),
            Id::Subgroup => self.each(|_, thread| Value::int((thread / subgroup) as i64).with(THREAD)),
        }
    }

    fn thread_id(&self, thread: usize, axis: usize) -> i64 {
        let sizes = self.trial.block;
        (thread as u32 / sizes[..axis].iter().product::<i64>() as u32 % sizes[axis] as u32).into()
    }

    /// `thread 3`, or `thread (3, 1) of block 4`.
    pub(super) fn thread_name(&self, thread: usize, block_id: [i64; 3]) -> String {
        let spell =
            |position: [i64; 3], sizes: [i64; 3]| match (0..3).rfind(|&axis| sizes[axis] > 1 || position[axis] > 0) {
                None | Some(0) => position[0].to_string(),
                Some(last) => format!("({})", position[..=last].iter().join(", ")),
            };
        let name = format!("thread {}", spell([0, 1, 2].map(|axis| self.thread_id(thread, axis)), self.trial.block));
        if self.block().0 == [0; 3] { name } else { format!("{name} of block {}", spell(block_id, self.grid)) }
    }

    /// Computes a value for each active thread.
    #[inline]
    pub(super) fn each(&mut self, mut compute: impl FnMut(&mut Self, usize) -> Value) -> Values {
        let active = self.active.clone();
        self.spend(active.len() + self.threads / 32);
        let mut values = vec![Value::UNKNOWN; self.threads];
        active.iter().for_each(|&thread| values[thread] = compute(self, thread));
        let first = values[active[0]];
        if active.iter().all(|&it| values[it] == first) { Values::Same(first) } else { Values::Each(Rc::new(values)) }
    }

    /// The same, but only once if all threads agree on the operands.
    #[inline]
    pub(super) fn for_each_distinct<'v>(
        &mut self,
        operands: impl IntoIterator<Item = &'v Values>,
        mut compute: impl FnMut(&mut Self, usize) -> Value,
    ) -> Values {
        if operands.into_iter().all(|values| matches!(values, Values::Same(_))) {
            Values::Same(compute(self, 0))
        } else {
            self.each(compute)
        }
    }

    /// Applies a function of numbers, and to vectors lane by lane.
    #[inline]
    pub(super) fn map<const N: usize>(
        &mut self,
        operands: [&Values; N],
        compute: impl Fn([Value; N]) -> Value,
    ) -> Values {
        self.for_each_distinct(operands, |this, thread| {
            let values: [Value; N] = std::array::from_fn(|index| operands[index].of(thread));
            if values.iter().any(|value| value.has(LANES)) { this.map_lanes(values, &compute) } else { compute(values) }
        })
    }

    #[cold]
    fn map_lanes<const N: usize>(&mut self, values: [Value; N], compute: &dyn Fn([Value; N]) -> Value) -> Value {
        let vectors = values.iter().filter(|value| value.has(LANES));
        let count = vectors.map(|value| self.vectors[value.bits as usize].len()).max().unwrap_or(1);
        let lanes = (0..count).map(|lane| compute(values.map(|value| self.lane(value, lane)))).collect_vec();
        self.vector(&lanes)
    }

    pub(super) fn vector(&mut self, lanes: &[Value]) -> Value {
        self.spend(lanes.len());
        if let Ok(only) = lanes.iter().all_equal_value() {
            return *only;
        }
        self.vectors.push(lanes.into());
        Value { bits: self.vectors.len() as i64 - 1, marks: LANES }
    }

    #[inline]
    pub(super) fn lane(&self, vector: Value, lane: usize) -> Value {
        if !vector.has(LANES) {
            return vector;
        }
        self.vectors[vector.bits as usize].get(lane).map_or(Value::UNKNOWN, |it| it.with(vector.marks & !LANES))
    }

    /// One number that stands for all lanes of a vector. It is poison only if all of them are.
    pub(super) fn digest(&self, value: Value) -> Value {
        if !value.has(LANES) {
            return value;
        }
        let lanes = &self.vectors[value.bits as usize];
        let key = || lanes.iter().fold(0, |hash, lane| scramble((hash, lane.bits)));
        let digest = Value::derive(lanes, || Some(Value::stand_in(key()))).with(value.marks & !LANES | INEXACT);
        if lanes.iter().all(|lane| lane.has(POISON)) { digest } else { digest.excused() }
    }

    /// `new` for the given threads, and `old` for the others.
    pub(super) fn merge(&mut self, old: &Values, new: &Values, threads: &[usize]) -> Values {
        if threads.len() == self.threads || matches!((old, new), (Values::Same(a), Values::Same(b)) if a == b) {
            return new.clone();
        }
        self.spend(threads.len() + self.threads / 16);
        let mut values = match old {
            Values::Same(value) => vec![*value; self.threads],
            Values::Each(values) => values.to_vec(),
        };
        threads.iter().for_each(|&thread| values[thread] = new.of(thread));
        Values::Each(Rc::new(values))
    }

    /// Notes that a longer run would know more here.
    #[inline]
    pub(super) fn need_exact(&mut self, value: Value) {
        self.outcome.lacks_iterations |= value.has(CUT);
    }

    pub(super) fn spend(&mut self, cost: usize) {
        self.budget.spend(cost);
    }

    pub(super) fn spent(&self) -> usize {
        self.allowed - self.budget.left()
    }

    /// `op` is the next one to run.
    pub(super) fn check_budget(&mut self, op: &Op) -> Step<()> {
        if self.budget.spend(8) && !self.is_beyond_grid {
            return Ok(());
        }
        self.outcome.note_gap(op, Gap::Budget);
        Err(Stop::GaveUp)
    }

    pub(super) fn read(&self, slots: &[Slot]) -> Vec<Values> {
        slots.iter().map(|slot| self.frame[*slot].clone()).collect()
    }

    /// Slots beyond `values`, as in half-typed text, become unknown.
    pub(super) fn write(&mut self, slots: &[Slot], values: Vec<Values>) {
        let mut values = values.into_iter();
        slots.iter().for_each(|slot| self.frame[*slot] = values.next().unwrap_or(Values::UNKNOWN));
    }
}
