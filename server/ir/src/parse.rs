//! Parsing that says what it expected. A dialect's parser wraps a [`Cursor`], adds its own state, and gets all of this.

use syntax::{TextRange, TextSize, Token, TokenKind};

use crate::cursor::Cursor;
use crate::integer::parse_integer;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub range: TextRange,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub range: TextRange,
}

/// What follows the name of an op in generic form, without its attributes. `T` is what a type is read as.
pub struct GenericForm<'a, T> {
    pub operands: Vec<(Token<'a>, T)>,
    /// Just after the `)` of the operands.
    pub operands_end: TextSize,
    pub successors: Option<TextRange>,
    /// Where the contents of each region start.
    pub regions: Vec<TextSize>,
    pub results: Vec<T>,
}

impl Cursor<'_, '_> {
    /// The error for a next token that is not `what`.
    pub fn expected(&self, what: &str) -> ParseError {
        let message = match self.peek() {
            Some(token) => {
                format!("expected {what}, but found `{}`", token.text.escape_debug().to_string().replace("\\\"", "\""))
            }
            None => format!("expected {what} after this"),
        };
        ParseError { range: self.here(), message }
    }

    /// Takes a `loc(...)` if there is one.
    pub fn skip_location(&mut self) {
        if self.at_texts(&["loc", "("]) {
            self.take_attribute();
        }
    }
}

pub trait Parse<'t, 'a: 't>: Sized {
    type Error: From<ParseError>;

    fn cursor(&mut self) -> &mut Cursor<'t, 'a>;

    fn expect(&mut self, text: &str) -> Result<(), Self::Error> {
        let at = self.cursor();
        if at.accept(text) { Ok(()) } else { Err(at.expected(&format!("`{text}`")).into()) }
    }

    /// A token of this kind, which an error calls `what`.
    fn token(&mut self, kind: TokenKind, what: &str) -> Result<Token<'a>, Self::Error> {
        let at = self.cursor();
        at.eat(kind).ok_or_else(|| at.expected(what).into())
    }

    fn value_token(&mut self) -> Result<Token<'a>, Self::Error> {
        self.token(TokenKind::Value, "a `%value`")
    }

    fn integer(&mut self) -> Result<i64, Self::Error> {
        let sign = if self.cursor().accept("-") { -1 } else { 1 };
        let token = self.token(TokenKind::Integer, "an integer")?;
        let too_large = || ParseError { range: token.range, message: "this integer does not fit in 64 bits".into() };
        Ok(parse_integer(token.text).ok_or_else(too_large)?.wrapping_mul(sign))
    }

    fn type_range(&mut self) -> Result<TextRange, Self::Error> {
        let at = self.cursor();
        at.take_type().ok_or_else(|| at.expected("a type").into())
    }

    /// Takes a region, and gives the offset at which its contents start.
    fn region(&mut self) -> Result<TextSize, Self::Error> {
        let at = self.cursor();
        let start = at.here().end();
        // Braces around a half-typed op may look like a dictionary.
        let inside = at.group(TokenKind::RegionOpen).or_else(|| at.group(TokenKind::LBrace));
        inside.map(|_| start).ok_or_else(|| at.expected("a region, `{...}`").into())
    }

    /// Takes any `loc(...)`, after which nothing may be left.
    fn finish(&mut self) -> Result<(), Self::Error> {
        let at = self.cursor();
        at.skip_location();
        if at.is_done() { Ok(()) } else { Err(at.expected("the end of the op").into()) }
    }

    fn spanned<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Self::Error>,
    ) -> Result<Spanned<T>, Self::Error> {
        let start = self.cursor().here();
        let value = read(self)?;
        Ok(Spanned { value, range: start.cover(self.cursor().last()) })
    }

    /// One or more, with commas between them.
    fn separated<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, Self::Error>,
    ) -> Result<Vec<T>, Self::Error> {
        let mut items = vec![read(self)?];
        while self.cursor().eat(TokenKind::Comma).is_some() {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Any number, with commas between them, inside a pair of brackets such as `"[]"`.
    fn bracketed<T>(
        &mut self,
        brackets: &str,
        read: impl FnMut(&mut Self) -> Result<T, Self::Error>,
    ) -> Result<Vec<T>, Self::Error> {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        let items = if self.cursor().at_text(close) { Vec::new() } else { self.separated(read)? };
        let at = self.cursor();
        if at.accept(close) { Ok(items) } else { Err(at.expected(&format!("`,` or `{close}`")).into()) }
    }

    /// `(inputs) -> (results)` or `(inputs) -> result`
    fn function_type<T>(
        &mut self,
        input: impl FnMut(&mut Self) -> Result<T, Self::Error>,
        mut result: impl FnMut(&mut Self) -> Result<T, Self::Error>,
    ) -> Result<(Vec<T>, Vec<T>), Self::Error> {
        let inputs = self.bracketed("()", input)?;
        self.expect("->")?;
        let is_list = self.cursor().at(TokenKind::LParen);
        Ok((inputs, if is_list { self.bracketed("()", result)? } else { vec![result(self)?] }))
    }

    /// `(%a) [^next] <{properties}> ({regions}) {attributes} : (i32) -> i32`, up to the end of the op.
    fn generic_form<T>(
        &mut self,
        mut dictionary: impl FnMut(&mut Self) -> Result<(), Self::Error>,
        input: impl FnMut(&mut Self) -> Result<T, Self::Error>,
        result: impl FnMut(&mut Self) -> Result<T, Self::Error>,
    ) -> Result<GenericForm<'a, T>, Self::Error> {
        let values = self.bracketed("()", Self::value_token)?;
        let before_successors = *self.cursor();
        self.cursor().group(TokenKind::LBracket);
        let successors = self.cursor().range_since(before_successors);
        if self.cursor().accept("<") {
            dictionary(self)?;
            self.expect(">")?;
        }
        let has_regions = self.cursor().at(TokenKind::LParen);
        let regions = if has_regions { self.bracketed("()", Self::region)? } else { Vec::new() };
        if self.cursor().at_text("{") {
            dictionary(self)?;
        }
        self.expect(":")?;
        let Spanned { value: (inputs, results), range } = self.spanned(|it| it.function_type(input, result))?;
        self.finish()?;
        if inputs.len() != values.len() {
            let (values, inputs) = (count(values.len(), "operand"), count(inputs.len(), "type"));
            return Err(ParseError { range, message: format!("the op has {values}, but this lists {inputs}") }.into());
        }
        let (operands, operands_end) = (values.into_iter().zip(inputs).collect(), before_successors.last().end());
        Ok(GenericForm { operands, operands_end, successors, regions, results })
    }
}

