//! Holds diagnostics against the `expected-*` annotations of a lit test. An annotation is about its own piece, so an
//! edit has only that read again.

use ir::Op;
use lit::AnnotationKind::{self, Error, Note, Remark, Warning};
use lit::{ExpectedText, RunLine};
use rules::common::unknown::{UNKNOWN_DIALECT, UNKNOWN_OP};
use rules::{Finding, Severity};
use syntax::{Item, TextRange, TextSize, Tree, size};

use crate::diagnostic::Diagnostic;
use crate::edit::Edit;
use crate::ranges::Ranges;
use crate::rules::{NOT_VERIFIED, UNKNOWN_TYPE_OR_ATTRIBUTE, UNMET_EXPECTATION};
use crate::verify::{ToolVerdicts, units};

#[derive(Default)]
pub(crate) struct Expectations {
    /// Those that name a line, sorted by their target.
    placed: Vec<Expectation>,
    /// Those with `@unknown`, likewise.
    unplaced: Vec<Expectation>,
    unread: Ranges,
}

struct Expectation {
    kind: AnnotationKind,
    text: ExpectedText,
    range: TextRange,
    /// Counted from the first line of the piece.
    line: Option<usize>,
    /// That line with its break, or else the piece. Empty if the piece has no such line.
    target: TextRange,
}

/// What decides whether an annotation that nothing meets is reported.
pub(crate) struct Evidence<'a> {
    pub run_lines: &'a [RunLine],
    pub tool: &'a ToolVerdicts,
    pub is_verified: &'a dyn Fn(TextRange) -> bool,
}

impl Expectations {
    pub fn invalidate(&mut self, range: TextRange) {
        self.unread.insert(range);
    }

    /// `tree` is what the edit made.
    pub fn apply(&mut self, edit: Edit, tree: &Tree) {
        for expectation in self.placed.iter_mut().chain(&mut self.unplaced) {
            expectation.range = edit.moved_range(expectation.range);
            expectation.target = edit.moved_range(expectation.target);
        }
        self.unread.apply(edit);
        // The edit may have made a marker, which ends the piece above.
        self.unread.insert(edit.inserted());
        self.unread.insert(TextRange::empty(tree.piece_at(edit.removed.start()).full_range().start()));
    }

    /// Reads the pieces that have changed, and returns how many bytes they have.
    pub fn refresh(&mut self, tree: &Tree) -> usize {
        let pieces = units::pieces(tree, &self.unread.take());
        if pieces.is_empty() {
            return 0;
        }
        let mut stale = Ranges::default();
        pieces.iter().for_each(|piece| stale.insert(piece.full_range()));
        let (placed, unplaced): (Vec<_>, Vec<_>) = pieces.iter().flat_map(read).partition(|it| it.line.is_some());
        for (list, new) in [(&mut self.placed, placed), (&mut self.unplaced, unplaced)] {
            list.retain(|old| !stale.touches(TextRange::empty(old.range.start())));
            list.extend(new);
            list.sort_by_key(|it| (it.target.start(), it.target.end()));
        }
        pieces.iter().map(|piece| usize::from(piece.full_range().len())).sum()
    }

    /// Removes the diagnostics that an annotation expects, and adds one for each annotation that should have been met.
    pub fn hold_against(&self, tree: &Tree, diagnostics: &mut Vec<Diagnostic>, evidence: &Evidence<'_>) {
        if lit::annotations_are_ignored(evidence.run_lines) {
            return;
        }
        let (errors, blind_spots) = (
            starts(diagnostics, |it| it.severity == Severity::Error),
            starts(diagnostics, |it| [&UNKNOWN_OP, &UNKNOWN_TYPE_OR_ATTRIBUTE, &NOT_VERIFIED].contains(&it.rule)),
        );
        let lists = [&self.placed, &self.unplaced];
        let mut met = lists.map(|list| vec![false; list.len()]);
        diagnostics.retain(|diagnostic| {
            let mut is_expected = false;
            for (list, met) in lists.iter().zip(&mut met) {
                visit_met(list, tree, diagnostic, |index| (met[index], is_expected) = (true, true));
            }
            !is_expected || diagnostic.rule == &UNKNOWN_DIALECT
        });
        let all = lists.into_iter().flatten().zip(met.iter().flatten());
        let mut unmet: Vec<_> = all.filter(|(_, is_met)| !**is_met).map(|(expectation, _)| expectation).collect();
        unmet.sort_by_key(|expectation| expectation.range.start());

        let only_mlir_verifies = evidence.run_lines.iter().flat_map(|it| &it.commands).all(lit::Command::only_verifies);
        let (mut unmet, mut lines) = (&unmet[..], LineCounter::default());
        while let Some(first) = unmet.first() {
            let piece = tree.piece_at(first.range.start());
            let count = unmet.partition_point(|it| it.range.start() < piece.full_range().end()).max(1);
            let is_mlirs_word = std::cell::LazyCell::new(|| {
                only_mlir_verifies
                    && !has_any(&blind_spots, with_end(&piece))
                    && (evidence.is_verified)(piece.range())
                    && !has_unknown_op(&piece)
            });
            for expectation in &unmet[..count] {
                // A note goes with some error; and an error with other words is already shown on that line.
                let is_explained = match expectation.kind {
                    Note => has_any(&errors, with_end(&piece)),
                    _ => expectation.line.is_some() && has_any(&errors, expectation.target),
                };
                let is_tools_word = expectation.kind != Note && evidence.tool.has_last_word(expectation.range.start());
                if !is_explained && (is_tools_word || *is_mlirs_word) {
                    let line = expectation.line.map(|line| lines.line_of(tree, piece.full_range().start()) + line);
                    let place = line.map_or_else(String::new, |line| format!(" on line {}", line + 1));
                    let message = format!("there is no such {}{place}", expectation.kind);
                    diagnostics.push(Finding::new(&UNMET_EXPECTATION, expectation.range, message).into());
                }
            }
            unmet = &unmet[count..];
        }
    }
}

