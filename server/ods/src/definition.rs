//! The records of the table, and builders for those that we declare ourselves.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::format::{self, Element};
use crate::kept::Line;
use crate::verifier::{TypeTest, Verifier};

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What some `.td` files define, by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Definitions {
    pub dialects: BTreeMap<String, Documented>,
    pub ops: BTreeMap<String, OpDef>,
    pub types: BTreeMap<String, Documented>,
    pub attributes: BTreeMap<String, Documented>,
    pub passes: BTreeMap<String, PassDef>,
}

impl Definitions {
    /// Where both have a name, `other` wins.
    pub fn extend(&mut self, other: Self) {
        self.dialects.extend(other.dialects);
        self.ops.extend(other.ops);
        self.types.extend(other.types);
        self.attributes.extend(other.attributes);
        self.passes.extend(other.passes);
    }
}

/// Where a record stands in a project's `.td` file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: PathBuf,
    pub line: Line,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OpDef {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub summary: String,
    /// Markdown.
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub operands: Vec<Slot>,
    #[serde(skip_serializing_if = "is_default")]
    pub attributes: Vec<AttributeSlot>,
    #[serde(skip_serializing_if = "is_default")]
    pub results: Vec<Slot>,
    #[serde(skip_serializing_if = "is_default")]
    pub regions: Vec<Slot>,
    #[serde(skip_serializing_if = "is_default")]
    pub successors: Vec<Slot>,
    #[serde(skip_serializing_if = "is_default")]
    pub traits: Vec<Trait>,
    #[serde(skip_serializing_if = "is_default")]
    pub type_links: Vec<TypeLink>,
    /// The `assemblyFormat`. Without one, the op is parsed by C++ or has only the generic form.
    #[serde(skip_serializing_if = "is_default")]
    pub format: Option<String>,
    /// Whether it has neither a format nor a parser.
    #[serde(skip_serializing_if = "is_default")]
    pub is_generic_only: bool,
    /// Whether the text of each of its blocks must end with a terminator.
    #[serde(skip_serializing_if = "is_default")]
    pub needs_terminator: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub verifier: Verifier,
    /// The dialect whose ops need no prefix directly inside this op.
    #[serde(skip_serializing_if = "is_default")]
    pub default_dialect: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub place: Option<Place>,
    #[serde(skip)]
    pub origin: Origin,
    /// An `ir::OpParser`, for custom syntax that no format can describe. This crate cannot name what it works on.
    #[serde(skip)]
    pub parser: Option<&'static (dyn Any + Send + Sync)>,
    #[serde(skip)]
    pub(crate) elements: OnceLock<Option<Vec<Element>>>,
}

