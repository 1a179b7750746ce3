//! Text to nodes. Every loop consumes a token, and every decision looks only a few tokens ahead, which is what lets
//! [`crate::reparse`] parse a small window alone.

mod boundaries;
mod brackets;
mod helpers;
mod scanner;
mod stray_lines;
mod window;

use std::sync::Arc;

use self::boundaries::{Braces, Position};
use self::brackets::Brackets;
use self::helpers::Helpers;
use self::scanner::{Lexeme, Scanner};
pub(crate) use self::window::Omitted;
use crate::lexer::TokenKind::{self, *};
use crate::name::{Name, Namespace};
use crate::node::{Head, ItemKind, Node, Opener, Slot, Span, SyntaxError};
use crate::siblings::Siblings;
use crate::splitting::Splitting;

/// Regions nested deeper than this are left as text and reported.
pub const MAX_DEPTH: u32 = 20_000;

/// The op names that structure alone cannot tell from keywords.
pub trait Vocabulary: std::any::Any + Sync {
    /// Whether an op is written like this, with its dialect or, where a region allows that, without.
    fn is_op(&self, name: &str) -> bool;
    fn is_terminator(&self, name: &str) -> bool;
    fn is_function(&self, name: &str) -> bool;
    /// Whether the name alone may be a whole op.
    fn stands_alone(&self, name: &str) -> bool;
    /// Whether the op's syntax has this keyword. `None` if its definition doesn't tell.
    fn has_keyword(&self, op: &str, word: &str) -> Option<bool>;
    /// Whether the op's braces hold only attributes or ops that [`Self::is_op`] knows, and no syntax of its own.
    fn knows_braces(&self, op: &str) -> bool {
        self.is_op(op)
    }
    /// Whether the word names an op of a dialect that some op of a project makes the default in its regions.
    fn is_projects_bare_op(&self, _word: &str) -> bool {
        false
    }
    /// Whether the op's format spells out this word.
    fn has_literal(&self, _op: &str, _word: &str) -> bool {
        false
    }
}

#[derive(Clone)]
pub(crate) struct Grammar {
    pub vocabulary: &'static dyn Vocabulary,
    pub splitting: Splitting,
}

/// How a piece is read. Indentation decides where a region ends only if the piece's braces don't balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    pub balance_sign: i32,
    pub in_dump: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At the region's `}`, which is not consumed.
    Closed,
    /// At text that belongs to an enclosing region, or at the next piece.
    Unclosed,
    EndOfText,
}

pub(crate) struct Parser<'a> {
    scanner: Scanner<'a>,
    vocabulary: &'static dyn Vocabulary,
    mode: Mode,
    omitted: Omitted,
    helpers: Helpers,
    finished: Vec<Arc<Node>>,
}

/// An item whose tokens are being read.
struct Draft {
    head: Head,
    /// The own text before the last region.
    text: std::string::String,
    /// Where in the input the own text goes on.
    resume: usize,
    regions: Vec<Slot>,
    /// Empty if it has none. With a node, this is only a placeholder for that node's bulk.
    bulk: (Span, Option<Arc<Node>>),
}

impl Draft {
    fn span(&self, lexeme: Lexeme) -> Span {
        let own = |at: usize| (self.text.len() + at - self.resume) as u32;
        Span { start: own(lexeme.start), end: own(lexeme.end) }
    }

    fn fail(&mut self, error: SyntaxError, span: Span) {
        self.head.error.get_or_insert((error, span));
    }
}

