//! The parser's view of the tokens: no trivia, but the indentation of those that start a line. Copy it to look ahead.

use crate::lexer::{TokenKind, line_end, scan};
use crate::splitting::{DUMP_HEADER, Marker, Splitting};

const TAB_WIDTH: u16 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    splitting: &'a Splitting,
    splits_outside_comments: bool,
    pub previous: Lexeme,
    pub next: Lexeme,
    /// The end of what items have taken so far.
    pub consumed: usize,
}

/// Where a scanner stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Bookmark(Lexeme, Lexeme, usize);

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, splitting: &'a Splitting, starts_line: bool) -> Self {
        let nothing = Lexeme { kind: TokenKind::Whitespace, start: 0, end: 0, indent: None };
        let splits_outside_comments = splitting.splits_outside_comments();
        let mut scanner =
            Self { text, splitting, splits_outside_comments, previous: nothing, next: nothing, consumed: 0 };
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
                Some(0) => {}
                Some(0xEF) if bytes[start..].starts_with(crate::lexer::BYTE_ORDER_MARK) => start += 2,
                Some(_)
                    if self.splits_outside_comments
                        && indent.is_some()
                        && self.splitting.splits_at_line(&self.text[start..], indent) =>
                {
                    self.next = Lexeme { kind: TokenKind::Comment, start, end: line_end(bytes, start), indent };
                    return;
                }
                _ => {
                    let (kind, end) = scan(bytes, start).unwrap_or((TokenKind::Whitespace, start));
                    if kind != TokenKind::Comment || self.splitting.splits_at_comment(&self.text[start..end], indent) {
                        self.next = Lexeme { kind, start, end, indent };
                        return;
                    }
                    start = end - 1;
                }
            }
            start += 1;
        }
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.previous, self.next, self.consumed)
    }

    pub fn go_to(&mut self, place: Bookmark) {
        Bookmark(self.previous, self.next, self.consumed) = place;
    }

    pub fn go_to_line(&mut self, start: usize) {
        self.consumed = start;
        self.advance(Some(0));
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

    pub fn at_section(&self) -> bool {
        self.at_marker() && self.splitting.starts_section(self.current(), self.next.indent)
    }

    pub fn at_other_language(&self) -> bool {
        self.at_section() && self.splitting.starts_other_language(self.current())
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
        self.take_up_to(line_end(self.text.as_bytes(), self.next.start));
    }

    /// Where a piece ends must not depend on whether its last line is read as ops or as a log.
    pub fn take_line_up_to_marker(&mut self) {
        let mut ahead = self.after_next();
        let may_have_marker = matches!(self.splitting.marker, Marker::Text(_));
        while may_have_marker && ahead.peek().is_some_and(|next| next.indent.is_none()) {
            ahead.bump();
        }
        if ahead.at_marker() && ahead.next.indent.is_none() {
            self.take_up_to(ahead.next.start)
        } else {
            self.take_line()
        }
    }

    pub fn take_up_to(&mut self, end: usize) {
        self.consumed = end;
        self.advance(None);
    }
}
