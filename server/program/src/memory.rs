//! The ops that make, touch and free memrefs.

use ir::Type;
use ir::views::{AccessKind, BulkAccess, Coverage, Global, IndexedAccess, Initial, Layout};
use syntax::TextRange;

use crate::instruction::{Action, DialectOp};
use crate::translator::Translator;
use crate::view::ViewShape;

pub enum MemoryOp {
    /// The first operands are the dynamic sizes.
    Allocate {
        result: MemrefType,
        is_on_stack: bool,
    },
    Global {
        name: String,
        result: MemrefType,
        is_constant: bool,
        initial: Initial,
    },
    /// A memref that shares cells with the first operand. Equal fingerprints and operands mean equal views.
    View {
        shape: ViewShape,
        fingerprint: u64,
    },
    /// The size of the first operand along the dimension that the second names.
    Dimension,
    /// The operands are the memref, the indices and any value.
    Access(Access),
    /// Reads all of each operand before this position, and writes all of the others.
    Bulk {
        first_written: usize,
        kind: BulkKind,
    },
    Free,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BulkKind {
    /// Each cell of the second operand gets the value of the same cell of the first.
    Copy,
    /// Each cell of the second operand gets the first.
    Fill,
    Other,
}

pub struct MemrefType {
    pub ty: Type,
    /// `None` if it has no strides.
    pub layout: Option<Layout>,
}

impl MemrefType {
    /// `None` is a dynamic one.
    pub fn sizes(&self) -> Vec<Option<i64>> {
        let sizes = self.ty.shaped().and_then(|shaped| shaped.sizes).unwrap_or_default();
        sizes.into_iter().map(|size| size?.try_into().ok()).collect()
    }
}

pub struct Access {
    pub kind: AccessKind,
    pub coverage: Coverage,
    /// The sizes of the vector that it moves, if that spans cells.
    pub vector: Option<Vec<Option<u64>>>,
    /// The memref's name at this op.
    pub buffer: String,
    /// The static size of each dimension, and where its index is written.
    pub dimensions: Vec<(Option<u64>, TextRange)>,
}

impl<D: DialectOp> Translator<'_, D> {
    pub(crate) fn memory(&mut self) -> Option<Action<D>> {
        let operation = match (self.op.name(), self.operands.len()) {
            ("memref.alloc", _) => MemoryOp::Allocate { result: self.result_type()?, is_on_stack: false },
            ("memref.alloca", _) => MemoryOp::Allocate { result: self.result_type()?, is_on_stack: true },
            ("memref.get_global", _) => self.global()?,
            (_, 0) => return None,
            ("memref.dealloc", _) => MemoryOp::Free,
            _ => match BulkAccess::read(self.op) {
                Some(bulk) => MemoryOp::Bulk { first_written: bulk.inputs.len(), kind: self.bulk_kind(&bulk) },
                None => return self.access().map(MemoryOp::Access).map(Action::Memory).or_else(|| self.view()),
            },
        };
        Some(Action::Memory(operation))
    }

    pub(crate) fn result_type(&self) -> Option<MemrefType> {
        let ty = self.op.read().result_types.into_iter().next()??;
        Some(MemrefType { layout: Layout::of(&ty), ty })
    }

    fn global(&self) -> Option<MemoryOp> {
        let (name, result) = (self.op.symbol_references().first()?.path[0].name()?.text.into(), self.result_type()?);
        let global = self.op.callee().and_then(|definition| Global::read(&definition, &result.ty));
        let Global { is_constant, initial } =
            global.unwrap_or(Global { is_constant: false, initial: Initial::Unknown });
        Some(MemoryOp::Global { name, result, is_constant, initial })
    }

    fn bulk_kind(&self, bulk: &BulkAccess<'_>) -> BulkKind {
        // `linalg` converts what has another type.
        let keeps_values = || {
            let (&[input], &[output]) = (&bulk.inputs[..], &bulk.outputs[..]) else { return None };
            let (input, output) = (self.op.value(input)?.ty()?, self.op.value(output)?.ty()?);
            let element = output.shaped().filter(|_| output.is_memref())?.element;
            element.same(&input.shaped().map(|shaped| shaped.element).unwrap_or_else(|| input.clone()))
        };
        match self.op.name() {
            "memref.copy" => BulkKind::Copy,
            "linalg.copy" if keeps_values() == Some(true) => BulkKind::Copy,
            "linalg.fill" if keeps_values() == Some(true) => BulkKind::Fill,
            _ => BulkKind::Other,
        }
    }

    fn access(&mut self) -> Option<Access> {
        let IndexedAccess { kind, memref, memref_type, indices, value, vector, coverage } =
            IndexedAccess::read(self.op)?;
        let places = indices.iter().map(|index| index.range);
        let dimensions = memref_type.shaped()?.sizes?.into_iter().zip(places).collect();
        self.operands = [vec![self.slot(memref)?], self.formulas(&indices)?, self.slots_of(value.as_slice())?].concat();
        let vector = vector.and_then(|vector| vector.shaped()?.sizes);
        Some(Access { kind, coverage, vector, buffer: memref.text.to_owned(), dimensions })
    }
}
