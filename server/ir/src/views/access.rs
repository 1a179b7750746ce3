//! Ops that read or write the cells of memrefs, and `memref.subview`.

use syntax::Token;
use syntax::TokenKind::{Attribute, Equal, LBracket, LParen, Value};

use super::{Formula, seek, take_attr, written_types};
use crate::{AffineMap, Attr, Container, Cursor, Op, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    AtomicUpdate,
}

/// Which cells an access is certain to touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// One for each element of what it loads or stores.
    Full,
    /// That at its indices. A transfer without `in_bounds` may stop at the end of the memref, and one with a map may
    /// go along any dimension.
    FirstCell,
    /// None, since a mask may leave out any.
    Masked,
}

/// A load, a store or an atomic update of `memref`, `affine` or `vector`.
#[derive(Clone, Debug)]
pub struct IndexedAccess<'a> {
    pub kind: AccessKind,
    pub memref: Token<'a>,
    pub memref_type: Type,
    /// One for each dimension.
    pub indices: Vec<Formula<'a>>,
    /// What is stored, or combined with the cell.
    pub value: Option<Token<'a>>,
    /// The type of what it moves, if that spans cells.
    pub vector: Option<Type>,
    pub coverage: Coverage,
}

impl<'a> IndexedAccess<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        use AccessKind::*;
        // Whether a value comes before the memref, and how many operands must follow the indices.
        let (kind, value_is_first, trailing, coverage) = match op.name() {
            "memref.load" | "affine.load" | "vector.load" | "affine.vector_load" => (Read, false, 0, Coverage::Full),
            "memref.store" | "affine.store" | "vector.store" | "affine.vector_store" => {
                (Write, true, 0, Coverage::Full)
            }
            "memref.atomic_rmw" => (AtomicUpdate, true, 0, Coverage::Full),
            "memref.generic_atomic_rmw" => (AtomicUpdate, false, 0, Coverage::Full),
            "vector.transfer_read" => (Read, false, 1, Coverage::FirstCell),
            "vector.transfer_write" => (Write, true, 0, Coverage::FirstCell),
            "vector.maskedload" | "vector.expandload" => (Read, false, 2, Coverage::Masked),
            "vector.maskedstore" | "vector.compressstore" => (Write, false, 2, Coverage::Masked),
            _ => return None,
        };
        let mut operands = op.used_values().into_iter();
        let first_value = if value_is_first { Some(operands.next()?) } else { None };
        let (memref, types) = (operands.next()?, written_types(op)?);
        let is_a = |ty: &Type, container| ty.shaped().is_some_and(|shaped| shaped.container == container);
        let memref_type = types.iter().find(|ty| is_a(ty, Container::MemRef))?.clone();
        let rank = memref_type.shaped()?.sizes?.len();
        let indices = if !op.is_generic() {
            let tokens: Vec<_> = op.body_tokens().skip_while(|token| token.range != memref.range).skip(1).collect();
            let indices = Formula::list(Cursor::new(&tokens).group(LBracket)?)?;
            operands.by_ref().take(indices.iter().map(|index| index.inputs.len()).sum()).for_each(drop);
            indices
        } else if op.dialect() == Some("affine") {
            Formula::of_attribute(op, "map", &mut operands)?
        } else {
            operands.by_ref().take(rank).map(Formula::of_value).collect()
        };
        let is_in_mask = || op.parent_op().is_some_and(|parent| parent.name() == "vector.mask");
        let coverage = match operands.len().checked_sub(trailing).filter(|_| indices.len() == rank)? {
            0 if coverage != Coverage::FirstCell || !is_in_mask() => coverage,
            0 | 1 if coverage == Coverage::FirstCell => Coverage::Masked,
            _ => return None,
        };
        // A mask's type stands after that of a value which comes first, and before any other.
        let mut vectors = types.iter().filter(|ty| op.name().contains("vector") && is_a(ty, Container::Vector));
        let vector = if value_is_first { vectors.next() } else { vectors.next_back() }.cloned();
        let element = memref_type.shaped()?.element;
        let is_whole_transfer = coverage == Coverage::FirstCell && element.shaped().is_none() && stays_in_bounds(op);
        let coverage = if is_whole_transfer { Coverage::Full } else { coverage };
        let vector = vector.filter(|vector| coverage != Coverage::Full || vector.same(&element) != Some(true));
        let value = first_value.or(operands.next_back().filter(|_| kind == Write));
        Some(Self { kind, memref, memref_type, indices, value, vector, coverage })
    }
}

