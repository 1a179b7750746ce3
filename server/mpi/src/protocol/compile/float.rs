//! The ops on `f32` and `f64`, which decide when a solver leaves its loop.

use ir::{Attr, Op, Type};
use program::FloatOp;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FloatStep {
    /// The bits of an `f64`.
    Constant(u64),
    Compute {
        operation: FloatOp,
        /// Whether the result is rounded to `f32`.
        is_single: bool,
    },
}

impl FloatStep {
    pub(super) fn read(op: &Op) -> Option<Self> {
        let result = || op.read().result_types.into_iter().next()?;
        if matches!(op.name(), "arith.constant" | "llvm.mlir.constant") {
            let is_single = is_single(&result()?)?;
            let Attr::Float(number, _) = op.attr("value")? else { return None };
            return Some(Self::Constant(rounded(number, is_single).to_bits()));
        }
        let operation = FloatOp::read(op)?;
        let is_single = match operation {
            FloatOp::ToInteger { .. } => result()?.arithmetic_width().map(|_| false)?,
            FloatOp::Compare(_) => op.value(*op.used_values().first()?)?.ty()?.float_width().map(|_| false)?,
            _ => is_single(&result()?)?,
        };
        Some(Self::Compute { operation, is_single })
    }

    /// Whether floats can steer the program through this op.
    pub fn gives_integer(self) -> bool {
        matches!(self, Self::Compute { operation, .. } if operation.gives_integer())
    }

    pub fn takes_integer(self) -> bool {
        matches!(self, Self::Compute { operation: FloatOp::FromInteger { .. }, .. })
    }
}

pub fn rounded(number: f64, is_single: bool) -> f64 {
    if is_single { f64::from(number as f32) } else { number }
}

fn is_single(ty: &Type) -> Option<bool> {
    (ty.is("f32") || ty.is("f64")).then(|| ty.is("f32"))
}
