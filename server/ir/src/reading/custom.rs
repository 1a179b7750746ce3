//! Matches tokens against an assembly format, by backtracking.
//!
//! Text that fits no format of a project's op is reported. So for those ops this accepts all that MLIR's parser might,
//! and notes where it had to guess.

use ods::{Arity, AttributeSlot, AttributeSyntax, Element, OpDef, Slot, Variable};
use syntax::TokenKind::*;
use syntax::{TextRange, Token};

use super::misfit::Progress;
use super::{Attribute, Operand, Reading, attributes, read_dictionary, typing};
use crate::cursor::Cursor;
use crate::op::Op;

/// Formats with many optional and custom parts could otherwise take exponential time on text that doesn't fit.
const MAX_STEPS: u32 = 2000;

#[derive(Clone, Copy)]
pub(super) enum Binding<'t, 'a> {
    Operand(Option<Variable>, Token<'a>),
    Type(Variable, TextRange),
    Attribute(&'static AttributeSlot, TextRange),
    Dictionary(Cursor<'t, 'a>),
    /// Text of unknown syntax starts here.
    Guess,
}

/// What the `%names` in text of unknown syntax are.
#[derive(Clone, Copy)]
pub(super) enum Values {
    /// It is a type or an attribute, which holds none.
    Never,
    Of(Option<Variable>),
}

/// What remains to be matched after the current elements.
pub(super) struct Pending<'p> {
    elements: &'static [Element],
    then: Option<&'p Pending<'p>>,
}

pub(super) struct Matcher<'t, 'a> {
    pub def: &'static OpDef,
    pub bindings: Vec<Binding<'t, 'a>>,
    steps: u32,
    /// When present, the end of the tokens is the cursor, and this collects what could come there.
    expected: Option<Vec<&'static Element>>,
    /// When present, it follows the attempt that gets furthest.
    pub progress: Option<Progress>,
    /// When present, only a match with other [`claims`] than these counts.
    rival_of: Option<Vec<(Variable, TextRange)>>,
    /// Whether any attempt has met syntax of which we know nothing at all.
    is_blind: bool,
}

/// Which operands and types a match puts in which slots.
fn claims(bindings: &[Binding<'_, '_>]) -> impl Iterator<Item = (Variable, TextRange)> {
    bindings.iter().filter_map(|binding| match *binding {
        Binding::Operand(variable, token) => Some((variable?, token.range)),
        Binding::Type(variable, range) => Some((variable, range)),
        _ => None,
    })
}

/// Where a guess could have ended elsewhere, nothing after it keeps its slot.
fn drop_doubtful<'a>(def: &'static OpDef, tokens: &[Token<'a>], bindings: &mut Vec<Binding<'_, 'a>>, guess: usize) {
    if claims(&bindings[guess..]).next().is_none() {
        return;
    }
    let mut rival = Matcher { rival_of: Some(claims(bindings).collect()), ..Matcher::new(def) };
    if rival.matches(tokens) || rival.steps >= MAX_STEPS {
        for binding in &mut bindings[guess..] {
            match binding {
                Binding::Operand(variable, _) => *variable = None,
                Binding::Type(..) | Binding::Attribute(..) => *binding = Binding::Guess,
                Binding::Dictionary(_) | Binding::Guess => {}
            }
        }
    }
}

pub(super) fn read<'a>(op: &'a Op, tokens: &[Token<'a>], def: &'static OpDef) -> Option<Reading<'a>> {
    let mut matcher = Matcher::new(def);
    if !matcher.matches(tokens) {
        return None;
    }
    let guess = matcher.bindings.iter().position(|binding| matches!(binding, Binding::Guess));
    if let Some(guess) = guess.filter(|_| def.is_project()) {
        drop_doubtful(def, tokens, &mut matcher.bindings, guess);
    }
    let mut reading = Reading { def: Some(def), fits: true, is_exact: guess.is_none(), ..Reading::default() };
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
            Binding::Guess => {}
        }
    }
    typing::assign(op, def, &written, &mut reading);
    Some(reading)
}

