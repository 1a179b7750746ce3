//! Memrefs, and the ops that touch cells which a request still uses.

use std::rc::Rc;

use ir::Op;
use ir::views::{AccessKind, Coverage, Layout};
use program::{Access, BulkKind, Initial, MemoryOp, MemrefType, ViewShape};
use rustc_hash::FxHashMap;

use super::{Frame, Rank, Stop, Value};
use crate::protocol::compile::Instruction;
use crate::protocol::compile::summary::Global;
use crate::protocol::data::contents::Rest;
use crate::protocol::data::view::{Footprint, View};

rules::rule! {
    /// Cells that are written or freed between an `isend` or `irecv` and its wait, or read between an `irecv` and its
    /// wait. Reading a buffer that is being sent is fine, and so is any use of other cells of the same allocation.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<4xf32>, %tag: i32, %peer: i32, %comm: !mpi.comm, %x: f32, %i: index) {
    ///   %request = mpi.isend(%buf, %tag, %peer, %comm) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   memref.store %x, %buf[%i] : memref<4xf32>
    ///   mpi.wait(%request) : !mpi.request
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%buf: memref<4xf32>, %tag: i32, %peer: i32, %comm: !mpi.comm, %x: f32, %i: index) {
    ///   %request = mpi.isend(%buf, %tag, %peer, %comm) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   mpi.wait(%request) : !mpi.request
    ///   memref.store %x, %buf[%i] : memref<4xf32>
    ///   return
    /// }
    /// ```
    pub static BUFFER_IN_FLIGHT = Warning "mpi-buffer-in-flight";
}

#[derive(Default)]
pub(super) struct Globals {
    views: FxHashMap<String, Rc<View>>,
    /// Whether code that we don't follow may have written them.
    pub may_have_changed: bool,
}

impl<'a> Rank<'a> {
    /// An argument of the entry function. Two memrefs may overlap, but not for certain. A launcher gives all ranks the
    /// same command line.
    pub(super) fn argument(&mut self, position: usize, argument: &ir::Value) -> Value {
        match argument.ty().as_ref().and_then(Layout::of) {
            Some(layout) => Value::View(self.store.allocate(&layout, layout.sizes.clone(), None)),
            None => self.store.common(("argument", position)).value(),
        }
    }

    pub(super) fn global(&mut self, global: &Global) -> Rc<View> {
        if let Some(view) = self.globals.views.get(&global.name) {
            return view.clone();
        }
        let rest = match &global.initial {
            _ if !global.is_constant && self.globals.may_have_changed => Rest::Unknown(self.store.fresh()),
            Initial::Integers(table) => Rest::Table(table.clone()),
            Initial::Unknown if !global.is_constant => Rest::Unknown(self.store.fresh()),
            _ => Rest::Unwritten(self.store.common(&global.name)),
        };
        // The argument of a fragment may be this global.
        let rest = Some(rest).filter(|_| global.is_constant || self.world.entry.is_whole_program);
        let view = self.store.allocate(&global.layout, global.layout.sizes.clone(), rest);
        if global.is_constant {
            self.store.make_constant(view.allocation);
        } else if self.globals.may_have_changed {
            self.store.leak(view.allocation);
        }
        self.globals.views.insert(global.name.clone(), view.clone());
        view
    }

    /// A function without a body may write any global, and keep its address.
    pub(super) fn leak_globals(&mut self) {
        if !std::mem::replace(&mut self.globals.may_have_changed, true) {
            self.globals.views.values().for_each(|view| self.store.leak(view.allocation));
        }
    }

