//! What quiet code reads and writes, so that a rank can pass over it and forget no more than it must.

use std::cell::RefCell;
use std::rc::Rc;

use ir::Op;
use ir::views::{AccessKind, Layout};
use ods::Trait;
use program::{Action, BulkKind, Initial, MemoryOp, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, Function, Instruction, Step};
use crate::CallKind;

#[derive(Default)]
pub struct Summary {
    /// What it takes from around it.
    pub inputs: Vec<(Source, Use)>,
    /// Whether equal inputs may give different results.
    pub is_erratic: bool,
    /// Whether it writes memory that it may have got from anywhere.
    pub writes_anywhere: bool,
    pub calls_external: bool,
    /// Its first call of a function that may communicate.
    pub call_out: Option<Op>,
    /// The number of its instructions.
    pub size: usize,
    /// Whether a result that is used is a float, and whether one is anything else.
    pub gives_floats: bool,
    pub gives_others: bool,
    /// Whether each result is computed from memory.
    pub loaded_results: Vec<bool>,
}

#[derive(Clone)]
pub enum Source {
    Slot(Slot),
    Global(Rc<Global>),
}

pub struct Global {
    pub name: String,
    pub layout: Layout,
    pub is_constant: bool,
    pub initial: Initial,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub reads: bool,
    pub writes: bool,
    /// The value goes where we don't follow it.
    pub leaks: bool,
}

const READ: Use = Use { reads: true, writes: false, leaks: false };
const WRITE: Use = Use { reads: false, writes: true, leaks: false };
const UPDATE: Use = Use { reads: true, writes: true, leaks: false };
const LEAK: Use = Use { reads: true, writes: true, leaks: true };

/// Those that were needed so far, by the address of the instruction or function.
#[derive(Default)]
pub struct Summaries(RefCell<FxHashMap<usize, Rc<Summary>>>);

impl Summaries {
    /// `owner` is the function that holds the instruction.
    pub fn of(&self, functions: &[Function], owner: &Function, instruction: &Instruction) -> Rc<Summary> {
        self.cached(std::ptr::from_ref(instruction).addr(), || {
            let mut loaded = FxHashSet::default();
            mark_loaded(instruction, &mut loaded);
            let loaded_results = instruction.results.iter().map(|slot| loaded.contains(slot)).collect();
            let used = instruction.results.iter().zip(instruction.op.result_values());
            let are_floats: Vec<_> = (used.filter(|(slot, _)| owner.is_used[**slot]))
                .map(|(_, value)| value.ty().is_some_and(|ty| ty.float_width().is_some()))
                .collect();
            let (gives_floats, gives_others) = (are_floats.contains(&true), are_floats.contains(&false));
            let mut scan = Scan::new(self, functions);
            scan.add(instruction);
            Summary { gives_floats, gives_others, loaded_results, ..scan.finish() }
        })
    }

    /// Of the blocks that are passed over when a rank cannot tell where `jump` goes.
    pub fn of_blocks(&self, functions: &[Function], jump: &Instruction, blocks: &[&Block]) -> Rc<Summary> {
        self.cached(std::ptr::from_ref(jump).addr(), || {
            let mut scan = Scan::new(self, functions);
            scan.add(jump);
            blocks.iter().for_each(|block| scan.add_block(block));
            // A loop of blocks that is left half-way has a state that the inputs don't tell.
            Summary { is_erratic: true, ..scan.finish() }
        })
    }

    fn of_function(&self, functions: &[Function], function: &Function) -> Rc<Summary> {
        self.cached(std::ptr::from_ref(function).addr(), || {
            let mut scan = Scan::new(self, functions);
            function.body.iter().for_each(|block| scan.add_block(block));
            function.body.iter().take(1).flat_map(|entry| &entry.arguments).for_each(|it| _ = scan.defined.remove(it));
            scan.finish()
        })
    }

