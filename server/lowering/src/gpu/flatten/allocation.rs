//! Memory that a kernel owns: attributions, allocations, globals and dynamic shared memory.

use itertools::Itertools;
use mlir::{Op, Type, Value};

use super::buffer::{Buffer, Layout};
use super::code::{Scalar, Ty};
use super::element::{Element, constant_lanes};
use super::storage::Space;
use super::{Flattener, Result};
use crate::gpu::Route;

/// The most cells of a global with contents, and of any other array.
const MAX_CONTENTS: i64 = 65_000;
const MAX_CELLS: i64 = 1 << 28;

impl<'m> Flattener<'_, 'm> {
    /// The layout of memory that the kernel owns, and the number of its cells.
    pub(super) fn fixed_layout(&mut self, ty: Type<'m>, dynamic_sizes: &[Value<'m>]) -> Result<(Vec<Scalar>, i64)> {
        let (element, Layout { rank, parts }) = (self.element(ty.element())?, self.layout(ty)?);
        let mut given = self.scalars(dynamic_sizes).into_iter().map(|size| size.constant);
        let sizes: Option<Vec<_>> = parts[1..=rank].iter().map(|size| size.or_else(|| given.next()?)).collect();
        let Some(sizes) = sizes.filter(|sizes| sizes.iter().all(|size| *size >= 0)) else {
            return Err(self.refuse(format!(
                "needs `{ty}` in a size that is not constant, but a kernel cannot allocate; give it a static shape"
            )));
        };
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
        if cells > MAX_CELLS || offset < 0 || strides.iter().any(|stride| *stride < 0) {
            return Err(self.refuse(format!(
                "needs `{ty}`, which is too large for a kernel or runs backwards; pass it as an argument"
            )));
        }
        Ok((self.mixed(&[vec![offset], sizes, strides].concat(), &[]), cells))
    }

    pub(super) fn allocate(&mut self, ty: Type<'m>, dynamic_sizes: &[Value<'m>], space: Space) -> Result<Buffer> {
        let (element, (parts, cells)) = (self.element(ty.element())?, self.fixed_layout(ty, dynamic_sizes)?);
        let storage = self.array_storage(element.stored, cells, space, None, None);
        Ok(self.contiguous(storage, element, Vec::new()).with_parts(&parts))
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
        let space = match Space::of(ty) {
            Some(Space::Workgroup) if is_blank => Space::Workgroup,
            Some(Space::Workgroup) => return Err(self.refuse("reads workgroup memory with initial contents, which it cannot have; store them in the kernel")),
            _ if initial.is_none() => return Err(self.refuse("names a global that is defined elsewhere; pass it as a kernel argument")),
            _ if global.attribute("constant").is_some() => Space::Constant,
            _ if self.route == Route::OpenCl => Space::Global,
            _ => return Err(self.refuse("names a global that can change, which this route lacks; mark it `constant`, or pass it as a kernel argument")),
        };
        let mut contents = None;
        if let Some(initial) = initial.filter(|_| !is_blank) {
            let lanes = if cells <= MAX_CONTENTS { constant_lanes(initial) } else { Vec::new() };
            let literals = lanes.into_iter().filter_map(|lane| element.stored_literal(lane)).collect_vec();
            if literals.len() as i64 != cells {
                return Err(self.refuse(format!("names a global that is not a `dense<...>` of at most {MAX_CONTENTS} numbers; pass it as a kernel argument")));
            }
            contents = Some(literals.join(", "));
        }
        let storage = self.array_storage(element.stored, cells, space, Some(&reference.to_string()), contents);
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
            view.operand(1)
                .definition()
                .filter(|op| op.name() == "arith.constant")?
                .attribute("value")?
                .integer()?
                .checked_add(length)
        };
        let needed = || users.iter().zip(&elements).map(end_of_view).try_fold(0, |most, end| Some(most.max(end?)));
        let is_measured = self.op.result(0).users().iter().any(|user| user.name() == "memref.dim");
        let bytes = self.entry.dynamic_shared_bytes.or_else(|| needed().filter(|_| !is_measured));
        let Some(bytes) = bytes.filter(|bytes| (0..MAX_CELLS).contains(bytes)) else {
            return Err(self.refuse("has no known size; launch the kernel with a constant `dynamic_shared_memory_size`, or give each view a constant offset and shape"));
        };
        let cells = (bytes as u64).div_ceil((cell.bits() / 8).into()) as i64;
        let (storage, size) =
            (self.array_storage(cell, cells, Space::Workgroup, None, None), self.code.int(self.index, bytes));
        let buffer = self.contiguous(storage, byte, vec![size]);
        self.shared_buffers.insert(None, buffer.clone());
        Ok(buffer)
    }
}
