//! Arithmetic on values.

use ir::{IntOp, Predicate, Type, integer};
use program::FloatOp;

use super::value::{BLOCK, LIMIT, SIZE, STRIDE, Value};

/// What a memref or a vector holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Integer(u32),
    Float(u32),
    Other,
}

impl Element {
    /// That of a shaped type, or else the type itself.
    pub(super) fn within(ty: &Type) -> Self {
        let ty = ty.shaped().map_or_else(|| ty.clone(), |shaped| shaped.element);
        ty.arithmetic_width().map(Self::Integer).or(ty.float_width().map(Self::Float)).unwrap_or(Self::Other)
    }

    pub(super) fn bytes(self) -> Option<i64> {
        match self {
            Self::Integer(width) | Self::Float(width) => Some(width.div_ceil(8).into()),
            Self::Other => None,
        }
    }

    /// Floats that differ only by their rounding count as equal.
    pub(super) fn differ(self, a: Value, b: Value) -> bool {
        let (x, y) = (a.as_float(), b.as_float());
        a.bits != b.bits && (!matches!(self, Self::Float(_)) || (x - y).abs() > 1e-9 * x.abs().min(y.abs()).max(1e-3))
    }
}

/// The width of an integer, or of each one in a vector.
pub(super) fn lane_width(ty: &Type) -> Option<u32> {
    if let Element::Integer(width) = Element::within(ty) { Some(width) } else { None }
}

#[inline]
pub(super) fn integer(operation: IntOp, width: u32, a: Value, b: Value) -> Value {
    use IntOp::*;
    let decides = |value: Value| match operation {
        Mul | And => value.bits == 0 && value.is_exact(),
        Or => value.bits == integer::wrap(-1, width) && value.is_exact(),
        _ => false,
    };
    // Such an operand settles the result, whatever the other one is.
    if let Some(settled) =
        [a, b].into_iter().find(|it| decides(*it) && (it.marks == 0 || !a.is_exact() || !b.is_exact()))
    {
        return settled;
    }
    let marks = a.marks | b.marks;
    Value::derive(&[a, b], || {
        let bits = match operation {
            Add => integer::wrap(a.bits.wrapping_add(b.bits), width),
            Sub => integer::wrap(a.bits.wrapping_sub(b.bits), width),
            Mul => integer::wrap(a.bits.wrapping_mul(b.bits), width),
            _ => operation.apply(a.bits, b.bits, width)?,
        };
        Some(Value::int(bits).with(match operation {
            Compare(_) if marks & (SIZE | BLOCK) == SIZE => LIMIT,
            Mul | RemS | RemU | Modulo if marks & SIZE != 0 => STRIDE,
            _ => 0,
        }))
    })
}

/// The lanes of a mask with these sizes, which are set before `ends` along each dimension.
pub(super) fn mask(sizes: &[i64], ends: &[Value]) -> Vec<Value> {
    sizes.iter().zip(ends).fold(vec![Value::int(1)], |outer, (&size, &end)| {
        let is_set = |index| integer(IntOp::Compare(Predicate::Slt), 64, Value::int(index), end);
        let row = |&outer: &Value| (0..size).map(move |index| integer(IntOp::And, 1, outer, is_set(index)));
        outer.iter().flat_map(row).collect()
    })
}

/// How an atomic update or a reduction makes one value of two.
#[derive(Clone, Copy)]
pub(super) enum Combination {
    Integer(IntOp),
    Float(FloatOp),
    Assign,
}

impl Combination {
    pub(super) fn named(kind: &str, element: Element) -> Option<Self> {
        let on_floats = FloatOp::named(kind).or_else(|| FloatOp::named(&format!("{kind}f")));
        if let (Element::Float(_), Some(operation)) = (element, on_floats) {
            return Some(Self::Float(operation));
        }
        Some(Self::Integer(match kind {
            "assign" => return Some(Self::Assign),
            "add" | "addi" => IntOp::Add,
            "mul" | "muli" => IntOp::Mul,
            "and" | "andi" => IntOp::And,
            "or" | "ori" => IntOp::Or,
            "xor" | "xori" => IntOp::Xor,
            "mins" | "minsi" => IntOp::MinS,
            "maxs" | "maxsi" => IntOp::MaxS,
            "minu" | "minui" => IntOp::MinU,
            "maxu" | "maxui" => IntOp::MaxU,
            _ => return None,
        }))
    }

    /// Without a known way to combine them, the result is a stand-in.
    pub(super) fn apply(this: Option<Self>, element: Element, a: Value, b: Value) -> Value {
        match (this, element) {
            (Some(Self::Assign), _) => b,
            (Some(Self::Integer(operation)), Element::Integer(width)) => integer(operation, width, a, b),
            (Some(Self::Float(operation)), _) => float(operation, [a, b, b]),
            _ => Value::derive(&[a, b], || Some(Value::stand_in((a.bits, b.bits)))),
        }
    }
}

/// An op with fewer operands gets its last one repeated.
#[inline]
pub(super) fn float(operation: FloatOp, operands: [Value; 3]) -> Value {
    Value::derive(&operands, || operation.apply(operands.map(|operand| operand.bits)).map(Value::int))
}
