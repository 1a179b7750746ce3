//! Where text leaves its op's format, and what the format wants there.

use ods::{AttributeSyntax, Element, OpDef, Variable, form};
use syntax::{TextRange, Token, tokenize};

use super::custom::Matcher;
use crate::cursor::Cursor;
use crate::location::without_location;
use crate::op::Op;
use crate::parse::ParseError;

/// A longer list of an enum's cases is left out of a message.
const MAX_CASES: usize = 6;

#[derive(Debug)]
pub struct Misfit<'a> {
    /// The spelling that fits the most of the text.
    pub def: &'static OpDef,
    pub error: ParseError,
    /// False if the op has syntax that we cannot read, so that the text may be right after all.
    pub is_certain: bool,
    /// The first token that does not fit. There is none if the op ends too early.
    pub found: Option<Token<'a>>,
    /// Whether that token starts a line or has a dialect's name, and the op could end before it.
    pub may_start_next_op: bool,
    /// The keywords that could stand in its place.
    pub keywords: Vec<&'static str>,
    /// The one edit that makes all of the text fit, with the token that it adds.
    pub insertion: Option<(TextRange, &'static str)>,
}

/// What the attempts that got furthest wanted next.
#[derive(Default)]
pub(super) struct Progress {
    position: usize,
    wanted: Vec<&'static Element>,
    may_end: bool,
    error: Option<ParseError>,
}

impl Progress {
    /// Tells whether no attempt has got further.
    fn reach(&mut self, at: Cursor<'_, '_>) -> bool {
        if at.position() > self.position {
            *self = Self { position: at.position(), ..Self::default() };
        }
        at.position() == self.position
    }

    pub fn wants(&mut self, element: &'static Element, at: Cursor<'_, '_>) {
        if self.reach(at) && !self.wanted.contains(&element) {
            self.wanted.push(element);
        }
    }

    pub fn may_end_at(&mut self, at: Cursor<'_, '_>) {
        if self.reach(at) {
            self.may_end = true;
        }
    }

    pub fn fails_with(&mut self, error: ParseError, at: Cursor<'_, '_>) {
        if self.reach(at) {
            self.error = Some(error);
        }
    }
}

impl Op {
    /// For an op in custom form that has a format, and fits none.
    pub fn misfit(&self) -> Option<Misfit<'_>> {
        let all: Vec<_> = self.body_tokens().collect();
        let tokens = without_location(&all);
        let (mut best, mut is_certain) = (None::<(&'static OpDef, Progress)>, true);
        for def in self.language().ops.spellings(&self.def()?.name).iter().filter(|def| def.elements().is_some()) {
            let mut matcher = Matcher::new(def);
            matcher.progress = Some(Progress::default());
            if matcher.matches(tokens) {
                return None;
            }
            is_certain &= matcher.has_tried_all();
            let progress = matcher.progress?;
            if best.as_ref().is_none_or(|best| best.1.position < progress.position) {
                best = Some((def, progress));
            }
        }
        let (def, progress) = best?;
        let (before, after) = tokens.split_at(progress.position);
        let (previous, found) = (before.last().map_or(self.name_range(), |token| token.range), after.first().copied());
        let starts_line = found.is_some_and(|token| {
            self.slice(TextRange::new(previous.end(), token.range.start())).contains(['\n', '\r'])
        });
        let what = describe(def, &progress);
        let error = progress.error.clone().unwrap_or_else(|| match found {
            Some(_) if !starts_line || progress.may_end => Cursor::new(after).expected(&what),
            _ => ParseError { range: previous, message: format!("expected {what} after this") },
        });
        let literals = || {
            progress.wanted.iter().filter_map(|&element| match element {
                Element::Literal(text) => Some(text.as_str()),
                _ => None,
            })
        };
        let mends = |literal: &&'static str| {
            let tokens: Vec<_> =
                before.iter().copied().chain(tokenize(literal, previous.end())).chain(after.iter().copied()).collect();
            Matcher::new(def).matches(&tokens)
        };
        let insertion = literals().find(mends).map(|literal| (TextRange::empty(previous.end()), literal));
        let cases = progress.wanted.iter().flat_map(|element| cases_of(def, element));
        let keywords = literals().filter(|word| word.starts_with(char::is_alphabetic)).chain(cases).collect();
        let may_start_next_op =
            progress.may_end && (starts_line || found.is_some_and(|token| token.text.contains('.')));
        Some(Misfit { def, error, is_certain, found, may_start_next_op, keywords, insertion })
    }
}

fn cases_of(def: &'static OpDef, element: &Element) -> Vec<&'static str> {
    match element {
        Element::Variable(Variable::Attribute(slot)) => def.attributes[*slot].cases.iter().map(|it| &*it.0).collect(),
        _ => Vec::new(),
    }
}

/// `a type or the end of the op`
fn describe(def: &'static OpDef, progress: &Progress) -> String {
    let mut parts = Vec::new();
    for &element in &progress.wanted {
        let cases = cases_of(def, element);
        let new = match *element {
            Element::Literal(ref text) => vec![format!("`{text}`")],
            Element::Variable(Variable::Attribute(index)) => match (&def.attributes[index], cases.len()) {
                (slot, _) if slot.syntax == AttributeSyntax::Unit => Vec::new(),
                (slot, 1..=MAX_CASES) if slot.syntax == AttributeSyntax::Keyword => {
                    cases.iter().map(|case| format!("`{case}`")).collect()
                }
                (slot, _) if slot.syntax == AttributeSyntax::Symbol => vec![format!("the symbol `@{}`", slot.name)],
                (slot, _) => vec![format!("the attribute `{}`", slot.name)],
            },
            Element::Variable(Variable::Region(_) | Variable::Regions) => vec!["a region".into()],
            Element::Variable(Variable::Successor(_) | Variable::Successors) => vec!["a `^block`".into()],
            Element::Variable(variable) => vec![format!("the value `%{}`", form::name_of(def, variable))],
            Element::TypeOf(_) => vec!["a type".into()],
            Element::FunctionalType(..) => vec!["`(types) -> types`".into()],
            Element::Custom(..) => vec!["`[`".into()],
            _ => Vec::new(),
        };
        for part in new {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
    }
    parts.extend((progress.may_end || parts.is_empty()).then(|| "the end of the op".into()));
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} or {last}", parts.join(", ")) }
}
