//! Holds diagnostics against the `expected-*` annotations of a lit test.

use ir::Op;
use lit::AnnotationKind::{self, Error, Note, Remark, Warning};
use rules::common::unknown::{UNKNOWN_DIALECT, UNKNOWN_OP};
use rules::{Finding, Severity};
use syntax::{TextRange, TextSize, Tree};

use crate::diagnostic::Diagnostic;
use crate::rules::{NOT_VERIFIED, UNKNOWN_TYPE_OR_ATTRIBUTE, UNMET_EXPECTATION};
use crate::verify::ToolVerdicts;

/// Removes the diagnostics that an annotation expects, and adds one for each annotation that should have been met.
pub(crate) fn apply_expectations(
    tree: &Tree,
    diagnostics: &mut Vec<Diagnostic>,
    tool: &ToolVerdicts,
    is_verified: &dyn Fn(TextRange) -> bool,
) {
    let text = tree.text(tree.range());
    let run_lines = lit::run_lines(&text);
    if lit::annotations_are_ignored(&run_lines) {
        return;
    }
    let line_starts = lit::line_starts(&text);
    let line_of = |offset: TextSize| line_starts.partition_point(|start| *start <= offset.into()) - 1;
    let mut expectations: Vec<_> = lit::annotations(&text, &line_starts).into_iter().map(|it| (it, false)).collect();
    let uncertain = [&UNKNOWN_OP, &UNKNOWN_TYPE_OR_ATTRIBUTE, &NOT_VERIFIED];
    let blind_spots: Vec<_> = diagnostics.iter().filter(|it| uncertain.contains(&it.rule)).map(|it| it.range).collect();
    let everything: Vec<_> = diagnostics.iter().map(|diagnostic| (diagnostic.range, diagnostic.severity)).collect();

    diagnostics.retain(|diagnostic| {
        let op_line = line_of(tree.item_at(diagnostic.range.start()).name_range().start());
        let lines = [line_of(diagnostic.original.as_ref().map_or(diagnostic.range.start(), |it| it.0)), op_line];
        let kinds: &[AnnotationKind] = match diagnostic.severity {
            Severity::Error => &[Error],
            // What MLIR 22 doesn't know is an error to it, and only a warning to us.
            Severity::Warning => &[Warning, Error],
            _ if diagnostic.original.is_some() => &[Remark],
            _ => &[],
        };
        let mut is_expected = false;
        for (expectation, is_met) in expectations.iter_mut().filter(|it| kinds.contains(&it.0.kind)) {
            // Our own rules word a mistake otherwise than the tool that the test is written for.
            let meets = match (&diagnostic.original, expectation.line) {
                (Some((_, message)), line) => line.is_none_or(|line| line == lines[0]) && expectation.matches(message),
                (None, line) => line.is_some_and(|line| lines.contains(&line)),
            };
            (*is_met, is_expected) = (*is_met | meets, is_expected | meets);
        }
        !is_expected || diagnostic.rule == &UNKNOWN_DIALECT
    });

    let only_mlir_verifies = run_lines.iter().flat_map(|line| &line.commands).all(lit::Command::only_verifies);
    for (expectation, _) in expectations.iter().filter(|(_, is_met)| !is_met) {
        let is_tools_word = expectation.kind != Note && tool.has_last_word(expectation.range.start());
        if !only_mlir_verifies && !is_tools_word {
            continue;
        }
        let piece = tree.piece_at(expectation.range.start());
        let in_piece = |range: &TextRange| piece.full_range().contains_range(*range);
        let errors = || everything.iter().filter(|it| it.1 == Severity::Error && in_piece(&it.0));
        // A note goes with some error; and an error with other words is already shown on that line.
        let is_explained =
            errors().any(|error| expectation.kind == Note || Some(line_of(error.0.start())) == expectation.line);
        let mut has_unknown_op = false;
        Op::of(&piece).walk_ops(&mut |op| {
            has_unknown_op |=
                op.is_external() && (!op.is_generic() || op.def().is_some() || op.dialect() == Some("test"));
            !has_unknown_op
        });
        let is_mlirs_word = || !has_unknown_op && !blind_spots.iter().any(in_piece) && is_verified(piece.range());
        if !is_explained && (is_tools_word || is_mlirs_word()) {
            let place = expectation.line.map_or_else(String::new, |line| format!(" on line {}", line + 1));
            let message = format!("there is no such {}{place}", expectation.kind);
            diagnostics.push(Diagnostic::own(
                expectation.range.start(),
                Finding::new(&UNMET_EXPECTATION, expectation.range, message),
            ));
        }
    }
}
