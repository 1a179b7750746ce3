//! Lanes that follow each other in memory, moved as native vectors where the API and the alignment allow.
//!
//! OpenCL has `vloadn` and `vstoren`, which need no alignment. Vulkan cannot cast a pointer, so the memory must be
//! declared as an array of vectors, and the index must be known to be a multiple of their width.

use itertools::Itertools;
use mlir::Op;
use rewrite::text;

use super::access::Address;
use super::buffer::Buffer;
use super::code::{Scalar, Text, Ty, names};
use super::storage::{Place, Pointer};
use super::{Flattener, Result};
use crate::attributes::integer;
use crate::gpu::Route;

/// Elements that follow each other in a memref.
#[derive(Clone, Copy)]
pub(super) struct Run<'i> {
    /// Those of the first element.
    pub(super) indices: &'i [Scalar],
    pub(super) length: usize,
    /// The alignment in bytes that the user's op promises, or 1.
    pub(super) alignment: i64,
}

impl<'i> Run<'i> {
    pub(super) fn single(indices: &'i [Scalar]) -> Self {
        Self { indices, length: 1, alignment: 1 }
    }

    /// The elements where the access `op` starts.
    pub(super) fn of(op: Op<'_>, indices: &'i [Scalar], length: usize) -> Self {
        Self { indices, length, alignment: integer(op, "alignment").unwrap_or(1).max(1) }
    }
}

impl Flattener<'_, '_> {
    pub(super) fn load_run(&mut self, buffer: &Buffer, run: Run<'_>) -> Result<Vec<Scalar>> {
        let element = buffer.element;
        let widths = self.widths_of(buffer, run);
        // Where a branch picks the storage, it yields whole vectors.
        let vectors = self.access(buffer, run.indices, &widths, |this, address| {
            let mut lanes = Vec::new();
            for (slot, width) in this.pieces(address, run, &widths) {
                if width == 1 {
                    lanes.push(this.read_lane(address, slot));
                    continue;
                }
                let cells = this.read_vector(address, run, slot, width);
                let stored = this.bitcast(cells, element.stored);
                let vector = this.decode(element, stored);
                lanes.extend(this.unpacked(vector));
            }
            Ok(this.packed_as(&lanes, &widths))
        })?;
        Ok(vectors.into_iter().flat_map(|vector| self.unpacked(vector)).collect())
    }

    /// Returns no scalars, in the shape that [`Self::when`] takes.
    pub(super) fn store_run(&mut self, buffer: &Buffer, run: Run<'_>, lanes: &[Scalar]) -> Result<Vec<Scalar>> {
        let (buffer, widths) = (self.for_writing(buffer)?, self.widths_of(buffer, run));
        self.access(&buffer, run.indices, &[], |this, address| {
            let mut rest = lanes;
            for (slot, width) in this.pieces(address, run, &widths) {
                let vector = this.packed(rest.split_off(..width).expect("the pieces cover the lanes"));
                if width == 1 {
                    this.write_lane(address, slot, vector);
                    continue;
                }
                let stored = this.encode(buffer.element, vector);
                let cells = this.bitcast(stored, this.storages[address.storage].cell);
                this.write_vector(address, run, slot, cells);
            }
            Ok(Vec::new())
        })
    }

    /// Whether any of the run is moved as a vector.
    pub(super) fn moves_vectors(&mut self, buffer: &Buffer, run: Run<'_>) -> bool {
        let (position, widths) = (self.position(buffer, run.indices), self.widths_of(buffer, run));
        buffer.storages.iter().any(|storage| {
            let address = self.address(buffer, *storage, position);
            self.pieces(address, run, &widths).iter().any(|(_, width)| *width > 1)
        })
    }

    /// `lanes` as one native vector for each of `widths`.
    pub(super) fn packed_as(&mut self, mut lanes: &[Scalar], widths: &[usize]) -> Vec<Scalar> {
        widths.iter().map(|width| self.packed(lanes.split_off(..*width).expect("the widths cover the lanes"))).collect()
    }

    /// The widths of the native vectors that hold a run in registers.
    fn widths_of(&self, buffer: &Buffer, run: Run<'_>) -> Vec<usize> {
        match buffer.element {
            element if element.lanes == 1 => self.native_widths(run.length),
            element => self.native_widths(element.row).repeat(run.length * element.lanes / element.row),
        }
    }

    /// The accesses of a run: where each starts, counted in lanes, and how many lanes it moves.
    fn pieces(&mut self, address: Address, run: Run<'_>, widths: &[usize]) -> Vec<(i64, usize)> {
        let (mut lane, mut pieces) = (0, Vec::new());
        for &whole in widths {
            let slot = address.element.slot(lane);
            let mut halves = [1, 2, 4, 8].into_iter().filter(|parts| whole % parts == 0).map(|parts| whole / parts);
            let width = halves.find(|width| *width > 1 && self.can_move(address, run, slot, *width)).unwrap_or(1);
            pieces.extend((0..whole).step_by(width).map(|offset| (slot + offset as i64, width)));
            lane += whole;
        }
        pieces
    }

