//! Arithmetic on values. Floats of any width are computed as `f64`.

use ir::{IntOp, Op, Predicate, Type, integer};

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
    Float(fn(f64, f64) -> f64),
    Assign,
}

impl Combination {
    pub(super) fn named(kind: &str, element: Element) -> Option<Self> {
        if let (Element::Float(_), Some(function)) = (element, float_function_of_two(kind)) {
            return Some(Self::Float(function));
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
            (Some(Self::Float(function)), _) => FloatOp::OfTwo(function).apply([a, b, b]),
            _ => Value::derive(&[a, b], || Some(Value::stand_in((a.bits, b.bits)))),
        }
    }
}

fn float_function_of_two(name: &str) -> Option<fn(f64, f64) -> f64> {
    let function: fn(f64, f64) -> f64 = match name {
        "add" | "addf" => |a, b| a + b,
        "mul" | "mulf" => |a, b| a * b,
        "subf" => |a, b| a - b,
        "divf" => |a, b| a / b,
        "remf" => |a, b| a % b,
        "powf" => f64::powf,
        "maximumf" | "maxnumf" => f64::max,
        "minimumf" | "minnumf" => f64::min,
        _ => return None,
    };
    Some(function)
}

fn float_function_of_one(name: &str) -> Option<fn(f64) -> f64> {
    let function: fn(f64) -> f64 = match name {
        "extf" | "truncf" => |a| a,
        "negf" => |a| -a,
        "rsqrt" => |a| a.sqrt().recip(),
        "absf" => f64::abs,
        "sqrt" => f64::sqrt,
        "exp" => f64::exp,
        "exp2" => f64::exp2,
        "log" => f64::ln,
        "log2" => f64::log2,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tanh" => f64::tanh,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "round" => f64::round,
        _ => return None,
    };
    Some(function)
}

#[derive(Clone, Copy)]
pub(super) enum FloatOp {
    OfOne(fn(f64) -> f64),
    OfTwo(fn(f64, f64) -> f64),
    MultiplyAdd,
    /// A relation, or else a constant outcome, and the outcome where an operand is not a number.
    Compare(Result<Predicate, bool>, bool),
    FromInteger {
        width: u32,
        is_signed: bool,
    },
    ToInteger {
        width: u32,
    },
}

impl FloatOp {
    pub(super) fn read(op: &Op, operands: usize) -> Option<Self> {
        let (_, name) = op.name().split_once('.').filter(|it| matches!(it.0, "arith" | "math") || it.1 == "fma")?;
        Some(match (name, operands) {
            ("sitofp" | "uitofp", 1) => Self::FromInteger {
                width: lane_width(op.read().operands.first()?.ty.as_ref()?)?,
                is_signed: name == "sitofp",
            },
            ("fptosi" | "fptoui", 1) => {
                Self::ToInteger { width: lane_width(op.read().result_types.first()?.as_ref()?)? }
            }
            ("cmpf", 2) => {
                let predicate = op.keyword("predicate")?;
                let relation = match predicate.as_str() {
                    "ord" => Err(true),
                    "uno" => Err(false),
                    "oeq" | "ueq" | "one" | "une" => Ok(Predicate::named(&predicate[1..])?),
                    _ => Ok(Predicate::named(&format!("s{}", predicate.get(1..)?))?),
                };
                Self::Compare(relation, predicate.starts_with('u'))
            }
            ("fma", 3) => Self::MultiplyAdd,
            (_, 1) => Self::OfOne(float_function_of_one(name)?),
            (_, 2) => Self::OfTwo(float_function_of_two(name)?),
            _ => return None,
        })
    }

    /// An op with fewer operands gets its last one repeated.
    #[inline]
    pub(super) fn apply(self, operands: [Value; 3]) -> Value {
        let [a, b, c] = operands.map(Value::as_float);
        Value::derive(&operands, || {
            Some(match self {
                Self::OfOne(function) => Value::float(function(a)),
                Self::OfTwo(function) => Value::float(function(a, b)),
                Self::MultiplyAdd => Value::float(a * b + c),
                Self::Compare(relation, if_unordered) => {
                    let holds = |order| relation.map_or_else(|outcome| outcome, |relation| relation.accepts(order));
                    Value::int(a.partial_cmp(&b).map_or(if_unordered, holds).into())
                }
                Self::FromInteger { width, is_signed: true } => {
                    Value::float(integer::signed(operands[0].bits, width) as f64)
                }
                Self::FromInteger { width, .. } => Value::float(integer::unsigned(operands[0].bits, width) as f64),
                Self::ToInteger { width } => Value::int(integer::wrap(a.is_finite().then_some(a as i64)?, width)),
            })
        })
    }
}
