//! Arithmetic on `f32` and `f64`, which decides when a solver leaves its loop.

use ir::{Attr, Op, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FloatOp {
    pub kind: FloatKind,
    /// Whether the result is rounded to `f32`.
    pub is_single: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FloatKind {
    /// The bits of an `f64`.
    Constant(u64),
    Add,
    Subtract,
    Multiply,
    Divide,
    Maximum,
    Minimum,
    Power,
    MultiplyAdd,
    Negate,
    Magnitude,
    Root,
    Floor,
    Ceiling,
    Exponential,
    Logarithm,
    BinaryLogarithm,
    Sine,
    Cosine,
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
    pub(super) fn read(op: &Op) -> Option<Self> {
        let result = || op.read().result_types.into_iter().next()?;
        let kind = match op.name().split_once('.').filter(|it| matches!(it.0, "arith" | "math" | "llvm"))?.1 {
            "constant" | "mlir.constant" => {
                match result().and_then(|ty| is_single(&ty)).and_then(|_| op.attr("value"))? {
                    Attr::Float(number, _) => FloatKind::Constant(number.to_bits()),
                    _ => return None,
                }
            }
            "addf" | "fadd" => FloatKind::Add,
            "subf" | "fsub" => FloatKind::Subtract,
            "mulf" | "fmul" => FloatKind::Multiply,
            "divf" | "fdiv" => FloatKind::Divide,
            "maximumf" | "maxnumf" => FloatKind::Maximum,
            "minimumf" | "minnumf" => FloatKind::Minimum,
            "powf" => FloatKind::Power,
            "fma" => FloatKind::MultiplyAdd,
            "negf" | "fneg" => FloatKind::Negate,
            "absf" | "intr.fabs" => FloatKind::Magnitude,
            "sqrt" | "intr.sqrt" => FloatKind::Root,
            "floor" => FloatKind::Floor,
            "ceil" => FloatKind::Ceiling,
            "exp" => FloatKind::Exponential,
            "log" => FloatKind::Logarithm,
            "log2" => FloatKind::BinaryLogarithm,
            "sin" => FloatKind::Sine,
            "cos" => FloatKind::Cosine,
            "extf" | "truncf" | "fpext" | "fptrunc" => FloatKind::Convert,
            name @ ("sitofp" | "uitofp") => {
                let width = op.value(*op.used_values().first()?)?.ty()?.arithmetic_width()?;
                FloatKind::FromInteger { is_signed: name == "sitofp", width }
            }
            "fptosi" | "fptoui" => {
                return Some(Self {
                    kind: FloatKind::ToInteger { width: result()?.arithmetic_width()? },
                    is_single: false,
                });
            }
            "cmpf" | "fcmp" => {
                op.value(*op.used_values().first()?)?.ty()?.float_width()?;
                return Some(Self { kind: comparison(&op.keyword("predicate")?)?, is_single: false });
            }
            _ => return None,
        };
        Some(Self { kind, is_single: is_single(&result()?)? })
    }

    /// Whether floats can steer the program through this op.
    pub fn gives_integer(self) -> bool {
        matches!(self.kind, FloatKind::ToInteger { .. } | FloatKind::Compare(_))
    }
}

fn is_single(ty: &Type) -> Option<bool> {
    (ty.is("f32") || ty.is("f64")).then(|| ty.is("f32"))
}

fn comparison(predicate: &str) -> Option<FloatKind> {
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
    Some(FloatKind::Compare([less, equal, greater, predicate.starts_with('u')]))
}
