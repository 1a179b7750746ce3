//! The functions and globals that some code needs.

use std::collections::HashSet;

use mlir::Op;

/// The children of `table` that the op itself names.
pub(crate) fn named_by<'m>(table: Op<'m>, op: Op<'m>) -> impl Iterator<Item = Op<'m>> {
    let references = ["callee", "name", "value", "global_name"].into_iter().filter_map(move |name| op.attribute(name));
    references.filter_map(move |reference| table.lookup(&reference.symbol()?.1))
}

/// `used`, and then the children of `table` that they lead to.
pub(crate) fn from<'m>(table: Op<'m>, mut used: Vec<Op<'m>>) -> Vec<Op<'m>> {
    let (mut seen, mut next): (HashSet<_>, _) = (used.iter().copied().collect(), 0);
    while let Some(user) = used.get(next) {
        let symbols = user.walk().into_iter().flat_map(|op| named_by(table, op));
        used.extend(symbols.filter(|symbol| seen.insert(*symbol)));
        next += 1;
    }
    used
}
