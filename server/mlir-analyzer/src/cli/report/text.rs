//! Diagnostics with the source line and carets.

use analysis::Diagnostic;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rules::Severity;
use syntax::TextRange;

use crate::cli::files::Input;
use crate::lines::Lines;

pub fn diagnostic(input: &Input, lines: &Lines, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Information => Level::INFO,
        Severity::Hint => Level::HELP,
    };
    let title = level.primary_title(&diagnostic.message).id(diagnostic.rule.code);
    let mut groups = vec![title.element(snippet(input, lines, diagnostic.range, AnnotationKind::Primary))];
    for (range, message) in &diagnostic.related {
        let note = Group::with_title(Level::NOTE.primary_title(message));
        groups.push(
            note.elements((*range != diagnostic.range).then(|| snippet(input, lines, *range, AnnotationKind::Context))),
        );
    }
    Renderer::styled().render(&groups)
}

pub fn refusal(input: &Input, lines: &Lines, message: &str, range: Option<TextRange>) -> String {
    story(input, lines, &[(message.into(), range)])
}

/// An error, and then its notes.
pub fn story(input: &Input, lines: &Lines, parts: &[(String, Option<TextRange>)]) -> String {
    let groups = parts.iter().enumerate().map(|(index, (message, range))| {
        let (level, kind) =
            if index == 0 { (Level::ERROR, AnnotationKind::Primary) } else { (Level::NOTE, AnnotationKind::Context) };
        level.primary_title(message).elements(range.map(|range| snippet(input, lines, range, kind)))
    });
    Renderer::styled().render(&groups.collect::<Vec<_>>())
}

/// Only the lines of the range, since the renderer reads all that it is given.
pub(super) fn snippet<'a>(
    input: &'a Input,
    lines: &Lines,
    range: TextRange,
    kind: AnnotationKind,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let shown = lines.whole_lines(range);
    let marked = range.intersect(shown).unwrap_or(TextRange::empty(shown.end())) - shown.start();
    Snippet::source(&input.text[shown])
        .path(&input.name)
        .line_start(lines.line_and_column(range.start()).0 as usize)
        .annotation(kind.span(marked.into()))
}