pub(crate) const PIECE: Opener =
    Opener { indent: None, is_function: false, depth: 0, allows_any_op: false, may_be_list: false };

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, grammar: &'a Grammar, mode: Mode, starts_line: bool) -> Self {
        Self {
            scanner: Scanner::new(text, &grammar.splitting, starts_line),
            vocabulary: grammar.vocabulary,
            mode,
            omitted: Omitted::default(),
            helpers: Helpers::default(),
            finished: Vec::new(),
        }
    }

    pub fn pieces(text: &str, grammar: &Grammar) -> Vec<Arc<Node>> {
        Self::pieces_with_helpers(text, grammar, Helpers::count_for(text))
    }

    pub fn pieces_with_helpers(text: &str, grammar: &Grammar, count: usize) -> Vec<Arc<Node>> {
        std::thread::scope(|threads| {
            let mut parser = Parser::new(text, grammar, Mode { balance_sign: 0, in_dump: false }, true);
            parser.helpers = Helpers::start(count, threads, text, grammar);
            let mut pieces = vec![parser.piece(true)];
            while parser.scanner.at_marker() {
                pieces.push(parser.piece(false));
            }
            pieces
        })
    }

    fn piece(&mut self, is_first: bool) -> Arc<Node> {
        let mut draft = self.draft(ItemKind::Piece);
        draft.head.start = 0;
        draft.head.indent = None;
        self.mode = Mode { balance_sign: 0, in_dump: !is_first && self.scanner.at_dump_header() };
        let is_other_language = !is_first && self.scanner.at_other_language();
        if !is_first {
            self.scanner.bump();
        }
        draft.text = self.scanner.text[draft.resume..self.scanner.consumed].into();
        if is_other_language {
            let slot = Slot { at: draft.text.len() as u32, closed: true, opener: None, items: self.section_lines() };
            return Node::new(draft.head, draft.text.into(), Box::new([slot]));
        }
        let start = self.scanner.clone();
        let mut items = self.siblings(PIECE).0;
        // Log lines may come before a dump's first header.
        let in_dump = self.mode.in_dump || is_first && self.scanner.at_dump_header();
        if in_dump != self.mode.in_dump {
            (self.scanner, self.mode.in_dump) = (start.clone(), true);
            items = self.siblings(PIECE).0;
        }
        if items.totals().balance != 0 && items.totals().disputed > 0 {
            (self.scanner, self.mode.balance_sign) = (start, items.totals().balance.signum());
            items = self.siblings(PIECE).0;
        }
        draft.head.in_dump = in_dump;
        let slot = Slot { at: draft.text.len() as u32, closed: true, opener: Some(PIECE), items };
        Node::new(draft.head, draft.text.into(), Box::new([slot]))
    }

    fn section_lines(&mut self) -> Arc<Siblings> {
        while !self.scanner.at(Whitespace) && !self.scanner.at_section() {
            let draft = self.draft(ItemKind::Log);
            self.scanner.take_line();
            self.finish(draft);
        }
        self.space(false);
        Siblings::new(self.finished.drain(..))
    }

    fn siblings(&mut self, opener: Opener) -> (Arc<Siblings>, Stop) {
        let first = self.finished.len();
        let stop = self.items(opener);
        (Siblings::new(self.finished.drain(first..)), stop)
    }

    fn items(&mut self, opener: Opener) -> Stop {
        let (long_from, mut previous_indent) = (self.scanner.consumed + helpers::LONG_BYTES, None);
        loop {
            let start = self.scanner.next.start;
            if let Some(stop) = self.next_item(opener, &mut previous_indent) {
                return stop;
            }
            if self.scanner.consumed >= long_from {
                self.get_help(start, opener, &mut previous_indent);
            }
        }
    }

    /// Adds an item, unless the list ends here.
    #[inline]
    fn next_item(&mut self, opener: Opener, previous_indent: &mut Option<u16>) -> Option<Stop> {
        let Some(next) = self.scanner.peek() else {
            self.space(false);
            return Some(if self.scanner.at_marker() { Stop::Unclosed } else { Stop::EndOfText });
        };
        let verdict = self.indentation_verdict(next, opener, *previous_indent);
        let obeyed =
            verdict != 0 && verdict == self.mode.balance_sign && (next.indent.is_some() || self.goes_on(opener));
        if obeyed && verdict > 0 {
            return Some(Stop::Unclosed);
        }
        if next.kind == RBrace && opener.depth > 0 && !obeyed {
            self.space(verdict != 0);
            return Some(Stop::Closed);
        }
        let mut draft = self.item(next, opener);
        // With no white space before such a brace, there is no other item to note the dispute.
        let brace = self.scanner.peek().filter(|after| after.kind == RBrace && after.indent.is_none());
        let is_before_dispute = brace.is_some_and(|it| self.indentation_verdict(it, opener, draft.head.indent) != 0);
        draft.head.disputed |= verdict != 0 || is_before_dispute;
        draft.head.looks_past_region = is_before_dispute && self.mode.balance_sign < 0 && !self.goes_on(opener);
        *previous_indent = draft.head.indent;
        self.finish(draft);
        None
    }

    /// 1 if indentation says that the region ended before `next`, -1 if it says that this `}` is too early, else 0.
    fn indentation_verdict(&self, next: Lexeme, opener: Opener, previous: Option<u16>) -> i32 {
        let Some(outer) = opener.indent else { return 0 };
        let Some(indent) = next.indent else {
            // A region that has lines of its own usually ends on one too.
            return -i32::from(next.kind == RBrace && previous.is_some_and(|previous| previous > outer));
        };
        match next.kind {
            RBrace if indent < outer => 1,
            RBrace if indent > outer && previous.is_some_and(|previous| previous >= indent) => -1,
            RBrace | Block => 0,
            _ if indent > outer => 0,
            _ if stray_lines::starts(&self.scanner, !opener.allows_any_op, self.vocabulary) => 0,
            // The body of a module at the left margin is often not indented.
            _ => i32::from(
                outer > 0
                    || previous.is_some_and(|previous| previous > outer)
                    || opener.is_function && self.vocabulary.is_function(self.scanner.slice(next)),
            ),
        }
    }

    /// At a `}` in the middle of a line, whether the next line's indentation says that the region goes on.
    fn goes_on(&self, opener: Opener) -> bool {
        let mut ahead = self.scanner.after_next();
        while ahead.peek().is_some_and(|next| next.indent.is_none() && !matches!(next.kind, LBrace | RBrace)) {
            ahead.bump();
        }
        let Some(next) = ahead.peek() else { return false };
        next.indent > opener.indent || next.indent == opener.indent && matches!(next.kind, RBrace | Block)
    }

    fn draft(&self, kind: ItemKind) -> Draft {
        let (next, resume) = (self.scanner.next, self.scanner.consumed);
        let head = Head {
            kind,
            indent: next.indent,
            start: (next.start - resume) as u32,
            name: Span::default(),
            symbol: Span::default(),
            error: None,
            in_dump: false,
            balance: 0,
            disputed: false,
            looks_past_region: false,
            mentions: [0; 2],
            bulk: Default::default(),
        };
        Draft { head, text: std::string::String::new(), resume, regions: Vec::new(), bulk: Default::default() }
    }

    fn finish(&mut self, draft: Draft) {
        let rest = &self.scanner.text[draft.resume..self.scanner.consumed];
        if !draft.bulk.0.is_empty() && draft.regions.is_empty() {
            return self.finished.push(Node::with_bulk(draft.head, rest, draft.bulk.0, draft.bulk.1));
        }
        self.omitted.is_missed |= draft.bulk.1.is_some();
        let text = if draft.text.is_empty() { rest.into() } else { (draft.text + rest).into() };
        self.finished.push(Node::new(draft.head, text, draft.regions.into()));
    }

    fn space(&mut self, disputed: bool) {
        let mut draft = self.draft(ItemKind::Space);
        (draft.head.disputed, draft.head.indent) = (disputed, None);
        if self.scanner.take_trivia() {
            self.finish(draft);
        }
    }

    fn item(&mut self, first: Lexeme, opener: Opener) -> Draft {
        let top_level = opener.depth == 0;
        let mut draft = self.draft(ItemKind::Op);
        let span = draft.span(first);
        if top_level && self.mode.in_dump && boundaries::is_log_line(&self.scanner, self.vocabulary) {
            draft.head.kind = ItemKind::Log;
            self.scanner.take_line_up_to_marker();
            return draft;
        }
        if stray_lines::starts(&self.scanner, !opener.allows_any_op, self.vocabulary) {
            return self.stray_line(draft);
        }
        match first.kind {
            RBrace => {
                draft.head.kind = ItemKind::StrayBrace;
                draft.fail(SyntaxError::UnmatchedCloser, span);
                self.bump(&mut draft);
                return draft;
            }
            MetadataOpen => {
                draft.head.kind = ItemKind::Metadata;
                while self.scanner.peek().is_some() {
                    let last = self.bump(&mut draft);
                    if last.kind == MetadataClose {
                        if draft.head.balance == 0 && draft.head.mentions == [0; 2] {
                            self.take_for_bulk(&mut draft, first.end..last.start);
                        }
                        return draft;
                    }
                }
                draft.fail(SyntaxError::UnclosedBracket, span);
                return draft;
            }
            Block => {
                (draft.head.kind, draft.head.name) = (ItemKind::Label, span);
                self.bump(&mut draft);
            }
            Attribute | Type if boundaries::starts_alias(&self.scanner) => {
                (draft.head.kind, draft.head.name) = (ItemKind::Alias, span);
                self.bump(&mut draft);
            }
            // The entries of a list stay one item without a name.
            _ if opener.may_be_list && boundaries::starts_list_entry(&self.scanner) => {}
            _ => self.results_and_name(&mut draft, first),
        }
        self.rest_of_item(&mut draft, opener);
        draft
    }

    /// Its braces count in the balance, which must not depend on how the text is read.
    fn stray_line(&mut self, mut draft: Draft) -> Draft {
        let mut line = self.bump(&mut draft);
        while self.scanner.peek().is_some_and(|next| next.indent.is_none()) {
            line.end = self.bump(&mut draft).end;
        }
        (draft.head.kind, draft.head.mentions) = (ItemKind::Log, [0; 2]);
        draft.fail(SyntaxError::StrayLine, draft.span(line));
        draft
    }

    /// `%a, %b:2 = dialect.op`
    fn results_and_name(&mut self, draft: &mut Draft, first: Lexeme) {
        let mut last = first;
        let mut may_have_name = true;
        if first.kind == Value {
            self.bump(draft);
            may_have_name = false;
            while let Some(next) = self.scanner.peek() {
                let fits = match next.kind {
                    Comma | Equal => matches!(last.kind, Value | Integer),
                    Colon => last.kind == Value,
                    Integer => last.kind == Colon,
                    Value => last.kind == Comma,
                    _ => false,
                };
                if !fits {
                    break;
                }
                last = self.bump(draft);
                may_have_name = last.kind == Equal;
            }
        }
        match self.scanner.peek() {
            Some(name) if may_have_name && matches!(name.kind, Ident | String) => {
                draft.head.name = draft.span(name);
                self.bump(draft);
            }
            Some(quote) if quote.kind == UnterminatedString => {}
            _ => {
                draft.fail(SyntaxError::ExpectedOp, draft.span(last));
            }
        }
    }

    fn rest_of_item(&mut self, draft: &mut Draft, opener: Opener) {
        let input = self.scanner.text;
        let name = &input[draft.resume..][draft.head.name.bytes()];
        let kind = draft.head.kind;
        let (mut brackets, mut after_colon) = (Brackets::default(), false);
        let name_end = self.scanner.consumed;
        while let Some(next) = self.scanner.peek() {
            if self.scanner.consumed > draft.resume || !draft.regions.is_empty() {
                let position = Position {
                    kind,
                    name,
                    allows_any_op: opener.allows_any_op,
                    indent: draft.head.indent,
                    innermost: brackets.innermost(),
                    is_generic: name.starts_with('"'),
                    after_name: self.scanner.consumed == name_end,
                    after_colon,
                    after_region: self.scanner.previous.kind == RBrace
                        && draft.resume + 1 == self.scanner.consumed
                        && !draft.regions.is_empty(),
                    top_level: opener.depth == 0,
                    in_dump: self.mode.in_dump,
                };
                let closes_region = next.kind == RBrace && !brackets.has(LBrace);
                if closes_region || boundaries::ends_item(&self.scanner, &position, self.vocabulary) {
                    break;
                }
            }
            let previous = self.scanner.previous;
            let span = draft.span(next);
            self.bump(draft);
            let is_generic = name.starts_with('"');
            let may_open_region = next.kind == LBrace && kind == ItemKind::Op;
            let is_blocked = may_open_region && !is_generic && !brackets.allow_region(false);
            let is_forced = is_blocked && boundaries::starts_ops(&self.scanner, self.vocabulary);
            if is_forced {
                brackets.unclosed().into_iter().for_each(|span| draft.fail(SyntaxError::UnclosedBracket, span));
                brackets = Brackets::default();
            }
            match next.kind {
                LBrace if may_open_region && brackets.allow_region(is_generic) => {
                    let keeps_dialect = is_generic || !name.contains('.') && name != "module";
                    // Where any word may be an op, `constant` need not be the one that we know.
                    let is_unknown =
                        !is_generic && (!self.vocabulary.knows_braces(name) || keeps_dialect && opener.allows_any_op);
                    let inner = Opener {
                        allows_any_op: if keeps_dialect { opener.allows_any_op } else { is_unknown },
                        may_be_list: is_unknown && (opener.allows_any_op || !keeps_dialect),
                        indent: draft.head.indent,
                        is_function: self.vocabulary.is_function(name),
                        depth: opener.depth + 1,
                    };
                    match self.region(draft, inner, previous, span, is_forced) {
                        None => brackets.open(LBrace, span),
                        Some(Stop::Closed) => {}
                        Some(_) => return,
                    }
                }
                // `%a < %b` and `%a <= %b` compare.
                Less if previous.kind == Value && input[next.end..].starts_with([' ', '=']) => {}
                LBracket if previous.kind == Less => {
                    brackets.open(LBracket, span);
                    let end = crate::bulk::list_end(input.as_bytes(), next.end);
                    if let Some(end) = end.filter(|end| self.take_for_bulk(draft, next.end..*end)) {
                        self.scanner.take_up_to(end);
                    }
                }
                String if previous.kind == Less => _ = self.take_for_bulk(draft, next.start + 1..next.end - 1),
                LParen | LBracket | LBrace | Less => brackets.open(next.kind, span),
                RParen | RBracket | RBrace | Greater => {
                    if let Err((error, place)) = brackets.close(next.kind, span) {
                        draft.fail(error, place);
                    }
                }
                Colon if kind == ItemKind::Label && brackets.innermost().is_none() => return,
                Colon => after_colon |= brackets.innermost().is_none(),
                UnterminatedString => {
                    draft.fail(SyntaxError::UnterminatedString, span);
                    // Whatever would have closed them was swallowed by the string.
                    brackets = Brackets::default();
                }
                Symbol if draft.head.symbol.is_empty() && kind == ItemKind::Op && !name.starts_with('"') => {
                    draft.head.symbol = span;
                }
                Ident | String
                    if kind == ItemKind::Op
                        && brackets.in_own_dictionary()
                        && self.scanner.slice(next).trim_matches('"') == "sym_name" =>
                {
                    self.symbol_name(draft)
                }
                _ => {}
            }
        }
        if let Some(span) = brackets.unclosed() {
            draft.fail(SyntaxError::UnclosedBracket, span);
        } else if kind == ItemKind::Label {
            draft.fail(SyntaxError::UnfinishedLabel, draft.head.name);
        }
    }

    /// The `= "name"` after `sym_name`.
    fn symbol_name(&mut self, draft: &mut Draft) {
        let mut ahead = self.scanner.clone();
        if ahead.eat(Equal) && ahead.at(String) {
            draft.head.symbol = draft.span(ahead.next);
            draft.head.mentions[0] |= Name::new(Namespace::Symbol, crate::lexer::unquote(ahead.current())).bits();
        }
    }

    /// Parses what follows a `{` if it is a region.
    fn region(
        &mut self,
        draft: &mut Draft,
        opener: Opener,
        before_brace: Lexeme,
        brace: Span,
        is_forced: bool,
    ) -> Option<Stop> {
        let content = self.scanner.consumed;
        let hole = self.omitted.regions.front().filter(|(at, _)| *at == content);
        let reused = hole.filter(|(_, slot)| slot.opener == Some(opener)).map(|(_, slot)| slot.items.clone());
        let braces = match reused {
            Some(_) => Braces::Region,
            None => boundaries::classify_braces(self.scanner.clone(), opener.may_be_list, self.vocabulary),
        };
        let introduces_dictionary = before_brace.kind == Equal || self.scanner.slice(before_brace) == "attributes";
        if braces == Braces::Dictionary || braces == Braces::Either && introduces_dictionary {
            return None;
        }
        if opener.depth > MAX_DEPTH {
            draft.fail(SyntaxError::TooDeep, brace);
            return Some(self.skip_braces(draft));
        }
        draft.text.push_str(&self.scanner.text[draft.resume..content]);
        let (items, stop) = match reused {
            Some(items) => {
                self.omitted.regions.pop_front();
                (items, Stop::Closed)
            }
            None => crate::descend(|| self.siblings(opener)),
        };
        let closed = stop == Stop::Closed;
        // After an unclosed bracket it took the contents to tell that this is a region.
        let opener = (closed && braces == Braces::Region && !is_forced).then_some(opener);
        draft.regions.push(Slot { at: draft.text.len() as u32, closed, opener, items });
        draft.resume = self.scanner.consumed;
        if closed {
            self.bump(draft);
        } else {
            // This outranks an earlier error, since it decides how the text below is read.
            draft.head.error = Some((SyntaxError::UnclosedRegion, brace));
            draft.head.disputed |= self.scanner.peek().is_some();
        }
        Some(stop)
    }

    fn skip_braces(&mut self, draft: &mut Draft) -> Stop {
        let outside = draft.head.balance - 1;
        while draft.head.balance > outside && self.scanner.peek().is_some() {
            self.bump(draft);
        }
        Stop::Closed
    }

    #[inline]
    fn bump(&mut self, draft: &mut Draft) -> Lexeme {
        let lexeme = self.scanner.bump();
        match lexeme.kind {
            TokenKind::LBrace => draft.head.balance += 1,
            TokenKind::RBrace => draft.head.balance -= 1,
            Value | Block | Symbol | Attribute | Type => {
                if let Some(name) = Name::of(lexeme.kind, self.scanner.slice(lexeme)) {
                    draft.head.mentions[usize::from(name.namespace.is_local())] |= name.bits();
                }
            }
            _ => {}
        }
        lexeme
    }
}