    fn can_move(&mut self, address: Address, run: Run<'_>, slot: i64, width: usize) -> bool {
        let storage = &self.storages[address.storage];
        if storage.cell.bits() != address.element.stored.bits() {
            return false;
        }
        let is_stated = is_stated_aligned(address, run, slot, width);
        let is_aligned = is_stated || address.index.multiple_of() % width as i64 == 0 && slot % width as i64 == 0;
        match &storage.place {
            _ if self.route == Route::OpenCl => true,
            Place::Parameter(_) => is_stated,
            Place::Binding(_) => is_aligned,
            Place::Array { array, .. } if array.contents.is_some() || !is_aligned => false,
            &Place::Array { width: declared, .. } => {
                let wanted = self.hindsight.memory.vector_widths.entry(address.storage).or_insert(width);
                if *wanted > 1 {
                    *wanted = width.max(*wanted);
                }
                width == declared
            }
        }
    }

    fn read_vector(&mut self, address: Address, run: Run<'_>, slot: i64, width: usize) -> Scalar {
        if let Some(pointer) = self.vector_pointer(address, run, slot, width) {
            return self.read(&pointer);
        }
        let first = self.builtin_pointer(address, slot);
        let (ty, zero) = (first.cell.vector(width), self.code.int(Ty::Int(64), 0));
        let codes = format!("m{}", first.mangled("K"));
        let call = self.memory_builtin(&format!("vload{width}"), &codes, &[zero], &first, &format!(" -> {ty}"));
        self.code.value(ty, call)
    }

    fn write_vector(&mut self, address: Address, run: Run<'_>, slot: i64, cells: Scalar) {
        let width = cells.ty.lanes();
        if let Some(pointer) = self.vector_pointer(address, run, slot, width) {
            return self.write(&pointer, cells);
        }
        let (first, zero) = (self.builtin_pointer(address, slot), self.code.int(Ty::Int(64), 0));
        let codes = format!("{}m{}", cells.ty.mangled_parameters(1), first.mangled(""));
        let call = self.memory_builtin(&format!("vstore{width}"), &codes, &[cells, zero], &first, "");
        self.code.line(call);
    }

    /// LLVM folds a constant index into the address of a global, and then passes a pointer to the whole array.
    fn builtin_pointer(&mut self, address: Address, slot: i64) -> Pointer {
        let mut index = self.add(address.index, slot);
        if matches!(self.storages[address.storage].place, Place::Array { .. }) {
            index = self.code.value(index.ty, text!("llvm.freeze {} : {}", index, index.ty));
        }
        self.pointer(address.storage, index)
    }

    /// A pointer to `width` cells as one vector, unless they need `vloadn` or `vstoren`.
    fn vector_pointer(&mut self, address: Address, run: Run<'_>, slot: i64, width: usize) -> Option<Pointer> {
        let is_parameter = matches!(self.storages[address.storage].place, Place::Parameter(_));
        if is_parameter && is_stated_aligned(address, run, slot, width) {
            let first = self.cell_pointer(address, slot);
            let cell = first.cell.vector(width);
            let ty = first.space.pointer_to(cell, self.route);
            let name = match self.route {
                Route::OpenCl => first.name,
                _ => self.code.named(format!("spirv.Bitcast {} : {} to {ty}", first.name, first.ty)),
            };
            return Some(Pointer { name, ty, cell, space: first.space });
        }
        (self.route != Route::OpenCl).then(|| {
            let first = self.add(address.index, slot);
            let index = self.divided(first, width as i64);
            self.pointer_to_vector(address.storage, index, width)
        })
    }

    /// The call of an OpenCL builtin whose last parameter is `pointer`.
    fn memory_builtin(&mut self, name: &str, codes: &str, values: &[Scalar], pointer: &Pointer, result: &str) -> Text {
        let symbol = format!("@_Z{}{name}{codes}", name.len());
        let types = format!("({}, {})", values.iter().map(|value| value.ty).join(", "), pointer.ty);
        if self.code.is_undeclared(&symbol) {
            self.code
                .global(format!("llvm.func spir_funccc {symbol}{types}{result} attributes {{no_unwind, will_return}}"));
        }
        let result = if result.is_empty() { " -> ()" } else { result };
        text!("llvm.call spir_funccc {}({}, {}) : {}{}", symbol, names(values), pointer.name, types, result)
    }
}

/// Whether the op promises that the vector at `slot` is aligned to its size.
fn is_stated_aligned(address: Address, run: Run<'_>, slot: i64, width: usize) -> bool {
    let bytes = width as i64 * i64::from(address.element.stored.bits() / 8);
    run.alignment % bytes == 0 && slot % width as i64 == 0
}
