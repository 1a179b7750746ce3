//! Byte offsets as lines and columns. A line ends at LF, CRLF or CR, as in LSP.

use ropey::Rope;
use syntax::{TextRange, TextSize, size};
use tower_lsp_server::ls_types::{Position, Range};

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Characters,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Lines {
    rope: Rope,
    encoding: Encoding,
}

impl Lines {
    pub fn new(text: &str, encoding: Encoding) -> Self {
        Self { rope: Rope::from_str(text), encoding }
    }

    pub fn replace(&mut self, range: TextRange, text: &str) {
        let [start, end] = [range.start(), range.end()].map(|offset| self.rope.byte_to_char(offset.into()));
        self.rope.remove(start..end);
        self.rope.insert(start, text);
    }

    pub fn text(&self) -> String {
        self.rope.to_string()
    }

    /// False only if the text lacks the word. It makes no copy of the text.
    pub fn may_contain(&self, word: &str) -> bool {
        let may_start = |chunk: &str| word.char_indices().skip(1).any(|(at, _)| chunk.ends_with(&word[..at]));
        self.rope.chunks().any(|chunk| chunk.contains(word) || may_start(chunk))
    }

    /// The line break that the text uses.
    pub fn newline(&self) -> &'static str {
        let first = self.rope.line(0);
        let second_last = first.len_bytes().checked_sub(2).map(|at| first.byte(at));
        if second_last == Some(b'\r') { "\r\n" } else { "\n" }
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let offset = usize::from(offset).min(self.rope.len_bytes());
        let line = self.rope.byte_to_line(offset);
        let column = match self.encoding {
            Encoding::Utf8 => offset - self.rope.line_to_byte(line),
            Encoding::Characters => self.rope.byte_to_char(offset) - self.rope.line_to_char(line),
            Encoding::Utf16 => {
                let [start, end] = [self.rope.line_to_char(line), self.rope.byte_to_char(offset)];
                self.rope.char_to_utf16_cu(end) - self.rope.char_to_utf16_cu(start)
            }
        };
        Position::new(line as u32, column as u32)
    }

    /// Both from 1, as people count.
    pub fn line_and_column(&self, offset: TextSize) -> (u32, u32) {
        let Position { line, character } = self.position(offset);
        (line + 1, character + 1)
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    /// A position past the end of its line or of the text means that end. One inside a character means its start.
    pub fn offset(&self, position: Position) -> TextSize {
        let Some(line) = self.rope.get_line(position.line as usize) else { return size(self.rope.len_bytes()) };
        let ending = line.chars_at(line.len_chars()).reversed().take_while(|last| matches!(last, '\n' | '\r')).count();
        let (line, column) = (line.slice(..line.len_chars() - ending), position.character as usize);
        let characters = match self.encoding {
            Encoding::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Encoding::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
            Encoding::Characters => column.min(line.len_chars()),
        };
        size(self.rope.line_to_byte(position.line as usize) + line.char_to_byte(characters))
    }

    /// A line, counted from 0, without its line break.
    pub fn line(&self, line: u32) -> Option<TextRange> {
        self.rope.get_line(line as usize)?;
        Some(self.text_range(Range::new(Position::new(line, 0), Position::new(line, u32::MAX))))
    }

    /// The range, from the start of its first line to the end of its last.
    pub fn whole_lines(&self, range: TextRange) -> TextRange {
        let Range { start, end } = self.range(range);
        self.text_range(Range::new(Position::new(start.line, 0), Position::new(end.line, u32::MAX)))
    }

    pub fn text_range(&self, range: Range) -> TextRange {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        TextRange::new(start.min(end), start.max(end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lsp_line_breaks_end_a_line() {
        let text = "a\u{b}\u{c}\u{85}\u{2028}b\rc\r\nd\ne";
        assert_eq!(Lines::new(text, Encoding::Utf16).position(size(text.len())), Position::new(3, 1));
    }

    #[test]
    fn a_word_is_found_wherever_the_rope_is_cut() {
        let padding = "x".repeat(2500);
        assert!(!Lines::new(&padding, Encoding::Utf8).may_contain("RUN:"));
        for at in 0..padding.len() {
            let text = [&padding[..at], "RUN:", &padding[at..]].concat();
            assert!(Lines::new(&text, Encoding::Utf8).may_contain("RUN:"), "{at}");
        }
    }

    #[test]
    fn columns_count_in_the_encoding_and_stop_at_the_line_end() {
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Characters, 2)] {
            let lines = Lines::new("\né🙂x\r\ny", encoding);
            assert_eq!(lines.position(size(7)), Position::new(1, column));
            assert_eq!(lines.offset(Position::new(1, column)), size(7));
            assert_eq!(lines.offset(Position::new(1, 99)), size(8));
            assert_eq!(lines.offset(Position::new(9, 0)), size(11));
        }
    }
}
