//! Colours by meaning. Every word gets one, since some editors have no grammar for MLIR.

use ir::{Cursor, Op};
use ods::Trait;
use rules::Dialects;
use rustc_hash::FxHashSet;
use syntax::{ItemKind, TextRange, TextSize, Token, TokenKind, Tree};

use crate::definition::Definition;
use crate::{comments, point, signature};

/// A constant may have millions of numbers on one line.
const MAX_TOKENS_OF_AN_ITEM: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenRole {
    Op,
    Terminator,
    Keyword,
    Value,
    /// An argument of the enclosing function.
    Parameter,
    Block,
    Function,
    Module,
    Global,
    Type,
    Attribute,
    AttributeName,
    EnumCase,
    /// `d0` or `s0`.
    Dimension,
    Number,
    String,
    Comment,
    /// A comment for lit or FileCheck.
    Directive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    /// Within one line.
    pub range: TextRange,
    pub kind: TokenRole,
    pub is_definition: bool,
}

/// The tokens that overlap `range`, in text order.
pub fn tokens(tree: &Tree, range: TextRange) -> Vec<SemanticToken> {
    let mut found = Vec::new();
    // The enclosing functions, with where each ends and the names of its arguments.
    let mut functions: Vec<(TextSize, FxHashSet<String>)> = Vec::new();
    tree.walk_range(range, &mut |item| {
        let op = Op::of(item);
        while functions.pop_if(|function| function.0 <= item.full_range().start()).is_some() {}
        if item.leading_symbol().is_some() && signature::is_function(&op) {
            functions.push((item.range().end(), op.entry_arguments(0).iter().map(|it| it.name().into()).collect()));
        }
        let overlaps = |token: &Token<'_>| token.range.end() > range.start() && token.range.start() < range.end();
        let comments = item.tokens_with_trivia().filter(|token| token.kind == TokenKind::Comment && overlaps(token));
        found.extend(comments.map(|comment| SemanticToken {
            range: comment.range,
            kind: if comments::is_directive(comment.text) { TokenRole::Directive } else { TokenRole::Comment },
            is_definition: false,
        }));
        if point::is_code(item) || item.kind() == ItemKind::Metadata {
            let tokens: Vec<_> = item.tokens().take(MAX_TOKENS_OF_AN_ITEM).collect();
            if tokens.iter().any(overlaps) {
                let words = Words::new(&op, &tokens, functions.last().map(|function| &function.1));
                (0..tokens.len())
                    .filter(|index| overlaps(&tokens[*index]))
                    .for_each(|at| words.classify(at, &mut found));
            }
        }
    });
    // An op's own tokens come before and after those of its regions.
    found.sort_unstable_by_key(|token| token.range.start());
    found
}

/// The tokens of one item.
struct Words<'a> {
    op: &'a Op,
    tokens: &'a [Token<'a>],
    name: Option<Token<'a>>,
    parameters: Option<&'a FxHashSet<String>>,
    header_values: Vec<TextRange>,
}

