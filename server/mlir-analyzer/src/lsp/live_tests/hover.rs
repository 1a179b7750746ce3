//! What a live test's `[[VARIABLE]]` captured, and which line of the output a directive matched.

use ide::Markup;
use ide::hover::Hover;
use itertools::Itertools;
use syntax::{TextRange, TextSize};

use crate::lsp::snapshot::Snapshot;
use crate::testing::CheckRun;
use crate::testing::mismatch::{directive_at, line_at, line_number};

const MAX_SHOWN: usize = 5;

pub fn hover(document: &Snapshot, offset: TextSize) -> Option<Hover> {
    let finished = document.published.lock().live_test.as_ref()?.finished.clone();
    let (_, outcome) = finished.filter(|(version, _)| *version == document.version)?;
    let (text, checks) = (document.lines.text(), outcome.checks.iter().filter(|check| check.is_in_test));
    let line_of = |offset: TextSize| document.lines.position(offset).line;
    let describe = |markup: Markup, (check, what, output): (&CheckRun, String, TextRange)| {
        let run = if outcome.checks.len() > 1 { format!(" of RUN line {}", check.run_line + 1) } else { String::new() };
        let said = format!("{what} line {} of the output{run}:", line_number(&check.input, output.start()));
        markup.text(said).code(line_at(&check.input, output.start()))
    };
    let (range, found) = match lit::variable_at(&text, offset) {
        Some(variable) => {
            let defines = |pattern| variable.definitions.iter().any(|it| line_of(it.start()) == line_of(pattern));
            let captured = checks.filter_map(|check| {
                let mut captures = check.result.captures.iter();
                let capture = captures.rfind(|capture| capture.name == variable.name && defines(capture.pattern))?;
                Some((
                    check,
                    format!("`{}` captured `{}` in", variable.name, &check.input[capture.output]),
                    capture.output,
                ))
            });
            (variable.at, captured.collect_vec())
        }
        None => {
            let line = document.lines.whole_lines(TextRange::empty(offset));
            let matches = checks.flat_map(|check| check.result.matches.iter().map(move |found| (check, found)));
            let here = matches.filter(|(_, found)| line.contains_inclusive(found.pattern)).collect_vec();
            let pattern = here.first()?.1.pattern;
            let keyword = TextRange::new(directive_at(&text, pattern).start(), pattern);
            let matched = here.into_iter().map(|(check, found)| (check, "This matched".into(), found.output));
            (keyword.contains(offset).then_some(keyword)?, matched.collect())
        }
    };
    let contents = found.into_iter().take(MAX_SHOWN).fold(Markup::default(), describe);
    (!contents.is_empty()).then_some(Hover { range, contents })
}
