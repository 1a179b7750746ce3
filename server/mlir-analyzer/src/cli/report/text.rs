//! Diagnostics with the source line and carets.

use analysis::Diagnostic;
use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstream::adapter::strip_str;
use itertools::Itertools;
use rules::Severity;
use syntax::{TextRange, size};

use crate::cli::files::Input;
use crate::lines::Lines;

/// How much of a very long line the renderer gets on each side of a range. It shows less than that.
const MARGIN_BYTES: usize = 500;

pub fn diagnostic(input: &Input, lines: &Lines, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Information => Level::INFO,
        Severity::Hint => Level::HELP,
    };
    let title = level.primary_title(&diagnostic.message).id(diagnostic.rule.code);
    let mut groups = vec![title.elements(snippet(input, lines, diagnostic.range, AnnotationKind::Primary))];
    for (range, message) in &diagnostic.related {
        let note = Group::with_title(Level::NOTE.primary_title(message));
        groups.push(
            note.elements(
                (*range != diagnostic.range)
                    .then(|| snippet(input, lines, *range, AnnotationKind::Context))
                    .into_iter()
                    .flatten(),
            ),
        );
    }
    render(&groups)
}

pub fn refusal(input: &Input, lines: &Lines, message: &str, range: Option<TextRange>) -> String {
    story(input, lines, &[(message.into(), range)])
}

/// An error, and then its notes.
pub fn story(input: &Input, lines: &Lines, parts: &[(String, Option<TextRange>)]) -> String {
    let groups = parts.iter().enumerate().map(|(index, (message, range))| {
        let (level, kind) =
            if index == 0 { (Level::ERROR, AnnotationKind::Primary) } else { (Level::NOTE, AnnotationKind::Context) };
        level.primary_title(message).elements(range.iter().flat_map(|range| snippet(input, lines, *range, kind)))
    });
    render(&groups.collect::<Vec<_>>())
}

/// The renderer takes a snippet below an origin for one of a second file, and heads it with a `:::` that names none.
pub(super) fn render(groups: &[Group<'_>]) -> String {
    let is_empty_heading = |line: &str| line.contains(":::") && strip_str(line).to_string().trim() == ":::";
    Renderer::styled().render(groups).split('\n').filter(|line| !is_empty_heading(line)).join("\n")
}

/// Only the text near the range, since the renderer reads all that it is given.
pub(super) fn snippet<'a>(input: &'a Input, lines: &Lines, range: TextRange, kind: AnnotationKind) -> Vec<Element<'a>> {
    let whole = lines.whole_lines(range);
    let marked = range.intersect(whole).unwrap_or(TextRange::empty(whole.end()));
    let start = input.text.floor_char_boundary(usize::from(marked.start()).saturating_sub(MARGIN_BYTES));
    let end = input.text.ceil_char_boundary(usize::from(marked.end()) + MARGIN_BYTES);
    let shown = TextRange::new(size(start).max(whole.start()), size(end).min(whole.end()));
    let (line, column) = lines.line_and_column(range.start());
    let snippet = Snippet::source(&input.text[shown])
        .line_start(line as usize)
        .annotation(kind.span((marked - shown.start()).into()));
    if shown.start() == whole.start() {
        return vec![snippet.path(&input.name).into()];
    }
    // The renderer would count the column from the start of what it is given.
    vec![Origin::path(&input.name).line(line as usize).char_column(column as usize).into(), snippet.into()]
}
