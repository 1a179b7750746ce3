//! Memrefs as index arithmetic over flat storage.

use mlir::{Op, Type, Value};

use super::code::{I32, Scalar};
use super::element::Element;
use super::runs::Run;
use super::storage::{Space, StorageId};
use super::{Flattener, Item, Result, mnemonic};
use crate::attributes::DYNAMIC;

#[derive(Clone)]
pub(super) struct Buffer {
    /// Vulkan has no pointer values. So a memref that a branch or a loop picks lists every storage that it may be in,
    /// and `selector` holds the id of the right one.
    pub(super) storages: Vec<StorageId>,
    pub(super) selector: Scalar,
    /// Where it starts in its storage, in bytes.
    pub(super) base: Scalar,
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
    pub(super) fn parts(&self) -> Vec<Scalar> {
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
                let indices = self.scalars(&operands[1..]);
                return Ok(vec![Item::Lanes(self.load_run(&self.buffer(operands[0]), Run::of(op, &indices, 1))?)]);
            }
            "store" => {
                let indices = self.scalars(&operands[2..]);
                self.store_run(&self.buffer(operands[1]), Run::of(op, &indices, 1), &self.lanes(operands[0]))?;
                return Ok(Vec::new());
            }
            "copy" => return self.copy(&self.buffer(operands[0]), &self.buffer(operands[1]), &[]).map(|_| Vec::new()),
            "dealloc" | "prefetch" => return Ok(Vec::new()),
            "rank" => return Ok(vec![self.code.int(self.index, self.buffer(operands[0]).sizes.len() as i64).into()]),
            "dim" => return Ok(vec![self.pick(&self.buffer(operands[0]).sizes, self.scalar(operands[1])).into()]),
            "distinct_objects" => {
                self.note_distinct(op);
                return Ok(self.items_of(&operands));
            }
            "poison" => self.undefined_buffer(op.result(0).ty())?,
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
            _ => self.view(op)?,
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
        self.check_type(ty)?;
        let Some(sizes) = ty.shape() else {
            return Err(self.refuse(format!("passes `{ty}`, whose rank is unknown; use a ranked memref")));
        };
        let Some((strides, offset)) = ty.strides_and_offset() else {
            return Err(self.refuse(format!("uses `{ty}`, whose layout has no strides; run `normalize-memrefs` first")));
        };
        Ok(Layout { rank: sizes.len(), parts: [vec![offset], sizes, strides].concat() })
    }

    pub(super) fn row_major_strides(&mut self, sizes: &[Scalar]) -> Vec<Scalar> {
        let mut strides = vec![self.code.int(self.index, 1); sizes.len()];
        for dimension in (1..sizes.len()).rev() {
            strides[dimension - 1] = self.apply("muli", &[strides[dimension], sizes[dimension]]);
        }
        strides
    }

    /// All of `storage`, in row-major order.
    pub(super) fn contiguous(&mut self, storage: StorageId, element: Element, sizes: Vec<Scalar>) -> Buffer {
        let strides = self.row_major_strides(&sizes);
        let (selector, zero) = (self.code.int(I32, storage.0 as i64), self.code.int(self.index, 0));
        Buffer { storages: vec![storage], selector, base: zero, element, offset: zero, sizes, strides }
    }

    fn copy(&mut self, from: &Buffer, to: &Buffer, indices: &[Scalar]) -> Result<Vec<Scalar>> {
        let Some(&size) = from.sizes.get(indices.len()) else {
            let lanes = self.load(from, indices)?;
            return self.store(to, indices, &lanes);
        };
        let bounds = [self.code.int(self.index, 0), size, self.code.int(self.index, 1)];
        self.count(bounds, "slt", &[], |this, index, _| this.copy(from, to, &[indices, &[index]].concat()))
    }
}
