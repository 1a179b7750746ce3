//! What a check may read. The search for the items that an edit affects follows these functions from the change to the
//! reader, and [`assert_within`] follows them from the reader to what it read.

use ir::Op;
use syntax::{Item, ItemKind, Name, TextRange};

use crate::dialect::Dialects;

/// How many ops that [`pass_changes_on`] may lie between a check's op and a definition that it reads.
pub const MAX_HOPS: usize = ir::MAX_CASTS + 1;

/// A debug build panics when a check reads more. [`crate::Context::widen_reach`] allows more for one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The op's own text and that of the definitions of its names, also behind integer casts; the names and arguments
    /// of the ops around it, and the whole header of a module; aliases. Runs on each keystroke, so it must be quick.
    Op,
    /// Also the definitions behind the ops of these names.
    OpAndThrough(&'static [&'static str]),
    /// Also everything inside the op's regions. Runs whenever any of that changes.
    Contents,
    /// Anything in the piece. Runs once for each piece that has an op of [`crate::Check::on`], and is given the piece,
    /// when typing pauses. It leaves long work to [`crate::Context::analyze`], where it keeps to a budget of steps and
    /// stops when [`crate::Context::is_cancelled`].
    Piece,
}

/// The names whose definitions an item's checks may read.
pub fn mentioned_names(item: &Item) -> impl Iterator<Item = Name<'_>> {
    item.tokens_outside_bulk().filter_map(|token| token.name()).chain(item.leading_symbol().map(|(name, _)| name))
}

/// Whether the users of this op's results may also read the definitions of its operands.
pub fn pass_changes_on(op: &Op) -> bool {
    let looks_through = |reach| matches!(reach, Reach::OpAndThrough(names) if names.contains(&op.name()));
    op.integer_cast().is_some() || Dialects::of(op.language()).checks().any(|check| looks_through(check.reach))
}

/// Whether the items inside may read all of this op's own text. Of other headers they see only the arguments.
pub fn header_is_in_reach(op: &Op) -> bool {
    op.holds_symbols() || !op.has_known_header()
}

/// Whether a check of this op reads its regions.
pub fn contents_are_in_reach(op: &Op) -> bool {
    Dialects::of(op.language()).checks().any(|check| check.reach == Reach::Contents && check.applies_to(op))
}

/// Panics if a check of `op` has read an item whose change would not make it run again.
pub(crate) fn assert_within(reach: Reach, widened: Option<TextRange>, op: &Op, mut read: Vec<Item>) {
    let is_inside = |item: &Item, range: TextRange| range.contains_range(item.full_range());
    read.retain(|item| {
        let is_around = item.depth() < op.depth() && is_inside(op, item.full_range());
        !(item == op.item()
            || item.kind() == ItemKind::Alias
            || reach == Reach::Contents && is_inside(item, op.full_range())
            || widened.is_some_and(|range| is_inside(item, range))
            || is_around && header_is_in_reach(&Op::of(item)))
    });
    if read.is_empty() {
        return;
    }
    let mut readers = Vec::new();
    op.walk(&mut |item| {
        readers.push(item.clone());
        reach == Reach::Contents
    });
    for _ in 0..=MAX_HOPS {
        let names: std::collections::HashSet<_> = readers.iter().flat_map(mentioned_names).collect();
        let definitions = read.extract_if(.., |item| item.declared_names().any(|name| names.contains(&name)));
        readers = definitions.filter(|item| pass_changes_on(&Op::of(item))).collect();
    }
    assert!(read.is_empty(), "a check of {op:?} with the reach {reach:?} read {read:?}, so its findings can go stale");
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use ir::Op;
    use syntax::reads::record;

    use super::{Reach, assert_within};
    use crate::common::testing::language;

    const TEXT: &str = "module attributes {ranks = 2} {
  func.func private @f(%argument: i32) {
    %unrelated = arith.constant 0 : i32
    %wide = arith.constant 1 : i64
    %narrow = arith.trunci %wide : i64 to i32
    %sum = arith.addi %unrelated, %unrelated : i32
    scf.execute_region {
      scf.yield
    }
    return %argument, %narrow, %sum : i32, i32, i32
  }
}";

    fn run(name: &str, reach: Reach, check: impl FnOnce(&Op)) {
        let op = Op::of(&language().parse(TEXT).item_at(syntax::size(TEXT.find(name).unwrap())));
        assert_within(reach, None, &op, record(|| check(&op)));
    }

    fn operand(op: &Op, index: usize) -> ir::Value {
        op.value(op.used_values()[index]).unwrap()
    }

    #[test]
    fn definitions_arguments_and_modules_are_in_reach() {
        run("return", Reach::Op, |op| {
            assert!(operand(op, 0).ty().unwrap().is("i32"));
            assert_eq!(operand(op, 1).constant().unwrap().value, 1);
            assert!(op.enclosing().last().unwrap().own_text().contains("ranks"));
        });
        run("scf.execute_region", Reach::Contents, |op| assert_eq!(op.ops_in(0).count(), 1));
    }

    #[test]
    #[should_panic(expected = "`func.func`")]
    fn the_rest_of_a_functions_header_is_not() {
        run("return", Reach::Op, |op| _ = op.parent().unwrap().own_text());
    }

    #[test]
    #[should_panic(expected = "`scf.execute_region`")]
    fn a_neighbour_is_not() {
        run("return", Reach::Op, |op| _ = op.preceding().next());
    }

    #[test]
    #[should_panic(expected = "`arith.constant`")]
    fn the_operands_of_a_definition_are_not() {
        run("return", Reach::Op, |op| _ = operand(&operand(op, 2).owner, 0));
    }

    #[test]
    #[should_panic(expected = "`scf.yield`")]
    fn the_contents_are_not_unless_the_check_says_so() {
        run("scf.execute_region", Reach::Op, |op| _ = op.ops_in(0).count());
    }
}
