//! Functions of any dialect, with or without a body.

use ods::Trait;
use syntax::TokenKind::{Ident, LParen};
use syntax::{TextRange, code_tokens};

use crate::{Cursor, Op, Type, Value, WrittenParameter, WrittenSignature};

#[derive(Clone, Copy, Debug)]
pub struct FunctionLike<'a> {
    pub op: &'a Op,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub inputs: Vec<Type>,
    pub results: Vec<Type>,
    /// Whether `...` follows the inputs.
    pub is_variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Public,
    Private,
    Nested,
}

impl<'a> FunctionLike<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        op.has(Trait::Function).then_some(Self { op })
    }

    pub fn name(self) -> Option<&'a str> {
        Some(self.op.symbol()?.0.text)
    }

    pub fn has_body(self) -> bool {
        self.op.ops_in(0).next().is_some()
    }

    /// The values that stand for the inputs. A declaration may name none.
    pub fn arguments(self) -> Vec<Value> {
        let mut values = self.op.entry_arguments(0);
        // A `gpu.func` has its attributions after them.
        values.truncate(self.signature().map_or(usize::MAX, |signature| signature.inputs.len()));
        values
    }

    pub fn visibility(self) -> Visibility {
        // The `private` of an `llvm.func` is its linkage.
        let keyword = self.op.body_tokens().next().filter(|first| first.kind == Ident && self.op.name() != "llvm.func");
        match self.op.keyword("sym_visibility").as_deref().or(keyword.map(|keyword| keyword.text)) {
            Some("private") => Visibility::Private,
            Some("nested") => Visibility::Nested,
            _ => Visibility::Public,
        }
    }

    pub fn signature(self) -> Option<Signature> {
        if self.op.is_generic() {
            return signature_of_type(self.op.attr("function_type")?.ty()?);
        }
        typed(self.op.written_signature()?, |parameter| self.op.type_at(parameter.ty?))
    }
}

fn typed(written: WrittenSignature<'_>, ty: impl Fn(&WrittenParameter<'_>) -> Option<Type>) -> Option<Signature> {
    let types = |list: &[WrittenParameter<'_>]| list.iter().map(&ty).collect::<Option<_>>();
    let (inputs, results) = (types(&written.parameters)?, types(&written.results)?);
    written.is_closed.then_some(Signature { inputs, results, is_variadic: written.is_variadic })
}

/// `(i32) -> f32`, or `!llvm.func<void (ptr, ...)>`.
fn signature_of_type(ty: &Type) -> Option<Signature> {
    let of_llvm = ty.parameters_of("!llvm.func");
    let text = of_llvm.unwrap_or(ty.as_str());
    let tokens: Vec<_> = code_tokens(text).collect();
    let mut at = Cursor::new(&tokens);
    while of_llvm.is_some() && !at.at(LParen) {
        at.skip()?;
    }
    // Within a type of `llvm`, the others go without their prefix.
    let qualified = |builtin: Option<TextRange>, all: Option<TextRange>| {
        Some(Type::new(&format!("{}{}", if builtin.is_some() { "" } else { "!llvm." }, &text[all?])))
    };
    let mut signature = typed(WrittenSignature::read(at), |parameter| qualified(parameter.ty, parameter.rest))?;
    if of_llvm.is_some() {
        let result = Cursor::new(&tokens[..tokens.len() - at.rest().len()]);
        let result = qualified({ result }.take_type(), result.range())?;
        signature.results.extend((!result.is("!llvm.void")).then_some(result));
    }
    Some(signature)
}
