//! The ops that show the cells of their first operand in another shape.

use syntax::Token;
use syntax::TokenKind::{Colon, LBrace, LBracket, Value};

use super::Formula;
use crate::{AffineMap, Attr, Cursor, Op};

#[derive(Clone, Debug)]
pub enum Reshape<'a> {
    /// `memref.transpose`. The result's dimension `k` is the source's `order[k]`.
    Transpose { order: Vec<usize> },
    /// `memref.collapse_shape`, with the source's dimensions that make each one of the result.
    Collapse { groups: Vec<Vec<i64>> },
    /// `memref.expand_shape`, with the result's dimensions that each one of the source becomes.
    Expand { groups: Vec<Vec<i64>>, sizes: Vec<Formula<'a>> },
    /// `memref.reinterpret_cast`. Its offset counts from the start of the allocation, and not from the source's.
    Strided { offset: Formula<'a>, sizes: Vec<Formula<'a>>, strides: Vec<Formula<'a>> },
    /// `memref.view`
    Bytes { shift: Token<'a>, dynamic_sizes: Vec<Token<'a>> },
}

impl<'a> Reshape<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        Some(match op.name() {
            "memref.transpose" => Self::Transpose { order: permutation(op)? },
            "memref.collapse_shape" => Self::Collapse { groups: groups(op)? },
            "memref.expand_shape" => {
                let [sizes] = trailing_lists(op, ["static_output_shape"], LBracket)?;
                Self::Expand { groups: groups(op)?, sizes }
            }
            "memref.reinterpret_cast" => {
                let names = ["static_offsets", "static_sizes", "static_strides"];
                let [mut offset, sizes, strides] = trailing_lists(op, names, LBracket)?;
                (sizes.len() == strides.len()).then_some(Self::Strided { offset: offset.pop()?, sizes, strides })?
            }
            "memref.view" => {
                let mut operands = op.used_values().into_iter().skip(1);
                Self::Bytes { shift: operands.next()?, dynamic_sizes: operands.collect() }
            }
            _ => return None,
        })
    }
}

fn groups(op: &Op) -> Option<Vec<Vec<i64>>> {
    op.attr("reassociation")?.elements()?.iter().map(Attr::integers).collect()
}

/// `%m (i, j) -> (j, i)`
fn permutation(op: &Op) -> Option<Vec<usize>> {
    let order = if op.is_generic() {
        op.attr("permutation")?.affine_map()?.projection()?
    } else {
        let tokens = op.body_tokens().skip_while(|token| token.kind != Value).skip(1);
        let map: Vec<_> = tokens.take_while(|token| !matches!(token.kind, Colon | LBrace)).collect();
        AffineMap::parse(Cursor::new(&map))?.projection()?
    };
    (0..order.len()).all(|dimension| order.contains(&dimension)).then_some(order)
}

/// The lists of numbers and values with which an op ends. The generic form keeps the numbers in these attributes.
pub(super) fn trailing_lists<'a, const N: usize>(
    op: &'a Op,
    attributes: [&str; N],
    bracket: syntax::TokenKind,
) -> Option<[Vec<Formula<'a>>; N]> {
    let lists: Option<Vec<_>> = if op.is_generic() {
        let numbers: Vec<_> = attributes.iter().map(|name| op.attr(name)?.integers()).collect::<Option<_>>()?;
        let dynamic = numbers.iter().flatten().filter(|number| **number == super::formula::DYNAMIC).count();
        let operands = op.used_values();
        let mut last = operands.get(operands.len().checked_sub(dynamic)?..)?.iter().copied();
        attributes.iter().map(|name| Formula::of_mixed_list(op, name, &mut last)).collect()
    } else {
        let tokens: Vec<_> = op.body_tokens().collect();
        let (mut at, mut written) = (Cursor::new(&tokens), Vec::new());
        while !at.is_done() {
            match at.group(bracket) {
                Some(list) => written.push(list),
                None if at.eat_text("loc").is_some() => break,
                None => drop(at.skip()?),
            }
        }
        written.get(written.len().checked_sub(N)?..)?.iter().map(|list| Formula::list(*list)).collect()
    };
    lists?.try_into().ok()
}
