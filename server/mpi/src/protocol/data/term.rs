//! Unknown numbers, and the arithmetic on known and unknown ones.

use std::rc::Rc;

use ir::{Extension, IntOp};
use program::FloatOp;

use super::{Value, hash};
use crate::protocol::compile::float::{FloatStep, rounded};

/// A term of more operations becomes a leaf.
const MAX_SIZE: usize = 64;

pub struct Term {
    pub id: u64,
    pub origin: Origin,
    size: usize,
    pub shape: Shape,
}

pub enum Shape {
    Leaf(Leaf),
    Applied(Operation, Vec<Value>),
}

/// An unknown number, or the unknown cells of a buffer.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub id: u64,
    pub origin: Origin,
    /// The rank that computed it. Several may compute the same.
    pub owner: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The result of a reduction.
    Shared,
    /// Of code that is not followed.
    Lost,
    /// Computed from this rank's part of an array that is spread over the ranks.
    Own(usize),
    /// Computed from the parts of several ranks.
    Mixed,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    Integer(IntOp, u32),
    Cast { extension: Extension, from: u32, to: u32 },
    Float(FloatStep),
    Select,
}

impl Origin {
    pub fn join(self, other: Option<Self>) -> Self {
        match (self, other.unwrap_or(self)) {
            (ours, theirs) if ours == theirs => ours,
            (Self::Shared, higher) | (higher, Self::Shared) => higher,
            (Self::Lost, higher) | (higher, Self::Lost) => higher,
            _ => Self::Mixed,
        }
    }
}

impl Leaf {
    /// One of the things that it stands for.
    pub fn part(self, which: impl std::hash::Hash) -> Self {
        Self { id: hash((self.id, which)), ..self }
    }

    pub fn value(self) -> Value {
        Value::Term(Rc::new(Term { id: self.id, origin: self.origin, size: 1, shape: Shape::Leaf(self) }))
    }
}

impl Operation {
    /// The result as `rank` computes it.
    pub fn on(self, operands: &[Value], rank: usize) -> Value {
        self.evaluate(operands).or_else(|| self.term(operands, rank)).unwrap_or_default()
    }

    fn term(self, operands: &[Value], rank: usize) -> Option<Value> {
        let origin = operands.iter().filter_map(Value::origin).reduce(|all, next| all.join(Some(next)))?;
        let id = operands.iter().try_fold(hash(self), |id, operand| Some(hash((id, operand.identity()?))))?;
        let size_of = |operand: &Value| if let Value::Term(term) = operand { term.size } else { 0 };
        let size = 1 + operands.iter().map(size_of).sum::<usize>();
        Some(if size > MAX_SIZE {
            Leaf { id, origin: origin.join(Some(Origin::Lost)), owner: rank }.value()
        } else {
            Value::Term(Rc::new(Term { id, origin, size, shape: Shape::Applied(self, operands.to_vec()) }))
        })
    }

    /// `None` if the operands don't settle the result.
    pub fn evaluate(self, operands: &[Value]) -> Option<Value> {
        use Value::Int;
        match (self, operands) {
            (Self::Integer(operation, width), &[Int(left), Int(right)]) => operation.apply(left, right, width).map(Int),
            (Self::Integer(IntOp::And | IntOp::Mul, _), [Int(0), _] | [_, Int(0)]) => Some(Int(0)),
            (Self::Integer(IntOp::Or, 1), [Int(1), _] | [_, Int(1)]) => Some(Int(1)),
            (Self::Cast { extension, from, to }, &[Int(number)]) => Some(Int(extension.apply(number, from, to))),
            (Self::Select, [Int(condition), yes, no]) => {
                Some(if condition & 1 == 1 { yes.clone() } else { no.clone() })
            }
            (Self::Float(operation), _) => evaluate_float(operation, operands),
            _ => None,
        }
    }

    /// Whether this operand is a float, given whether the result is.
    pub fn takes_float(self, position: usize, gives_float: bool) -> bool {
        match self {
            Self::Float(operation) => !operation.takes_integer(),
            Self::Select => position > 0 && gives_float,
            Self::Integer(..) | Self::Cast { .. } => false,
        }
    }
}

fn evaluate_float(step: FloatStep, operands: &[Value]) -> Option<Value> {
    let (operation, is_single) = match step {
        FloatStep::Constant(bits) => return Some(Value::Float(f64::from_bits(bits))),
        FloatStep::Compute { operation, is_single } => (operation, is_single),
    };
    let mut bits = [0; 3];
    for (bits, operand) in bits.iter_mut().zip(operands.get(..operation.operand_count())?) {
        *bits = match operand {
            _ if step.takes_integer() => operand.int()?,
            // The ops of one kind differ in what they make of a NaN.
            Value::Float(number) if number.is_nan() && matches!(operation, FloatOp::Maximum | FloatOp::Minimum) => {
                return None;
            }
            Value::Float(number) => number.to_bits().cast_signed(),
            _ => return None,
        };
    }
    let (result, as_float) = (operation.apply(bits)?, |bits: i64| f64::from_bits(bits.cast_unsigned()));
    match operation {
        // A number that does not fit gives poison.
        FloatOp::ToInteger { .. } => (result as f64 == as_float(bits[0]).trunc()).then_some(Value::Int(result)),
        FloatOp::Compare(_) => Some(Value::Int(result)),
        _ => Some(Value::Float(rounded(as_float(result), is_single))),
    }
}
