//! The files that `split-file` makes of a text.

use syntax::{TextRange, TextSize, section_name, size};

#[derive(Debug, PartialEq, Eq)]
pub struct Section<'a> {
    pub name: &'a str,
    /// Without the line that names it.
    pub range: TextRange,
    pub lines_above: usize,
}

pub fn sections(text: &str) -> Vec<Section<'_>> {
    let (mut sections, mut end) = (Vec::<Section<'_>>::new(), TextSize::default());
    for (index, line) in text.split_inclusive('\n').enumerate() {
        end += size(line.len());
        match (section_name(line), sections.last_mut()) {
            (Some(name), _) => sections.push(Section { name, range: TextRange::empty(end), lines_above: index + 1 }),
            (None, Some(last)) => last.range = last.range.cover_offset(end),
            (None, None) => {}
        }
    }
    sections
}
