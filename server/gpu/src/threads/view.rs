//! Memrefs as views of buffers, so that all names of a cell lead to one address.

use program::{Initial, MemrefType, ViewShape};

use super::machine::Machine;
use super::memory::{Buffer, Space, Start};
use super::number::Element;
use super::value::{DATA, Marks, SIZE, SOURCES, STRIDE, VIEW, Value, Values, dimension_mark};

/// What a dimension of open size counts as in a stride, so that an index beyond our pick does not reach the next row.
const OPEN_EXTENT: i64 = 1 << 20;

#[derive(Clone)]
pub(super) struct View {
    pub(super) buffer: usize,
    pub(super) element: Element,
    pub(super) offset: i64,
    pub(super) dimensions: Vec<Dimension>,
    /// Those of the offset and the strides.
    pub(super) marks: Marks,
    /// Whether we know which cells it shows.
    pub(super) is_followed: bool,
    /// Where `memref.reinterpret_cast` counts from, and the addresses that one element takes.
    base: i64,
    unit: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Dimension {
    pub(super) size: Value,
    pub(super) stride: i64,
}

fn row_major(sizes: &[Value], unit: i64, extent: impl Fn(Value) -> i64) -> Vec<Dimension> {
    let mut next = unit;
    let dimension = |&size: &Value| {
        let stride = next;
        next = next.wrapping_mul(extent(size));
        Dimension { size, stride }
    };
    let mut dimensions: Vec<_> = sizes.iter().rev().map(dimension).collect();
    dimensions.reverse();
    dimensions
}

/// The marks that an address gets from these strides.
fn scaled_by(strides: &[Value]) -> Marks {
    let marks = strides.iter().fold(0, |marks, stride| marks | stride.marks);
    if marks & SIZE == 0 { marks } else { marks | STRIDE }
}

impl View {
    fn is_dense(&self) -> bool {
        let sizes: Vec<_> = self.dimensions.iter().map(|dimension| dimension.size).collect();
        let dense = row_major(&sizes, self.unit, |size| size.bits);
        self.dimensions.iter().zip(dense).all(|(own, dense)| own.stride == dense.stride || own.size.bits == 1)
    }

    /// `None` if we cannot tell which cells the result shows.
    fn derive(&self, shape: &ViewShape, numbers: &[Value], buffer: &mut Buffer<'_>) -> Option<Self> {
        (self.is_followed && numbers.iter().all(|number| number.is_exact())).then_some(())?;
        let mut view = self.clone();
        match shape {
            ViewShape::Part { kept } => {
                let rank =
                    Some(kept.len()).filter(|rank| *rank == self.dimensions.len() && numbers.len() == 3 * rank)?;
                view.dimensions.clear();
                for (index, (source, is_kept)) in self.dimensions.iter().zip(kept).enumerate() {
                    let [offset, size, step] = [0, 1, 2].map(|list| numbers[list * rank + index]);
                    view.offset = view.offset.wrapping_add(offset.bits.wrapping_mul(source.stride));
                    view.marks |= offset.marks | scaled_by(&[step]);
                    view.dimensions
                        .extend(is_kept.then(|| Dimension { size, stride: source.stride.wrapping_mul(step.bits) }));
                }
            }
            ViewShape::Transposed { order } => {
                view.dimensions = order.iter().map(|it| self.dimensions.get(*it).copied()).collect::<Option<_>>()?;
            }
            ViewShape::Reshaped(_) if self.is_dense() => {
                view.dimensions = row_major(numbers, self.unit, |size| size.bits);
                view.marks |= scaled_by(numbers.get(1..).unwrap_or_default());
            }
            ViewShape::Strided(_) if buffer.is_dense && (buffer.sizes.len() < 2 || buffer.count().is_some()) => {
                let (offset, lists) = numbers.split_first()?;
                let (sizes, strides) = lists.split_at(lists.len() / 2);
                let dimension =
                    |(&size, step): (&Value, &Value)| Dimension { size, stride: step.bits.wrapping_mul(self.unit) };
                view.offset = self.base.wrapping_add(offset.bits.wrapping_mul(self.unit));
                view.dimensions = sizes.iter().zip(strides).map(dimension).collect();
                view.marks |= offset.marks | scaled_by(strides);
            }
            ViewShape::Bytes(result) if self.unit == 1 => {
                let (shift, sizes) = numbers.split_first()?;
                view.element = Element::within(&result.ty);
                let is_first_kind = buffer.viewed_as.is_none_or(|earlier| earlier == view.element);
                buffer.viewed_as = Some(if is_first_kind { view.element } else { Element::Other });
                (view.offset, view.unit) = (self.offset.wrapping_add(shift.bits), view.element.bytes()?);
                (view.base, view.dimensions) = (view.offset, row_major(sizes, view.unit, |size| size.bits));
                view.marks |= shift.marks | scaled_by(sizes.get(1..).unwrap_or_default());
            }
            _ => return None,
        }
        Some(view)
    }
}

impl<'k> Machine<'k> {
    fn add_view(&mut self, view: View) -> Value {
        self.views.push(view);
        Value { bits: self.views.len() as i64 - 1, marks: VIEW }
    }

