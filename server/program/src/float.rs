//! Arithmetic on floats, for the machines that follow them. All widths are computed as `f64`.

use std::cmp::Ordering;

use ir::{Op, Type, integer};

/// On scalars, or on each lane of vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// Like `Minimum`, it ignores a NaN, which only some of its ops do.
    Maximum,
    Minimum,
    Power,
    MultiplyAdd,
    Negate,
    Magnitude,
    Root,
    ReciprocalRoot,
    Floor,
    Ceiling,
    Round,
    Exponential,
    BinaryExponential,
    Logarithm,
    BinaryLogarithm,
    Sine,
    Cosine,
    HyperbolicTangent,
    Convert,
    FromInteger {
        is_signed: bool,
        width: u32,
    },
    ToInteger {
        width: u32,
    },
    /// Whether it holds for less, equal, greater and unordered operands.
    Compare([bool; 4]),
}

impl FloatOp {
    pub fn read(op: &Op) -> Option<Self> {
        let (_, name) =
            op.name().split_once('.').filter(|it| matches!(it.0, "arith" | "math" | "llvm") || it.1 == "fma")?;
        let width = |ty: Type| ty.shaped().map_or(ty.clone(), |shaped| shaped.element).arithmetic_width();
        let operation = match name {
            "sitofp" | "uitofp" => {
                let ty = op.read().operands.into_iter().next().and_then(|operand| operand.ty);
                let ty = ty.or_else(|| op.value(*op.used_values().first()?)?.ty())?;
                Self::FromInteger { is_signed: name == "sitofp", width: width(ty)? }
            }
            "fptosi" | "fptoui" => Self::ToInteger { width: width(op.read().result_types.into_iter().next()??)? },
            "cmpf" | "fcmp" => Self::comparison(&op.keyword("predicate")?)?,
            _ => Self::named(name)?,
        };
        (operation.operand_count() == op.used_values().len()).then_some(operation)
    }

    /// By an op's name without its dialect.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "addf" | "fadd" => Self::Add,
            "subf" | "fsub" => Self::Subtract,
            "mulf" | "fmul" => Self::Multiply,
            "divf" | "fdiv" => Self::Divide,
            "remf" | "frem" => Self::Remainder,
            "maximumf" | "maxnumf" => Self::Maximum,
            "minimumf" | "minnumf" => Self::Minimum,
            "powf" => Self::Power,
            "fma" => Self::MultiplyAdd,
            "negf" | "fneg" => Self::Negate,
            "absf" | "intr.fabs" => Self::Magnitude,
            "sqrt" | "intr.sqrt" => Self::Root,
            "rsqrt" => Self::ReciprocalRoot,
            "floor" => Self::Floor,
            "ceil" => Self::Ceiling,
            "round" => Self::Round,
            "exp" => Self::Exponential,
            "exp2" => Self::BinaryExponential,
            "log" => Self::Logarithm,
            "log2" => Self::BinaryLogarithm,
            "sin" => Self::Sine,
            "cos" => Self::Cosine,
            "tanh" => Self::HyperbolicTangent,
            "extf" | "truncf" | "fpext" | "fptrunc" => Self::Convert,
            _ => return None,
        })
    }

    fn comparison(predicate: &str) -> Option<Self> {
        let [less, equal, greater] = match predicate.get(1..)? {
            "eq" => [false, true, false],
            "ne" => [true, false, true],
            "lt" => [true, false, false],
            "le" => [true, true, false],
            "gt" => [false, false, true],
            "ge" => [false, true, true],
            "rd" => [true; 3],
            "no" => [false; 3],
            _ => return None,
        };
        Some(Self::Compare([less, equal, greater, predicate.starts_with('u')]))
    }

    pub fn operand_count(self) -> usize {
        use FloatOp::*;
        match self {
            MultiplyAdd => 3,
            Add | Subtract | Multiply | Divide | Remainder | Maximum | Minimum | Power | Compare(_) => 2,
            _ => 1,
        }
    }

    pub fn gives_integer(self) -> bool {
        matches!(self, Self::ToInteger { .. } | Self::Compare(_))
    }

    /// Floats go in and out as the bits of an `f64`. Operands past its count are ignored.
    #[inline]
    pub fn apply(self, operands: [i64; 3]) -> Option<i64> {
        let [a, b, c] = operands.map(|bits| f64::from_bits(bits.cast_unsigned()));
        let number = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
            Self::Maximum => a.max(b),
            Self::Minimum => a.min(b),
            Self::Power => a.powf(b),
            Self::MultiplyAdd => a.mul_add(b, c),
            Self::Negate => -a,
            Self::Magnitude => a.abs(),
            Self::Root => a.sqrt(),
            Self::ReciprocalRoot => a.sqrt().recip(),
            Self::Floor => a.floor(),
            Self::Ceiling => a.ceil(),
            Self::Round => a.round(),
            Self::Exponential => a.exp(),
            Self::BinaryExponential => a.exp2(),
            Self::Logarithm => a.ln(),
            Self::BinaryLogarithm => a.log2(),
            Self::Sine => a.sin(),
            Self::Cosine => a.cos(),
            Self::HyperbolicTangent => a.tanh(),
            Self::Convert => a,
            Self::FromInteger { is_signed: true, width } => integer::signed(operands[0], width) as f64,
            Self::FromInteger { width, .. } => integer::unsigned(operands[0], width) as f64,
            Self::ToInteger { width } => return a.is_finite().then(|| integer::wrap(a as i64, width)),
            Self::Compare([less, equal, greater, unordered]) => {
                return Some(i64::from(match a.partial_cmp(&b) {
                    Some(Ordering::Less) => less,
                    Some(Ordering::Equal) => equal,
                    Some(Ordering::Greater) => greater,
                    None => unordered,
                }));
            }
        };
        Some(number.to_bits().cast_signed())
    }
}