/// Whether a transfer goes along the last dimensions of its memref, and promises to end within them.
fn stays_in_bounds(op: &Op) -> bool {
    let is_minor_identity = |map: &AffineMap| {
        let last = map.dimensions.saturating_sub(map.results.len())..map.dimensions;
        map.projection() == Some(last.collect())
    };
    op.attr("in_bounds").and_then(|flags| flags.integers()).is_some_and(|flags| !flags.contains(&0))
        && (op.read().attribute("permutation_map").is_none()
            || op.attr("permutation_map").is_some_and(|map| map.affine_map().is_some_and(is_minor_identity)))
}

/// An op that reads or writes all cells of its operands: `memref.copy`, and most of `linalg`.
#[derive(Clone, Debug)]
pub struct BulkAccess<'a> {
    pub inputs: Vec<Token<'a>>,
    pub outputs: Vec<Token<'a>>,
}

impl<'a> BulkAccess<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        let is_copy = op.name() == "memref.copy";
        (is_copy || op.dialect() == Some("linalg") && !may_skip_cells(op)).then_some(())?;
        let mut inputs = op.used_values();
        let count = match op.name() {
            _ if is_copy => (inputs.len() == 2).then_some(1)?,
            _ if !op.is_generic() => {
                let tokens: Vec<_> = op.body_tokens().collect();
                let mut at = Cursor::new(&tokens);
                seek(&mut at, "outs")?;
                at.group(LParen)?.rest().iter().filter(|token| token.kind == Value).count()
            }
            "linalg.map" | "linalg.transpose" | "linalg.broadcast" | "linalg.softmax" => 1,
            "linalg.reduce" => inputs.len() / 2,
            _ => usize::try_from(*op.attr("operandSegmentSizes")?.integers()?.last()?).ok()?,
        };
        let outputs = inputs.split_off(inputs.len().checked_sub(count)?);
        Some(Self { inputs, outputs })
    }
}

/// Whether an indexing map computes an index, as in `(i) -> (i + 1)`, so that the op may reach only part of a memref.
fn may_skip_cells(op: &Op) -> bool {
    // `linalg.generic #trait ins(...)`, or `linalg.matmul indexing_maps = [...] ins(...)`.
    let in_custom_syntax = || {
        let tokens: Vec<_> = op.body_tokens().collect();
        let mut at = Cursor::new(&tokens);
        if at.at(Attribute) {
            return take_attr(op, &mut at)?.0.get("indexing_maps").cloned();
        }
        seek(&mut at, "indexing_maps").and_then(|()| at.eat(Equal))?;
        Some(take_attr(op, &mut at)?.0)
    };
    let is_plain = |map: &Attr| map.affine_map().is_some_and(|map| map.projection().is_some());
    let maps = op.attr("indexing_maps").or_else(in_custom_syntax);
    maps.is_some_and(|maps| !maps.elements().is_some_and(|maps| maps.iter().all(is_plain)))
}

/// `memref.subview`. Its three lists have an entry for each dimension of the source.
#[derive(Clone, Debug)]
pub struct Subview<'a> {
    pub source: Token<'a>,
    pub offsets: Vec<Formula<'a>>,
    pub sizes: Vec<Formula<'a>>,
    pub strides: Vec<Formula<'a>>,
    /// Whether the result has each dimension. It may drop those of size 1.
    pub kept: Vec<bool>,
}

impl<'a> Subview<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        (op.name() == "memref.subview").then_some(())?;
        let mut operands = op.used_values().into_iter();
        let source = operands.next()?;
        let [offsets, sizes, strides] = if op.is_generic() {
            ["static_offsets", "static_sizes", "static_strides"]
                .map(|name| Formula::of_mixed_list(op, name, &mut operands))
        } else {
            let tokens: Vec<_> = op.body_tokens().skip(1).collect();
            let mut at = Cursor::new(&tokens);
            [(); 3].map(|()| Formula::list(at.group(LBracket)?))
        };
        let (offsets, sizes, strides) = (offsets?, sizes?, strides?);
        let mut in_result = written_types(op)?.last()?.shaped()?.sizes?.into_iter().peekable();
        let is_kept = |size: &Formula<'_>| in_result.next_if(|next| *next == Some(1) || size.constant() != Some(1));
        let kept: Vec<_> = sizes.iter().map(is_kept).map(|size| size.is_some()).collect();
        (offsets.len() == kept.len() && strides.len() == kept.len()).then_some(Self {
            source,
            offsets,
            sizes,
            strides,
            kept,
        })
    }
}
