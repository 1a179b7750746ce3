//! Reads what a failed tool printed: where in the test its errors are, and whether the linked MLIR just lacks something.

use std::sync::LazyLock;

use ir::{Language, Op};
use regex::Regex;
use syntax::{TextRange, size};

use super::folder::Folder;
use super::plan::{Program, Step};
use super::{Problem, Stop};

const MAX_ERRORS: usize = 20;

/// Before MLIR 22, an error in a piece is `within split at FILE:LINE offset :LINE:COLUMN`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:within split at (.*):(\d+) offset |(.*)):(\d+):(\d+)$"));
static UNKNOWN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"Unknown command line argument '-*([^'=]+)|'([^']+)' does not refer to a registered pass")
});
static SUGGESTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"Did you mean '-*([^'=]+)"));
static UNKNOWN_DIALECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:Dialect `(\w+)' not found|unregistered dialect).*\n(.*)"));
static PREFIX: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["!#](\w+)[.<]"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub struct ToolErrors<'a> {
    pub step: &'a Step<'a>,
    pub text: &'a str,
    pub folder: &'a Folder,
    pub language: &'static Language,
    pub run_line: TextRange,
}

impl ToolErrors<'_> {
    /// There is always one.
    pub fn problems(&self, printed: &str, status: i32) -> Vec<Problem> {
        let name = self.step.command.tool_name().unwrap_or_default();
        let errors = printed.lines().filter_map(|line| line.split_once(": error: ")).take(MAX_ERRORS);
        let mut problems = Vec::new();
        for (place, message) in errors {
            let (range, message) = (self.in_test(place), self.folder.reword(message.trim()));
            match range {
                Some(range) => problems.push(Problem::new(format!("{name}: {message}"), range)),
                None if problems.is_empty() => problems.push(Problem::new(format!("{name}: {message}"), self.run_line)),
                None => {}
            }
        }
        let Some(first) = problems.first_mut() else {
            let said = printed.lines().find(|line| !line.trim().is_empty()).map(|line| self.folder.reword(line));
            let said = said.map(|line| format!(": {line}")).unwrap_or_default();
            return vec![Problem::new(format!("`{name}` ended with status {status}{said}"), self.run_line)];
        };
        first.message.extend(first.range.and_then(|range| self.other_spelling(range)));
        problems
    }

    fn in_test(&self, place: &str) -> Option<TextRange> {
        let parts = PLACE.captures(place)?;
        let number = |group| parts.get(group)?.as_str().parse::<usize>().ok()?.checked_sub(1);
        let file = parts.get(1).or(parts.get(3))?.as_str();
        let origin = self.folder.origin(if file == "<stdin>" { self.step.input.as_ref()? } else { file })?;
        let row = (number(2).unwrap_or(0) + number(4)? + origin.lines_above).checked_sub(origin.padding)?;
        let start: usize = self.text.split_inclusive('\n').take(row).map(str::len).sum();
        let line = self.text[start..].lines().next()?.trim_end();
        Some(TextRange::new(size(start + line.floor_char_boundary(number(5)?)), size(start + line.len())))
    }

    /// The editor shows no error at such an op, so the failure needs a word of explanation.
    fn other_spelling(&self, error: TextRange) -> Option<String> {
        if !matches!(self.step.program, Program::LinkedOpt) || error == self.run_line {
            return None;
        }
        let item = analysis::parse(self.language, self.text).item_at(error.start());
        let definition = item.is_op().then(|| Op::of(&item).def())?.filter(|definition| !definition.is_linked())?;
        Some(format!("; mlir-analyzer reads this form of `{}`, but MLIR 22 does not", definition.name))
    }

    /// What the linked `mlir-opt` lacks and another may have. That is no verdict, unless it looks like a slip.
    pub fn lack(&self, printed: &str) -> Option<Stop> {
        const ADVICE: &str = "`--tool PATH` runs another `mlir-opt`";
        if let Some(found) = UNKNOWN_NAME.captures(printed) {
            let name = found.get(1).or(found.get(2))?.as_str();
            let written = self.text[self.run_line].find(name);
            let range =
                written.map_or(self.run_line, |at| TextRange::at(self.run_line.start() + size(at), size(name.len())));
            return Some(match self.meant_by(name, printed) {
                Some(meant) => {
                    Stop::fail(format!("`mlir-opt` has no pass or flag `{name}`; did you mean `{meant}`?"), range)
                }
                None => Stop::skip(format!("the linked MLIR 22 has no pass or flag `{name}`; {ADVICE}"), range),
            });
        }
        let is_elsewhere =
            |dialect: &&str| self.language.knows_dialect(dialect) && !self.language.dialects.is_upstream(dialect);
        let dialect = UNKNOWN_DIALECT.captures_iter(printed).find_map(|found| {
            let on_line = PREFIX.captures_iter(found.get(2)?.as_str()).filter_map(|prefix| prefix.get(1));
            found.get(1).into_iter().chain(on_line).map(|name| name.as_str()).find(is_elsewhere)
        });
        if let Some(dialect) = dialect {
            return Some(Stop::skip(format!("the linked MLIR 22 has no dialect `{dialect}`; {ADVICE}"), self.run_line));
        }
        let was_confined = printed.lines().any(|line| line.contains("error") && line.contains("Permission denied"));
        was_confined.then(|| {
            Stop::skip("a pass would run a program, or write outside the test's temporary folder", self.run_line)
        })
    }

    fn meant_by<'b>(&self, name: &str, printed: &'b str) -> Option<&'b str> {
        let passes = &self.language.passes;
        if passes.contains(name) {
            return None;
        }
        let suggested = SUGGESTION.captures(printed).and_then(|found| found.get(1)).map(|found| found.as_str());
        let distances = passes.names().chain(suggested).map(|known| (strsim::osa_distance(name, known), known));
        // A later MLIR's passes are often named much like this one's.
        let limit = if name.len() < 8 { 1 } else { 2 };
        distances.min().filter(|(distance, _)| *distance <= limit).map(|(_, known)| known)
    }
}
