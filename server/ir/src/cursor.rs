//! Steps through an op's tokens by brackets, types and attributes. Copy it to look ahead or to go back.

use syntax::TokenKind::{self, *};
use syntax::{TextRange, Token};

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'t, 'a> {
    /// Those that were taken too.
    tokens: &'t [Token<'a>],
    next: usize,
}

/// The builtin types that take parameters in `<>`.
pub const CONTAINERS: [&str; 5] = ["memref", "tensor", "vector", "complex", "tuple"];

fn is_scalar_type(word: &str) -> bool {
    let sized =
        |prefix: &str| word.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    matches!(word, "index" | "none" | "bf16" | "tf32") || ["i", "f", "si", "ui"].into_iter().any(sized)
}

impl<'t, 'a> Cursor<'t, 'a> {
    /// The tokens must hold no trivia.
    pub fn new(tokens: &'t [Token<'a>]) -> Self {
        Self { tokens, next: 0 }
    }

    pub fn rest(&self) -> &'t [Token<'a>] {
        &self.tokens[self.next..]
    }

    /// The index of the next token among those that [`Self::new`] was given.
    pub fn position(&self) -> usize {
        self.next
    }

    pub fn is_done(&self) -> bool {
        self.next == self.tokens.len()
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.next).copied()
    }

    /// The range of the token that was taken last.
    pub fn last(&self) -> TextRange {
        self.next.checked_sub(1).map(|last| self.tokens[last].range).unwrap_or_default()
    }

    /// The range of the next token, or of the last one at the end.
    pub fn here(&self) -> TextRange {
        self.peek().map_or_else(|| self.last(), |token| token.range)
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.tokens.get(self.next).is_some_and(|token| token.kind == kind)
    }

    pub fn at_text(&self, text: &str) -> bool {
        self.tokens.get(self.next).is_some_and(|token| token.text == text)
    }

    /// Whether the next tokens have these texts.
    pub fn at_texts(&self, texts: &[&str]) -> bool {
        self.rest().iter().map(|token| token.text).take(texts.len()).eq(texts.iter().copied())
    }

    pub fn bump(&mut self) -> Option<Token<'a>> {
        self.peek().inspect(|_| self.next += 1)
    }

    pub fn eat(&mut self, kind: TokenKind) -> Option<Token<'a>> {
        self.at(kind).then(|| self.bump())?
    }

    /// Takes a keyword or punctuation by its text.
    pub fn eat_text(&mut self, text: &str) -> Option<Token<'a>> {
        self.at_text(text).then(|| self.bump())?
    }

    /// Like [`Self::eat_text`], and tells whether it was there.
    pub fn accept(&mut self, text: &str) -> bool {
        self.eat_text(text).is_some()
    }

    /// The range of what was taken since `earlier`.
    pub fn range_since(&self, earlier: Self) -> Option<TextRange> {
        let taken = &earlier.rest()[..earlier.rest().len() - self.rest().len()];
        Some(taken.first()?.range.cover(taken.last()?.range))
    }

    /// Runs `take`, and goes back if it fails. Gives the range of what it took.
    fn attempt(&mut self, take: impl FnOnce(&mut Self) -> Option<()>) -> Option<TextRange> {
        let mut ahead = *self;
        take(&mut ahead)?;
        ahead.range_since(std::mem::replace(self, ahead))
    }

    /// Takes a bracket that opens with `opener`, with all up to its closer, and gives a cursor over the inside.
    pub fn group(&mut self, opener: TokenKind) -> Option<Self> {
        if !self.at(opener) {
            return None;
        }
        // Only at the outermost level can `<` and `>` be told from comparisons by counting.
        let (mut brackets, mut angles) = (0_usize, 0_usize);
        for (index, token) in self.rest().iter().enumerate() {
            match token.kind {
                LParen | LBracket | LBrace | RegionOpen => brackets += 1,
                RParen | RBracket | RBrace | RegionClose => brackets = brackets.checked_sub(1)?,
                Less if brackets == 0 => angles += 1,
                Greater if brackets == 0 => angles -= 1,
                _ => {}
            }
            if brackets == 0 && angles == 0 {
                let inside = Self { tokens: &self.tokens[..self.next + index], next: self.next + 1 };
                self.next += index + 1;
                return Some(inside);
            }
        }
        None
    }

    /// Takes one token, or one whole bracket.
    pub fn skip(&mut self) -> Option<TextRange> {
        self.attempt(|at| {
            let kind = at.peek()?.kind;
            let is_group = matches!(kind, LParen | LBracket | LBrace | RegionOpen | Less) && at.group(kind).is_some();
            if is_group { Some(()) } else { at.bump().map(drop) }
        })
    }

    /// The parts between the commas that are in no bracket.
    pub fn split_commas(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let start = self.next;
            self.peek()?;
            while !self.at(Comma) && self.skip().is_some() {}
            let part = Self { tokens: &self.tokens[..self.next], next: start };
            self.bump();
            Some(part)
        })
    }

    /// The range of all that is left.
    pub fn range(&self) -> Option<TextRange> {
        Self::new(&[]).range_since(*self)
    }

    fn parameters(&mut self) -> Option<()> {
        if self.at(Less) { self.group(Less).map(drop) } else { Some(()) }
    }

    /// Takes one type.
    pub fn take_type(&mut self) -> Option<TextRange> {
        self.attempt(|at| {
            if at.group(LParen).is_some() {
                at.eat(Arrow)?;
                if at.group(LParen).is_some() {
                    return Some(());
                }
            }
            match at.bump()? {
                Token { kind: Type, .. } => at.parameters(),
                Token { kind: Ident, text, .. } if CONTAINERS.contains(&text) => at.group(Less).map(drop),
                Token { kind: Ident, text, .. } if is_scalar_type(text) => Some(()),
                _ => None,
            }
        })
    }

    /// Takes `(type, type)` or one type, as after a `->`.
    pub fn take_type_list(&mut self) -> Option<Vec<TextRange>> {
        match self.group(LParen) {
            Some(inside) => inside.split_commas().map(|mut part| part.take_type()).collect(),
            None => Some(vec![self.take_type()?]),
        }
    }

    /// Takes `(inputs) -> results`.
    pub fn take_function_type(&mut self) -> Option<(Vec<TextRange>, Vec<TextRange>)> {
        let mut ahead = *self;
        let inputs = ahead.at(LParen).then(|| ahead.take_type_list())??;
        ahead.eat(Arrow)?;
        let results = ahead.take_type_list()?;
        *self = ahead;
        Some((inputs, results))
    }

    /// Takes `@a` or `@a::@b`.
    pub fn take_symbol_reference(&mut self) -> Option<Vec<Token<'a>>> {
        let mut path = vec![self.eat(Symbol)?];
        while let [Token { kind: Colon, .. }, Token { kind: Colon, .. }, nested @ Token { kind: Symbol, .. }, ..] =
            self.rest()
        {
            path.push(*nested);
            self.next += 3;
        }
        Some(path)
    }

    /// Takes one attribute, without any `: type` after it.
    pub fn take_attribute(&mut self) -> Option<TextRange> {
        self.take_type().or_else(|| {
            self.attempt(|at| {
                at.eat_text("-");
                match at.peek()?.kind {
                    Integer | Float | String => at.bump().map(drop),
                    Symbol => at.take_symbol_reference().map(drop),
                    Attribute | Ident => {
                        match at.bump()?.text {
                            "loc" => at.group(LParen),
                            "distinct" => at.group(LBracket),
                            _ => None,
                        };
                        at.parameters()
                    }
                    opener @ (LBracket | LBrace | Less) => at.group(opener).map(drop),
                    _ => None,
                }
            })
        })
    }
}