impl<'a> Words<'a> {
    fn new(op: &'a Op, tokens: &'a [Token<'a>], parameters: Option<&'a FxHashSet<String>>) -> Self {
        let has_header = op.is_op() && (op.region_count() > 0 || op.has(Trait::Function));
        let header_values =
            if has_header { op.header_values().iter().map(|it| it.range).collect() } else { Vec::new() };
        Self { op, tokens, name: op.name_token(), parameters, header_values }
    }

    fn classify(&self, index: usize, found: &mut Vec<SemanticToken>) {
        let (op, token) = (self.op, self.tokens[index]);
        let (mut range, is_name) = (token.range, self.name == Some(token));
        let (kind, is_definition) = match token.kind {
            _ if is_name && op.is_op() => {
                (if op.has(Trait::Terminator) { TokenRole::Terminator } else { TokenRole::Op }, false)
            }
            TokenKind::Value => {
                let is_parameter = self.parameters.is_some_and(|names| names.contains(token.text));
                let is_definition = op.kind() == ItemKind::Label
                    || self.name.is_none_or(|name| token.range.end() <= name.range.start())
                    || self.header_values.contains(&token.range);
                (if is_parameter { TokenRole::Parameter } else { TokenRole::Value }, is_definition)
            }
            TokenKind::Symbol | TokenKind::String => match Definition::of_last(op, &self.tokens[..=index]) {
                Some(symbol) => (symbol_kind(symbol.owner()), symbol.range() == token.range),
                None => (if token.kind == TokenKind::Symbol { TokenRole::Function } else { TokenRole::String }, false),
            },
            TokenKind::Block => (TokenRole::Block, is_name),
            TokenKind::Attribute => (TokenRole::Attribute, is_name),
            TokenKind::Type => (TokenRole::Type, is_name),
            TokenKind::Integer | TokenKind::Float => (TokenRole::Number, false),
            TokenKind::UnterminatedString => (TokenRole::String, false),
            TokenKind::Ident if self.follows_size(index) => {
                let (sizes, element) = point::split_sizes(token.text);
                let sizes = TextRange::at(range.start(), TextSize::of(sizes));
                found.push(SemanticToken { range: sizes, kind: TokenRole::Number, is_definition: false });
                if element.is_empty() {
                    return;
                }
                range = TextRange::new(sizes.end(), range.end());
                (TokenRole::Type, false)
            }
            TokenKind::Ident => (self.word_kind(index), false),
            _ => return,
        };
        found.push(SemanticToken { range, kind, is_definition });
    }

    /// The `xf32` of `4xf32`, `?xf32` or `[4]xf32`.
    fn follows_size(&self, index: usize) -> bool {
        let (token, before) = (self.tokens[index], self.tokens[index.saturating_sub(1)]);
        token.text.starts_with('x')
            && before.range.end() == token.range.start()
            && matches!(before.kind, TokenKind::Integer | TokenKind::Operator | TokenKind::RBracket)
    }

    fn word_kind(&self, index: usize) -> TokenRole {
        let word = self.tokens[index].text;
        let (before, after) = (self.tokens[index.saturating_sub(1)].kind, self.tokens.get(index + 1).map(|it| it.kind));
        let is_case = || {
            let slots = self.op.def().into_iter().flat_map(|def| &def.attributes);
            Dialects::of(self.op.language()).iter().any(|dialect| dialect.is_keyword(word))
                || slots.flat_map(|slot| &slot.cases).any(|case| case.0 == word)
        };
        let is_container = ir::CONTAINERS.contains(&word);
        if after == Some(TokenKind::Equal) || before == TokenKind::LBrace {
            TokenRole::AttributeName
        } else if is_container && after == Some(TokenKind::Less)
            || Cursor::new(&self.tokens[index..=index]).take_type().is_some()
        {
            TokenRole::Type
        } else if word.strip_prefix(['d', 's']).is_some_and(|number| number.parse::<u32>().is_ok()) {
            TokenRole::Dimension
        } else if is_case() || before == TokenKind::Less && after == Some(TokenKind::Greater) {
            TokenRole::EnumCase
        } else {
            TokenRole::Keyword
        }
    }
}

fn symbol_kind(definition: &Op) -> TokenRole {
    match definition {
        _ if signature::is_function(definition) => TokenRole::Function,
        _ if definition.holds_symbols() => TokenRole::Module,
        _ => TokenRole::Global,
    }
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::*;
    use crate::fixture::edited;

    const TEXT: &str = r#"// RUN: x
#map = affine_map<(d0) -> (d0)>
memref.global @g : memref<4x8xf32> // Why.
func.func @f(%a: i32) attributes {note = "x"} {
  %r = scf.for %i = %a to %a step %a {
    %c = arith.cmpi slt, %i, %a : i32
  } {after = #map}
  acme.use @g, @f ^next : !acme.t
^next(%b: i32):
  return
}
%a = acme.make"#;

    #[test]
    fn every_word_has_its_kind() {
        let tree = analysis::parse(dialects::built_in(), TEXT);
        let mark = |it: SemanticToken| format!("‹{:?}{}›", it.kind, if it.is_definition { "=" } else { "" });
        let marks = tokens(&tree, tree.range()).into_iter().map(|it| (TextRange::empty(it.range.end()), mark(it)));
        assert_snapshot!(edited(&tree, marks));
    }

    #[test]
    fn a_range_gives_its_part_of_the_whole() {
        let tree = analysis::parse(dialects::built_in(), TEXT);
        let range =
            TextRange::new(syntax::size(TEXT.find("%c").unwrap()), syntax::size(TEXT.find("acme.use").unwrap()));
        let mut expected = tokens(&tree, tree.range());
        expected.retain(|token| range.contains_range(token.range));
        assert_eq!(tokens(&tree, range), expected);
    }
}
