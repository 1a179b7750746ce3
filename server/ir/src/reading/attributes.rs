//! An attribute where a format names it, and the entries of a dictionary.

use ods::{AttributeKind, AttributeSlot, AttributeSyntax, Element};
use syntax::TokenKind::*;
use syntax::{TextRange, Token};

use super::custom::{Binding, Matcher, Pending, Values};
use crate::cursor::Cursor;
use crate::parse::{Parse, ParseError};

/// What is nested deeper is taken on trust.
const MAX_DEPTH: u32 = 32;

impl<'t, 'a> Matcher<'t, 'a> {
    pub(super) fn attribute(
        &mut self,
        element: &'static Element,
        slot: &'static AttributeSlot,
        rest: &Pending<'_>,
        start: Cursor<'t, 'a>,
    ) -> bool {
        let mut at = start;
        if self.take_as_declared(element, slot, &mut at).is_some_and(|range| self.bind(slot, range, rest, at)) {
            return true;
        }
        let mut at = start;
        self.def.is_project()
            && (take_otherwise(slot, &mut at).is_some_and(|range| self.bind(slot, range, rest, at))
                || slot.optional && slot.syntax != AttributeSyntax::Unit && self.finish(rest, start)
                || slot.has_own_syntax && !start.at(Attribute) && self.guess(Values::Never, rest, start))
    }

    fn take_as_declared(
        &mut self,
        element: &'static Element,
        slot: &AttributeSlot,
        at: &mut Cursor<'t, 'a>,
    ) -> Option<TextRange> {
        let start = *at;
        match slot.syntax {
            AttributeSyntax::Unit => {
                Some(at.peek().map_or_else(TextRange::default, |next| TextRange::empty(next.range.start())))
            }
            AttributeSyntax::Keyword => take_cases(slot, at),
            AttributeSyntax::AngledKeyword => {
                at.eat(Attribute);
                let mut opened = *at;
                if opened.eat(Less).is_some() {
                    self.expect(element, opened);
                }
                at.group(Less).and_then(|inside| inside.range())
            }
            AttributeSyntax::Symbol if at.at(Symbol) || at.at(String) => at.take_attribute(),
            AttributeSyntax::Symbol => None,
            AttributeSyntax::Type => at.take_type(),
            _ if slot.optional && !may_start(slot.kind, *at) => None,
            // A bare word is an attribute only if it is one of these.
            _ if at.at(Ident) && slot.optional && !matches!(at.rest()[0].text, "true" | "false" | "unit") => {
                at.take_attribute().filter(|_| start.rest().len() - at.rest().len() > 1)
            }
            _ => at.take_attribute(),
        }
    }

    /// Goes on after an attribute, with or without any `: type` that follows it.
    fn bind(&mut self, slot: &'static AttributeSlot, range: TextRange, rest: &Pending<'_>, at: Cursor<'t, 'a>) -> bool {
        let mut after = at;
        let may_be_typed = matches!(slot.syntax, AttributeSyntax::Typed | AttributeSyntax::Plain);
        let ty = after.eat(Colon).filter(|_| may_be_typed).and_then(|_| after.take_type());
        let mut readings = [ty.map(|ty| (range.cover(ty), after)), Some((range, at))];
        // ODS rejects a format in which a colon could belong either to an attribute or to the op.
        if self.def.is_project() {
            readings.reverse();
        }
        readings.into_iter().flatten().any(|(range, at)| {
            self.attempt(|it| {
                it.bindings.push(Binding::Attribute(slot, range));
                it.finish(rest, at)
            })
        })
    }
}

/// False if what comes next must be a later part of the op, and not its optional attribute of this kind.
fn may_start(kind: AttributeKind, at: Cursor<'_, '_>) -> bool {
    match kind {
        AttributeKind::String => at.at(String),
        AttributeKind::Array => at.at(LBracket),
        AttributeKind::Integer | AttributeKind::Float => !at.at_text("{") && !at.at(LBracket) && !at.at(String),
        _ => true,
    }
}

/// `case`, `"case"`, or in a bit set `a|b`, `a, b` and `"a|b"`.
fn take_cases(slot: &AttributeSlot, at: &mut Cursor<'_, '_>) -> Option<TextRange> {
    let is_case = |word: &str| slot.cases.iter().any(|case| case.0 == word);
    let is_known = |word: &Token<'_>| {
        is_case(word.unquoted()) || slot.is_bit_set && word.unquoted().split(['|', ',']).map(str::trim).any(is_case)
    };
    // A misspelt keyword still fits, so that a rule can name it, unless it could be the next part of the op.
    let first = at.eat(Ident).or_else(|| at.eat(String)).filter(|word| !slot.optional || is_known(word))?;
    while let [separator, word @ Token { kind: Ident, .. }, ..] = at.rest()
        && slot.is_bit_set
        && (separator.text == "|" || separator.kind == Comma && is_known(word))
    {
        at.bump();
        at.bump();
    }
    Some(first.range.cover(at.last()))
}

/// The spellings that a parser takes although no printer writes them, or that later versions of MLIR write.
fn take_otherwise(slot: &AttributeSlot, at: &mut Cursor<'_, '_>) -> Option<TextRange> {
    match at.peek()? {
        Token { kind: Attribute, .. } => at.take_attribute(),
        Token { kind: Less, .. } if !slot.cases.is_empty() => at.skip(),
        Token { kind: RegionOpen, .. } if slot.syntax == AttributeSyntax::Plain && may_start(slot.kind, *at) => {
            at.skip()
        }
        Token { text: "unit" | "unit_absent", .. } if slot.syntax == AttributeSyntax::Unit => at.skip(),
        _ if slot.syntax == AttributeSyntax::Typed => at.take_type(),
        _ => None,
    }
}

/// `{name = value : type, flag}`. After an error, the cursor is at the token at fault.
pub(super) fn dictionary(at: &mut Cursor<'_, '_>, depth: u32) -> Result<(), ParseError> {
    let entry = |at: &mut Cursor<'_, '_>| {
        at.eat(Ident).or_else(|| at.eat(String)).ok_or_else(|| at.expected("the name of an attribute"))?;
        if at.accept("=") { value(at, depth + 1) } else { Ok(()) }
    };
    at.bracketed("{}", entry).map(drop)
}

fn value(at: &mut Cursor<'_, '_>, depth: u32) -> Result<(), ParseError> {
    if depth < MAX_DEPTH && at.at(LBracket) {
        return at.bracketed("[]", |at| value(at, depth + 1)).map(drop);
    }
    if depth < MAX_DEPTH && at.at(LBrace) {
        return dictionary(at, depth);
    }
    at.take_attribute().ok_or_else(|| at.expected("an attribute"))?;
    if at.accept(":") { at.type_range().map(drop) } else { Ok(()) }
}
