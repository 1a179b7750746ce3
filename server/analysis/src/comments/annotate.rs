//! Writes the annotations with which `mlir-opt --verify-diagnostics` accepts a diagnostic.

use itertools::Itertools;
use lit::{Annotation, AnnotationKind, RunLine};
use rules::{Fix, Severity};
use syntax::{TextRange, TextSize, Tree, size};

use crate::diagnostic::Diagnostic;
use crate::rules::{TYPE_MISMATCH, UNKNOWN_TYPE_OR_ATTRIBUTE};
use crate::verify::{Message, MessageKind, Mlir, Question};

/// Editors list fixes on every move of the cursor, so a larger piece is not shown to MLIR for this.
const MAX_PIECE_BYTES: u32 = 128 << 10;

/// Nor is a larger file searched for the annotations and RUN lines that it has.
const MAX_FILE_BYTES: u32 = 4 << 20;

struct Expectation {
    kind: AnnotationKind,
    place: Option<TextSize>,
    text: String,
}

pub(crate) fn expectation_fix(tree: &Tree, diagnostic: &Diagnostic, mlir: &dyn Mlir) -> Option<Fix> {
    let kind = match (diagnostic.severity, &diagnostic.original) {
        (Severity::Error, _) => AnnotationKind::Error,
        (Severity::Warning, Some(_)) if diagnostic.rule == &UNKNOWN_TYPE_OR_ATTRIBUTE => AnnotationKind::Error,
        (Severity::Warning, Some(_)) => AnnotationKind::Warning,
        _ => return None,
    };
    let expectations = match ask(tree, diagnostic, mlir) {
        // Only a rule of ours objects, so the annotation would fail the test.
        Some(all) if all.is_empty() && diagnostic.original.is_none() => return None,
        all => all.and_then(|all| about(tree, diagnostic, &all)).unwrap_or_else(|| from_finding(diagnostic, kind)),
    };
    if tree.range().len() > MAX_FILE_BYTES.into() {
        return None;
    }
    let text = tree.text(tree.range());
    let mut edits = annotation_edits(&text, &expectations, diagnostic.range.start());
    let run_lines = lit::run_lines(&text);
    edits.extend(verify_flag_edit(&run_lines).filter(|_| lit::annotations_are_ignored(&run_lines)));
    edits.sort_by_key(|edit| edit.0.start());
    (!edits.is_empty()).then(|| Fix::new("Expect this in a lit test", edits))
}

/// Gives `--verify-diagnostics` to the first opt tool.
pub(crate) fn verify_flag_edit(run_lines: &[RunLine]) -> Option<(TextRange, String)> {
    let command = run_lines.iter().flat_map(|line| &line.commands).find(|command| command.is_opt())?;
    let last = command.arguments.last().or(command.tool.as_ref())?;
    Some((TextRange::empty(last.range.end()), " --verify-diagnostics".into()))
}

/// What MLIR says of the piece as it is written, with offsets in the file. Our own checks word a mistake otherwise,
/// and leave out the errors and notes that come with it.
fn ask(tree: &Tree, diagnostic: &Diagnostic, mlir: &dyn Mlir) -> Option<Vec<Message>> {
    let piece = tree.piece_at(diagnostic.range.start()).full_range();
    let text = (piece.len() <= MAX_PIECE_BYTES.into()).then(|| tree.text(piece).replace('\u{feff}', "   "))?;
    let mut messages = mlir.ask(Question::Verify, &text).ok()?.messages;
    for message in &mut messages {
        let offsets = message.notes.iter_mut().map(|note| &mut note.0).chain([&mut message.offset]);
        offsets.flatten().for_each(|offset| *offset += u32::from(piece.start()));
    }
    Some(messages)
}