    /// `None` if its effect on the cells is not followed.
    pub(super) fn memory_op(
        &mut self,
        instruction: &Instruction,
        operation: &MemoryOp,
        frame: &mut Frame<'a>,
    ) -> Result<Option<Value>, Stop> {
        let int = |index| frame.int(instruction, index);
        Ok(match (operation, frame.operand(instruction, 0)) {
            (MemoryOp::Allocate { result: MemrefType { layout: Some(layout), .. }, is_on_stack }, _) => {
                let mut dynamic = (0..).map(int);
                let sizes = layout.sizes.iter().map(|size| size.or_else(|| dynamic.next()?)).collect();
                let rest = Rest::Unwritten(self.store.common(instruction.op.name_range().start()));
                let view = self.store.allocate(layout, sizes, Some(rest));
                frame.stack_allocations.extend(is_on_stack.then_some(view.allocation));
                Some(Value::View(view))
            }
            (MemoryOp::Global { name, .. }, _) => {
                let known = self.globals.views.get(name).cloned();
                known.or_else(|| Some(self.global(&Global::of(operation)?))).map(Value::View)
            }
            (MemoryOp::Access(access), Value::View(view)) => self.access(instruction, access, view, frame)?,
            (&MemoryOp::Bulk { first_written, kind }, _) => self.bulk(instruction, first_written, kind, frame)?,
            (MemoryOp::View { shape, .. }, Value::View(source)) => {
                let view = self.view(shape, source, |first, count| (first..first + count).map(int).collect());
                if view.is_none() {
                    self.store.leak(source.allocation);
                }
                Some(view.map_or(Value::Unknown, |view| Value::View(Rc::new(view))))
            }
            (MemoryOp::Dimension, Value::View(source)) => {
                Some(int(1).and_then(|index| *source.sizes.get(usize::try_from(index).ok()?)?).into())
            }
            (MemoryOp::Free, Value::View(source)) => {
                self.free(&instruction.op, source.allocation);
                Some(Value::Unknown)
            }
            (MemoryOp::Access(_), _) => None,
            _ => Some(Value::Unknown),
        })
    }

    /// `ints` gives so many operands from a position on.
    fn view(
        &mut self,
        shape: &ViewShape,
        source: &View,
        ints: impl Fn(usize, usize) -> Vec<Option<i64>>,
    ) -> Option<View> {
        Some(match shape {
            ViewShape::Part { kept } => {
                source.part(self.store.id(), [0, 1, 2].map(|list| ints(1 + list * kept.len(), kept.len())), kept)
            }
            ViewShape::Transposed { order } => source.transposed(order)?,
            ViewShape::Reshaped(result) => {
                let layout = result.layout.as_ref()?;
                source.reshaped(layout, ints(1, layout.sizes.len()))
            }
            ViewShape::Strided(result) => {
                let rank = result.layout.as_ref()?.sizes.len();
                source.strided(self.store.id(), ints(1, 1)[0], [0, 1].map(|list| ints(2 + list * rank, rank)))
            }
            ViewShape::Bytes(result) | ViewShape::Reinterpreted(result) => {
                source.adrift(self.store.id(), result.layout.as_ref()?)
            }
        })
    }

    fn access(
        &mut self,
        instruction: &Instruction,
        access: &Access,
        view: &View,
        frame: &Frame<'a>,
    ) -> Result<Option<Value>, Stop> {
        let indices: Vec<_> = (1..=access.dimensions.len()).map(|index| frame.int(instruction, index)).collect();
        if self.requests.open().next().is_some() && access.coverage != Coverage::Masked {
            let length = access.vector.as_ref().and_then(|sizes| (*sizes.last()?)?.try_into().ok());
            let cells = view.cells(&indices, length.filter(|_| access.coverage == Coverage::Full).unwrap_or(1));
            self.touch(&instruction.op, Some(&cells), access.kind != AccessKind::Read)?;
        }
        let position = view.position(&indices).filter(|_| access.vector.is_none() && access.coverage == Coverage::Full);
        let stored = frame.operand(instruction, indices.len() + 1);
        Ok(match access.kind {
            AccessKind::Read if self.store.contents(view.allocation).is_none() => Some(self.store.fresh().value()),
            AccessKind::Read => self.store.load(view, position),
            AccessKind::Write => {
                let is_kept = self.store.store(view, position, stored.clone()).is_some();
                match stored {
                    Value::Request(_) if is_kept && self.world.entry.is_whole_program => self.leaks.has_requests = true,
                    _ => self.leak(stored),
                }
                let is_followed = self.store.contents(view.allocation).is_some();
                if !is_followed {
                    self.store.change_leaked();
                }
                (is_kept || !is_followed).then_some(Value::Unknown)
            }
            AccessKind::AtomicUpdate => None,
        })
    }

