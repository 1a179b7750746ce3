//! Small changes of text that several rewrites make.

use itertools::Itertools;
use syntax::{TextRange, TextSize, Token};

/// `text`, which begins at `start`, after those of the edits that lie in it.
pub(super) fn spliced(text: &str, start: TextSize, edits: &[(TextRange, String)]) -> String {
    let (whole, mut text) = (TextRange::at(start, syntax::size(text.len())), text.to_owned());
    let inside = edits.iter().filter(|(range, _)| whole.contains_range(*range));
    for (range, new) in inside.sorted_by_key(|(range, _)| (range.start(), range.end())).rev() {
        text.replace_range(std::ops::Range::<usize>::from(*range - start), new);
    }
    text
}

/// The tokens must hold no trivia.
pub(super) fn on_one_line(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && tokens[index - 1].range.end() != token.range.start() {
            text.push(' ');
        }
        text += token.text;
    }
    text
}
