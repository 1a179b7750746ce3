//! MLIR text that knows where each part of it stands in the user's file.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use mlir::{Listing, Module, Op, Position};
use rewrite::{Edit, MappedText};
use syntax::{Splitting, Tree};
use text_size::{TextLen, TextRange, TextSize};

use crate::places::Places;
use crate::{Refusal, Stage, StageLanguage, locations};

/// The user's text, or a rewrite of it.
#[derive(Clone)]
pub(crate) struct Source {
    /// Its source is the user's text.
    mapped: MappedText,
    line_starts: Vec<TextSize>,
    document: Rc<Document>,
    keeps_locations: bool,
}

/// What all pieces and rewrites of the user's text share.
struct Document {
    text: String,
    language: &'static ir::Language,
    /// What its RUN lines say. A later piece no longer has them.
    splitting: Splitting,
    tree: OnceCell<Tree>,
}

impl Document {
    fn parse(&self, text: &str) -> Tree {
        Tree::parse_split(text, self.language, self.splitting.clone())
    }
}

impl Source {
    pub(crate) fn new(text: &str, language: &'static ir::Language) -> Self {
        let (body, mut mapped) = (text.trim_start_matches('\u{feff}'), MappedText::default());
        mapped.copy(body, text.text_len() - body.text_len());
        let document = Rc::new(Document {
            text: text.to_owned(),
            language,
            splitting: lit::splitting(body),
            tree: OnceCell::new(),
        });
        Self { line_starts: line_starts(body), mapped, document, keeps_locations: false }
    }

    /// Another text whose source is the user's.
    pub(crate) fn with_text(&self, mapped: MappedText) -> Self {
        Self { line_starts: line_starts(&mapped.text), mapped, document: self.document.clone(), ..*self }
    }

    /// A text that was made from this one.
    pub(crate) fn derive(&self, rewritten: &MappedText) -> Self {
        self.with_text(rewritten.through(&self.mapped))
    }

    /// Applies edits, and keeps the comments in what they replace. `tree` is that of this text.
    pub(crate) fn edit(&self, tree: &Tree, mut edits: Vec<Edit>) -> Self {
        rewrite::keep_comments(tree, &mut edits);
        self.derive(&rewrite::apply(self.text(), edits))
    }

    pub(crate) fn slice(&self, range: TextRange) -> Self {
        let mut part = MappedText::default();
        part.copy(&self.text()[range], range.start());
        self.derive(&part)
    }

    /// The same text, whose rewrites and modules carry the user's locations in place of positions.
    pub(crate) fn keeping_locations(&self) -> Self {
        Self { keeps_locations: true, ..self.clone() }
    }

    /// The same text, whose modules carry positions.
    pub(crate) fn with_positions(self) -> Self {
        Self { keeps_locations: false, ..self }
    }

    pub(crate) fn places(&self) -> Places<'_> {
        Places::new(self)
    }

    /// Where locations are kept, gives them to the ops that rewrites have written.
    fn located(&self) -> Cow<'_, Self> {
        if !self.keeps_locations || self.mapped.is_all_copied() {
            return Cow::Borrowed(self);
        }
        let user_tree = self.document.tree.get_or_init(|| self.document.parse(self.user_text()));
        let origin = |range: TextRange| self.user_range(range).filter(|_| !self.mapped.is_copied(range.start()));
        let tree = self.tree();
        Cow::Owned(self.edit(&tree, locations::inherited(&tree, user_tree, origin)))
    }

    pub(crate) fn text(&self) -> &str {
        &self.mapped.text
    }

    /// Parses the text with our own front end.
    pub(crate) fn tree(&self) -> Tree {
        self.document.parse(self.text())
    }

    /// The text that [`Self::user_range`] leads back to.
    pub(crate) fn user_text(&self) -> &str {
        &self.document.text
    }

    /// Where a range of this text stands in the user's.
    pub(crate) fn user_range(&self, range: TextRange) -> Option<TextRange> {
        self.mapped.origin_of(range)
    }

    /// The token of the user's text that a position of MLIR's leads back to.
    pub(crate) fn range_of(&self, position: Option<Position>) -> Option<TextRange> {
        let Position { line, column } = position?;
        let start = usize::from(*self.line_starts.get(line as usize - 1)?) + column.saturating_sub(1) as usize;
        self.user_range(byte_range(start, start + token_length(self.text().get(start..)?)))
    }

    /// The name that the user wrote for the op that `op` comes from.
    pub(crate) fn user_name<'a>(&'a self, op: Op<'a>) -> &'a str {
        let name = |range: TextRange| {
            let text = &self.user_text()[range];
            let text = if text.starts_with('%') { text.split_once('=')?.1.trim_start() } else { text };
            Some(text[..token_length(text)].trim_matches('"')).filter(|name| name.contains('.'))
        };
        self.range_of(op.position()).and_then(name).unwrap_or(op.name())
    }

    /// Parses and verifies the text. Any positions in the module are positions of this text.
    pub(crate) fn parse(&self) -> Result<Module, Refusal> {
        let module = match self.keeps_locations {
            true => Module::parse_keeping_locations(self.located().text()),
            false => Module::parse(locations::hidden(self.text())),
        };
        module.map_err(|error| Refusal::invalid(error.message, self.range_of(error.position)))
    }

    /// That of `op`, or of the nearest op around it that has one in the user's text.
    pub(crate) fn nearest_range(&self, op: Op<'_>) -> Option<TextRange> {
        [op].into_iter().chain(op.ancestors()).find_map(|op| self.range_of(op.position()))
    }

    pub(crate) fn refuse(&self, op: Op<'_>, message: impl Into<String>) -> Refusal {
        Refusal::unsupported(message, self.nearest_range(op))
    }

    /// A refusal for a step of MLIR's that failed on valid text.
    pub(crate) fn failure(&self, step: &str, error: &mlir::Error) -> Refusal {
        let message = error.message.lines().next().unwrap_or_default();
        Refusal::unsupported(format!("{step} failed: {message}"), self.range_of(error.position))
    }

    /// This text as a stage.
    pub(crate) fn stage(&self, name: &str) -> Stage {
        let source = self.located();
        let origin = |(line, &start): (&str, &TextSize)| {
            let code = line.trim();
            let start = start + (line.text_len() - line.trim_start().text_len());
            source.user_range(TextRange::at(start, code.text_len())).filter(|_| !code.is_empty())
        };
        Stage::new(
            name,
            StageLanguage::Mlir,
            source.text().to_owned(),
            source.text().split('\n').zip(&source.line_starts).map(origin),
        )
    }

    /// IR that comes from this text, as a stage.
    pub(crate) fn listed_stage(&self, name: &str, language: StageLanguage, listing: Listing) -> Stage {
        Stage::new(name, language, listing.text, listing.positions.into_iter().map(|position| self.range_of(position)))
    }
}

/// As MLIR counts them, for which only a line feed ends a line.
fn line_starts(text: &str) -> Vec<TextSize> {
    let later_lines = text.match_indices('\n').map(|(offset, _)| syntax::size(offset + 1));
    [0.into()].into_iter().chain(later_lines).collect()
}

fn byte_range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}

fn token_length(text: &str) -> usize {
    let token = syntax::tokenize(text, 0.into()).next();
    token.filter(|token| !token.kind.is_trivia()).map_or(0, |token| token.text.len())
}
