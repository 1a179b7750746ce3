//! `#name = attribute` and `!name = type`.

use syntax::{Item, ItemKind, Name, Namespace, TextRange, Token, TokenKind, code_tokens, size};

use crate::op::Op;
use crate::parse::ParseError;
use crate::types::Type;

/// Aliases that each use the one before twice would otherwise exhaust memory. This many uses are written out however
/// long they are, and more only while the text is short.
const ASSURED_USES: usize = 256;
const MAX_USES: usize = 4096;
const SHORT_BYTES: usize = 1 << 20;

/// The tokens of an item, from its name on, with its aliases written out. The alias in a `loc(...)` stays, since it may
/// be defined further down, or in another piece.
#[derive(Default)]
pub struct Expansion {
    text: String,
    tokens: Vec<ExpandedToken>,
    undefined: Option<ParseError>,
}

struct ExpandedToken {
    kind: TokenKind,
    /// In [`Expansion::text`].
    span: TextRange,
    place: TextRange,
    origin: TextRange,
}

impl Expansion {
    /// A token that comes from an alias has the range of the alias's name in the item.
    pub fn tokens(&self) -> Vec<Token<'_>> {
        self.tokens.iter().map(|it| Token { kind: it.kind, text: &self.text[it.span], range: it.place }).collect()
    }

    /// Where the token at this position is really written.
    pub fn origin(&self, position: usize) -> Option<TextRange> {
        Some(self.tokens.get(position)?.origin)
    }

    /// The text of one or more tokens, on one line.
    pub fn text(&self, positions: std::ops::Range<usize>) -> &str {
        &self.text[self.tokens[positions.start].span.cover(self.tokens[positions.end - 1].span)]
    }

    /// The first alias that resolves to nothing. It stays among the tokens.
    pub fn undefined_alias(&self) -> Option<&ParseError> {
        self.undefined.as_ref()
    }

    fn ends_with_location_opener(&self) -> bool {
        matches!(&self.tokens[..], [.., word, last] if last.kind == TokenKind::LParen && self.text[word.span] == *"loc")
    }
}

struct Expander<'o> {
    op: &'o Op,
    out: Expansion,
    /// Without them only the text is made, in which locations are written out too.
    keeps_tokens: bool,
    uses: usize,
}

impl Expander<'_> {
    /// `used_at` is the name of the outermost alias that the tokens come from. Fails with that range.
    fn push_all<'a>(
        &mut self,
        tokens: impl Iterator<Item = Token<'a>>,
        used_at: Option<TextRange>,
        depth: usize,
    ) -> Result<(), TextRange> {
        let (mut tokens, mut previous_end) = (tokens.peekable(), None);
        while let Some(token) = tokens.next() {
            if previous_end.replace(token.range.end()).is_some_and(|end| end != token.range.start()) {
                self.out.text.push(' ');
            }
            let place = used_at.unwrap_or(token.range);
            // `#dialect<...>` is no alias.
            let opens_parameters =
                |next: &Token<'_>| next.kind == TokenKind::Less && next.range.start() == token.range.end();
            let may_be_alias = matches!(token.kind, TokenKind::Attribute | TokenKind::Type)
                && !tokens.peek().is_some_and(opens_parameters)
                && !self.out.ends_with_location_opener();
            let Some(name) = may_be_alias.then(|| token.name()).flatten() else {
                self.push(token, place);
                continue;
            };
            let Some(alias) = self.op.alias(name) else {
                let message = format!("the alias `{}` is not defined", token.text);
                self.out.undefined.get_or_insert(ParseError { range: place, message });
                self.push(token, place);
                continue;
            };
            self.uses += 1;
            let limit = if self.out.text.len() < SHORT_BYTES { MAX_USES } else { ASSURED_USES };
            if self.uses > limit || depth == ASSURED_USES {
                return Err(place);
            }
            self.push_all(alias.body_tokens().skip(1), Some(place), depth + 1)?;
        }
        Ok(())
    }

    fn push(&mut self, token: Token<'_>, place: TextRange) {
        if self.keeps_tokens {
            let span = TextRange::at(size(self.out.text.len()), size(token.text.len()));
            self.out.tokens.push(ExpandedToken { kind: token.kind, span, place, origin: token.range });
        }
        self.out.text.push_str(token.text);
    }
}

impl Op {
    /// The definition of an alias in this op's piece.
    pub fn alias(&self, name: Name<'_>) -> Option<Item> {
        let is_alias = matches!(name.namespace, Namespace::AttributeAlias | Namespace::TypeAlias);
        let region = self.piece().region(0).filter(|_| is_alias)?;
        region.find_declaring(name, |item| (item.kind() == ItemKind::Alias).then_some(item))
    }

    /// The text on one line, without comments and with aliases replaced. `None` if that would be huge.
    pub fn expand(&self, text: &str) -> Option<String> {
        let out = Expansion { text: String::with_capacity(text.len()), ..Expansion::default() };
        let mut expander = Expander { op: self, out, keeps_tokens: false, uses: 0 };
        expander.push_all(code_tokens(text), None, 0).ok()?;
        Some(expander.out.text)
    }

    /// What a dialect's parser works on. The first token stands for the item's name, so that errors can point at it.
    pub fn expansion(&self) -> Result<Expansion, ParseError> {
        let bytes = self.own_text().len();
        let out = Expansion {
            text: String::with_capacity(bytes),
            tokens: Vec::with_capacity(bytes.min(4096) / 2),
            undefined: None,
        };
        let mut expander = Expander { op: self, out, keeps_tokens: true, uses: 0 };
        expander.push(Token { kind: TokenKind::Ident, text: "", range: self.name_range() }, self.name_range());
        match expander.push_all(self.body_tokens(), None, 0) {
            Ok(()) => Ok(expander.out),
            Err(range) => Err(ParseError { range, message: "this alias refers to itself, or is too large".into() }),
        }
    }

    /// The type written in a range of this op's own text. `None` if it is an alias that resolves to nothing.
    pub fn type_at(&self, range: TextRange) -> Option<Type> {
        let text = self.slice(range);
        let is_dialect_type = text.starts_with('!') && text.contains('.');
        let is_plain =
            !text.bytes().skip(is_dialect_type.into()).any(|byte| matches!(byte, b'!' | b'#' | b'\n' | b'\r'));
        let expanded = if is_plain { Type::new(text) } else { Type::new(&self.expand(text)?) };
        let is_alias = expanded.as_str().starts_with('!') && !expanded.as_str().contains(['.', '<']);
        (!is_alias).then_some(expanded)
    }
}