pub(super) fn expected_after(tokens: &[Token<'_>], def: &'static OpDef) -> Vec<&'static Element> {
    let mut matcher = Matcher { expected: Some(Vec::new()), ..Matcher::new(def) };
    matcher.matches(tokens);
    matcher.expected.unwrap_or_default()
}

impl<'t, 'a> Matcher<'t, 'a> {
    pub(super) fn new(def: &'static OpDef) -> Self {
        let (expected, progress, rival_of) = (None, None, None);
        Self { def, bindings: Vec::with_capacity(12), steps: 0, expected, progress, rival_of, is_blind: false }
    }

    pub(super) fn matches(&mut self, tokens: &'t [Token<'a>]) -> bool {
        self.def.elements().is_some_and(|elements| self.sequence(elements, None, Cursor::new(tokens)))
    }

    /// Whether a failure proves that MLIR's parser fails too.
    pub(super) fn has_tried_all(&self) -> bool {
        !self.is_blind && self.steps < MAX_STEPS
    }

    fn sequence(&mut self, elements: &'static [Element], then: Option<&Pending<'_>>, at: Cursor<'t, 'a>) -> bool {
        let Some((element, rest)) = elements.split_first() else {
            return match then {
                Some(pending) => self.sequence(pending.elements, pending.then, at),
                None => {
                    self.progress.iter_mut().for_each(|progress| progress.may_end_at(at));
                    let is_new = |first: &Vec<_>| !claims(&self.bindings).eq(first.iter().copied());
                    at.is_done() && self.expected.is_none() && self.rival_of.as_ref().is_none_or(is_new)
                }
            };
        };
        self.steps += 1;
        self.steps < MAX_STEPS
            && self.attempt(|it| it.element(elements, element, &Pending { elements: rest, then }, at))
    }

    pub(super) fn finish(&mut self, rest: &Pending<'_>, at: Cursor<'t, 'a>) -> bool {
        self.sequence(rest.elements, rest.then, at)
    }

    /// Runs one alternative, and forgets what it has bound if it fails.
    pub(super) fn attempt(&mut self, alternative: impl FnOnce(&mut Self) -> bool) -> bool {
        let mark = self.bindings.len();
        let matched = alternative(self);
        if !matched {
            self.bindings.truncate(mark);
        }
        matched
    }

    pub(super) fn expect(&mut self, element: &'static Element, at: Cursor<'t, 'a>) {
        self.progress.iter_mut().for_each(|progress| progress.wants(element, at));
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
            Element::Literal(text) => {
                // The parser has taken these braces for a region, and so hidden what is inside.
                self.is_blind |= at.at(RegionOpen) && text == "{";
                at.eat_text(text).is_some() && self.finish(rest, at)
            }
            Element::Optional { then, otherwise } => {
                let may_enter = match then.first() {
                    Some(first @ Element::Variable(Variable::Operand(slot))) if !self.def.operands[*slot].is_nested => {
                        self.expect(first, at);
                        at.at(Value)
                    }
                    _ => true,
                };
                may_enter && self.sequence(then, Some(rest), at) || self.sequence(otherwise, Some(rest), at)
            }
            Element::Clauses(clauses) => {
                let again = Pending { elements: from_here, then: rest.then };
                clauses.iter().any(|clause| self.sequence(clause, Some(&again), at)) || self.finish(rest, at)
            }
            Element::Attributes { keyword } => {
                let mut after = at;
                let introduced = !keyword || after.eat_text("attributes").is_some();
                introduced && self.attempt(|it| it.dictionary(after).is_some_and(|after| it.finish(rest, after)))
                    || self.finish(rest, at)
                    // The parser takes `{acme.yield}` for a region.
                    || introduced && self.guess_group(RegionOpen, &mut after) && self.finish(rest, after)
            }
            Element::Properties => {
                self.bindings.extend(at.group(Less).map(Binding::Dictionary));
                self.finish(rest, at)
            }
            Element::Variable(variable) => self.variable(element, *variable, rest, at),
            Element::TypeOf(variable) => {
                let has_own_syntax = self.slot(*variable).is_some_and(|slot| slot.has_own_syntax) && !at.at(Type);
                self.attempt(|it| it.types(element, *variable, rest, at))
                    || has_own_syntax && self.guess(Values::Never, rest, at)
            }
            Element::FunctionalType(inputs, results) => {
                let Some(types) = at.take_function_type() else {
                    let is_alias = self.def.is_project() && at.eat(Type).is_some_and(|name| !name.text.contains('.'));
                    self.bindings.push(Binding::Guess);
                    return is_alias && self.finish(rest, at);
                };
                self.bindings.extend(types.0.into_iter().map(|range| Binding::Type(*inputs, range)));
                self.bindings.extend(types.1.into_iter().map(|range| Binding::Type(*results, range)));
                self.finish(rest, at)
            }
            Element::Custom(name, arguments) => self.custom(name, arguments, rest, at),
        }
    }

    /// Gives the place after an attribute dictionary.
    fn dictionary(&mut self, start: Cursor<'t, 'a>) -> Option<Cursor<'t, 'a>> {
        let mut after = start;
        if after.group(LBrace).is_none() {
            // The parser takes empty braces for a region.
            let is_empty = matches!(after.rest(), [open, close, ..] if open.range.end() == close.range.start());
            return after.group(RegionOpen).filter(|_| is_empty).map(|_| after);
        }
        let mut inside = start;
        if self.def.is_project()
            && let Err(error) = attributes::dictionary(&mut inside, 0)
        {
            self.progress.iter_mut().for_each(|progress| progress.fails_with(error.clone(), inside));
            return None;
        }
        self.bindings.push(Binding::Dictionary(start));
        Some(after)
    }

    /// In a project's op, takes braces that the parser may have mistaken for the other kind.
    fn guess_group(&mut self, opener: syntax::TokenKind, at: &mut Cursor<'t, 'a>) -> bool {
        let is_taken = self.def.is_project() && at.group(opener).is_some();
        self.bindings.extend(is_taken.then_some(Binding::Guess));
        is_taken
    }

    fn slot(&self, variable: Variable) -> Option<&'static Slot> {
        match variable {
            Variable::Operand(slot) => Some(&self.def.operands[slot]),
            Variable::Result(slot) => Some(&self.def.results[slot]),
            Variable::Region(slot) => Some(&self.def.regions[slot]),
            Variable::Successor(slot) => Some(&self.def.successors[slot]),
            _ => None,
        }
    }

    fn arity(&self, variable: Variable) -> Arity {
        self.slot(variable).map_or(Arity::Variadic, |slot| slot.arity)
    }

    fn is_nested(&self, variable: Variable) -> bool {
        self.slot(variable).is_some_and(|slot| slot.is_nested)
    }

    /// Matches as many comma-separated entries as the arity allows and the rest of the format leaves.
    fn list(
        &mut self,
        element: &'static Element,
        arity: Arity,
        rest: &Pending<'_>,
        mut at: Cursor<'t, 'a>,
        take: impl Fn(&mut Self, &mut Cursor<'t, 'a>) -> Option<()>,
    ) -> bool {
        let mut stops = Vec::new();
        if arity != Arity::One {
            stops.push((at, self.bindings.len()));
        }
        while take(self, &mut at).is_some() {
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
            Variable::Region(_) | Variable::Regions => self.list(element, arity, rest, at, |it, at| {
                (at.group(RegionOpen).is_some() || it.guess_group(LBrace, at)).then_some(())
            }),
            Variable::Successor(_) | Variable::Successors => {
                self.list(element, arity, rest, at, |_, at| at.eat(Block).map(drop))
            }
            _ if self.is_nested(variable) => self.list(element, arity, rest, at, |it, at| {
                at.group(LParen).map(|inside| it.bind_values(Some(variable), inside.rest()))
            }),
            _ => self.list(element, arity, rest, at, |it, at| {
                at.eat(Value).map(|token| it.bindings.push(Binding::Operand(Some(variable), token)))
            }),
        }
    }

    fn types(&mut self, element: &'static Element, variable: Variable, rest: &Pending<'_>, at: Cursor<'t, 'a>) -> bool {
        let arity = self.arity(variable);
        if self.is_nested(variable) {
            return self.list(element, arity, rest, at, |it, at| {
                let types = at.at(LParen).then(|| at.take_type_list())??;
                it.bindings.extend(types.into_iter().map(|range| Binding::Type(variable, range)));
                Some(())
            });
        }
        // After an arrow, several types stand in parentheses.
        let in_parentheses = |it: &mut Self| {
            let mut after = at;
            let Some(types) = after.take_type_list() else { return false };
            it.bindings.extend(types.into_iter().map(|range| Binding::Type(variable, range)));
            it.finish(rest, after)
        };
        if arity == Arity::Variadic && at.at(LParen) && { at }.take_type().is_none() && self.attempt(in_parentheses) {
            return true;
        }
        self.list(element, arity, rest, at, |it, at| {
            let range = at.take_type().or_else(|| at.at(Less).then(|| at.skip())?)?;
            it.bindings.push(Binding::Type(variable, range));
            Some(())
        })
    }

    fn custom(&mut self, name: &str, arguments: &[Element], rest: &Pending<'_>, mut at: Cursor<'t, 'a>) -> bool {
        let mut operands = arguments.iter().filter_map(|argument| match argument {
            Element::Variable(variable @ Variable::Operand(_)) => Some(*variable),
            _ => None,
        });
        let only_operand = operands.next().filter(|_| operands.next().is_none());
        let is_project = self.def.is_project();
        let list = match name {
            "DynamicIndexList" if !is_project || at.at(LBracket) => at.group(LBracket).or_else(|| at.group(LParen)),
            "AsyncDependencies" if !is_project => {
                at.eat_text("async");
                at.group(LBracket).or(Some(Cursor::new(&[])))
            }
            _ => {
                self.is_blind = true;
                // A project's directive may also name values that are no operands, such as a region's arguments.
                return self.guess(Values::Of(only_operand.filter(|_| !is_project)), rest, at);
            }
        };
        list.is_some_and(|inside| {
            self.bind_values(only_operand, inside.rest());
            self.finish(rest, at)
        })
    }

    fn bind_values(&mut self, variable: Option<Variable>, tokens: &[Token<'a>]) {
        let values = tokens.iter().filter(|token| token.kind == Value);
        self.bindings.extend(values.map(|token| Binding::Operand(variable, *token)));
    }

    /// Takes text that only C++ can read: as little as lets the rest of the format match.
    pub(super) fn guess(&mut self, values: Values, rest: &Pending<'_>, mut at: Cursor<'t, 'a>) -> bool {
        self.bindings.push(Binding::Guess);
        while !self.finish(rest, at) {
            let before = at.rest();
            // The arrow of `(a) -> b` may be the format's.
            let ty = if self.def.is_project() && at.at(LParen) { None } else { at.take_type() };
            if self.steps >= MAX_STEPS || ty.or_else(|| at.skip()).is_none() {
                return false;
            }
            let taken = &before[..before.len() - at.rest().len()];
            match values {
                Values::Of(variable) => self.bind_values(variable, taken),
                Values::Never if taken.iter().any(|token| token.kind == Value) => return false,
                Values::Never => {}
            }
        }
        true
    }
}