    pub(super) fn view_of(&self, memref: Value) -> Option<&View> {
        memref.has(VIEW).then(|| &self.views[memref.bits as usize])
    }

    /// Each open size gets a mark of its own, which tells whether a guard is about this buffer.
    pub(super) fn add_buffer(&mut self, mut buffer: Buffer<'k>) -> usize {
        for size in buffer.sizes.iter_mut().filter(|size| size.has(SIZE)) {
            size.marks = size.marks & !SOURCES | dimension_mark(self.open_sizes);
            self.open_sizes += 1;
        }
        self.buffers.push(buffer);
        self.buffers.len() - 1
    }

    pub(super) fn whole(&mut self, buffer: usize) -> Values {
        let Buffer { sizes, element, .. } = &self.buffers[buffer];
        let extent = |size: Value| if size.is_settled() { size.bits } else { OPEN_EXTENT };
        let (element, dimensions) = (*element, row_major(sizes, 1, extent));
        let view = View { buffer, element, offset: 0, dimensions, marks: 0, is_followed: true, base: 0, unit: 1 };
        Values::Same(self.add_view(view))
    }

    /// All threads share the view of a private buffer, and each has its own cells in it.
    pub(super) fn allocate(&mut self, result: &MemrefType, is_on_stack: bool, operands: &[Values]) -> Values {
        let space = Space::of(&result.ty).filter(|space| *space == Space::Workgroup && !is_on_stack);
        let mut dynamic =
            operands.iter().map(|size| if let Values::Same(size) = size { *size } else { Value::UNKNOWN });
        let size = |size: Option<i64>| size.map(Value::int).or_else(|| dynamic.next()).unwrap_or(Value::UNKNOWN);
        let sizes = result.sizes().into_iter().map(size).collect();
        let mut buffer =
            Buffer::new(space.unwrap_or(Space::Private), Element::within(&result.ty), sizes, Start::Nothing);
        buffer.is_dense = result.layout.as_ref().is_some_and(|layout| layout.is_dense() == Some(true));
        self.spend(64);
        let buffer = self.add_buffer(buffer);
        self.whole(buffer)
    }

    pub(super) fn global(&mut self, name: &'k str, result: &MemrefType, table: Option<&'k Initial>) -> Values {
        self.named(name, || {
            let space = Space::of(&result.ty).unwrap_or(Space::Global);
            let start = match table {
                Some(Initial::Integers(table)) => Start::Table(table),
                None if space == Space::Workgroup => Start::Nothing,
                _ => Start::Unknown,
            };
            let sizes = result.sizes().into_iter().map(|size| size.map_or(Value::UNKNOWN, Value::int)).collect();
            let mut buffer = Buffer::new(space, Element::within(&result.ty), sizes, start);
            buffer.is_written = table.is_none();
            buffer
        })
    }

    pub(super) fn dynamic_shared_memory(&mut self) -> Values {
        let size = self.trial.setup.shared_bytes.map_or(Value::UNKNOWN, Value::int);
        self.named("", || Buffer::new(Space::Workgroup, Element::Integer(8), vec![size], Start::Nothing))
    }

    fn named(&mut self, name: &'k str, make: impl FnOnce() -> Buffer<'k>) -> Values {
        if !self.named.contains_key(name) {
            let mut buffer = make();
            if self.may_have_written_named {
                buffer.lose_contents(0);
            }
            let buffer = self.add_buffer(buffer);
            self.named.insert(name, buffer);
        }
        self.whole(self.named[name])
    }

    pub(super) fn view(&mut self, shape: &ViewShape, operands: &[Values]) -> Values {
        let mut numbers = Vec::new();
        self.for_each_distinct(operands, |this, thread| {
            let memref = operands[0].of(thread);
            let Some(source) = this.view_of(memref).cloned() else { return Value::UNKNOWN };
            numbers.clear();
            numbers.extend(operands[1..].iter().map(|values| values.of(thread)));
            numbers.iter().for_each(|number| this.need_exact(*number));
            this.spend(8);
            let view = source.derive(shape, &numbers, &mut this.buffers[source.buffer]);
            this.add_view(view.unwrap_or(View { is_followed: false, ..source })).with(memref.marks & (SIZE | DATA))
        })
    }

    pub(super) fn dimension(&mut self, operands: &[Values]) -> Values {
        self.for_each_distinct(operands, |this, thread| {
            let index = Some(operands[1].of(thread)).filter(|index| index.is_exact());
            let view = this.view_of(operands[0].of(thread)).filter(|view| view.is_followed);
            let dimension = view.zip(index).and_then(|(view, index)| view.dimensions.get(index.bits as usize));
            dimension.map_or(Value::UNKNOWN, |dimension| dimension.size)
        })
    }
}
