//! What ops and values state in their attributes.

use mlir::{Attribute, Op, Type, Value};

/// How MLIR marks an entry of a static list that an operand supplies.
pub(crate) const DYNAMIC: i64 = i64::MIN;

pub(crate) fn integer(op: Op<'_>, attribute: &str) -> Option<i64> {
    op.attribute(attribute)?.integer()
}

/// Those of an array, or none if the op lacks it.
pub(crate) fn integers(op: Op<'_>, attribute: &str) -> Vec<i64> {
    op.attribute(attribute).map(|array| array.integers()).unwrap_or_default()
}

/// Those of an array, or none if the op lacks it.
pub(crate) fn elements<'m>(op: Op<'m>, attribute: &str) -> Vec<Attribute<'m>> {
    op.attribute(attribute).map(Attribute::elements).unwrap_or_default()
}

/// The numbers in a constant: itself, the elements of a `dense<...>`, or the parts of complex numbers.
pub(crate) fn constant_lanes(value: Attribute<'_>) -> Vec<Attribute<'_>> {
    let parts = |number| Some(Attribute::elements(number)).filter(|parts| !parts.is_empty()).unwrap_or(vec![number]);
    value.dense_elements().unwrap_or(vec![value]).into_iter().flat_map(parts).collect()
}

/// The `arith.constant` that defines a value.
pub(crate) fn constant_op(value: Value<'_>) -> Option<Op<'_>> {
    value.definition().filter(|op| op.name() == "arith.constant")
}

/// `public`, `private` or `nested`.
pub(crate) fn visibility(symbol: Op<'_>) -> String {
    symbol.attribute("sym_visibility").and_then(|stated| stated.string()).unwrap_or_else(|| "public".into())
}

/// The types of a function's arguments and of its results. Other ops have none.
pub(crate) fn signature(function: Op<'_>) -> (Vec<Type<'_>>, Vec<Type<'_>>) {
    function.attribute("function_type").and_then(|ty| ty.type_value()?.signature()).unwrap_or_default()
}
