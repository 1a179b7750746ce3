//! What a generated verifier demands of an op, as far as that can be said without C++.

use serde::{Deserialize, Serialize};

use crate::definition::{AttributeKind, OpDef, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verifier {
    /// The ops that this one may stand directly in. Empty if any will do, or we cannot name them all.
    #[serde(skip_serializing_if = "is_default")]
    pub parents: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub agreements: Vec<Agreement>,
    /// Whether the generic form needs `operandSegmentSizes`.
    #[serde(skip_serializing_if = "is_default")]
    pub has_operand_segments: bool,
    /// Whether the record of an argument or result was missing, so that even its kind is a guess.
    #[serde(skip_serializing_if = "is_default")]
    pub has_stub: bool,
}

/// Operands and results whose types must agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    pub members: Members,
    pub aspect: Aspect,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Members {
    Operands,
    OperandsAndResults,
    Named(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aspect {
    Type,
    /// As `Type`, but a dynamic size or rank agrees with any.
    CompatibleType,
    ElementType,
    /// A dynamic size or rank agrees with any.
    Shape,
    Rank,
    /// The second member has the element type of the first.
    ElementOfFirst,
}

/// A type constraint. It has three answers: yes, no and unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum TypeTest {
    /// Only C++ can tell.
    #[default]
    Unknown,
    All(Vec<TypeTest>),
    Any(Vec<TypeTest>),
    Not(Box<TypeTest>),
    /// The test applies to the elements of a tensor, memref, vector or complex number.
    Element(Box<TypeTest>),
    /// One of these types.
    OneOf(Vec<String>),
    /// A dialect's type with any parameters, by its name without the `!`.
    Named(String),
    /// Some of this dialect's types, and no others.
    SomeOf(String),
    Kind(TypeKind),
    /// From the first number to the second.
    Rank(u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypeKind {
    Integer,
    Signless,
    Signed,
    Unsigned,
    Float,
    Complex,
    Tuple,
    Function,
    RankedTensor,
    UnrankedTensor,
    RankedMemRef,
    UnrankedMemRef,
    Vector,
    Ranked,
    StaticShape,
    /// A dialect's type that counts as a float or a container, through one of MLIR's interfaces.
    Lookalike,
}

impl OpDef {
    /// Drops all that only our own checks read. MLIR has the real verifiers and parsers of the ops that it links.
    pub fn forget_checks(&mut self) {
        self.verifier = Verifier::default();
        for slot in self.operands.iter_mut().chain(&mut self.results) {
            (slot.allowed, slot.has_own_syntax) = (TypeTest::Unknown, false);
        }
        for slot in &mut self.attributes {
            (slot.kind, slot.has_own_syntax) = (AttributeKind::Unknown, false);
        }
    }
}
