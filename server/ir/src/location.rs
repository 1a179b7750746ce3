//! The `loc(...)` that may end an op.

use syntax::TokenKind::{LParen, RParen};
use syntax::{TextRange, Token};

use crate::cursor::Cursor;
use crate::op::Op;

impl Op {
    /// The op's own `loc(...)`, as opposed to those of its arguments and in its attributes.
    pub fn location(&self) -> Option<TextRange> {
        if !self.is_op() || !self.own_text().contains("loc") {
            return None;
        }
        let tokens: Vec<_> = self.body_tokens().collect();
        Cursor::new(&tokens[without_location(&tokens).len()..]).range()
    }
}

pub(crate) fn without_location<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let is_location = |&start: &usize| {
        let mut at = Cursor::new(&tokens[start..]);
        at.eat_text("loc").is_some() && at.group(LParen).is_some() && at.is_done()
    };
    let may_have_one = tokens.last().is_some_and(|last| last.kind == RParen);
    &tokens[..(0..tokens.len()).rev().filter(|_| may_have_one).find(is_location).unwrap_or(tokens.len())]
}
