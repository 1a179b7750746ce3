//! Small changes and pieces of text that several rewrites make.

use itertools::Itertools;
use syntax::{TextRange, TextSize, Token};

use crate::mapping::Mapping;
use crate::model::Loop;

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

/// An entry of `loop_nest`.
pub(super) fn level(level: &Loop) -> String {
    let unroll = level.unroll.as_ref().map_or(String::new(), |unroll| format!(", unroll = {}", unroll.value));
    format!("{{name = \"{}\", iter = #sair.mapping_expr<{}>{unroll}}}", level.name.value, level.iter.value)
}

/// A layout whose inputs are the loops of these names.
pub(super) fn named_mapping<'a>(loops: impl IntoIterator<Item = &'a String>, mapping: &Mapping) -> String {
    let inputs = loops.into_iter().enumerate().map(|(input, name)| format!("d{input}:\"{name}\"")).join(", ");
    format!("#sair.named_mapping<[{inputs}] -> {mapping}>")
}

/// What follows a new attribute: a comma before further ones, or the end of the dictionary on a line of its own.
pub(super) fn closing(after: &str, indent: &str) -> String {
    if after.starts_with(',') { format!(",\n{indent}  ") } else { format!("\n{indent}{after}") }
}
