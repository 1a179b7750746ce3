//! The integers that host code computes for a launch, as formulas in the sizes that it is given.

use ir::views::{AffineValue, Formula, IntegerOp};
use ir::{AffineExpr, Extension, IntOp, Op, Value, integer};
use ods::Trait;

/// How many definitions and affine terms one formula looks through.
const MAX_DEFINITIONS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum HostValue {
    Constant(i64),
    /// An argument of the function, or a size of a memref. It may be any number.
    Size,
    /// The result of code that we don't follow, which may keep to a rule such as being a multiple.
    Opaque,
    Binary(IntOp, u32, Box<[HostValue; 2]>),
    Cast(Extension, u32, u32, Box<HostValue>),
    Select(Box<[HostValue; 3]>),
}

impl HostValue {
    pub(super) fn of(value: &Value) -> Self {
        Reader { definitions_left: MAX_DEFINITIONS }.value(value)
    }

    /// The size of each dimension of a memref.
    pub(super) fn sizes_of(memref: &Value) -> Vec<Self> {
        Reader { definitions_left: MAX_DEFINITIONS }.sizes(memref).unwrap_or_default()
    }

    pub(super) fn constant(&self) -> Option<i64> {
        self.evaluate(None, None)
    }

    /// Its value, given that of each [`Self::Size`] and of each [`Self::Opaque`].
    pub(super) fn evaluate(&self, size: Option<i64>, opaque: Option<i64>) -> Option<i64> {
        let part = |part: &Self| part.evaluate(size, opaque);
        match self {
            Self::Constant(number) => Some(*number),
            Self::Size => size,
            Self::Opaque => opaque,
            Self::Binary(operation, width, sides) => operation.apply(part(&sides[0])?, part(&sides[1])?, *width),
            Self::Cast(extension, from, to, source) => Some(extension.apply(part(source)?, *from, *to)),
            Self::Select(parts) => part(&parts[if part(&parts[0])? == 0 { 2 } else { 1 }]),
        }
    }
}

struct Reader {
    definitions_left: usize,
}

impl Reader {
    fn value(&mut self, value: &Value) -> HostValue {
        if value.owner.has(Trait::Function) {
            return HostValue::Size;
        }
        syntax::descend(|| self.definition(value)).unwrap_or(HostValue::Opaque)
    }

    fn enter<'v>(&mut self, value: &'v Value) -> Option<&'v Op> {
        self.definitions_left = self.definitions_left.checked_sub(1)?;
        value.defining_op().filter(|op| op.error().is_none())
    }

    fn definition(&mut self, value: &Value) -> Option<HostValue> {
        let op = self.enter(value)?;
        if let Some(constant) = op.constant() {
            return Some(HostValue::Constant(integer::wrap(constant.value, value.ty()?.arithmetic_width()?)));
        }
        if let Some(AffineValue { candidates, is_least }) = AffineValue::read(op) {
            let pick = if is_least { IntOp::MinS } else { IntOp::MaxS };
            let candidates: Vec<_> = candidates.iter().map(|it| self.formula(op, it)).collect::<Option<_>>()?;
            return candidates.into_iter().reduce(|a, b| HostValue::Binary(pick, 64, Box::new([a, b])));
        }
        let operands: Vec<_> = op.used_values().into_iter().map(|token| op.value(token)).collect::<Option<_>>()?;
        Some(match (IntegerOp::read(op), op.name(), &operands[..]) {
            (Some(IntegerOp::Binary(operation, width)), _, [left, right]) => {
                HostValue::Binary(operation, width, Box::new([left, right].map(|side| self.value(side))))
            }
            (Some(IntegerOp::Cast { extension, from, to }), _, [source]) => {
                HostValue::Cast(extension, from, to, Box::new(self.value(source)))
            }
            (None, "arith.select", [test, a, b]) => HostValue::Select(Box::new([test, a, b].map(|it| self.value(it)))),
            (None, "memref.dim", [memref, dimension]) => {
                let dimension = usize::try_from(self.value(dimension).constant()?).ok()?;
                self.sizes(memref)?.into_iter().nth(dimension)?
            }
            _ => return None,
        })
    }

    fn formula(&mut self, op: &Op, formula: &Formula<'_>) -> Option<HostValue> {
        let terms = formula.expr.fold(&mut |_| Some(1), &mut |_, a, b| Some(a + b))?;
        self.definitions_left = self.definitions_left.checked_sub(terms)?;
        let mut leaf = |leaf: &AffineExpr| match *leaf {
            AffineExpr::Constant(number) => Some(HostValue::Constant(number)),
            AffineExpr::Input(position) => Some(self.value(&op.value(*formula.inputs.get(position)?)?)),
            AffineExpr::Binary(..) => None,
        };
        formula.expr.fold(&mut leaf, &mut |operation, a, b| Some(HostValue::Binary(operation, 64, Box::new([a, b]))))
    }

    fn sizes(&mut self, memref: &Value) -> Option<Vec<HostValue>> {
        let stated = memref.ty()?.shaped()?.sizes?;
        let op = if stated.contains(&None) { self.enter(memref) } else { None };
        let operands = op.into_iter().flat_map(|op| op.used_values().into_iter().filter_map(|token| op.value(token)));
        let mut dynamic = match op.map(Op::name) {
            Some("memref.alloc" | "memref.alloca" | "gpu.alloc") => {
                operands.filter(|it| it.ty().is_some_and(|ty| ty.is_index())).map(|it| self.value(&it)).collect()
            }
            Some("memref.cast") => {
                let source = operands.take(1).find_map(|source| self.sizes(&source)).unwrap_or_default();
                source.into_iter().zip(&stated).filter(|(_, size)| size.is_none()).map(|(size, _)| size).collect()
            }
            _ => Vec::new(),
        }
        .into_iter();
        let size = |size: &Option<u64>| match size {
            Some(size) => HostValue::Constant(*size as i64),
            None => dynamic.next().unwrap_or(HostValue::Size),
        };
        Some(stated.iter().map(size).collect())
    }
}
