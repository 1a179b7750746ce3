//! Memrefs, the accesses to them, and the integers that local memory and constant tables hold.

use std::rc::Rc;

use ir::views::{AccessKind, Coverage};
use program::{Access, BulkKind, Initial, MemoryOp, MemrefType, Slot, Table};
use rustc_hash::FxHashMap;
use syntax::TextRange;

use crate::doubt::Levels;
use crate::fault::{Fault, Subject};
use crate::machine::{Function, Instruction, Machine, Value};
use crate::number::Number;

pub(crate) struct Memref {
    pub sizes: Vec<Number>,
    pub storage: Storage,
    /// Whether it is its storage itself, and no view of it.
    pub is_whole: bool,
    /// The elements of the allocation under it.
    pub capacity: Option<Number>,
    /// The name of the op that gave it its sizes.
    pub origin: Option<TextRange>,
}

#[derive(Clone)]
pub(crate) enum Storage {
    /// Allocated during the run, and known by this number.
    Local(Number),
    Constant(Table),
    /// There before the run, and so no part of a local one.
    Earlier,
    Unknown,
}

/// What is known to be in each local allocation, by indices.
#[derive(Default)]
pub(crate) struct Cells(FxHashMap<Number, FxHashMap<Vec<i64>, Value>>);

impl Cells {
    pub fn forget_all(&mut self) {
        if !self.0.is_empty() {
            *self = Self::default();
        }
    }

    fn forget(&mut self, storage: &Storage) {
        match storage {
            Storage::Local(allocation) => drop(self.0.remove(allocation)),
            Storage::Unknown => self.forget_all(),
            Storage::Constant(_) | Storage::Earlier => {}
        }
    }
}

/// The sizes in the types of values, read when a memref is first used whose definition we don't follow.
#[derive(Default)]
pub(crate) struct StatedSizes<'p> {
    values: FxHashMap<usize, FxHashMap<Slot, &'p ir::Value>>,
    sizes: FxHashMap<(usize, Slot), Option<Vec<Option<u64>>>>,
}

impl<'p> StatedSizes<'p> {
    pub fn of(&mut self, functions: &'p [Function], function: usize, slot: Slot) -> Option<Vec<Option<u64>>> {
        let read = || {
            let invert = || functions[function].slot_of.iter().map(|(value, slot)| (*slot, value)).collect();
            self.values.entry(function).or_insert_with(invert).get(&slot)?.ty()?.ranked_memref()?.sizes
        };
        self.sizes.entry((function, slot)).or_insert_with(read).clone()
    }
}

impl<'p> Machine<'p> {
    pub fn argument(&mut self, slot: Slot) -> Value {
        Value { memref: self.stated_memref(slot, Storage::Earlier), ..self.unknown() }
    }

    fn stated_memref(&mut self, slot: Slot, storage: Storage) -> Option<Rc<Memref>> {
        let stated = self.stated_sizes.of(self.functions, self.frame.function, slot)?;
        let size = |size: Option<u64>| size.and_then(|size| i64::try_from(size).ok());
        let sizes = stated.into_iter().map(|it| size(it).map_or_else(|| self.unknowns.fresh(), Number::from)).collect();
        Some(Rc::new(Memref { sizes, storage, is_whole: false, capacity: None, origin: None }))
    }

    pub fn read_memref(&mut self, slot: Slot) -> Value {
        let mut value = self.read(slot);
        if value.memref.is_none() {
            value.memref = self.stated_memref(slot, Storage::Unknown);
            self.frame.values[slot] = Some(value.clone());
        }
        value
    }

    pub fn memory_op(&mut self, instruction: &'p Instruction, operation: &MemoryOp) -> Option<Value> {
        let operands = &instruction.operands;
        if !instruction.regions.is_empty() {
            self.forget(instruction.effects);
        }
        let memref = match operation {
            MemoryOp::Allocate { result, .. } => {
                let storage = Storage::Local(self.unknowns.fresh());
                self.allocation(instruction, result, storage)?
            }
            MemoryOp::Global { result, is_constant: true, initial: Initial::Integers(table), .. } => {
                self.allocation(instruction, result, Storage::Constant(table.clone()))?
            }
            MemoryOp::Global { result, .. } => self.allocation(instruction, result, Storage::Earlier)?,
            MemoryOp::View { shape, .. } => self.view(instruction, shape)?,
            MemoryOp::Dimension => {
                let (memref, dimension) = (self.read_memref(operands[0]).memref?, self.read(operands[1]).number);
                let size = memref.sizes.get(usize::try_from(dimension.known()?).ok()?)?;
                return Some(Value::new(size.clone(), self.variation(operands)));
            }
            MemoryOp::Access(access) => return self.access(instruction, access),
            MemoryOp::Bulk { first_written, kind } => {
                if *kind == BulkKind::Copy {
                    self.check_copy(instruction);
                }
                for slot in operands.iter().skip(*first_written) {
                    let target = self.read(*slot).memref;
                    self.cells.forget(target.as_ref().map_or(&Storage::Unknown, |target| &target.storage));
                }
                return None;
            }
            MemoryOp::Free => return None,
        };
        Some(Value { memref: Some(Rc::new(memref)), ..Value::new(self.unknowns.fresh(), self.variation(operands)) })
    }

