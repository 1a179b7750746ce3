//! Hashes of text that leave out what two printings of one op may differ in.
//!
//! MLIR numbers values and aliases anew in each piece, and prints a function without the aliases that it has as part of
//! its module. So an alias hashes as the text that it stands for, and all values hash alike.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use syntax::{Item, TextSize, Token, TokenKind};

pub(crate) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

const BASE: u64 = 0x9E37_79B9_7F4A_7C15;

/// A polynomial in the tokens, so that an alias is appended without reading it again.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint {
    pub text: u64,
    power: u64,
    /// The `#dialect.name` before each `<`. Where the kind of an attribute is known, MLIR prints an alias or just `<...>`.
    pub kinds: u64,
    pub has_alias: bool,
    /// About how many bytes the text has with its aliases written out.
    pub len: usize,
}

impl Fingerprint {
    pub fn of(tokens: &[Token<'_>], aliases: &Aliases) -> Self {
        let mut all = Self { text: 0, power: 1, kinds: 0, has_alias: false, len: 1 };
        for (index, token) in tokens.iter().enumerate() {
            all.len = all.len.saturating_add(token.text.len());
            let text = match token.kind {
                TokenKind::Value => token.text.find('#').map_or("%", |number| &token.text[number..]),
                TokenKind::Block => "^",
                TokenKind::Integer if index >= 2 && tokens[index - 2].text == "distinct" => "",
                TokenKind::Attribute | TokenKind::Type => {
                    if let Some(alias) = aliases.get(token) {
                        all.append(alias.fingerprint);
                        continue;
                    }
                    if tokens.get(index + 1).is_some_and(|next| next.kind == TokenKind::Less) {
                        all.kinds = all.kinds.wrapping_add(hash(token.text));
                        continue;
                    }
                    token.text
                }
                _ => token.text,
            };
            all.text = all.text.wrapping_mul(BASE).wrapping_add(hash(text));
            all.power = all.power.wrapping_mul(BASE);
        }
        all
    }

    fn append(&mut self, alias: Self) {
        self.text = self.text.wrapping_mul(alias.power).wrapping_add(alias.text);
        self.power = self.power.wrapping_mul(alias.power);
        self.kinds = self.kinds.wrapping_add(alias.kinds);
        self.len = self.len.saturating_add(alias.len);
        self.has_alias = true;
    }
}

/// The first and the last place in a source that a location names. Call sites and fused locations name several.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Location(Option<[u64; 2]>);

impl Location {
    pub fn at(place: u64) -> Self {
        Self(Some([place; 2]))
    }

    /// A name such as `loc("bias")` counts only if there is no position.
    pub fn of(tokens: &[Token<'_>], aliases: &Aliases) -> Self {
        let (mut found, mut name) = (Self::default(), None);
        for (index, token) in tokens.iter().enumerate() {
            let next = match (token.kind, &tokens[index + 1..]) {
                (TokenKind::String, [colon, line, rest @ ..]) if colon.kind == TokenKind::Colon => {
                    let column = rest.get(1).filter(|_| rest[0].kind == TokenKind::Colon);
                    Self::at(hash((token.text, line.text, column.map(|column| column.text))))
                }
                (TokenKind::String, _) => {
                    name = name.or(Some(hash(token.text)));
                    continue;
                }
                _ => aliases.get(token).map(|alias| alias.location).unwrap_or_default(),
            };
            if let Some([first, last]) = next.0 {
                found.0 = Some([found.first().unwrap_or(first), last]);
            }
        }
        if found.0.is_some() { found } else { name.map(Self::at).unwrap_or_default() }
    }

    /// Inlining and fusing keep the first place.
    pub fn first(self) -> Option<u64> {
        self.0.map(|[first, _]| first)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0.zip(other.0).is_some_and(|(own, other)| own.iter().any(|place| other.contains(place)))
    }
}

pub(crate) struct Alias {
    pub start: TextSize,
    pub fingerprint: Fingerprint,
    location: Location,
}

#[derive(Default)]
pub(crate) struct Aliases(FxHashMap<Box<str>, Alias>);

impl Aliases {
    /// The first definition holds. A second one belongs to the tool's output, which may follow the last piece.
    pub fn define(&mut self, item: &Item) {
        let tokens: Vec<_> = item.body_tokens().skip(1).collect();
        let is_location = tokens.first().is_some_and(|first| first.text == "loc");
        let location = if is_location { Location::of(&tokens, self) } else { Location::default() };
        let alias = Alias { start: item.range().start(), fingerprint: Fingerprint::of(&tokens, self), location };
        self.0.entry(item.name().into()).or_insert(alias);
    }

    pub fn get(&self, token: &Token<'_>) -> Option<&Alias> {
        matches!(token.kind, TokenKind::Attribute | TokenKind::Type).then(|| self.0.get(token.text))?
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Alias> {
        self.0.values_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Alias)> {
        self.0.iter().map(|(name, alias)| (&**name, alias))
    }
}

/// An item's own tokens without the locations of it and its arguments, and then the tokens of its own location.
pub(crate) fn code_and_location(item: &Item) -> (Vec<Token<'_>>, Vec<Token<'_>>) {
    use TokenKind::*;
    let (mut code, mut location) = (Vec::<Token<'_>>::with_capacity(32), Vec::new());
    let mut tokens = item.tokens().peekable();
    while let Some(token) = tokens.next() {
        // After these, a location is the value of an attribute.
        let is_value = || code.last().is_some_and(|last| matches!(last.kind, Equal | Comma | LBracket | LParen | Less));
        location.clear();
        if token.text != "loc" || is_value() || tokens.peek().is_none_or(|next| next.kind != LParen) {
            code.push(token);
            continue;
        }
        let mut depth = 0;
        for inner in tokens.by_ref() {
            depth += i32::from(inner.kind == LParen) - i32::from(inner.kind == RParen);
            location.push(inner);
            if depth == 0 {
                break;
            }
        }
    }
    (code, location)
}
