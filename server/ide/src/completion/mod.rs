//! Completion. This file decides what kind of thing belongs at the cursor; the others list the candidates.

mod attributes;
mod finished;
mod names;
mod ops;
mod passes;
mod snippet;
#[cfg(test)]
mod tests;
mod types;
mod values;

use ods::{AttributeSyntax, Element, OpDef, Variable};
pub use passes::passes_among;
use rules::{Dialect, Dialects};
use syntax::{Namespace, TextRange, TextSize, Token, TokenKind, Tree};

pub use self::ops::op_documentation;
use crate::markup::Markup;
use crate::matching::matching;
use crate::typing::{Place, Typing, op_being_typed};
use crate::{point, signature};

/// Of one kind. With more, the list is marked incomplete, and the client asks again as the user types.
const MAX_CANDIDATES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Op,
    Value,
    Block,
    Function,
    Module,
    Global,
    Type,
    Attribute,
    AttributeName,
    EnumCase,
    Keyword,
    Pass,
}

#[derive(Clone, Debug)]
pub struct Completion {
    /// Also the text to insert, where there is no snippet or the client takes none.
    pub label: String,
    pub kind: CompletionKind,
    pub detail: String,
    pub documentation: Markup,
    /// The name to give to [`op_documentation`] if the user stops at this item.
    pub undocumented_op: Option<&'static str>,
    /// In LSP's snippet syntax.
    pub snippet: Option<String>,
}

pub struct Completions {
    language: &'static ir::Language,
    /// What a completion replaces. It lies in one line and holds the cursor.
    pub range: TextRange,
    /// The best first.
    pub items: Vec<Completion>,
    pub is_incomplete: bool,
    /// The text from the start of `range` to the cursor.
    typed: String,
}

pub fn complete(tree: &Tree, offset: TextSize) -> Completions {
    let mut list = candidates(tree, offset);
    finished::leave_alone(&mut list, tree, offset);
    list
}

fn candidates(tree: &Tree, offset: TextSize) -> Completions {
    if point::comment_at(tree, offset).is_some() {
        return passes::complete(tree, offset);
    }
    let op = op_being_typed(tree, offset);
    let typing = Typing::at(tree, &op, offset);
    let suggestions = |dialect: &dyn Dialect| Some(dialect.complete(&op, offset)).filter(|found| !found.is_empty());
    if typing.place == Place::Body
        && let Some(found) = Dialects::of(op.language()).ask(suggestions)
    {
        let mut list = Completions::new(tree, found[0].range, offset);
        list.offer(found.into_iter().map(|it| (it.text, it.detail)), |label, detail| {
            Completion::new(label, CompletionKind::Keyword).detail(detail)
        });
        return list;
    }
    let mut list = Completions::new(tree, replaced_range(&typing), offset);
    match (typing.place, typing.word.map(|word| word.kind)) {
        (_, Some(TokenKind::Integer | TokenKind::Float)) => {}
        (Place::Body, _) => body(&mut list, &typing),
        (_, None | Some(TokenKind::Ident | TokenKind::String | TokenKind::UnterminatedString)) => {
            if typing.place == Place::NewLine && typing.word.is_some() {
                expected_keywords(&mut list, &typing);
            }
            ops::complete(&mut list, tree, &typing);
        }
        // The user is making up the name of a result, a block or an alias.
        _ => {}
    }
    list
}

fn replaced_range(typing: &Typing<'_>) -> TextRange {
    let Some(Token { kind, text, range }) = typing.word else { return TextRange::empty(typing.offset) };
    let (quote, last) = (TextSize::new(1), typing.before.last());
    let follows_size = last.is_some_and(|last| last.range.end() == range.start() && last.kind != TokenKind::Less)
        && text.starts_with('x')
        && types::is_in_container(&typing.before);
    let (start, end) = match kind {
        TokenKind::String => (range.start() + quote, range.end() - quote),
        TokenKind::UnterminatedString => (range.start() + quote, typing.offset),
        TokenKind::Ident if follows_size => (range.start() + TextSize::of(point::split_sizes(text).0), range.end()),
        _ => (range.start(), range.end()),
    };
    TextRange::new(start.min(typing.offset), end)
}

/// After the name of an op, a label or an alias.
fn body(list: &mut Completions, typing: &Typing<'_>) {
    let (op, last) = (typing.op, typing.before.last());
    let defines_names = !op.is_op() || signature::is_function(op);
    match typing.word.map(|word| word.kind) {
        Some(TokenKind::Value) if defines_names => {}
        Some(TokenKind::Value) => values::complete(list, typing),
        Some(TokenKind::Symbol) => names::symbols(list, typing),
        Some(TokenKind::Block) => names::blocks(list, op),
        Some(TokenKind::Attribute) => {
            names::aliases(list, op, Namespace::AttributeAlias);
            attributes::of_dialects(list);
        }
        Some(TokenKind::Type) => types::complete(list, typing),
        Some(TokenKind::String | TokenKind::UnterminatedString) => attributes::in_string(list, typing),
        // The first half of an arrow.
        _ if last.is_some_and(|last| last.text == "-") => {}
        _ if types::is_in_container(&typing.before) => types::complete(list, typing),
        _ if attributes::in_brackets(list, typing) => {}
        _ => match op.expected_after(&typing.before) {
            Some((def, expected)) => by_format(list, typing, def, &expected),
            None if types::may_come_after(&typing.before) => types::complete(list, typing),
            None if defines_names => attributes::builtin(list),
            None => values::complete(list, typing),
        },
    }
}