    fn allocation(&mut self, instruction: &Instruction, ty: &MemrefType, storage: Storage) -> Option<Memref> {
        let mut dynamic = self.read_all(&instruction.operands).into_iter().map(|size| size.number);
        let sizes = ty.sizes().into_iter().map(|size| size.map(Number::from).or_else(|| dynamic.next()));
        let sizes: Vec<_> = sizes.collect::<Option<_>>()?;
        let is_plain = ty.ty.shaped()?.layout.is_none();
        let capacity = Number::product(&sizes).filter(|_| is_plain);
        Some(Memref { sizes, storage, is_whole: is_plain, capacity, origin: Some(instruction.op.name_range()) })
    }

    fn access(&mut self, instruction: &'p Instruction, access: &Access) -> Option<Value> {
        let (rank, target) = (access.dimensions.len(), self.read_memref(instruction.operands[0]));
        let indices = self.read_all(&instruction.operands[1..=rank]);
        self.check_access(instruction, access, &target, &indices);
        let storage = target.memref.as_ref().map_or(&Storage::Unknown, |memref| &memref.storage);
        let is_whole = target.memref.as_ref().is_some_and(|memref| memref.is_whole);
        let is_one_cell = is_whole && access.vector.is_none() && access.coverage == Coverage::Full;
        let cell: Option<Vec<_>> = indices.iter().map(|index| index.number.known()).collect();
        match (access.kind, storage, cell.filter(|_| is_one_cell)) {
            (AccessKind::Read, Storage::Local(allocation), Some(cell)) => {
                Some(self.cells.0.get(allocation)?.get(&cell)?.clone().varying(Levels::outside(self.levels.len())))
            }
            (AccessKind::Read, Storage::Constant(table), Some(cell)) => {
                let step = |position: i64, (index, size): (&i64, &i64)| {
                    (0..*size).contains(index).then(|| position.checked_mul(*size)?.checked_add(*index))?
                };
                let position = cell.iter().zip(table.sizes()).try_fold(0, step)?;
                Some(Value::new(table.get(position)?, self.variation(&instruction.operands)))
            }
            (AccessKind::Read, ..) => None,
            (AccessKind::Write, Storage::Local(allocation), Some(cell)) => {
                let value = self.read(*instruction.operands.last()?);
                self.cells.0.entry(allocation.clone()).or_default().insert(cell, value);
                None
            }
            _ => {
                self.cells.forget(storage);
                None
            }
        }
    }

    fn check_access(&mut self, instruction: &Instruction, access: &Access, target: &Value, indices: &[Value]) {
        let (rank, lengths) = (indices.len(), access.vector.as_deref().unwrap_or_default());
        let checked = match access.coverage {
            Coverage::Full => rank,
            // A transfer may leave the memref along the dimensions of its vector, which a map may choose.
            Coverage::FirstCell if !instruction.op.own_text().contains("permutation_map") => {
                rank.saturating_sub(lengths.len())
            }
            Coverage::FirstCell | Coverage::Masked => 0,
        };
        for (dimension, (index, (stated, range))) in indices.iter().zip(&access.dimensions).enumerate().take(checked) {
            let stated = stated.and_then(|size| i64::try_from(size).ok()).map(Number::from);
            let followed = target.memref.as_ref().and_then(|memref| memref.sizes.get(dimension));
            // After a cast the type may promise more than there is.
            let (size, varies) = match (stated, followed) {
                (Some(stated), Some(size)) if size.above(&stated).is_none_or(|more| more >= 0) => {
                    (stated, index.varies)
                }
                (_, Some(size)) => (size.clone(), index.varies | target.varies),
                (Some(stated), None) => (stated, index.varies),
                (None, None) => continue,
            };
            let length = (dimension + lengths.len()).checked_sub(rank).and_then(|at| lengths[at]?.try_into().ok());
            let Some(last) = index.number.shifted(length.unwrap_or(1_i64) - 1) else { continue };
            if let Some(fault) = Fault::among([&index.number, &last], &size) {
                let subject = if length > Some(1) { Subject::Vector } else { Subject::Index };
                let place = Self::extent(&access.buffer, dimension, rank);
                return self.report(fault, subject, *range, &place, varies, target);
            }
        }
    }
}
