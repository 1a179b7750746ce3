//! Memrefs, and the ops that touch cells which a request still uses.

use std::rc::Rc;

use ir::Op;
use ir::views::{AccessKind, Coverage, Layout};
use program::{MemoryOp, MemrefType, ViewShape};
use rustc_hash::FxHashMap;

use super::view::{Footprint, View};
use super::{Frame, Rank, Stop, Value};
use crate::protocol::compile::Instruction;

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
pub(super) struct Allocations {
    next_id: usize,
    globals: FxHashMap<String, Rc<View>>,
}

impl Allocations {
    fn id(&mut self) -> usize {
        self.next_id += 1;
        self.next_id
    }

    fn allocate(&mut self, layout: &Layout, sizes: Vec<Option<i64>>) -> Rc<View> {
        Rc::new(View::new(self.id(), layout, sizes))
    }
}

impl Rank<'_> {
    /// An argument of the entry function. Two memrefs may overlap, but not for certain.
    pub(super) fn argument(&mut self, argument: &ir::Value) -> Value {
        let layout = argument.ty().as_ref().and_then(Layout::of);
        layout.map_or(Value::Unknown, |layout| Value::View(self.memory.allocate(&layout, layout.sizes.clone())))
    }

    pub(super) fn memory_op(
        &mut self,
        instruction: &Instruction,
        operation: &MemoryOp,
        frame: &mut Frame<'_>,
    ) -> Result<Value, Stop> {
        let int = |index| frame.int(instruction, index);
        let ints = |first: usize, count: usize| (first..first + count).map(int).collect::<Vec<_>>();
        let is_any_in_flight = self.requests.open().next().is_some();
        let view = match (operation, frame.operand(instruction, 0)) {
            (MemoryOp::Allocate { result: MemrefType { layout: Some(layout), .. }, is_on_stack }, _) => {
                let mut dynamic = (0..).map(int);
                let view = self
                    .memory
                    .allocate(layout, layout.sizes.iter().map(|size| size.or_else(|| dynamic.next()?)).collect());
                frame.stack_allocations.extend(is_on_stack.then_some(view.allocation));
                view
            }
            (MemoryOp::Global { name, result: MemrefType { layout: Some(layout), .. }, .. }, _) => {
                let new = self.memory.allocate(layout, layout.sizes.clone());
                self.memory.globals.entry(name.clone()).or_insert(new).clone()
            }
            (MemoryOp::Access(access), Value::View(view)) if is_any_in_flight => {
                let length = match access.coverage {
                    Coverage::Full => access.vector.as_ref().and_then(|sizes| (*sizes.last()?)?.try_into().ok()),
                    Coverage::FirstCell => None,
                    Coverage::Masked => return Ok(Value::Unknown),
                };
                let cells = view.cells(&ints(1, access.dimensions.len()), length.unwrap_or(1));
                self.touch(&instruction.op, Some(&cells), access.kind != AccessKind::Read)?;
                return Ok(Value::Unknown);
            }
            (MemoryOp::Bulk { first_written, .. }, _) if is_any_in_flight => {
                for operand in 0..instruction.operands.len() {
                    if let Value::View(view) = frame.operand(instruction, operand) {
                        self.touch(&instruction.op, Some(&view.first(None)), operand >= *first_written)?;
                    }
                }
                return Ok(Value::Unknown);
            }
            (MemoryOp::View { shape, .. }, Value::View(source)) => Rc::new(match shape {
                ViewShape::Part { kept } => {
                    let lists = [0, 1, 2].map(|list| ints(1 + list * kept.len(), kept.len()));
                    source.part(self.memory.id(), lists, kept)
                }
                ViewShape::Reshaped(MemrefType { layout: Some(layout), .. }) => {
                    View { sizes: layout.sizes.clone(), strides: layout.strides.clone(), ..View::clone(source) }
                }
                ViewShape::Strided(MemrefType { layout: Some(layout), .. })
                | ViewShape::Bytes(MemrefType { layout: Some(layout), .. })
                | ViewShape::Reinterpreted(MemrefType { layout: Some(layout), .. }) => {
                    let view = View::new(self.memory.id(), layout, layout.sizes.clone());
                    View { allocation: source.allocation, offset: None, ..view }
                }
                _ => return Ok(Value::Unknown),
            }),
            (MemoryOp::Dimension, Value::View(source)) => {
                return Ok(int(1).and_then(|index| *source.sizes.get(usize::try_from(index).ok()?)?).into());
            }
            (MemoryOp::Free, Value::View(source)) => {
                self.free(&instruction.op, source.allocation);
                return Ok(Value::Unknown);
            }
            _ => return Ok(Value::Unknown),
        };
        Ok(Value::View(view))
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
    }

    fn check_in_flight(&mut self, op: &Op, verb: &str, conflicts: impl Fn(&Footprint, bool) -> bool) -> Option<()> {
        let all = &self.requests.all;
        let id = self
            .requests
            .open()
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
