//! Ops read through their formats: named operands, types, attributes, scopes and symbols.
//!
//! Nothing here is stored. Every answer is worked out from the tree when it is asked for, so an edit invalidates
//! nothing. `None` always means "unknown", never "wrong".

mod affine;
mod aliases;
pub mod aliasing;
mod attribute;
mod constant;
mod constraint;
mod cursor;
mod header;
pub mod integer;
mod language;
mod later_syntax;
mod location;
mod op;
mod parse;
mod reading;
mod scope;
mod symbols;
mod types;
mod typos;
mod value;
pub mod views;

pub use affine::{AffineExpr, AffineMap, IntegerSet};
pub use aliases::Expansion;
pub use attribute::Attr;
pub use constant::{Constant, Extension, MAX_CASTS};
pub use cursor::{CONTAINERS, Cursor};
pub use header::{HeaderArgument, WrittenParameter, WrittenSignature, any_element};
pub use integer::{IntOp, Predicate, parse_integer};
pub use language::Language;
pub use later_syntax::Respelling;
pub use op::{Op, Prefix};
pub use parse::{GenericForm, Parse, ParseError, Spanned, count};
pub use reading::{Attribute, Miscount, Misfit, OpParser, Operand, Reading, operand_slots, spread};
pub use scope::Resolution;
pub use symbols::SymbolReference;
pub use types::{Container, Shaped, Signedness, Type};
pub use typos::nearest;
pub use value::{Origin, Value};

#[cfg(test)]
mod tests;
