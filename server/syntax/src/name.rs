//! Names that a sigil marks, and the hashes by which the tree finds them without reading text.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use text_size::TextRange;

use crate::lexer::{Token, TokenKind, unescaped_bytes, unquote};
use crate::size;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Value,
    Block,
    Symbol,
    AttributeAlias,
    TypeAlias,
}

impl Namespace {
    pub fn sigil(self) -> char {
        match self {
            Self::Value => '%',
            Self::Block => '^',
            Self::Symbol => '@',
            Self::AttributeAlias => '#',
            Self::TypeAlias => '!',
        }
    }

    /// Whether names of this kind stay within one function.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Value | Self::Block)
    }
}

/// A name without its sigil, quotes or result number, so that `@f` equals `@"f"` and `@"\66"`, and `%x#1` equals `%x`.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Name<'a> {
    pub namespace: Namespace,
    /// With its escapes as they are written.
    pub text: &'a str,
}

impl PartialEq for Name<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.namespace == other.namespace && self.bytes() == other.bytes()
    }
}

impl Hash for Name<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.namespace, self.bytes()).hash(hasher);
    }
}

impl<'a> Name<'a> {
    pub fn new(namespace: Namespace, text: &'a str) -> Self {
        Self { namespace, text }
    }

    #[inline]
    pub(crate) fn of(kind: TokenKind, token: &'a str) -> Option<Self> {
        let (namespace, text) = match kind {
            TokenKind::Value => {
                let end = token.bytes().position(|byte| byte == b'#').unwrap_or(token.len());
                (Namespace::Value, &token[1..end])
            }
            TokenKind::Block => (Namespace::Block, &token[1..]),
            TokenKind::Symbol => (Namespace::Symbol, unquote(&token[1..])),
            // With a dot it is a dialect's attribute or type, not an alias.
            TokenKind::Attribute if !token.contains('.') => (Namespace::AttributeAlias, &token[1..]),
            TokenKind::Type if !token.contains('.') => (Namespace::TypeAlias, &token[1..]),
            _ => return None,
        };
        (!text.is_empty()).then_some(Self { namespace, text })
    }

    /// What the name is to MLIR.
    #[inline]
    fn bytes(&self) -> Cow<'a, [u8]> {
        match self.namespace {
            Namespace::Symbol if self.text.contains('\\') => unescaped_bytes(self.text).into(),
            _ => self.text.as_bytes().into(),
        }
    }

    #[inline]
    pub(crate) fn key(&self) -> u32 {
        let mut hasher = FxHasher::with_seed(self.namespace as usize);
        hasher.write(&self.bytes());
        (hasher.finish().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
    }

    /// Three bits of a one-word Bloom filter.
    #[inline]
    pub(crate) fn bits(&self) -> u64 {
        let key = self.key();
        1 << (key & 63) | 1 << (key >> 6 & 63) | 1 << (key >> 12 & 63)
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bare = self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && self.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
        match self.namespace {
            Namespace::Symbol if !bare => write!(out, "@\"{}\"", self.text),
            namespace => write!(out, "{}{}", namespace.sigil(), self.text),
        }
    }
}

impl<'a> Token<'a> {
    /// The name that this token spells. `#dialect<...>` looks like an alias; only the next token tells them apart.
    pub fn name(&self) -> Option<Name<'a>> {
        Name::of(self.kind, self.text)
    }

    /// The `1` of `%x#1`.
    pub fn result_number(&self) -> Option<usize> {
        self.text.split_once('#').filter(|_| self.kind == TokenKind::Value)?.1.parse().ok()
    }

    /// The token's range without the `#1` of `%x#1`.
    pub fn name_range(&self) -> TextRange {
        match self.text.find('#') {
            Some(length) if self.kind == TokenKind::Value => TextRange::at(self.range.start(), size(length)),
            _ => self.range,
        }
    }
}
