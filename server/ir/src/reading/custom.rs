//! Matches tokens against an assembly format, by backtracking.

use ods::{Arity, AttributeSlot, AttributeSyntax, Element, OpDef, Variable};
use syntax::TokenKind::*;
use syntax::{TextRange, Token};

use super::{Attribute, Operand, Reading, read_dictionary, typing};
use crate::cursor::Cursor;
use crate::op::Op;

/// Formats with many optional and custom parts could otherwise take exponential time on text that doesn't fit.
const MAX_STEPS: u32 = 2000;

#[derive(Clone, Copy)]
enum Binding<'t, 'a> {
    Operand(Option<Variable>, Token<'a>),
    Type(Variable, TextRange),
    Attribute(&'static AttributeSlot, TextRange),
    Dictionary(Cursor<'t, 'a>),
}

/// What remains to be matched after the current elements.
struct Pending<'p> {
    elements: &'static [Element],
    then: Option<&'p Pending<'p>>,
}

struct Matcher<'t, 'a> {
    def: &'static OpDef,
    bindings: Vec<Binding<'t, 'a>>,
    steps: u32,
    /// When present, the end of the tokens is the cursor, and this collects what could come there.
    expected: Option<Vec<&'static Element>>,
}

pub(super) fn read<'a>(op: &'a Op, tokens: &[Token<'a>], def: &'static OpDef) -> Option<Reading<'a>> {
    let mut matcher = Matcher { def, bindings: Vec::with_capacity(12), steps: 0, expected: None };
    if !matcher.sequence(def.elements()?, None, Cursor::new(tokens)) {
        return None;
    }
    let mut reading = Reading { def: Some(def), fits: true, ..Reading::default() };
    let mut written = Vec::new();
    for binding in matcher.bindings {
        match binding {
            Binding::Operand(variable, token) => {
                let name = if let Some(Variable::Operand(slot)) = variable { &*def.operands[slot].name } else { "" };
                reading.operands.push(Operand { name, token, ty: None, type_range: None });
            }
            Binding::Type(variable, range) => written.push((variable, range)),
            Binding::Attribute(slot, range) => {
                let text = if slot.syntax == AttributeSyntax::Unit { "" } else { op.slice(range) };
                reading.attributes.push(Attribute { name: &slot.name, text, range });
            }
            Binding::Dictionary(mut at) => drop(read_dictionary(op, &mut at, &mut reading.attributes)),
        }
    }
    typing::assign(op, def, &written, &mut reading);
    Some(reading)
}

pub(super) fn expected_after(tokens: &[Token<'_>], def: &'static OpDef) -> Vec<&'static Element> {
    let mut matcher = Matcher { def, bindings: Vec::new(), steps: 0, expected: Some(Vec::new()) };
    matcher.sequence(def.elements().unwrap_or_default(), None, Cursor::new(tokens));
    matcher.expected.unwrap_or_default()
}

impl<'t, 'a> Matcher<'t, 'a> {
    fn sequence(&mut self, elements: &'static [Element], then: Option<&Pending<'_>>, at: Cursor<'t, 'a>) -> bool {
        let Some((element, rest)) = elements.split_first() else {
            return match then {
                Some(pending) => self.sequence(pending.elements, pending.then, at),
                None => at.is_done() && self.expected.is_none(),
            };
        };
        self.steps += 1;
        let mark = self.bindings.len();
        let matched = self.steps < MAX_STEPS && self.element(elements, element, &Pending { elements: rest, then }, at);
        if !matched {
            self.bindings.truncate(mark);
        }
        matched
    }

    fn finish(&mut self, rest: &Pending<'_>, at: Cursor<'t, 'a>) -> bool {
        self.sequence(rest.elements, rest.then, at)
    }

    fn expect(&mut self, element: &'static Element, at: Cursor<'t, 'a>) {
        if let Some(expected) = self.expected.as_mut().filter(|_| at.is_done())
            && !expected.contains(&element)
        {
            expected.push(element);
        }
    }

