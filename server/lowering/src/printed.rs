//! MLIR's attributes and types as `ir` reads them. MLIR's C API cannot take most of them apart, but it can print them.

use ir::{AffineExpr, Attr, Container};
use mlir::{Attribute, Op, Type};

pub(crate) fn parse(attribute: Attribute<'_>) -> Attr {
    Attr::parse(&attribute.to_string())
}

pub(crate) fn attr(op: Op<'_>, name: &str) -> Option<Attr> {
    op.attribute(name).map(parse)
}

/// The case of an enum attribute, such as `x` of `#gpu<dim x>` or `add` of `#vector.kind<add>`.
pub(crate) fn keyword(op: Op<'_>, name: &str) -> Option<String> {
    attr(op, name)?.keyword().map(str::to_owned)
}

/// Whether a memref type states a layout, even one that is dense.
pub(crate) fn has_layout(ty: Type<'_>) -> bool {
    ir::Type::new(&ty.to_string()).shaped().is_some_and(|shaped| shaped.layout.is_some())
}

pub(crate) fn is_tensor(ty: Type<'_>) -> bool {
    ir::Type::new(&ty.to_string()).shaped().is_some_and(|shaped| shaped.container == Container::Tensor)
}

/// The bytes from one element of a memref to the next, unless a device would lay the type out in another way.
pub(crate) fn bytes_on_host(ty: Type<'_>) -> Option<i64> {
    let number = |ty: Type<'_>| if ty.is_index() { Some(64) } else { ty.bits().filter(|bits| *bits <= 64) };
    if let Some(part) = ty.complex_part() {
        return Some(2 * bytes_on_host(part)?);
    }
    if !ty.is_vector() {
        return Some(number(ty)?.div_ceil(8).next_power_of_two().into());
    }
    let bits = number(ty.element()).filter(|bits| *bits >= 8 && bits.is_power_of_two() && !ty.is_scalable_vector())?;
    let mut shape: Vec<_> = ty.shape()?.into_iter().flatten().collect();
    let row = (shape.pop().unwrap_or(1) as u64).next_power_of_two() as i64;
    Some(shape.iter().product::<i64>() * row * i64::from(bits / 8))
}

/// The dimension that each result of a map is, or `None` for any other expression.
pub(crate) fn plain_dimensions(map: Attribute<'_>) -> Option<Vec<Option<usize>>> {
    let attr = parse(map);
    let map = attr.affine_map()?;
    let dimension = |result: &AffineExpr| match *result {
        AffineExpr::Input(position) if position < map.dimensions => Some(position),
        _ => None,
    };
    Some(map.results.iter().map(dimension).collect())
}

/// The dimension that each result of a map is, or `None` for the 0 of a broadcast.
pub(crate) fn permutation(map: Attribute<'_>) -> Option<Vec<Option<usize>>> {
    let attr = parse(map);
    let map = attr.affine_map()?;
    let dimension = |result: &AffineExpr| match *result {
        AffineExpr::Constant(0) => Some(None),
        AffineExpr::Input(position) if position < map.dimensions => Some(Some(position)),
        _ => None,
    };
    map.results.iter().map(dimension).collect()
}