    fn bulk(
        &mut self,
        instruction: &Instruction,
        first_written: usize,
        kind: BulkKind,
        frame: &Frame<'a>,
    ) -> Result<Option<Value>, Stop> {
        for operand in 0..instruction.operands.len() {
            if let Value::View(view) = frame.operand(instruction, operand)
                && self.requests.open().next().is_some()
            {
                self.touch(&instruction.op, Some(&view.first(None)), operand >= first_written)?;
            }
        }
        let moved = match (kind, frame.operand(instruction, 0), frame.operand(instruction, 1)) {
            (BulkKind::Fill, value, Value::View(target)) => self.store.fill(target, value.clone()),
            (BulkKind::Copy, Value::View(source), Value::View(target)) => {
                let (source, target) = (self.store.span_of(source), self.store.span_of(target));
                let parcel = self.store.read(&source);
                let moved = parcel.listed().len();
                self.store.write(&target, Some(parcel));
                Some(moved)
            }
            _ => None,
        };
        self.spend_on_data(moved.unwrap_or(0))?;
        Ok(moved.map(|_| Value::Unknown))
    }

    pub(super) fn touch(&mut self, op: &Op, cells: Option<&Footprint>, writes: bool) -> Result<(), Stop> {
        let Some(cells) = cells else { return Ok(()) };
        self.spend((1 + cells.cost()) * (1 + self.requests.open().count() / 8))?;
        let verb = if writes { "writes" } else { "reads" };
        self.check_in_flight(op, verb, |busy, is_receive| (writes || is_receive) && busy.certainly_overlaps(cells));
        Ok(())
    }

    /// `op` is a `dealloc`, or the `return` that ends a stack allocation.
    pub(super) fn free(&mut self, op: &Op, allocation: usize) {
        self.check_in_flight(op, "frees", |busy, _| busy.allocation == allocation && !busy.is_empty());
        self.store.free(allocation);
    }

    fn check_in_flight(&mut self, op: &Op, verb: &str, conflicts: impl Fn(&Footprint, bool) -> bool) -> Option<()> {
        let all = &self.requests.all;
        // The bounds of a loop may be there to keep it from a buffer that only some ranks have in flight.
        let counts = |id: &usize| self.guesses == 0 || !all[*id].is_conditional;
        let id = (self.requests.open().filter(counts))
            .find(|id| all[*id].footprint.as_ref().is_some_and(|busy| conflicts(busy, all[*id].is_receive)))?;
        let request = &mut self.requests.all[id];
        // The wait is in the wrong place once, however many ops come before it.
        request.footprint = None;
        let (start, activity) = (request.op.clone(), if request.is_receive { "receiving into" } else { "sending" });
        let message =
            format!("this {verb} memory that `{}` may still be {activity}; wait for its request first", start.name());
        // A helper that merely fills or reads a buffer is not at fault; the call that comes too early is.
        let shared = self.calls.iter().zip(&request.calls).take_while(|(ours, theirs)| ours == theirs).count();
        let place = self.calls.get(shared).unwrap_or(op).clone();
        let finding = self.report(&BUFFER_IN_FLIGHT, &place, message)?;
        finding.related(start.name_range(), "the request starts here");
        if place != *op {
            finding.related(op.name_range(), format!("the call {verb} it here"));
        }
        Some(())
    }
}
