//! Integers that the text settles.

use syntax::TextRange;

use crate::op::Op;
use crate::types::{Signedness, Type};
use crate::value::Value;

const MAX_CASTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    /// As the type reads its bits. Signless integers read as signed, except that `true` is 1.
    pub value: i64,
    /// The literal.
    pub origin: TextRange,
}

/// `12`, `-0x10`, `true` or `3 : i32`.
pub fn parse_integer(text: &str) -> Option<i64> {
    let literal = text.split(':').next()?.trim();
    let (sign, digits) = literal.strip_prefix('-').map_or((1, literal), |digits| (-1, digits.trim_start()));
    let magnitude = match digits {
        "true" => 1,
        "false" => 0,
        _ => digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok()?,
    };
    Some((magnitude as i64).wrapping_mul(sign))
}

fn wrap(value: i64, ty: &Type) -> Option<i64> {
    match ty.integer() {
        None => ty.is("index").then_some(value),
        Some((0, _)) => None,
        Some((64.., _)) => Some(value),
        Some((1, _)) => Some(value & 1),
        Some((width, Signedness::Unsigned)) => Some(value & (u64::MAX >> (64 - width)) as i64),
        Some((width, _)) => Some(value << (64 - width) >> (64 - width)),
    }
}

impl Op {
    /// The integer that a constant op makes.
    pub fn constant(&self) -> Option<Constant> {
        if !matches!(self.name(), "arith.constant" | "index.constant" | "llvm.mlir.constant") {
            return None;
        }
        let reading = self.read();
        let literal = reading.attribute("value")?;
        let value = parse_integer(&self.expand(literal.text)?)?;
        Some(Constant { value: wrap(value, reading.result_types.first()?.as_ref()?)?, origin: literal.range })
    }

    /// Whether [`Value::constant`] looks through this op.
    pub fn is_integer_cast(&self) -> bool {
        matches!(self.name(), "arith.index_cast" | "arith.extsi" | "arith.trunci" | "index.casts")
    }
}

impl Value {
    /// The value of an integer constant, also behind a few casts.
    pub fn constant(&self) -> Option<Constant> {
        self.constant_within(MAX_CASTS)
    }

    fn constant_within(&self, casts: usize) -> Option<Constant> {
        let op = self.defining_op()?;
        if !op.is_integer_cast() {
            return op.constant();
        }
        let source =
            op.value(*op.used_values().first()?).filter(|source| source.ty().is_some_and(|ty| !ty.is("i1")))?;
        let constant = source.constant_within(casts.checked_sub(1)?)?;
        Some(Constant { value: wrap(constant.value, &self.ty()?)?, ..constant })
    }
}