    fn cached(&self, address: usize, make: impl FnOnce() -> Summary) -> Rc<Summary> {
        let known = self.0.borrow().get(&address).cloned();
        known.unwrap_or_else(|| {
            let summary = Rc::new(syntax::descend(make));
            self.0.borrow_mut().insert(address, summary.clone());
            summary
        })
    }
}

/// Where a value that the code itself defines comes from.
enum Definition {
    /// It shares cells with this one.
    View(Slot),
    Global(Rc<Global>),
    Allocation,
    Other,
}

struct Scan<'a> {
    summaries: &'a Summaries,
    functions: &'a [Function],
    defined: FxHashMap<Slot, Definition>,
    /// Each with whether it is taken for a memref.
    uses: Vec<(Source, Use, bool)>,
    summary: Summary,
}

impl<'a> Scan<'a> {
    fn new(summaries: &'a Summaries, functions: &'a [Function]) -> Self {
        Self { summaries, functions, defined: FxHashMap::default(), uses: Vec::new(), summary: Summary::default() }
    }

    fn add_block(&mut self, block: &Block) {
        self.defined.extend(block.arguments.iter().map(|slot| (*slot, Definition::Other)));
        block.instructions.iter().for_each(|instruction| self.add(instruction));
    }

    fn add(&mut self, instruction: &Instruction) {
        self.summary.size += 1;
        self.defined.extend(instruction.results.iter().map(|slot| (*slot, Definition::Other)));
        self.defined.extend(instruction.results.first().copied().zip(definition(instruction)));
        instruction.regions.iter().flatten().for_each(|block| self.add_block(block));
        match &instruction.action {
            Action::Call { callee, is_recursive: false } => return self.add_call(instruction, *callee),
            Action::Dialect(Step::External { may_communicate }) => {
                (self.summary.is_erratic, self.summary.writes_anywhere) = (true, true);
                self.summary.calls_external = true;
                if *may_communicate {
                    self.summary.call_out.get_or_insert_with(|| instruction.op.clone());
                }
            }
            Action::Dialect(Step::Mpi(call)) => self.summary.is_erratic |= call.kind != CallKind::UnwrapMemref,
            // `linalg` reaches only its operands.
            Action::Other if instruction.op.dialect() == Some("linalg") => {}
            Action::Other | Action::Opaque | Action::Call { .. } => {
                self.summary.is_erratic = true;
                self.summary.writes_anywhere |= !instruction.op.has(Trait::Pure);
            }
            _ => {}
        }
        for (position, slot) in instruction.operands.iter().enumerate() {
            let (how, is_memref) = use_of(instruction, position);
            self.uses.push((Source::Slot(*slot), how, is_memref));
        }
    }

    fn add_call(&mut self, call: &Instruction, callee: usize) {
        let function = &self.functions[callee];
        let inner = self.summaries.of_function(self.functions, function);
        let parameters = function.body.first().map_or(&[][..], |entry| &entry.arguments[..]);
        for (source, how) in &inner.inputs {
            let source = match source {
                // Any other slot holds a constant.
                Source::Slot(slot) => match parameters.iter().zip(&call.operands).find(|it| it.0 == slot) {
                    Some((_, operand)) => Source::Slot(*operand),
                    None => continue,
                },
                global => global.clone(),
            };
            self.uses.push((source, *how, how.writes && !how.leaks));
        }
        let summary = &mut self.summary;
        summary.is_erratic |= inner.is_erratic;
        summary.writes_anywhere |= inner.writes_anywhere;
        summary.calls_external |= inner.calls_external;
        summary.call_out = summary.call_out.take().or_else(|| inner.call_out.clone());
        summary.size = summary.size.saturating_add(inner.size).min(u32::MAX as usize);
    }

