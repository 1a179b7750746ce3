//! Memrefs as index arithmetic over flat storage.

use itertools::Itertools;
use mlir::{Op, Type, Value};

use super::code::{I32, Scalar, Ty};
use super::control::storages_of;
use super::element::{Element, constant_lanes};
use super::storage::{Pointer, Space, StorageId};
use super::{Flattener, Item, Result, integers, mnemonic};
use crate::gpu::Route;

/// The most cells of a global with contents, and of any other array.
const MAX_CONTENTS: i64 = 65_000;
const MAX_CELLS: i64 = 1 << 28;

/// How MLIR marks an entry of a static list that an operand supplies.
pub(super) const DYNAMIC: i64 = i64::MIN;

#[derive(Clone)]
pub(super) struct Buffer {
    /// Vulkan has no pointer values. So a memref that a branch or a loop picks lists every storage that it may be in,
    /// and `selector` holds the id of the right one.
    pub(super) storages: Vec<StorageId>,
    selector: Scalar,
    /// Where a `memref.view` starts, in cells.
    base: Scalar,
    pub(super) element: Element,
    pub(super) offset: Scalar,
    pub(super) sizes: Vec<Scalar>,
    pub(super) strides: Vec<Scalar>,
}

/// What a memref type says about its offset, sizes and strides, in that order.
pub(super) struct Layout {
    pub(super) rank: usize,
    pub(super) parts: Vec<Option<i64>>,
}

impl Buffer {
    fn parts(&self) -> Vec<Scalar> {
        [&[self.offset][..], &self.sizes, &self.strides].concat()
    }

    pub(super) fn with_parts(self, parts: &[Scalar]) -> Self {
        let (sizes, strides) = parts[1..].split_at(parts.len() / 2);
        Self { offset: parts[0], sizes: sizes.to_vec(), strides: strides.to_vec(), ..self }
    }
}

