//! The ops that show the cells of a memref in another shape, and those that tell its shape.

use ir::IntOp;
use ir::views::{Layout, Reshape, Subview};

use crate::instruction::{Action, DialectOp, Slot};
use crate::memory::{MemoryOp, MemrefType};
use crate::translator::Translator;

pub enum ViewShape {
    /// The offsets, the sizes and the strides follow the source. This tells whether the result has each dimension.
    Part { kept: Vec<bool> },
    /// The result's dimension `k` is the source's `order[k]`.
    Transposed { order: Vec<usize> },
    /// The same elements in the same order. All sizes of the result follow the source.
    Reshaped(MemrefType),
    /// The offset, the sizes and the strides follow the source. They count elements from the start of the allocation,
    /// or of the last [`Self::Bytes`] view on the way to it.
    Strided(MemrefType),
    /// A dense memref within a buffer of bytes. The shift in bytes and all sizes follow the source.
    Bytes(MemrefType),
    /// Cells of the same allocation that we don't follow.
    Reinterpreted(MemrefType),
}

impl<D: DialectOp> Translator<'_, D> {
    pub(crate) fn view(&mut self) -> Option<Action<D>> {
        let source = *self.operands.first()?;
        let shape = match self.op.name() {
            "memref.cast" | "memref.memory_space_cast" | "memref.assume_alignment" => {
                return (self.operands.len() == 1).then_some(Action::Copy);
            }
            "memref.dim" => return self.dimension(),
            "memref.extract_strided_metadata" => self.metadata(source)?,
            "memref.subview" => self.subview()?,
            "memref.reshape" | "vector.type_cast" => ViewShape::Reinterpreted(self.result_type()?),
            _ => self.reshape(source)?,
        };
        Some(Action::Memory(MemoryOp::View { shape, fingerprint: self.fingerprint() }))
    }

    fn subview(&mut self) -> Option<ViewShape> {
        let Subview { source, offsets, sizes, strides, kept } = Subview::read(self.op)?;
        self.operands = [vec![self.slot(source)?], self.formulas(&[offsets, sizes, strides].concat())?].concat();
        Some(ViewShape::Part { kept })
    }

    fn reshape(&mut self, source: Slot) -> Option<ViewShape> {
        let (shape, numbers) = match Reshape::read(self.op)? {
            Reshape::Transpose { order } => (ViewShape::Transposed { order }, Vec::new()),
            Reshape::Expand { sizes, .. } => (ViewShape::Reshaped(self.result_type()?), self.formulas(&sizes)?),
            Reshape::Collapse { groups } => {
                let result = self.result_type()?;
                let sizes = groups.iter().zip(result.sizes()).map(|(group, size)| match size {
                    Some(size) => self.slots.number(size),
                    None => self.product_of_sizes(source, group),
                });
                let sizes = sizes.collect();
                (ViewShape::Reshaped(result), sizes)
            }
            Reshape::Strided { offset, sizes, strides } => {
                (ViewShape::Strided(self.result_type()?), self.formulas(&[vec![offset], sizes, strides].concat())?)
            }
            Reshape::Bytes { shift, dynamic_sizes } => {
                let (result, mut numbers) = (self.result_type()?, vec![self.slot(shift)?]);
                let mut dynamic = self.slots_of(&dynamic_sizes)?.into_iter();
                for size in result.sizes() {
                    numbers.push(size.map(|size| self.slots.number(size)).or_else(|| dynamic.next())?);
                }
                (ViewShape::Bytes(result), numbers)
            }
        };
        self.operands = [vec![source], numbers].concat();
        Some(shape)
    }

    fn product_of_sizes(&mut self, memref: Slot, dimensions: &[i64]) -> Slot {
        let sizes: Vec<_> = dimensions.iter().map(|dimension| self.size_of(memref, *dimension)).collect();
        let product = sizes.into_iter().reduce(|product, size| self.compute(IntOp::Mul, [product, size], 64));
        product.unwrap_or_else(|| self.slots.number(1))
    }

    fn size_of(&mut self, memref: Slot, dimension: i64) -> Slot {
        let operands = vec![memref, self.slots.number(dimension)];
        self.emit(Action::Memory(MemoryOp::Dimension), operands)
    }

    fn dimension(&mut self) -> Option<Action<D>> {
        (self.operands.len() == 2).then_some(())?;
        let Some(size) = self.static_size() else { return Some(Action::Memory(MemoryOp::Dimension)) };
        self.operands = vec![self.slots.number(size)];
        Some(Action::Copy)
    }

    /// The result of a `memref.dim`, if the type tells it.
    fn static_size(&self) -> Option<i64> {
        let reading = self.op.read();
        let dimension = usize::try_from(self.op.value(reading.operand("index")?.token)?.constant()?.value).ok()?;
        (*reading.operand("source")?.ty.as_ref()?.shaped()?.sizes?.get(dimension)?)?.try_into().ok()
    }

    /// The results are the start of the allocation, the offset, the sizes and the strides. The first is the view.
    fn metadata(&mut self, source: Slot) -> Option<ViewShape> {
        let (base, layout) = (self.result_type()?, Layout::of(self.op.read().operand("source")?.ty.as_ref()?)?);
        (self.results.len() == 2 + 2 * layout.sizes.len()).then_some(())?;
        let sizes = (0..).zip(&layout.sizes).map(|(dimension, size)| match size {
            Some(size) => Some(self.slots.number(*size)),
            None => Some(self.size_of(source, dimension)),
        });
        let sizes: Vec<_> = sizes.collect();
        let mut stated = |number: &Option<i64>| number.map(|number| self.slots.number(number));
        let (offset, strides) = (stated(&layout.offset), layout.strides.iter().map(stated).collect());
        for (result, value) in self.results.split_off(1).into_iter().zip([vec![offset], sizes, strides].concat()) {
            self.define(result, if value.is_some() { Action::Copy } else { Action::Other }, Vec::from_iter(value));
        }
        self.operands = vec![source, self.slots.number(0)];
        Some(ViewShape::Strided(base))
    }
}
