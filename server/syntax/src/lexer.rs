//! MLIR's tokens. Lexing needs no state, so any op's text can be lexed again on its own.

use text_size::{TextRange, TextSize};

use crate::size;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Whitespace,
    Comment,
    /// `%name`, with its `#1` if it has one.
    Value,
    /// `^name`
    Block,
    /// `@name` or `@"any text"`
    Symbol,
    /// `#alias` or `#dialect.attribute`
    Attribute,
    /// `!alias` or `!dialect.type`
    Type,
    Ident,
    Integer,
    Float,
    String,
    /// A string or quoted symbol that reaches the end of its line.
    UnterminatedString,
    LParen,
    RParen,
    LBracket,
    RBracket,
    LBrace,
    RBrace,
    Less,
    Greater,
    Comma,
    Colon,
    Equal,
    Arrow,
    /// One of `- + * ? | / ...`
    Operator,
    /// `{-#`
    MetadataOpen,
    /// `#-}`
    MetadataClose,
    /// The `{` of a region. Only [`crate::Item::tokens`] tells it from a dictionary's.
    RegionOpen,
    RegionClose,
    Unknown,
}

impl TokenKind {
    pub fn is_trivia(self) -> bool {
        matches!(self, Self::Whitespace | Self::Comment)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub range: TextRange,
}

impl<'a> Token<'a> {
    /// The text between the quotes of a string, with escapes left as they are. Other tokens give their text.
    pub fn unquoted(&self) -> &'a str {
        unquote(self.text)
    }
}

/// What the contents of a string stand for. MLIR prints every byte outside ASCII as `\C3`.
pub fn unescape(text: &str) -> String {
    String::from_utf8_lossy(&unescaped_bytes(text)).into()
}

pub(crate) fn unescaped_bytes(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let coded = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let (byte, length) = match (coded, after.bytes().next()) {
            (Some(byte), _) => (byte, 2),
            (None, Some(b'n')) => (b'\n', 1),
            (None, Some(b't')) => (b'\t', 1),
            (None, Some(byte @ (b'"' | b'\\'))) => (byte, 1),
            _ => (b'\\', 0),
        };
        bytes.push(byte);
        rest = &after[length..];
    }
    bytes.extend(rest.bytes());
    bytes
}

pub(crate) fn unquote(text: &str) -> &str {
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

/// Every token of `text`, trivia included, with ranges counted from `start`.
pub fn tokenize(text: &str, start: TextSize) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut position = 0;
    std::iter::from_fn(move || {
        let from = position;
        let (kind, end) = scan(text.as_bytes(), from)?;
        position = end;
        Some(Token { kind, text: &text[from..end], range: TextRange::new(start + size(from), start + size(end)) })
    })
}

/// The tokens of `text` that are not trivia.
pub fn code_tokens(text: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    tokenize(text, 0.into()).filter(|token| !token.kind.is_trivia())
}

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

const IN_IDENT: u8 = 1;
const IN_SUFFIX: u8 = 2;
const DIGIT: u8 = 4;
const SPACE: u8 = 8;

// MLIR allows only ASCII in names. Other letters stay in the token so that the mistake is underlined whole.
const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' => IN_IDENT | IN_SUFFIX | DIGIT,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'.' | 0x80.. => IN_IDENT | IN_SUFFIX,
            b'-' => IN_SUFFIX,
            b' ' | b'\t' | b'\n' | b'\r' | 0 => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is(bytes: &[u8], at: usize, class: u8) -> bool {
    bytes.get(at).is_some_and(|&byte| CLASSES[byte as usize] & class != 0)
}

#[inline]
fn skip(bytes: &[u8], mut at: usize, class: u8) -> usize {
    while is(bytes, at, class) {
        at += 1;
    }
    at
}

/// The kind and end of the token that starts at `at`.
#[inline(always)]
pub(crate) fn scan(bytes: &[u8], at: usize) -> Option<(TokenKind, usize)> {
    use TokenKind::*;
    let next = at + 1;
    let follows = |text: &[u8]| bytes[next..].starts_with(text);
    Some(match *bytes.get(at)? {
        b' ' | b'\t' | b'\n' | b'\r' | 0 => (Whitespace, skip(bytes, next, SPACE)),
        0xEF if bytes[at..].starts_with(BYTE_ORDER_MARK) => (Whitespace, skip(bytes, at + 3, SPACE)),
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => (Ident, skip(bytes, next, IN_IDENT)),
        b'%' => {
            let end = suffix(bytes, next);
            let numbered = bytes.get(end) == Some(&b'#') && is(bytes, end + 1, DIGIT);
            (Value, if numbered { skip(bytes, end + 1, DIGIT) } else { end })
        }
        b'0'..=b'9' => number(bytes, at),
        b',' => (Comma, next),
        b':' => (Colon, next),
        b'=' => (Equal, next),
        b'(' => (LParen, next),
        b')' => (RParen, next),
        b'[' => (LBracket, next),
        b']' => (RBracket, next),
        b'<' => (Less, next),
        b'>' => (Greater, next),
        b'{' if follows(b"-#") => (MetadataOpen, at + 3),
        b'{' => (LBrace, next),
        b'}' => (RBrace, next),
        b'-' if follows(b">") => (Arrow, at + 2),
        b'/' if follows(b"/") => (Comment, line_end(bytes, at)),
        b'.' if follows(b"..") => (Operator, at + 3),
        b'-' | b'+' | b'*' | b'?' | b'|' | b'/' => (Operator, next),
        b'"' => string(bytes, next, String),
        b'@' if follows(b"\"") => string(bytes, at + 2, Symbol),
        b'@' => (Symbol, skip(bytes, next, IN_IDENT)),
        b'^' => (Block, suffix(bytes, next)),
        b'#' if follows(b"-}") => (MetadataClose, at + 3),
        b'#' => (Attribute, suffix(bytes, next)),
        b'!' => (Type, suffix(bytes, next)),
        _ => (Unknown, next),
    })
}

pub(crate) fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length)
}

/// After a sigil comes either a number or a word.
#[inline]
fn suffix(bytes: &[u8], at: usize) -> usize {
    skip(bytes, at, if is(bytes, at, DIGIT) { DIGIT } else { IN_SUFFIX })
}

fn number(bytes: &[u8], at: usize) -> (TokenKind, usize) {
    if bytes[at..].starts_with(b"0x") && bytes.get(at + 2).is_some_and(u8::is_ascii_hexdigit) {
        let digits = bytes[at + 2..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        return (TokenKind::Integer, at + 2 + digits);
    }
    let whole = skip(bytes, at, DIGIT);
    if bytes.get(whole) != Some(&b'.') {
        return (TokenKind::Integer, whole);
    }
    let mut end = skip(bytes, whole + 1, DIGIT);
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let digits = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        if is(bytes, digits, DIGIT) {
            end = skip(bytes, digits, DIGIT);
        }
    }
    (TokenKind::Float, end)
}

fn string(bytes: &[u8], mut at: usize, kind: TokenKind) -> (TokenKind, usize) {
    loop {
        let stop = memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        if let Some(length) = memchr::memchr(b'\r', &bytes[at..stop]) {
            return (TokenKind::UnterminatedString, at + length);
        }
        match bytes.get(stop) {
            Some(b'"') => return (kind, stop + 1),
            Some(b'\\') => at = stop + 1 + usize::from(matches!(bytes.get(stop + 1), Some(b'"' | b'\\'))),
            _ => return (TokenKind::UnterminatedString, stop),
        }
    }
}