fn by_format(list: &mut Completions, typing: &Typing<'_>, def: &'static OpDef, expected: &[&'static Element]) {
    let (mut wants_value, mut wants_type) = (false, false);
    for element in expected {
        // A custom part that holds an enum, such as a reduction's kind, is written as the enum is.
        let is_enum = |part: &&Element| matches!(part, Element::Variable(Variable::Attribute(slot)) if !def.attributes[*slot].cases.is_empty());
        let inner = if let Element::Custom(_, parts) = element { parts.iter().find(is_enum) } else { None };
        match inner.unwrap_or(element) {
            Element::Variable(Variable::Operand(_) | Variable::Operands) => wants_value = true,
            Element::Variable(Variable::Successor(_) | Variable::Successors) => names::blocks(list, typing.op),
            Element::Variable(Variable::Attribute(index)) => match &def.attributes[*index] {
                slot if !slot.cases.is_empty() => {
                    attributes::cases(list, &slot.cases, slot.syntax == AttributeSyntax::AngledKeyword)
                }
                slot if slot.syntax == AttributeSyntax::Symbol => names::symbols(list, typing),
                slot if slot.syntax == AttributeSyntax::Typed => attributes::builtin(list),
                slot => wants_type |= slot.syntax == AttributeSyntax::Type,
            },
            Element::TypeOf(_) | Element::FunctionalType(..) => wants_type = true,
            Element::Custom(..) if types::may_come_after(&typing.before) => wants_type = true,
            Element::Custom(..) => wants_value = true,
            _ => {}
        }
    }
    if wants_value {
        values::complete(list, typing);
    }
    if wants_type {
        types::complete(list, typing);
    }
    expected_keywords(list, typing);
}

fn expected_keywords(list: &mut Completions, typing: &Typing<'_>) {
    let expected = typing.op.expected_after(&typing.before).map(|(_, expected)| expected).unwrap_or_default();
    let keywords = expected.into_iter().filter_map(|element| match element {
        Element::Literal(word) if word.starts_with(char::is_alphabetic) => Some((word.as_str(), ())),
        Element::Attributes { keyword: true } => Some(("attributes", ())),
        _ => None,
    });
    list.offer(keywords, |label, ()| Completion::new(label, CompletionKind::Keyword));
}

impl Completions {
    fn new(tree: &Tree, range: TextRange, offset: TextSize) -> Self {
        let typed = tree.text(TextRange::new(range.start(), offset));
        Self { language: ir::Language::of(tree), range, items: Vec::new(), is_incomplete: false, typed }
    }

    /// The candidates that match what is typed, the best first and otherwise in their order. The sigil may be untyped.
    fn best<L: AsRef<str>, T>(&mut self, candidates: impl IntoIterator<Item = (L, T)>) -> Vec<(L, T)> {
        let sigils = ['%', '^', '@', '#', '!'];
        let sigil = self.typed.chars().next().filter(|first| sigils.contains(first));
        let typed = self.typed.trim_start_matches(sigils);
        let rank = |(label, payload): (L, T)| {
            let name = Some(label.as_ref()).filter(|name| sigil.is_none_or(|sigil| name.starts_with(sigil)))?;
            Some((matching(typed, name.trim_start_matches(sigils))?, (label, payload)))
        };
        let mut ranked: Vec<_> = candidates.into_iter().filter_map(rank).collect();
        ranked.sort_by_key(|(quality, _)| *quality);
        self.is_incomplete |= ranked.len() > MAX_CANDIDATES;
        ranked.into_iter().take(MAX_CANDIDATES).map(|(_, candidate)| candidate).collect()
    }

    /// Adds the best candidates. Only they are described, which is what takes time.
    fn offer<L: AsRef<str>, T>(
        &mut self,
        candidates: impl IntoIterator<Item = (L, T)>,
        describe: impl Fn(&str, T) -> Completion,
    ) {
        let best = self.best(candidates);
        self.items.extend(best.into_iter().map(|(label, payload)| describe(label.as_ref(), payload)));
    }
}

impl Completion {
    fn new(label: &str, kind: CompletionKind) -> Self {
        Self {
            label: label.into(),
            kind,
            detail: String::new(),
            documentation: Markup::default(),
            undocumented_op: None,
            snippet: None,
        }
    }

    fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    fn documentation(self, documentation: Markup) -> Self {
        Self { documentation, ..self }
    }

    /// Leaves the cursor between new angle brackets.
    fn with_parameters(self, has_parameters: bool) -> Self {
        Self { snippet: has_parameters.then(|| format!("{}<$1>", self.label)), ..self }
    }
}
