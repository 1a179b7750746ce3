//! The text that a tool reads, and the way back from its lines and columns.

use std::ops::Range;
use std::sync::LazyLock;

use lit::ANNOTATION_PREFIX;
use regex::Regex;
use syntax::{DEFAULT_MARKER, TextRange, TextSize, Token, TokenKind, Tree, tokenize};

/// What MLIR takes for its marker, or warns of as a near miss.
const MARKER_START: &str = "// ---";

/// `<stdin>:3:7` in a message, or `"<stdin>":3:7` in a location. Up to version 20, MLIR counts the lines of each piece
/// apart, and says where it starts.
static POSITION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?:^|")(?:within split at <stdin>:(\d+) offset |<stdin>|-)"?:(\d+):(\d+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The text of a piece, with the same offsets as in the document.
#[derive(Clone)]
pub(super) struct Piece {
    pub range: TextRange,
    pub text: String,
}

impl Piece {
    pub fn of(tree: &Tree, piece: &syntax::Item) -> Option<Self> {
        let range = piece.region(0).filter(|_| !piece.is_other_language())?.range();
        Some(Self::new(range, &tree.text(range)))
    }

    pub fn new(range: TextRange, text: &str) -> Self {
        let mut text = text.to_owned();
        if text.starts_with('\u{feff}') {
            text.replace_range(..3, "   ");
        }
        // MLIR counts only `\n` as the end of a line.
        if text.contains('\r') {
            text = text.replace("\r\n", " \n").replace('\r', "\n");
        }
        // Later versions complain of each annotation, even when they are not asked to verify them.
        if text.contains(MARKER_START) || text.contains(ANNOTATION_PREFIX) {
            let defused = |token: Token<'_>| match token.kind {
                TokenKind::Comment => {
                    token.text.replace(MARKER_START, "// ~~~").replace(ANNOTATION_PREFIX, "expected~")
                }
                _ => token.text.into(),
            };
            text = tokenize(&text, 0.into()).map(defused).collect();
        }
        Self { range, text }
    }

    /// Where the token at an offset of the text stands in the document.
    pub fn token_at(&self, offset: u32) -> TextRange {
        let token = self.text.get(offset as usize..).and_then(|rest| tokenize(rest, 0.into()).next());
        let length = token.filter(|token| !token.kind.is_trivia()).map_or(0.into(), |token| token.range.len());
        TextRange::at(self.range.start() + TextSize::new(offset), length)
    }

    pub fn has_locations(&self) -> bool {
        !lowering::locations::written_in(&self.text).is_empty()
    }

    /// MLIR then reports each op at its place in the text.
    pub fn without_locations(&self) -> Self {
        Self { text: String::from_utf8_lossy(&lowering::locations::hidden(&self.text)).into(), ..*self }
    }

    /// Whether a tool that splits its input would leave it whole.
    pub fn survives_splitting(&self) -> bool {
        !self.text.contains(MARKER_START)
    }
}

pub(super) struct Input {
    pub text: String,
    /// Where each piece stands in the text.
    parts: Vec<Range<usize>>,
    line_starts: Vec<usize>,
}

/// The index of a piece, and an offset in its text.
pub(super) type Place = (usize, u32);

impl Input {
    pub fn of<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Self {
        let (mut text, mut parts) = (String::new(), Vec::new());
        for piece in pieces {
            if !parts.is_empty() {
                text += &format!("\n{DEFAULT_MARKER}\n");
            }
            parts.push(text.len()..text.len() + piece.text.len());
            text += &piece.text;
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, parts, line_starts }
    }

    pub fn split_flag(&self) -> Option<&'static str> {
        (self.parts.len() > 1).then_some("--split-input-file")
    }

    /// The line, from 0, and the column in bytes, from 0, of the first position in `location` that is in this input.
    fn position(location: &str) -> Option<(usize, usize)> {
        let found = POSITION.captures(location)?;
        let number = |group| found.get(group).map_or(Some(1), |digits| digits.as_str().parse::<u32>().ok());
        let from_zero = |group| Some(number(group)?.checked_sub(1)? as usize);
        Some((from_zero(1)? + from_zero(2)?, from_zero(3).unwrap_or(0)))
    }

    pub fn line_at(&self, location: &str) -> Option<&str> {
        self.text[*self.line_starts.get(Self::position(location)?.0)?..].split('\n').next()
    }

    pub fn place(&self, location: &str) -> Option<Place> {
        let (line, column) = Self::position(location)?;
        let offset = self.line_starts.get(line)? + self.line_at(location)?.floor_char_boundary(column);
        // The end of a piece may be reported on the marker that follows it.
        let piece = self.parts.partition_point(|part| part.start <= offset).checked_sub(1)?;
        Some((piece, (offset.min(self.parts[piece].end) - self.parts[piece].start) as u32))
    }
}