/// Where a definition comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// The MLIR that we link, which can therefore read the op.
    #[default]
    Linked,
    /// A later MLIR, which writes an op of the linked one with these clauses.
    Later(&'static [crate::Clause]),
    /// One of our dialects. It names whose way of writing the op this is.
    Ours(&'static str),
    /// A record in a `.td` file of the user's project.
    Project,
}

/// A named group of operands, results, regions or successors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Slot {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub arity: Arity,
    /// What is allowed here, in words.
    #[serde(skip_serializing_if = "is_default")]
    pub constraint: String,
    /// The one type that is allowed here, if there is only one.
    #[serde(skip_serializing_if = "is_default")]
    pub fixed_type: Option<String>,
    /// `!dialect.type`, where a format lets the type be written as just its `<parameters>`.
    #[serde(skip_serializing_if = "is_default")]
    pub type_prefix: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub allowed: TypeTest,
    /// Whether a format may write the type without its `!dialect.`, in a way that we cannot read.
    #[serde(skip_serializing_if = "is_default")]
    pub has_own_syntax: bool,
    /// Whether it is a list of lists, written `(%a, %b), (%c)`.
    #[serde(skip_serializing_if = "is_default")]
    pub is_nested: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arity {
    #[default]
    One,
    Optional,
    Variadic,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AttributeSlot {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub constraint: String,
    #[serde(skip_serializing_if = "is_default")]
    pub syntax: AttributeSyntax,
    /// An enum's keywords with their numbers.
    #[serde(skip_serializing_if = "is_default")]
    pub cases: Vec<(String, i64)>,
    /// Whether several cases may be joined, as in `a|b`.
    #[serde(skip_serializing_if = "is_default")]
    pub is_bit_set: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: AttributeKind,
    /// Whether a format may write it without its `#dialect.`, in a way that we cannot read.
    #[serde(skip_serializing_if = "is_default")]
    pub has_own_syntax: bool,
    /// That of the enum.
    #[serde(skip_serializing_if = "is_default")]
    pub place: Option<Place>,
}

/// Which of the builtin attributes a slot holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttributeKind {
    #[default]
    Unknown,
    /// Also `true` and `false`.
    Integer,
    Float,
    String,
    Array,
    Dictionary,
    Symbol,
    Type,
    /// No attribute, but a value that C++ stores and converts.
    Property,
}

/// How an attribute is written where a format names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttributeSyntax {
    #[default]
    Plain,
    /// May be followed by `: type`.
    Typed,
    /// Not written at all: a keyword beside it stands for it.
    Unit,
    Symbol,
    Type,
    /// One of `cases`, bare.
    Keyword,
    /// One of `cases`, in `<>`.
    AngledKeyword,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trait {
    IsolatedFromAbove,
    SymbolTable,
    Symbol,
    Terminator,
    Function,
    Call,
    ConstantLike,
    /// Neither reads nor writes memory, and has no other effect.
    Pure,
}

/// The type of the operand or result `to` follows from that of `from`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypeLink {
    pub from: String,
    pub to: String,
    pub relation: TypeRelation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypeRelation {
    Same,
    Element,
    /// `i1`, or a vector or tensor of `i1` with the same shape.
    Boolean,
}

/// A dialect, type or attribute.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Documented {
    /// Without a sigil.
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub summary: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub has_parameters: bool,
    /// An enum attribute's keywords with their numbers.
    #[serde(skip_serializing_if = "is_default")]
    pub cases: Vec<(String, i64)>,
    /// Whether a project's type is known to be neither a float nor a container to MLIR.
    #[serde(skip_serializing_if = "is_default")]
    pub is_opaque: bool,
    /// Whether a project's dialect may have ops that we could not read.
    #[serde(skip_serializing_if = "is_default")]
    pub is_partial: bool,
    /// Whether a project's dialect parses only the types that its records define.
    #[serde(skip_serializing_if = "is_default")]
    pub lists_types: bool,
    /// Likewise for attributes.
    #[serde(skip_serializing_if = "is_default")]
    pub lists_attributes: bool,
    /// The names of the parameters of a project's type or attribute.
    #[serde(skip_serializing_if = "is_default")]
    pub parameters: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub place: Option<Place>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PassDef {
    pub name: String,
    pub summary: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub options: Vec<PassOption>,
    #[serde(skip_serializing_if = "is_default")]
    pub place: Option<Place>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassOption {
    pub name: String,
    pub description: String,
}

impl OpDef {
    /// Starts a definition that MLIR 22 lacks.
    pub fn declare(name: &str, spelling: &'static str) -> Self {
        Self { name: name.into(), origin: Origin::Ours(spelling), ..Self::default() }
    }

    pub fn is_linked(&self) -> bool {
        self.origin == Origin::Linked
    }

    pub fn is_project(&self) -> bool {
        self.origin == Origin::Project
    }

    pub fn is_ours(&self) -> bool {
        self.spelling().is_some()
    }

    /// For a definition of ours, whose way of writing the op it is.
    pub fn spelling(&self) -> Option<&'static str> {
        if let Origin::Ours(spelling) = self.origin { Some(spelling) } else { None }
    }

    pub fn summary(self, summary: &str) -> Self {
        Self { summary: summary.into(), ..self }
    }

    pub fn description(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    pub fn format(self, format: &str) -> Self {
        Self { format: Some(format.into()), elements: OnceLock::new(), ..self }
    }

    pub fn operand(mut self, slot: Slot) -> Self {
        self.operands.push(slot);
        self
    }

    pub fn result(mut self, slot: Slot) -> Self {
        self.results.push(slot);
        self
    }

    pub fn region(mut self, name: &str) -> Self {
        self.regions.push(Slot::any(name, ""));
        self
    }

    pub fn attribute(mut self, slot: AttributeSlot) -> Self {
        self.attributes.push(slot);
        self
    }

    pub fn with(mut self, property: Trait) -> Self {
        self.traits.push(property);
        self
    }

    pub fn has(&self, property: Trait) -> bool {
        self.traits.contains(&property)
    }

    /// The parsed [`Self::format`].
    pub fn elements(&self) -> Option<&[Element]> {
        self.elements.get_or_init(|| format::parse(self.format.as_deref()?, self)).as_deref()
    }
}

impl Slot {
    pub fn any(name: &str, constraint: &str) -> Self {
        Self { name: name.into(), constraint: constraint.into(), ..Self::default() }
    }

    pub fn of_type(name: &str, fixed_type: &str) -> Self {
        let slot = Self { fixed_type: Some(fixed_type.into()), ..Self::any(name, fixed_type) };
        slot.allowing(TypeTest::OneOf(vec![fixed_type.into()]))
    }

    pub fn allowing(self, allowed: TypeTest) -> Self {
        Self { allowed, ..self }
    }

    pub fn optional(self) -> Self {
        Self { arity: Arity::Optional, ..self }
    }

    pub fn variadic(self) -> Self {
        Self { arity: Arity::Variadic, ..self }
    }
}
