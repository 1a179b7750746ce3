//! Memory that a kernel owns: attributions, allocations, globals and dynamic shared memory.

use itertools::Itertools;
use mlir::{Op, Type, Value};

use super::buffer::{Buffer, Layout};
use super::code::{Scalar, Ty};
use super::element::Element;
use super::storage::{Array, Space};
use super::{Flattener, Result};
use crate::attributes::{DYNAMIC, constant_lanes, constant_op, integer};
use crate::gpu::Route;

/// The most cells of a global with contents, and of any other array.
const MAX_CONTENTS: i64 = 65_000;
const MAX_CELLS: i64 = 1 << 28;
/// A bound above this says little about a dynamic size, and would exhaust the memory of a thread or a workgroup.
const MAX_BOUNDED_CELLS: i64 = 1 << 16;

impl<'m> Flattener<'_, 'm> {
    /// The layout of memory that the kernel owns, and the most cells that it can have.
    pub(super) fn fixed_layout(&mut self, ty: Type<'m>, dynamic_sizes: &[Value<'m>]) -> Result<(Vec<Scalar>, i64)> {
        let (element, Layout { rank, parts }) = (self.element(ty.element())?, self.layout(ty)?);
        let given = parts[1..=rank].iter().map(|size| size.unwrap_or(DYNAMIC)).collect_vec();
        let given = self.mixed(&given, dynamic_sizes);
        let sizes = given.iter().map(|size| self.definitions.upper_bound(*size).max(0)).collect_vec();
        let product = |sizes: &[i64]| sizes.iter().fold(1, |product: i64, size| product.saturating_mul(*size));
        let strides = (0..rank)
            .map(|dimension| parts[1 + rank + dimension].unwrap_or(product(&sizes[dimension + 1..])))
            .collect_vec();
        let offset = parts[0].unwrap_or(0);
        let last = sizes
            .iter()
            .zip(&strides)
            .fold(offset, |last, (size, stride)| last.saturating_add((size - 1).saturating_mul(*stride)));
        let cells = last.saturating_add(1).saturating_mul(element.slot(element.lanes));
        if cells > MAX_BOUNDED_CELLS && given.iter().any(|size| size.constant.is_none()) {
            return Err(self.refuse(format!(
                "needs `{ty}` in a size without a small bound, but a kernel cannot allocate; give it a static shape, or limit the size with `arith.minsi`"
            )));
        }
        if cells > MAX_CELLS || offset < 0 || strides.iter().any(|stride| *stride < 0) {
            return Err(self.refuse(format!(
                "needs `{ty}`, which is too large for a kernel or runs backwards; pass it as an argument"
            )));
        }
        let dense = self.row_major_strides(&given);
        let stride =
            |(known, dense): (&Option<i64>, Scalar)| known.map_or(dense, |known| self.code.int(self.index, known));
        let strides = parts[1 + rank..].iter().zip(dense).map(stride).collect();
        Ok(([vec![self.code.int(self.index, offset)], given, strides].concat(), cells))
    }

    /// An allocation in a loop may run again while the loop carries its earlier results. So its array has a slot for
    /// each of those, and one more.
    pub(super) fn allocate(&mut self, ty: Type<'m>, dynamic_sizes: &[Value<'m>], space: Space) -> Result<Buffer> {
        let (element, (parts, cells)) = (self.element(ty.element())?, self.fixed_layout(ty, dynamic_sizes)?);
        let storage = self.storages.next_id();
        let earlier = self.storages.carried.iter().filter(|it| it.storages.contains(&storage)).cloned().collect_vec();
        let (cell_bytes, others) = (i64::from(element.stored.bits() / 8), earlier.len() as i64);
        // Slots stay aligned for any view and any vector.
        let slot_bytes = (cells.max(1) * cell_bytes + 31) & !31;
        self.array_storage(Array::blank(element.stored, others * slot_bytes / cell_bytes + cells, space));

        let (mut slot, size) = (self.code.int(self.index, others), self.code.int(self.index, slot_bytes));
        for candidate in 0..others {
            let mut chosen = self.code.int(self.index, candidate);
            for buffer in &earlier {
                let inputs = [("base", buffer.base), ("size", size), ("here", self.is_in(buffer, storage))];
                let is_taken = self.formula(&format!("andi(here, eq(divui(base, size), {candidate}))"), &inputs);
                chosen = self.apply("select", &[is_taken, slot, chosen]);
            }
            slot = chosen;
        }
        let base = self.scale(slot, slot_bytes);
        Ok(Buffer { base, ..self.contiguous(storage, element, Vec::new()).with_parts(&parts) })
    }

    pub(super) fn global(&mut self, op: Op<'m>) -> Result<Buffer> {
        let reference = op.attribute("name").expect("the verified op names a global");
        let global = reference.symbol().and_then(|(_, name)| self.module.lookup(&name));
        let global = global.ok_or_else(|| self.unknown())?;
        if let Some(buffer) = self.shared_buffers.get(&Some(global)) {
            return Ok(buffer.clone());
        }
        let ty = op.result(0).ty();
        let (element, (parts, cells)) = (self.element(ty.element())?, self.fixed_layout(ty, &[])?);
        let initial = global.attribute("initial_value");
        let is_blank = initial.is_none_or(|value| value.to_string() == "unit");
        let is_constant = global.attribute("constant").is_some();
        let space = match Space::of(ty) {
            Some(Space::Workgroup) if is_blank => Space::Workgroup,
            Some(Space::Workgroup) => {
                return Err(self.refuse(
                    "reads workgroup memory with initial contents, which it cannot have; store them in the kernel",
                ));
            }
            _ if initial.is_none() => {
                return Err(self.refuse("names a global that is defined elsewhere; pass it as a kernel argument"));
            }
            _ if is_constant || self.route != Route::OpenCl => Space::Constant,
            _ => Space::Global,
        };
        let mut contents = None;
        if let Some(initial) = initial.filter(|_| !is_blank) {
            let lanes = if cells <= MAX_CONTENTS { constant_lanes(initial) } else { Vec::new() };
            let literals = lanes.into_iter().filter_map(|lane| element.stored_literal(lane)).collect_vec();
            if literals.len() as i64 != cells {
                return Err(self.refuse(format!("names a global that is not a `dense<...>` of at most {MAX_CONTENTS} numbers; pass it as a kernel argument")));
            }
            contents = Some(literals);
        }
        let (symbol, is_frozen) = (Some(reference.to_string()), space == Space::Constant && !is_constant);
        let array = Array { cell: element.stored, length: cells, space, global: symbol, contents, is_frozen };
        let storage = self.array_storage(array);
        let buffer = self.contiguous(storage, element, Vec::new()).with_parts(&parts);
        self.shared_buffers.insert(Some(global), buffer.clone());
        Ok(buffer)
    }

    /// The cells have the type that the kernel's views share, or else are integers as narrow as the narrowest.
    pub(super) fn dynamic_shared_memory(&mut self) -> Result<Buffer> {
        if let Some(buffer) = self.shared_buffers.get(&None) {
            return Ok(buffer.clone());
        }
        let byte = Element::scalar(Ty::Int(8));
        let users = self.module.find_all("gpu.dynamic_shared_memory").into_iter().flat_map(|op| op.result(0).users());
        let users = users.filter(|user| user.name() != "memref.dim").collect_vec();
        let viewed = |user: &Op<'m>| {
            if user.name() == "memref.view" { self.element(user.result(0).ty().element()) } else { Ok(byte) }
        };
        let elements: Vec<_> = users.iter().map(viewed).try_collect()?;
        let narrowest = elements.iter().map(|element| element.stored.bits()).min().unwrap_or(8);
        let cell = elements.iter().map(|element| element.stored).all_equal_value().unwrap_or(Ty::Int(narrowest));

        let end_of_view = |(user, element): (&Op<'m>, &Element)| {
            let view = Some(*user).filter(|user| user.name() == "memref.view")?;
            let length = view
                .result(0)
                .ty()
                .shape()?
                .into_iter()
                .try_fold(element.bytes(), |bytes, size| bytes.checked_mul(size?))?;
            integer(constant_op(view.operand(1))?, "value")?.checked_add(length)
        };
        let needed = || users.iter().zip(&elements).map(end_of_view).try_fold(0, |most, end| Some(most.max(end?)));
        let is_measured = self.op.result(0).users().iter().any(|user| user.name() == "memref.dim");
        let bytes = self.entry.dynamic_shared_bytes.or_else(|| needed().filter(|_| !is_measured));
        let Some(bytes) = bytes.filter(|bytes| (0..MAX_CELLS).contains(bytes)) else {
            return Err(self.refuse("has no known size; launch the kernel with a constant `dynamic_shared_memory_size`, or give each view a constant offset and shape"));
        };
        let cells = (bytes as u64).div_ceil((cell.bits() / 8).into()) as i64;
        let (storage, size) =
            (self.array_storage(Array::blank(cell, cells, Space::Workgroup)), self.code.int(self.index, bytes));
        let buffer = self.contiguous(storage, byte, vec![size]);
        self.shared_buffers.insert(None, buffer.clone());
        Ok(buffer)
    }
}