    fn element(
        &mut self,
        from_here: &'static [Element],
        element: &'static Element,
        rest: &Pending<'_>,
        mut at: Cursor<'t, 'a>,
    ) -> bool {
        if !matches!(element, Element::Optional { .. } | Element::Clauses(_)) {
            self.expect(element, at);
        }
        match element {
            Element::Literal(text) => at.eat_text(text).is_some() && self.finish(rest, at),
            Element::Optional { then, otherwise } => {
                self.sequence(then, Some(rest), at) || self.sequence(otherwise, Some(rest), at)
            }
            Element::Clauses(clauses) => {
                let again = Pending { elements: from_here, then: rest.then };
                clauses.iter().any(|clause| self.sequence(clause, Some(&again), at)) || self.finish(rest, at)
            }
            Element::Attributes { keyword } => {
                let (mut after, mark) = (at, self.bindings.len());
                let introduced = !keyword || after.eat_text("attributes").is_some();
                if introduced && self.dictionary(&mut after) && self.finish(rest, after) {
                    return true;
                }
                self.bindings.truncate(mark);
                self.finish(rest, at)
            }
            Element::Properties => {
                self.bindings.extend(at.group(Less).map(Binding::Dictionary));
                self.finish(rest, at)
            }
            Element::Variable(variable) => self.variable(element, *variable, rest, at),
            Element::TypeOf(variable) => self.types(element, *variable, rest, at),
            Element::FunctionalType(inputs, results) => {
                let Some(types) = at.take_function_type() else { return false };
                self.bindings.extend(types.0.into_iter().map(|range| Binding::Type(*inputs, range)));
                self.bindings.extend(types.1.into_iter().map(|range| Binding::Type(*results, range)));
                self.finish(rest, at)
            }
            Element::Custom(name, arguments) => self.custom(name, arguments, rest, at),
        }
    }

    fn dictionary(&mut self, after: &mut Cursor<'t, 'a>) -> bool {
        let start = *after;
        if after.group(LBrace).is_some() {
            self.bindings.push(Binding::Dictionary(start));
            return true;
        }
        // The parser takes empty braces for a region.
        matches!(after.rest(), [open, close, ..] if open.range.end() == close.range.start())
            && after.group(RegionOpen).is_some()
    }

    fn arity(&self, variable: Variable) -> Arity {
        match variable {
            Variable::Operand(slot) => self.def.operands[slot].arity,
            Variable::Result(slot) => self.def.results[slot].arity,
            Variable::Region(slot) => self.def.regions[slot].arity,
            Variable::Successor(slot) => self.def.successors[slot].arity,
            _ => Arity::Variadic,
        }
    }

    /// Matches as many comma-separated entries as the arity allows and the rest of the format leaves.
    fn list(
        &mut self,
        element: &'static Element,
        arity: Arity,
        rest: &Pending<'_>,
        mut at: Cursor<'t, 'a>,
        take: impl Fn(&mut Cursor<'t, 'a>) -> Option<Option<Binding<'t, 'a>>>,
    ) -> bool {
        let mut stops = Vec::new();
        if arity != Arity::One {
            stops.push((at, self.bindings.len()));
        }
        while let Some(binding) = take(&mut at) {
            self.bindings.extend(binding);
            if arity == Arity::One {
                return self.finish(rest, at);
            }
            stops.push((at, self.bindings.len()));
            if arity == Arity::Optional || at.eat(Comma).is_none() {
                break;
            }
            self.expect(element, at);
        }
        stops.into_iter().rev().any(|(at, bound)| {
            self.bindings.truncate(bound);
            self.finish(rest, at)
        })
    }

    fn variable(
        &mut self,
        element: &'static Element,
        variable: Variable,
        rest: &Pending<'_>,
        at: Cursor<'t, 'a>,
    ) -> bool {
        let arity = self.arity(variable);
        match variable {
            Variable::Attribute(slot) => self.attribute(element, &self.def.attributes[slot], rest, at),
            Variable::Region(_) | Variable::Regions => {
                self.list(element, arity, rest, at, |at| at.group(RegionOpen).map(|_| None))
            }
            Variable::Successor(_) | Variable::Successors => {
                self.list(element, arity, rest, at, |at| at.eat(Block).map(|_| None))
            }
            _ => self.list(element, arity, rest, at, |at| Some(Some(Binding::Operand(Some(variable), at.eat(Value)?)))),
        }
    }