    fn finish(mut self) -> Summary {
        let mut positions = FxHashMap::default();
        for (source, how, is_memref) in std::mem::take(&mut self.uses) {
            let Some(source) = self.outside(source, how, is_memref) else { continue };
            let key = match &source {
                Source::Slot(slot) => Ok(*slot),
                Source::Global(global) => Err(global.name.clone()),
            };
            let inputs = &mut self.summary.inputs;
            let position = *positions.entry(key).or_insert(inputs.len());
            match inputs.get_mut(position) {
                Some((_, all)) => {
                    *all = Use {
                        reads: all.reads | how.reads,
                        writes: all.writes | how.writes,
                        leaks: all.leaks | how.leaks,
                    }
                }
                None => inputs.push((source, how)),
            }
        }
        self.summary
    }

    /// What a value stands for outside the code, if anything.
    fn outside(&mut self, source: Source, how: Use, is_memref: bool) -> Option<Source> {
        let Source::Slot(mut slot) = source else { return Some(source) };
        // Broken text can define views in a circle.
        for _ in 0..=self.defined.len() {
            match self.defined.get(&slot) {
                None => return Some(Source::Slot(slot)),
                Some(Definition::View(viewed)) => slot = *viewed,
                Some(Definition::Global(global)) => return Some(Source::Global(global.clone())),
                Some(Definition::Allocation) => return None,
                Some(Definition::Other) => break,
            }
        }
        self.summary.is_erratic |= is_memref;
        self.summary.writes_anywhere |= is_memref && how.writes;
        None
    }
}

impl Global {
    pub fn of(operation: &MemoryOp) -> Option<Self> {
        let MemoryOp::Global { name, result, is_constant, initial } = operation else { return None };
        let layout = result.layout.clone()?;
        Some(Self { name: name.clone(), layout, is_constant: *is_constant, initial: initial.clone() })
    }
}

fn definition(instruction: &Instruction) -> Option<Definition> {
    let view = || Some(Definition::View(*instruction.operands.first()?));
    match &instruction.action {
        Action::Copy | Action::Memory(MemoryOp::View { .. }) => view(),
        Action::Dialect(Step::Mpi(call)) if call.kind == CallKind::UnwrapMemref => view(),
        Action::Memory(MemoryOp::Allocate { .. }) => Some(Definition::Allocation),
        Action::Memory(operation) => Some(Definition::Global(Rc::new(Global::of(operation)?))),
        _ => None,
    }
}

/// With whether the op reaches cells through that operand.
fn use_of(instruction: &Instruction, position: usize) -> (Use, bool) {
    match &instruction.action {
        Action::Memory(MemoryOp::Access(access)) if position == 0 => match access.kind {
            AccessKind::Read => (READ, true),
            AccessKind::Write => (WRITE, true),
            AccessKind::AtomicUpdate => (UPDATE, true),
        },
        Action::Memory(MemoryOp::Bulk { first_written, kind }) if position >= *first_written => {
            (if *kind == BulkKind::Other { UPDATE } else { WRITE }, true)
        }
        // What is stored may be a memref itself.
        Action::Memory(MemoryOp::Access(_)) => (LEAK, false),
        Action::Memory(_) | Action::Copy | Action::Dialect(Step::Mpi(_)) => (READ, false),
        Action::Other if instruction.op.dialect() == Some("linalg") => (UPDATE, false),
        _ => (LEAK, false),
    }
}

fn mark_loaded(instruction: &Instruction, loaded: &mut FxHashSet<Slot>) {
    let blocks = || instruction.regions.iter().flatten();
    blocks().flat_map(|block| &block.instructions).for_each(|inner| mark_loaded(inner, loaded));
    for (position, result) in instruction.results.iter().enumerate() {
        let mut yielded = blocks().filter_map(|block| block.instructions.last()?.operands.get(position));
        let is_loaded = match instruction.action {
            Action::Memory(MemoryOp::Access(_)) => true,
            Action::For(_) | Action::Parallel { .. } | Action::Choose(_) | Action::Scope => {
                yielded.any(|slot| loaded.contains(slot))
            }
            Action::While | Action::Call { .. } => false,
            _ => instruction.operands.iter().any(|slot| loaded.contains(slot)),
        };
        loaded.extend(is_loaded.then_some(*result));
    }
}
