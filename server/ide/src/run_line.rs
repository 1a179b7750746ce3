//! Passes and their options in a `// RUN:` line, and in the header of a pass dump.

use lit::{Directive, PassPosition};
use ods::PassDef;
use syntax::{DUMP_HEADER, TextRange, TextSize, Tree, size};

use crate::point;

/// A RUN line is read from at most this far above the cursor.
const REACH: u32 = 16 << 10;

/// A word that stands where a pass or an option belongs. It may be empty.
pub(crate) struct PassWord<'a> {
    /// Without leading dashes.
    pub text: String,
    pub range: TextRange,
    /// The pass that it would be an option of.
    pub option_of: Option<&'a PassDef>,
}

pub(crate) type Find<'a, 'f> = dyn Fn(&str) -> Option<&'a PassDef> + 'f;

fn in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(in_word).len()..]
}

impl<'a> PassWord<'a> {
    pub fn at(tree: &Tree, offset: TextSize) -> Option<Self> {
        Self::among(tree, offset, &|name| ir::Language::of(tree).passes.get(name))
    }

    /// `find` gives the pass of a name.
    pub fn among(tree: &Tree, offset: TextSize, find: &Find<'a, '_>) -> Option<Self> {
        let (start, comment) = point::comment_at(tree, offset)?;
        let (left, right) = comment.split_at_checked((offset - start).into())?;
        let (typed, rest) = (last_word(left), right.split(|next| !in_word(next)).next()?);
        let before = &left[..left.len() - typed.len()];
        let option_of = if before.starts_with(DUMP_HEADER) {
            before.ends_with(['(', ' ']).then_some(None)?
        } else {
            Directive::of(&comment).filter(|directive| *directive == Directive::Run)?;
            option_of(tree, offset, find)?
        };
        let bare = typed.trim_start_matches('-');
        let range = TextRange::new(offset - size(bare.len()), offset + size(rest.len()));
        Some(Self { text: format!("{bare}{rest}"), range, option_of })
    }
}

/// The pass whose option ends at `offset` of a RUN line, `Some(None)` if a pass does, and `None` if neither.
fn option_of<'a>(tree: &Tree, offset: TextSize, find: &Find<'a, '_>) -> Option<Option<&'a PassDef>> {
    let above = tree.text(TextRange::new(offset.checked_sub(REACH.into()).unwrap_or_default(), offset));
    let line = lit::run_lines(&above).pop()?;
    match line.commands.last()?.pass_position(size(above.len()))? {
        PassPosition::Pass => Some(None),
        PassPosition::OptionOf(pass) => find(pass).map(Some),
    }
}
