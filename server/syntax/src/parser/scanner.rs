//! The parser's view of the tokens: no trivia, but the indentation of those that start a line. Copy it to look ahead.

use crate::lexer::{TokenKind, line_end, scan};

const DUMP_HEADER: &str = "// -----// IR Dump ";
const TAB_WIDTH: u16 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Lexeme {
    /// `Comment` stands for a line that starts a piece, and `Whitespace` for the end of the text.
    pub kind: TokenKind,
    pub start: usize,
    pub end: usize,
    /// `None` unless the token is the first on its line.
    pub indent: Option<u16>,
}

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    pub text: &'a str,
    marker: &'a str,
    pub previous: Lexeme,
    pub next: Lexeme,
    /// The end of what items have taken so far.
    pub consumed: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, marker: &'a str, starts_line: bool) -> Self {
        let nothing = Lexeme { kind: TokenKind::Whitespace, start: 0, end: 0, indent: None };
        let mut scanner = Self { text, marker, previous: nothing, next: nothing, consumed: 0 };
        scanner.advance(starts_line.then_some(0));
        scanner
    }

    #[inline]
    fn advance(&mut self, mut indent: Option<u16>) {
        let bytes = self.text.as_bytes();
        let mut start = self.consumed;
        loop {
            match bytes.get(start) {
                Some(b' ') => indent = indent.map(|width| width.saturating_add(1)),
                Some(b'\t') => indent = indent.map(|width| width.saturating_add(TAB_WIDTH)),
                Some(b'\n' | b'\r') => indent = Some(0),
                Some(0xEF) if bytes[start..].starts_with(crate::lexer::BYTE_ORDER_MARK) => start += 2,
                _ => {
                    let (kind, end) = scan(bytes, start).unwrap_or((TokenKind::Whitespace, start));
                    if kind != TokenKind::Comment || indent.is_some() && self.is_marker(&self.text[start..end]) {
                        self.next = Lexeme { kind, start, end, indent };
                        return;
                    }
                    start = end - 1;
                }
            }
            start += 1;
        }
    }

    fn is_marker(&self, comment: &str) -> bool {
        comment.trim_end() == self.marker || comment.starts_with(DUMP_HEADER)
    }

    /// The next token of this piece.
    #[inline]
    pub fn peek(&self) -> Option<Lexeme> {
        (!self.next.kind.is_trivia()).then_some(self.next)
    }

    #[inline]
    pub fn bump(&mut self) -> Lexeme {
        self.previous = self.next;
        self.consumed = self.next.end;
        self.advance(None);
        self.previous
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.next.kind == kind
    }

    pub fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    pub fn after_next(&self) -> Self {
        let mut ahead = self.clone();
        ahead.bump();
        ahead
    }

    pub fn at_marker(&self) -> bool {
        self.at(TokenKind::Comment)
    }

    pub fn at_dump_header(&self) -> bool {
        self.at_marker() && self.current().starts_with(DUMP_HEADER)
    }

    pub fn slice(&self, lexeme: Lexeme) -> &'a str {
        &self.text[lexeme.start..lexeme.end]
    }

    pub fn current(&self) -> &'a str {
        self.slice(self.next)
    }

    /// Takes the white space and comments before the next token, and tells whether there were any.
    pub fn take_trivia(&mut self) -> bool {
        std::mem::replace(&mut self.consumed, self.next.start) < self.next.start
    }

    pub fn take_line(&mut self) {
        self.consumed = line_end(self.text.as_bytes(), self.next.start);
        self.advance(None);
    }
}