impl<'m> Flattener<'_, 'm> {
    pub(super) fn memref(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let operands = op.operands();
        let buffer = match mnemonic(op) {
            "load" => {
                return Ok(vec![Item::Lanes(self.load(&self.buffer(operands[0]), &self.scalars(&operands[1..]))?)]);
            }
            "store" => {
                self.store(&self.buffer(operands[1]), &self.scalars(&operands[2..]), &self.lanes(operands[0]))?;
                return Ok(Vec::new());
            }
            "copy" => return self.copy(&self.buffer(operands[0]), &self.buffer(operands[1]), &[]).map(|_| Vec::new()),
            "dealloc" | "prefetch" => return Ok(Vec::new()),
            "rank" => return Ok(vec![self.code.int(self.index, self.buffer(operands[0]).sizes.len() as i64).into()]),
            "dim" => return Ok(vec![self.pick(&self.buffer(operands[0]).sizes, self.scalar(operands[1])).into()]),
            "distinct_objects" => return Ok(self.items_of(&operands)),
            "extract_strided_metadata" => {
                let buffer = self.buffer(operands[0]);
                let parts = buffer.parts().into_iter().map(Item::from);
                let start = buffer.with_parts(&[self.code.int(self.index, 0)]);
                return Ok([Item::Buffer(start)].into_iter().chain(parts).collect());
            }
            "cast" | "memory_space_cast" | "assume_alignment" => {
                let buffer = self.buffer(operands[0]);
                if op.result(0).ty().shape().is_some_and(|shape| shape.len() != buffer.sizes.len()) {
                    return Err(self.refuse(format!("casts a memref of rank {} to another rank", buffer.sizes.len())));
                }
                buffer
            }
            "reinterpret_cast" => {
                let list = ["static_offsets", "static_sizes", "static_strides"].map(|name| integers(op, name)).concat();
                let parts = self.mixed(&list, &operands[1..]);
                self.buffer(operands[0]).with_parts(&parts)
            }
            "transpose" => {
                let (buffer, order) = (self.buffer(operands[0]), self.dimensions_of(op.attribute("permutation"))?);
                let permute = |list: &[Scalar]| order.iter().flatten().map(|dimension| list[*dimension]).collect();
                Buffer { sizes: permute(&buffer.sizes), strides: permute(&buffer.strides), ..buffer }
            }
            "view" => self.view(op)?,
            "alloc" | "alloca" => {
                let ty = op.result(0).ty();
                let space = Space::of(ty).filter(|space| *space == Space::Workgroup).unwrap_or(Space::Private);
                self.allocate(ty, &operands, space)?
            }
            "get_global" => self.global(op)?,
            "extract_aligned_pointer_as_index" => {
                return Err(
                    self.refuse("turns a memref into an address, which is not lowered; index the memref instead")
                );
            }
            _ => return Err(self.unknown()),
        };
        Ok(vec![Item::Buffer(buffer)])
    }

    /// A static list whose dynamic entries come from `operands`.
    pub(super) fn mixed(&mut self, list: &[i64], operands: &[Value<'m>]) -> Vec<Scalar> {
        let mut operands = self.scalars(operands).into_iter();
        let entry = |value: &i64| {
            (*value == DYNAMIC).then(|| operands.next()).flatten().unwrap_or_else(|| self.code.int(self.index, *value))
        };
        list.iter().map(entry).collect()
    }

    /// `options[index]`
    pub(super) fn pick(&mut self, options: &[Scalar], index: Scalar) -> Scalar {
        let mut picked = options.first().copied().unwrap_or(index);
        for (position, option) in options.iter().enumerate().skip(1) {
            picked = self.formula(
                &format!("select(eq(index, {position}), option, picked)"),
                &[("index", index), ("option", *option), ("picked", picked)],
            );
        }
        picked
    }

    pub(super) fn layout(&self, ty: Type<'m>) -> Result<Layout> {
        let Some(sizes) = ty.shape() else {
            return Err(self.refuse(format!("passes `{ty}`, whose rank is unknown; use a ranked memref")));
        };
        let Some((strides, offset)) = ty.strides_and_offset() else {
            return Err(self.refuse(format!("uses `{ty}`, whose layout has no strides; run `normalize-memrefs` first")));
        };
        Ok(Layout { rank: sizes.len(), parts: [vec![offset], sizes, strides].concat() })
    }

    /// All of `storage`, in row-major order.
    pub(super) fn contiguous(&mut self, storage: StorageId, element: Element, sizes: Vec<Scalar>) -> Buffer {
        let mut strides = vec![self.code.int(self.index, 1); sizes.len()];
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] = self.apply("muli", &[strides[dimension], sizes[dimension]]);
        }
        let (selector, zero) = (self.code.int(I32, storage.0 as i64), self.code.int(self.index, 0));
        Buffer { storages: vec![storage], selector, base: zero, element, offset: zero, sizes, strides }
    }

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

    fn global(&mut self, op: Op<'m>) -> Result<Buffer> {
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

    fn view(&mut self, op: Op<'m>) -> Result<Buffer> {
        let (operands, ty) = (op.operands(), op.result(0).ty());
        let (bytes, element) = (self.buffer(operands[0]), self.element(ty.element())?);
        let Ok(cell) = bytes.storages.iter().map(|storage| self.storages[storage.0].cell.bits()).all_equal_value()
        else {
            return Err(self.refuse("views one of several buffers of different types; view each on its own"));
        };
        let cell_bytes = self.code.int(self.index, (cell / 8).into());
        let base = self.formula(
            "addi(base, divui(shift, cell))",
            &[("base", bytes.base), ("shift", self.scalar(operands[1])), ("cell", cell_bytes)],
        );
        let shape = ty.shape().into_iter().flatten().map(|size| size.unwrap_or(DYNAMIC)).collect_vec();
        let sizes = self.mixed(&shape, &operands[2..]);
        let view = self.contiguous(bytes.storages[0], element, sizes);
        Ok(Buffer { storages: bytes.storages, selector: bytes.selector, base, ..view })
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

    /// Calls `access` with the cells of each lane of an element, under a branch for each storage that it may be in.
    pub(super) fn access(
        &mut self,
        buffer: &Buffer,
        indices: &[Scalar],
        mut access: impl FnMut(&mut Self, &[Vec<Pointer>]) -> Result<Vec<Scalar>>,
    ) -> Result<Vec<Scalar>> {
        let element = buffer.element;
        let mut position = buffer.offset;
        for (index, stride) in indices.iter().zip(&buffer.strides) {
            let distance = self.apply("muli", &[*index, *stride]);
            position = self.apply("addi", &[position, distance]);
        }
        let is_selected = |storage: &StorageId| {
            self.formula(&format!("eq(selector, {})", storage.0), &[("selector", buffer.selector)])
        };
        let conditions = buffer.storages[..buffer.storages.len() - 1].iter().map(is_selected).collect_vec();
        self.first_of(&conditions, &mut |this, index| {
            let storage = buffer.storages[index];
            let cells = i64::from(element.stored.bits() / this.storages[storage.0].cell.bits());
            if cells == 0 {
                return Err(this.refuse("reads single bytes of memory that is viewed as wider numbers; make every view from `gpu.dynamic_shared_memory` itself"));
            }
            let scaled = this.scale(position, element.slot(element.lanes) * cells);
            let first = this.apply("addi", &[buffer.base, scaled]);
            let mut pointer = |cell: i64| {
                let index = this.add(first, cell);
                this.pointer(storage, index)
            };
            let lane = |lane| (0..cells).map(|cell| pointer(element.slot(lane) * cells + cell)).collect();
            let pointers = (0..element.lanes).map(lane).collect_vec();
            access(this, &pointers)
        })
    }

    pub(super) fn load(&mut self, buffer: &Buffer, indices: &[Scalar]) -> Result<Vec<Scalar>> {
        self.access(buffer, indices, |this, lanes| {
            let load_lane = |pointers: &Vec<Pointer>| {
                let cells = pointers.iter().map(|pointer| this.read(pointer)).collect_vec();
                let stored = this.join_bits(&cells, buffer.element.stored);
                this.decode(buffer.element, stored)
            };
            Ok(lanes.iter().map(load_lane).collect())
        })
    }

    /// Returns no scalars, in the shape that [`Self::when`] takes.
    pub(super) fn store(&mut self, buffer: &Buffer, indices: &[Scalar], values: &[Scalar]) -> Result<Vec<Scalar>> {
        self.access(buffer, indices, |this, lanes| {
            for (pointers, value) in lanes.iter().zip(values) {
                if pointers[0].space == Space::Constant {
                    return Err(this.refuse("writes to a constant global"));
                }
                let stored = this.encode(buffer.element, *value);
                let cells = this.split_bits(stored, pointers[0].cell);
                pointers.iter().zip(cells).for_each(|(pointer, cell)| this.write(pointer, cell));
            }
            Ok(Vec::new())
        })
    }

    fn copy(&mut self, from: &Buffer, to: &Buffer, indices: &[Scalar]) -> Result<Vec<Scalar>> {
        let Some(&size) = from.sizes.get(indices.len()) else {
            let lanes = self.load(from, indices)?;
            return self.store(to, indices, &lanes);
        };
        let bounds = [self.code.int(self.index, 0), size, self.code.int(self.index, 1)];
        self.count(bounds, "slt", &[], |this, index, _| this.copy(from, to, &[indices, &[index]].concat()))
    }

    pub(super) fn select_buffer(&mut self, op: Op<'m>) -> Result<Vec<Item>> {
        let (options, results) = (self.items_of(&op.operands()[1..]), op.results());
        let (first, second) = (self.pack(&options[..1], &results)?, self.pack(&options[1..], &results)?);
        let condition = self.scalar(op.operand(0));
        let chosen = first.into_iter().zip(second).map(|(a, b)| self.apply("select", &[condition, a, b])).collect_vec();
        self.unpack(&chosen, &results, &storages_of(&options))
    }

    pub(super) fn pack_buffer(&self, buffer: &Buffer, ty: Type<'m>) -> Result<Vec<Scalar>> {
        let dynamic = buffer.parts().into_iter().zip(self.layout(ty)?.parts).filter(|(_, known)| known.is_none());
        Ok([buffer.selector, buffer.base].into_iter().chain(dynamic.map(|(part, _)| part)).collect())
    }

    pub(super) fn unpack_buffer(
        &mut self,
        scalars: &mut impl Iterator<Item = Scalar>,
        ty: Type<'m>,
        storages: &[StorageId],
    ) -> Result<Buffer> {
        let (element, layout) = (self.element(ty.element())?, self.layout(ty)?);
        // Cells of another type can be under this memref only through a view, whose cells are narrower integers.
        let fits = |storage: &StorageId| {
            let cell = self.storages[storage.0].cell;
            cell == element.stored || !cell.is_float() && cell.bits() <= element.stored.bits()
        };
        let storages = storages.iter().copied().filter(fits).unique().collect_vec();
        if storages.is_empty() {
            return Err(self.refuse("carries a memref that is made inside the loop; allocate it before the loop"));
        }
        let mut next = || scalars.next().expect("these scalars were packed for this type");
        let (selector, base) = (next(), next());
        let parts = layout
            .parts
            .iter()
            .map(|known| known.map_or_else(&mut next, |value| self.code.int(self.index, value)))
            .collect_vec();
        Ok(Buffer { storages, selector, base, element, offset: base, sizes: Vec::new(), strides: Vec::new() }
            .with_parts(&parts))
    }
}
