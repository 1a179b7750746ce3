//! Says in one line why a CHECK line fails: what the output has in its place, and what comes nearest.

use itertools::Itertools;
use lit::{CheckFailure, CheckResult, FailureKind};
use syntax::{TextRange, TextSize, size};

const MAX_QUOTED_CHARACTERS: usize = 160;

/// From the keyword of the directive whose pattern starts at `pattern` to the end of its line.
pub fn directive_at(checks: &str, pattern: TextSize) -> TextRange {
    let (before, after) = checks.split_at(pattern.into());
    let in_keyword = |character: char| character.is_ascii_alphanumeric() || "-_{},".contains(character);
    let start =
        before.trim_end_matches([' ', '\t']).strip_suffix(':').map_or(before, |it| it.trim_end_matches(in_keyword));
    let end = before.len() + after.lines().next().unwrap_or_default().trim_end().len();
    TextRange::new(size(start.len()), size(end))
}

fn keyword_of<'a>(failure: &CheckFailure, checks: &'a str) -> &'a str {
    let directive = failure.pattern.map_or("", |pattern| &checks[directive_at(checks, pattern)]);
    directive.split([':', '{']).next().unwrap_or_default()
}

/// Where in the output a directive should have matched: after the match before it, or on the next line.
pub fn expected_at(failure: &CheckFailure, result: &CheckResult, checks: &str, output: &str) -> TextSize {
    let (keyword, start) = (keyword_of(failure, checks), failure.output.start());
    let earlier = result.matches.iter().filter(|it| Some(it.pattern) < failure.pattern && it.output.end() <= start);
    let after = match failure.kind {
        FailureKind::WrongLine => earlier.map(|it| it.output.end()).max().unwrap_or_default(),
        _ => start,
    };
    if keyword.ends_with("-SAME") || after == TextSize::default() {
        return after;
    }
    let later = output[after.into()..].split_once('\n').map_or("", |(_, later)| later);
    size(output.len() - if keyword.ends_with("-NEXT") { later } else { later.trim_start() }.len())
}

pub fn describe(failure: &CheckFailure, result: &CheckResult, checks: &str, output: &str) -> String {
    let (keyword, start) = (keyword_of(failure, checks), failure.output.start());
    let expected = expected_at(failure, result, checks, output);
    let there = match output[expected.into()..].lines().next().unwrap_or_default().trim() {
        "" if keyword.ends_with("-SAME") => "has nothing more on that line".into(),
        more if keyword.ends_with("-SAME") => format!("goes on with {} there", quoted(more)),
        _ if output[expected.into()..].trim().is_empty() => "ends there".into(),
        "" => "has an empty line there".into(),
        line => format!("has {} there", quoted(line)),
    };
    let mut message = match failure.kind {
        FailureKind::Invalid => return failure.notes.iter().map(|note| note.trim_end_matches('.')).join("; "),
        FailureKind::Excluded => {
            let keyword = if keyword.is_empty() { "--implicit-check-not" } else { keyword };
            let (number, line) = (line_number(output, start), quoted(line_at(output, start)));
            format!("`{keyword}` forbids what line {number} of the output has: {line}")
        }
        FailureKind::WrongLine => {
            format!("`{keyword}` matches only at line {} of the output, which {there}", line_number(output, start))
        }
        FailureKind::NotFound => {
            let nearest = failure.nearest.map(|nearest| match line_number(output, nearest) {
                line if line == line_number(output, expected) => ", which is also the nearest match".into(),
                line => format!("; the nearest match is {} at its line {line}", quoted(line_at(output, nearest))),
            });
            format!("`{keyword}` has no match: the output {there}{}", nearest.unwrap_or_default())
        }
    };
    // FileCheck says `with "SUM" equal to "%0"`.
    let values = failure
        .notes
        .iter()
        .filter_map(|note| note.strip_prefix("with \"")?.strip_suffix('"')?.split_once("\" equal to \""));
    let values = values.unique().map(|(name, value)| format!("{name} is {}", quoted(value))).join(", ");
    if !values.is_empty() {
        message += &format!(" ({values})");
    }
    message
}

pub fn line_number(text: &str, offset: TextSize) -> usize {
    text[..offset.into()].matches('\n').count() + 1
}

/// Without its indentation.
pub fn line_at(text: &str, offset: TextSize) -> &str {
    let start = text[..offset.into()].rfind('\n').map_or(0, |at| at + 1);
    text[start..].lines().next().unwrap_or_default().trim()
}

fn quoted(text: &str) -> String {
    let shown: String =
        text.chars().take(MAX_QUOTED_CHARACTERS).map(|it| if it.is_control() { ' ' } else { it }).collect();
    format!("`{shown}{}`", if text.chars().count() > MAX_QUOTED_CHARACTERS { "..." } else { "" })
}
