//! The ops that get a label each, in a test and in its output.

use ir::Op;
use itertools::Itertools;
use syntax::{Item, TextRange, TextSize, TokenKind, Tree};

/// An op with a symbol that is not just a container of others: most often a function, but also a global.
pub struct Function {
    /// Without the `@`.
    pub name: String,
    pub range: TextRange,
    pub(crate) symbol: TextRange,
    pub(crate) piece: usize,
    /// With their `%`.
    pub(crate) arguments: Vec<String>,
}

impl Function {
    fn of(item: &Item) -> Option<Self> {
        let op = Op::of(item);
        let (name, symbol) = op.symbol().filter(|_| item.is_op() && !is_container(&op))?;
        let pairs = op.body_tokens().tuple_windows();
        let arguments = pairs.filter(|(name, next)| name.kind == TokenKind::Value && next.kind == TokenKind::Colon);
        Some(Self {
            name: name.to_string().trim_start_matches('@').into(),
            range: op.range(),
            symbol,
            piece: op.piece().position(),
            arguments: arguments.map(|(name, _)| name.text.into()).collect(),
        })
    }
}

fn is_container(op: &Op) -> bool {
    let has_symbols = || {
        let mut children = op.regions().flat_map(|region| region.ops()).map(|child| Op::of(&child));
        children.any(|child| child.symbol().is_some() || child.holds_symbols())
    };
    (op.holds_symbols() || op.def().is_none()) && has_symbols()
}

/// In text order.
pub fn functions(tree: &Tree) -> Vec<Function> {
    let mut all = Vec::new();
    for piece in tree.pieces() {
        piece.walk(&mut |item| Function::of(item).map(|function| all.push(function)).is_none());
    }
    all
}

/// The one that holds `offset`, or has it in the comments above.
pub(crate) fn function_at(tree: &Tree, offset: TextSize) -> Option<Function> {
    let item = tree.item_at(offset);
    [&item].into_iter().chain(item.ancestors()).filter_map(Function::of).last()
}