impl<'t, 'a> Parse<'t, 'a> for Cursor<'t, 'a> {
    type Error = ParseError;

    fn cursor(&mut self) -> &mut Self {
        self
    }
}

/// `1 dimension`, `2 dimensions`, for messages.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts of operands, regions and results, or the error with the text that it is at.
    fn generic_form(text: &str) -> String {
        let tokens: Vec<_> = syntax::code_tokens(text).collect();
        let dictionary = |at: &mut Cursor<'_, '_>| at.skip().map(drop).ok_or_else(|| at.expected("a dictionary"));
        match Cursor::new(&tokens).generic_form(dictionary, Cursor::type_range, Cursor::type_range) {
            Ok(form) => format!("{} {} {}", form.operands.len(), form.regions.len(), form.results.len()),
            Err(error) => format!("{}: {}", &text[error.range], error.message),
        }
    }

    #[test]
    fn the_generic_form_says_what_it_lacks() {
        assert_eq!(generic_form("(%a) [^next] <{b}> ({}, {}) {c} : (i32) -> () loc(unknown)"), "1 2 0");
        assert_eq!(generic_form("(%a %b) : () -> ()"), "%b: expected `,` or `)`, but found `%b`");
        assert_eq!(generic_form("() : () ->"), "->: expected a type after this");
        assert_eq!(generic_form("(%a) : () -> i32"), "() -> i32: the op has 1 operand, but this lists 0 types");
    }
}