/// `None` if MLIR stops at something else.
fn about(tree: &Tree, diagnostic: &Diagnostic, messages: &[Message]) -> Option<Vec<Expectation>> {
    let item = tree.item_at(diagnostic.range.start());
    let is_here = |message: &Message| {
        let Some(offset) = message.offset.map(TextSize::new) else { return false };
        match &diagnostic.original {
            Some((place, text)) => *place == offset && *text == message.text,
            None => {
                item.segments().any(|(start, own)| TextRange::at(start, size(own.len())).contains_inclusive(offset))
            }
        }
    };
    // The parser's errors come together. Those of the verifier are each about a function of their own.
    let from_parser = messages.iter().find(|message| is_here(message))?.kind == MessageKind::SyntaxError;
    let mut expectations = Vec::new();
    for message in messages.iter().filter(|message| from_parser || is_here(message)) {
        let kind = match message.kind {
            MessageKind::SyntaxError | MessageKind::Error => AnnotationKind::Error,
            MessageKind::Warning => AnnotationKind::Warning,
            MessageKind::Remark => AnnotationKind::Remark,
        };
        expectations.push(Expectation { kind, place: message.offset.map(TextSize::new), text: message.text.clone() });
        // `--verify-diagnostics` turns this note off.
        for (place, text) in message.notes.iter().filter(|note| !note.1.starts_with("see current operation")) {
            expectations.push(Expectation {
                kind: AnnotationKind::Note,
                place: place.map(TextSize::new),
                text: text.clone(),
            });
        }
    }
    Some(expectations)
}

/// For a piece that MLIR cannot read as far as the diagnostic. An empty text expects any error on the line.
fn from_finding(diagnostic: &Diagnostic, kind: AnnotationKind) -> Vec<Expectation> {
    let (error, note) = match diagnostic.rule.code {
        "undefined-value" if diagnostic.related.is_empty() => ("use of undeclared SSA value name", None),
        "redefined-value" => ("redefinition of SSA value", Some("previously defined here")),
        "undefined-block" => ("reference to an undefined block", None),
        "redefined-block" => ("redefinition of block", None),
        "redefined-symbol" => ("redefinition of symbol", Some("see existing symbol definition here")),
        _ => ("", (diagnostic.rule == &TYPE_MISMATCH).then_some("prior use here")),
    };
    let (place, text) = diagnostic.original.clone().unwrap_or_else(|| (diagnostic.range.start(), error.into()));
    let notes = diagnostic.related.iter().filter_map(|(range, reworded)| {
        // Rewording has changed only the quotes.
        let unchanged = || reworded.trim_end_matches('.').split('`').max_by_key(|part| part.len());
        let text = note.or_else(|| diagnostic.original.as_ref().and_then(|_| unchanged()))?.trim().into();
        Some(Expectation { kind: AnnotationKind::Note, place: Some(range.start()), text })
    });
    [Expectation { kind, place: Some(place), text }].into_iter().chain(notes).collect()
}

/// Puts each annotation right above its line, and keeps those that count lines pointing where they did.
fn annotation_edits(text: &str, expectations: &[Expectation], fallback: TextSize) -> Vec<(TextRange, String)> {
    let starts = lit::line_starts(text);
    let line_of = |offset: TextSize| starts.partition_point(|start| *start <= offset.into()) - 1;
    let existing = lit::annotations(text, &starts);
    // One annotation takes every diagnostic that it matches, and a second one would go unmet.
    let mut new: Vec<Annotation<'_>> = Vec::new();
    for Expectation { kind, place, text } in expectations {
        let line = place.map(line_of);
        if !existing.iter().chain(&new).any(|it| (it.kind, it.line) == (*kind, line) && it.matches(text)) {
            let (text, range) = (text.lines().next().unwrap_or_default(), TextRange::empty(place.unwrap_or(fallback)));
            new.push(Annotation { kind: *kind, text, has_patterns: false, line, range, distance: None });
        }
    }
    let mut edits = Vec::new();
    for (line, group) in new.iter().into_group_map_by(|it| line_of(it.range.start())) {
        let code = text[starts[line]..].trim_start_matches('\u{feff}');
        let indent = &code[..code.len() - code.trim_start_matches([' ', '\t']).len()];
        // `@below` passes over a line that has an annotation itself.
        let is_annotated = existing.iter().any(|it| line_of(it.range.start()) == line);
        let comment = |(index, annotation): (usize, &&Annotation<'_>)| {
            let place = match annotation.line {
                None => "unknown".into(),
                Some(_) if is_annotated => format!("+{}", group.len() - index),
                Some(_) => "below".into(),
            };
            format!("{indent}{}\n", annotation.kind.comment(&place, annotation.text))
        };
        edits.push((TextRange::empty(size(text.len() - code.len())), group.iter().enumerate().map(comment).collect()));
    }
    let moved = |line: usize| (line + new.iter().filter(|it| line_of(it.range.start()) <= line).count()) as isize;
    for annotation in &existing {
        let Some((range, target)) = annotation.distance.zip(annotation.line) else { continue };
        let distance = format!("{:+}", moved(target) - moved(line_of(range.start())));
        edits.extend((distance != text[range]).then_some((range, distance)));
    }
    edits
}
