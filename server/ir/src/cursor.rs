//! Steps through an op's tokens by brackets, types and attributes. Copy it to look ahead or to go back.

use syntax::TokenKind::{self, *};
use syntax::{TextRange, Token};

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'t, 'a> {
    rest: &'t [Token<'a>],
}

const CONTAINERS: [&str; 5] = ["memref", "tensor", "vector", "complex", "tuple"];

fn is_scalar_type(word: &str) -> bool {
    let sized =
        |prefix: &str| word.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    matches!(word, "index" | "none" | "bf16" | "tf32") || ["i", "f", "si", "ui"].into_iter().any(sized)
}

impl<'t, 'a> Cursor<'t, 'a> {
    /// The tokens must hold no trivia.
    pub fn new(tokens: &'t [Token<'a>]) -> Self {
        Self { rest: tokens }
    }

    pub fn rest(&self) -> &'t [Token<'a>] {
        self.rest
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.rest.first().copied()
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.rest.first().is_some_and(|token| token.kind == kind)
    }

    pub fn bump(&mut self) -> Option<Token<'a>> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(*first)
    }

    pub fn eat(&mut self, kind: TokenKind) -> Option<Token<'a>> {
        self.at(kind).then(|| self.bump())?
    }

    /// Takes a keyword or punctuation by its text.
    pub fn eat_text(&mut self, text: &str) -> Option<Token<'a>> {
        (self.peek()?.text == text).then(|| self.bump())?
    }

    /// The range of what was taken since `earlier`.
    pub fn range_since(&self, earlier: Self) -> Option<TextRange> {
        let taken = &earlier.rest[..earlier.rest.len() - self.rest.len()];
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
        for (index, token) in self.rest.iter().enumerate() {
            match token.kind {
                LParen | LBracket | LBrace | RegionOpen => brackets += 1,
                RParen | RBracket | RBrace | RegionClose => brackets = brackets.checked_sub(1)?,
                Less if brackets == 0 => angles += 1,
                Greater if brackets == 0 => angles -= 1,
                _ => {}
            }
            if brackets == 0 && angles == 0 {
                let inside = Self::new(&self.rest[1..index]);
                self.rest = &self.rest[index + 1..];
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
            let start = self.rest;
            self.peek()?;
            while !self.at(Comma) && self.skip().is_some() {}
            let part = Self::new(&start[..start.len() - self.rest.len()]);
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
        while let [
            Token { kind: Colon, .. },
            Token { kind: Colon, .. },
            nested @ Token { kind: Symbol, .. },
            rest @ ..,
        ] = self.rest
        {
            path.push(*nested);
            self.rest = rest;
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
