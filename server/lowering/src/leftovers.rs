//! A pass can succeed and leave ops behind. This finds the one to blame.

use mlir::Op;

use crate::attributes::signature;

const CAST: &str = "builtin.unrealized_conversion_cast";

/// The first op inside `root` that is not finished. Casts only bridge to such ops, so they come last.
pub(crate) fn first<'m>(root: Op<'m>, is_finished: impl Fn(Op<'m>) -> bool) -> Option<Op<'m>> {
    let left: Vec<_> = root.walk().into_iter().skip(1).filter(|op| !is_finished(*op)).collect();
    // An op with a body may be left only because of what it holds.
    let is_cause = |op: &&Op<'m>| op.name() != CAST && op.dialect() != "func";
    left.iter().find(is_cause).or_else(|| left.iter().find(|op| op.name() != CAST)).or(left.first()).copied()
}

/// A type of the op's values or signature that `is_finished` rejects.
pub(crate) fn blocking_type(op: Op<'_>, is_finished: impl Fn(&str) -> bool) -> Option<String> {
    let (inputs, results) = signature(op);
    let values = op.operands().into_iter().chain(op.defined_values()).map(|value| value.ty());
    values.chain(inputs).chain(results).map(|ty| ty.to_string()).find(|ty| !is_finished(ty))
}