    fn types(
        &mut self,
        element: &'static Element,
        variable: Variable,
        rest: &Pending<'_>,
        mut at: Cursor<'t, 'a>,
    ) -> bool {
        let arity = self.arity(variable);
        // After an arrow, several types stand in parentheses.
        if arity == Arity::Variadic && { at }.take_type().is_none() && at.at(LParen) {
            let Some(types) = at.take_type_list() else { return false };
            self.bindings.extend(types.into_iter().map(|range| Binding::Type(variable, range)));
            return self.finish(rest, at);
        }
        self.list(element, arity, rest, at, |at| {
            let range = at.take_type().or_else(|| at.at(Less).then(|| at.skip())?)?;
            Some(Some(Binding::Type(variable, range)))
        })
    }

    fn attribute(
        &mut self,
        element: &'static Element,
        slot: &'static AttributeSlot,
        rest: &Pending<'_>,
        mut at: Cursor<'t, 'a>,
    ) -> bool {
        let start = at;
        // A misspelt keyword still fits, so that a rule can name it, unless it could be the next part of the op.
        let keyword = |at: &mut Cursor<'t, 'a>| {
            let word = at.eat(Ident).or_else(|| at.eat(String))?;
            (!slot.optional || slot.cases.iter().any(|case| case.0 == word.unquoted())).then_some(word.range)
        };
        let range = match slot.syntax {
            AttributeSyntax::Unit => {
                Some(at.peek().map_or_else(TextRange::default, |next| TextRange::empty(next.range.start())))
            }
            AttributeSyntax::Keyword => keyword(&mut at),
            AttributeSyntax::AngledKeyword => {
                at.eat(Attribute);
                let mut opened = at;
                if opened.eat(Less).is_some() {
                    self.expect(element, opened);
                }
                at.group(Less).and_then(|inside| inside.range())
            }
            AttributeSyntax::Symbol if at.at(Symbol) || at.at(String) => at.take_attribute(),
            AttributeSyntax::Symbol => None,
            AttributeSyntax::Type => at.take_type(),
            // A bare word is an attribute only if it is one of these.
            _ if at.at(Ident) && slot.optional && !matches!(at.rest()[0].text, "true" | "false" | "unit") => {
                at.take_attribute().filter(|_| start.rest().len() - at.rest().len() > 1)
            }
            _ => at.take_attribute(),
        };
        let Some(range) = range else { return false };
        let mut typed = at;
        if matches!(slot.syntax, AttributeSyntax::Typed | AttributeSyntax::Plain)
            && typed.eat(Colon).and_then(|_| typed.take_type()).is_some()
            && let Some(whole) = typed.range_since(start)
        {
            self.bindings.push(Binding::Attribute(slot, whole));
            if self.finish(rest, typed) {
                return true;
            }
            self.bindings.pop();
        }
        self.bindings.push(Binding::Attribute(slot, range));
        self.finish(rest, at)
    }

    fn custom(&mut self, name: &str, arguments: &[Element], rest: &Pending<'_>, mut at: Cursor<'t, 'a>) -> bool {
        let mut operands = arguments.iter().filter_map(|argument| match argument {
            Element::Variable(variable @ Variable::Operand(_)) => Some(*variable),
            _ => None,
        });
        let only_operand = operands.next().filter(|_| operands.next().is_none());
        let bind = |matcher: &mut Self, tokens: &[Token<'a>]| {
            let values = tokens.iter().filter(|token| token.kind == Value);
            matcher.bindings.extend(values.map(|token| Binding::Operand(only_operand, *token)));
        };
        let list = match name {
            "DynamicIndexList" => at.group(LBracket).or_else(|| at.group(LParen)),
            "AsyncDependencies" => {
                at.eat_text("async");
                at.group(LBracket).or(Some(Cursor::new(&[])))
            }
            _ => loop {
                // Take as little as lets the rest of the format match.
                if self.finish(rest, at) {
                    return true;
                }
                let before = at.rest();
                if self.steps >= MAX_STEPS || at.take_type().or_else(|| at.skip()).is_none() {
                    return false;
                }
                bind(self, &before[..before.len() - at.rest().len()]);
            },
        };
        list.is_some_and(|inside| {
            bind(self, inside.rest());
            self.finish(rest, at)
        })
    }
}