fn read(piece: &Item) -> Vec<Expectation> {
    let (text, start) = (piece.text(), piece.range().start());
    if memchr::memmem::find(text.as_bytes(), lit::ANNOTATION_PREFIX.as_bytes()).is_none() {
        return Vec::new();
    }
    let line_starts = lit::line_starts(&text);
    let range_of = |line: usize| {
        let Some(first) = line_starts.get(line) else { return TextRange::empty(piece.range().end()) };
        let end = line_starts.get(line + 1).map_or(with_end(piece).end(), |next| start + size(*next));
        TextRange::new(start + size(*first), end)
    };
    let expectation = |annotation: lit::Annotation<'_>| Expectation {
        kind: annotation.kind,
        text: annotation.expected_text(),
        range: annotation.range + start,
        line: annotation.line,
        target: annotation.line.map_or(with_end(piece), range_of),
    };
    lit::annotations(&text, &line_starts).into_iter().map(expectation).collect()
}

/// A diagnostic may stand at the very end of the text.
fn with_end(piece: &Item) -> TextRange {
    TextRange::at(piece.range().start(), piece.range().len() + size(1))
}

/// Gives `visit` the index of each expectation that the diagnostic meets.
fn visit_met(list: &[Expectation], tree: &Tree, diagnostic: &Diagnostic, mut visit: impl FnMut(usize)) {
    let kinds: &[AnnotationKind] = match diagnostic.severity {
        _ if list.is_empty() => return,
        Severity::Error => &[Error],
        // What MLIR 22 doesn't know is an error to it, and only a warning to us.
        Severity::Warning => &[Warning, Error],
        _ if diagnostic.original.is_some() => &[Remark],
        _ => return,
    };
    let mut visit_at = |offset: TextSize, meets: &dyn Fn(&Expectation) -> bool| {
        let first = list.partition_point(|it| it.target.end() <= offset);
        let near = (first..).zip(&list[first..]).take_while(|(_, it)| it.target.start() <= offset);
        near.filter(|(_, it)| kinds.contains(&it.kind) && meets(it)).for_each(|(index, _)| visit(index));
    };
    match &diagnostic.original {
        Some((offset, message)) => visit_at(*offset, &|expectation| expectation.text.is_in(message)),
        // Our own rules word a mistake otherwise than the tool that the test is written for.
        None => {
            let start = diagnostic.range.start();
            for offset in [start, tree.item_at(start).name_range().start()] {
                visit_at(offset, &|expectation| expectation.line.is_some());
            }
        }
    }
}

/// Sorted.
fn starts(diagnostics: &[Diagnostic], is_wanted: impl Fn(&&Diagnostic) -> bool) -> Vec<TextSize> {
    let mut starts: Vec<_> = diagnostics.iter().filter(is_wanted).map(|it| it.range.start()).collect();
    starts.sort();
    starts
}

fn has_any(sorted: &[TextSize], range: TextRange) -> bool {
    sorted.get(sorted.partition_point(|offset| *offset < range.start())).is_some_and(|offset| range.contains(*offset))
}

fn has_unknown_op(piece: &Item) -> bool {
    let mut has_one = false;
    Op::of(piece).walk_ops(&mut |op| {
        has_one |= op.is_external() && (!op.is_generic() || op.def().is_some() || op.dialect() == Some("test"));
        !has_one
    });
    has_one
}

/// For offsets that are asked about in text order.
#[derive(Default)]
struct LineCounter {
    offset: TextSize,
    line: usize,
}

impl LineCounter {
    fn line_of(&mut self, tree: &Tree, offset: TextSize) -> usize {
        self.line += lit::line_starts(&tree.text(TextRange::new(self.offset, offset))).len() - 1;
        self.offset = offset;
        self.line
    }
}
