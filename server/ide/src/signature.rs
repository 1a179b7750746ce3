//! The parameters and results of a function or a block, and which of them a call or a branch is giving.

use ir::{Cursor, Op, Type, WrittenParameter};
use ods::Trait;
use syntax::{ItemKind, Token, TokenKind};

use crate::point;

pub(crate) struct Signature {
    /// `@name` or `^name`.
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub results: Vec<Parameter>,
}

pub(crate) struct Parameter {
    /// `%name: type`, or only the type, as written.
    pub text: String,
    pub ty: Option<Type>,
}

/// Whether this is a function, or an unknown op that is written like one.
pub(crate) fn is_function(op: &Op) -> bool {
    let has_parameters = || {
        let mut after_name = op.body_tokens().skip_while(|token| token.kind != TokenKind::Symbol).skip(1);
        after_name.next().is_some_and(|token| token.kind == TokenKind::LParen) || op.name().ends_with("func")
    };
    op.has(Trait::Function) || op.is_external() && op.symbol().is_some() && has_parameters()
}

impl Signature {
    pub fn of(op: &Op) -> Option<Self> {
        let name = match op.kind() {
            ItemKind::Label => op.name().to_string(),
            _ => op.symbol().filter(|_| is_function(op))?.0.to_string(),
        };
        let written = op.written_signature()?;
        let list = |list: &[WrittenParameter<'_>]| list.iter().filter_map(|it| parameter(op, it)).collect::<Vec<_>>();
        let mut parameters = list(&written.parameters);
        parameters.extend(written.is_variadic.then(|| Parameter { text: "...".into(), ty: None }));
        Some(Self { name, parameters, results: list(&written.results) })
    }

    /// What the arguments go to that are being written after `before`, and the index of the current one.
    pub fn being_called(op: &Op, before: &[Token<'_>]) -> Option<(Self, usize)> {
        let open = *point::open_brackets(before).first().filter(|open| before[**open].kind == TokenKind::LParen)?;
        let target = match open.checked_sub(1).map(|index| before[index]) {
            Some(token) if token.kind == TokenKind::Block => Op::of(&op.block(token.name()?)?),
            Some(token) if token.kind == TokenKind::Symbol && op.symbol().is_none() => op.callee()?,
            Some(token) if token.text == "args" => op.callee()?,
            None if op.is_generic() && op.has(Trait::Call) => op.callee()?,
            _ => return None,
        };
        // A branch lists its values and then their types; a launch gives each value its own type.
        let lists_types = target.kind() == ItemKind::Label;
        let (mut at, mut index) = (Cursor::new(&before[open + 1..]), 0);
        while let Some(token) = at.peek() {
            match token.kind {
                TokenKind::Comma => index += 1,
                TokenKind::Colon if lists_types => index = 0,
                _ => {}
            }
            at.skip();
        }
        Some((Self::of(&target)?, index))
    }
}

fn parameter(op: &Op, parameter: &WrittenParameter<'_>) -> Option<Parameter> {
    let name = parameter.name.map(|name| format!("{}: ", name.text));
    let range = parameter.ty.or(parameter.rest)?;
    let written = op.slice(range).split_whitespace().collect::<Vec<_>>().join(" ");
    Some(Parameter { text: name.unwrap_or_default() + &written, ty: op.type_at(range) })
}

impl std::fmt::Display for Signature {
    /// `(i32, f32) -> i1`
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let list = |parameters: &[Parameter]| {
            parameters.iter().map(|parameter| parameter.text.as_str()).collect::<Vec<_>>().join(", ")
        };
        write!(out, "({})", list(&self.parameters))?;
        match self.results.len() {
            0 => Ok(()),
            1 => write!(out, " -> {}", list(&self.results)),
            _ => write!(out, " -> ({})", list(&self.results)),
        }
    }
}
