//! `// expected-error @below {{text}}` and its kin, as `mlir-opt --verify-diagnostics` reads them.

use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};
use syntax::{TextRange, size};

use crate::command::Command;
use crate::posix;
use crate::run_line::RunLine;

pub const ANNOTATION_PREFIX: &str = "expected-";

static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(error|warning|note|remark)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}$";
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationKind {
    Error,
    Warning,
    Note,
    Remark,
}

impl AnnotationKind {
    /// The comment that expects this message at a place such as `below` or `+2`.
    pub fn comment(self, place: &str, message: &str) -> String {
        format!("// {ANNOTATION_PREFIX}{self} @{place} {{{{{message}}}}}")
    }
}

impl fmt::Display for AnnotationKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
            Self::Remark => "remark",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Annotation<'a> {
    pub kind: AnnotationKind,
    pub text: &'a str,
    /// Whether `{{ }}` within the text holds a pattern.
    pub has_patterns: bool,
    /// Where the diagnostic is expected, counted from 0. `None` for `@unknown`.
    pub line: Option<usize>,
    pub range: TextRange,
    /// Of the `+2` in `@+2`.
    pub distance: Option<TextRange>,
}

impl Annotation<'_> {
    pub fn matches(&self, message: &str) -> bool {
        self.expected_text().is_in(message)
    }

    pub fn expected_text(&self) -> ExpectedText {
        if !self.has_patterns {
            return ExpectedText::Literal(self.text.into());
        }
        let (mut pattern, mut rest) = (String::new(), self.text);
        while let Some((literal, (inner, after))) =
            rest.split_once("{{").and_then(|(literal, open)| Some((literal, open.split_once("}}")?)))
        {
            pattern += &format!("{}({})", regex::escape(literal), posix::translate(inner));
            rest = after;
        }
        let regex =
            RegexBuilder::new(&(pattern + &regex::escape(rest))).dot_matches_new_line(true).size_limit(1 << 20).build();
        ExpectedText::Pattern(regex.ok())
    }
}

/// What an annotation looks for in a message.
pub enum ExpectedText {
    Literal(Box<str>),
    /// `None` if it is not valid.
    Pattern(Option<Regex>),
}

impl ExpectedText {
    pub fn is_in(&self, message: &str) -> bool {
        match self {
            Self::Literal(text) => message.contains(&**text),
            Self::Pattern(regex) => regex.as_ref().is_some_and(|regex| regex.is_match(message)),
        }
    }
}

/// Whether the RUN lines surely run an opt tool, and never with `--verify-diagnostics`.
pub fn annotations_are_ignored(run_lines: &[RunLine]) -> bool {
    let commands = || run_lines.iter().flat_map(|line| &line.commands);
    // Other tools have flags such as `--parsing-diagnostics`.
    let verifies = |command: &Command| command.flags().any(|flag| flag.name.ends_with("-diagnostics"));
    commands().any(Command::is_opt) && !commands().any(|command| verifies(command) || command.has_hidden_words())
}

/// The offset of each line, whichever break ends the one before it.
pub fn line_starts(text: &str) -> Vec<usize> {
    let after_breaks = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|at| at + 1);
    [0].into_iter().chain(after_breaks.filter(|at| !text[at - 1..].starts_with("\r\n"))).collect()
}

/// `line_starts` has the offset of each line of `text`.
pub fn annotations<'a>(text: &'a str, line_starts: &[usize]) -> Vec<Annotation<'a>> {
    let ends = line_starts.iter().skip(1).copied().chain([text.len()]);
    let find = |(start, end): (&usize, usize)| {
        let line = Some(&text[*start..end]).filter(|line| line.contains(ANNOTATION_PREFIX))?;
        let comment = start + line.find("//")?;
        ANNOTATION.captures_at(&text[..start + line.trim_end().len()], comment)
    };
    let by_line: Vec<_> = line_starts.iter().zip(ends).map(find).collect();
    let is_plain = |line: &usize| by_line[*line].is_none();
    let read = |(line, found): (usize, &Option<Captures<'a>>)| {
        let found = found.as_ref()?;
        let kind = match &found[1] {
            "error" => AnnotationKind::Error,
            "warning" => AnnotationKind::Warning,
            "note" => AnnotationKind::Note,
            _ => AnnotationKind::Remark,
        };
        let line = match found.get(3).map_or("+0", |place| place.as_str()) {
            "above" => (0..line).rev().find(is_plain),
            "below" => (line..by_line.len()).find(is_plain),
            "unknown" => None,
            distance => Some(line.saturating_add_signed(distance.parse().ok()?)),
        };
        let range = |part: regex::Match<'_>| TextRange::new(size(part.start()), size(part.end()));
        let distance = found.get(3).filter(|place| place.as_str().starts_with(['+', '-'])).map(range);
        let (text, has_patterns) = (found.get(4)?.as_str(), found.get(2).is_some());
        Some(Annotation { kind, text, has_patterns, line, range: range(found.get(0)?), distance })
    };
    by_line.iter().enumerate().filter_map(read).collect()
}
