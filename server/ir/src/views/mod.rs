//! Upstream's ops by what they mean. A view gives the same answers for the custom and the generic form.
//!
//! Each `read` gives `None` for another op, and for text that is too broken to tell.

mod access;
mod arithmetic;
mod branch;
mod formula;
mod function;
mod launch;
mod layout;
mod loops;
mod reshape;
mod table;
#[cfg(test)]
mod tests;

pub use access::{AccessKind, BulkAccess, Coverage, IndexedAccess, Subview};
pub use arithmetic::IntegerOp;
pub use branch::{Choice, Condition, Jump, Selector, Successor};
pub use formula::{AffineValue, Formula, Linearization};
pub use function::{FunctionLike, Signature, Visibility};
pub use launch::{KernelParameters, LaunchOperands, is_kernel, outlined_name};
pub use layout::Layout;
pub use loops::{Bounds, Loop};
pub use reshape::Reshape;
use syntax::{TextRange, TokenKind};
pub use table::{Extract, Global, Initial, Table};

use crate::{Attr, Cursor, Op, Type};

/// Goes past the first `text` that is in no bracket.
fn seek(at: &mut Cursor<'_, '_>, text: &str) -> Option<()> {
    while at.eat_text(text).is_none() {
        at.skip()?;
    }
    Some(())
}

/// Takes an attribute that custom syntax has in a place of its own.
fn take_attr(op: &Op, at: &mut Cursor<'_, '_>) -> Option<(Attr, TextRange)> {
    let range = at.take_attribute()?;
    Some((Attr::parse(&op.expand(op.slice(range))?), range))
}

fn take_integer(at: &mut Cursor<'_, '_>) -> Option<i64> {
    let sign = if at.eat_text("-").is_some() { -1 } else { 1 };
    Some(crate::parse_integer(at.eat(TokenKind::Integer)?.text)?.wrapping_mul(sign))
}

/// The types after an op's colon, in text order.
fn written_types(op: &Op) -> Option<Vec<Type>> {
    let tokens: Vec<_> = op.body_tokens().collect();
    let mut at = Cursor::new(&tokens);
    seek(&mut at, ":")?;
    let ranges = match at.take_function_type() {
        Some((inputs, results)) => [inputs, results].concat(),
        None => {
            let mut ranges = vec![at.take_type()?];
            while at.eat(TokenKind::Comma).or_else(|| at.eat_text("into")).or_else(|| at.eat_text("to")).is_some() {
                ranges.push(at.take_type()?);
            }
            ranges
        }
    };
    ranges.into_iter().map(|range| op.type_at(range)).collect()
}
