//! Finds the directives of a check file, as FileCheck does.

use std::fmt;

use syntax::{TextRange, TextSize, size};

use crate::command::Command;
use crate::file_check::{FileCheckCall, FileCheckOptions};

pub const DEFAULT_PREFIX: &str = "CHECK";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckKind {
    Plain,
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
    Count(u32),
}

impl CheckKind {
    /// All but `Count`, which takes a number.
    pub const NAMED: [Self; 7] = [Self::Plain, Self::Next, Self::Same, Self::Not, Self::Dag, Self::Label, Self::Empty];

    /// `-NEXT`, `-COUNT-2` or nothing.
    pub fn of_suffix(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "" => Self::Plain,
            "-NEXT" => Self::Next,
            "-SAME" => Self::Same,
            "-NOT" => Self::Not,
            "-DAG" => Self::Dag,
            "-LABEL" => Self::Label,
            "-EMPTY" => Self::Empty,
            _ => Self::Count(suffix.strip_prefix("-COUNT-")?.parse().ok()?),
        })
    }

    /// The prefix and the kind of a keyword such as `GPU-O2-NEXT`, where the prefixes are not known.
    pub fn split(keyword: &str) -> (&str, Self) {
        let mut dashes = keyword.match_indices('-').map(|(at, _)| keyword.split_at(at));
        dashes.find_map(|(prefix, suffix)| Some((prefix, Self::of_suffix(suffix)?))).unwrap_or((keyword, Self::Plain))
    }
}

/// The suffix.
impl fmt::Display for CheckKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Plain => "",
            Self::Next => "-NEXT",
            Self::Same => "-SAME",
            Self::Not => "-NOT",
            Self::Dag => "-DAG",
            Self::Label => "-LABEL",
            Self::Empty => "-EMPTY",
            Self::Count(count) => return write!(out, "-COUNT-{count}"),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CheckLine<'a> {
    pub prefix: &'a str,
    pub kind: CheckKind,
    /// Whether `{LITERAL}` turns off regular expressions and variables.
    pub is_literal: bool,
    /// From the prefix up to the colon.
    pub keyword: TextRange,
    /// Without white space around it.
    pub pattern: &'a str,
    pub pattern_range: TextRange,
}

/// Whether the character can be part of a prefix or a suffix.
pub fn in_keyword(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

/// Each line without its break, and where it starts. A `\r\n` has an empty line in its middle.
pub fn lines_with_starts(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (ends, mut next) = (memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]), 0);
    ends.map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        (start, &text[start..end])
    })
}

impl Command {
    /// What it asks of FileCheck, before substitutions.
    pub fn file_check_call(&self) -> Option<FileCheckCall> {
        let words = || self.arguments.iter().map(|word| word.text.clone()).collect::<Vec<_>>();
        self.is_file_check().then(|| FileCheckCall::parse(&words()).ok())?
    }
}

impl FileCheckOptions {
    pub fn check_prefixes(&self) -> Vec<&str> {
        // Later versions take a list after `--check-prefix` too.
        let given = self.prefixes.iter().flat_map(|list| list.split(','));
        if self.prefixes.is_empty() { vec![DEFAULT_PREFIX] } else { given.collect() }
    }

    pub fn is_comment_prefix(&self, word: &str) -> bool {
        match &self.comment_prefixes[..] {
            [] => matches!(word, "COM" | "RUN"),
            given => given.iter().any(|prefix| prefix == word),
        }
    }

    /// The directives that FileCheck obeys with these options. One may stand anywhere in its line.
    pub fn check_lines<'a>(&self, text: &'a str) -> Vec<CheckLine<'a>> {
        let prefixes = self.check_prefixes();
        lines_with_starts(text).filter_map(|(start, line)| self.directive(&prefixes, start, line)).collect()
    }

    fn directive<'a>(&self, prefixes: &[&str], start: usize, line: &'a str) -> Option<CheckLine<'a>> {
        for colon in memchr::memchr_iter(b':', line.as_bytes()) {
            let literal = without_literal(&line[..colon]);
            let before = literal.unwrap_or(&line[..colon]);
            let word_start = before.trim_end_matches(in_keyword).len();
            let word = &before[word_start..];
            if self.is_comment_prefix(word) {
                return None;
            }
            let read = |prefix: &&str| Some((&word[..prefix.len().min(word.len())], word.strip_prefix(prefix)?));
            let mut readings = prefixes.iter().filter_map(read);
            let Some((prefix, kind)) = readings.find_map(|(prefix, rest)| Some((prefix, CheckKind::of_suffix(rest)?)))
            else {
                continue;
            };
            let rest = line[colon + 1..].trim_start_matches([' ', '\t']);
            let pattern = rest.trim_end_matches([' ', '\t']);
            return Some(CheckLine {
                prefix,
                kind,
                is_literal: literal.is_some(),
                keyword: TextRange::new(size(start + word_start), size(start + colon)),
                pattern,
                pattern_range: TextRange::at(size(start + line.len() - rest.len()), TextSize::of(pattern)),
            });
        }
        None
    }
}

fn without_literal(text: &str) -> Option<&str> {
    text.strip_suffix('}')?.trim_end().strip_suffix("LITERAL")?.trim_end().strip_suffix('{')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_those_that_file_check_obeys() {
        let text = "// RUN: a | FileCheck %s # A: no\r\n// A: one \n// A-B-NEXT:\ttwo A: x\nop : i1 // A-COUNT-2: three
            // COM: A: no\n// XA: no\n// A-C: no\n// A : no\n// A-DAG{LITERAL}: [[4]]\r// A-EMPTY:";
        let options = FileCheckOptions { prefixes: vec!["A".into(), "A-B".into()], ..Default::default() };
        let lines = options.check_lines(text);
        let read: Vec<_> =
            lines.iter().map(|it| (it.prefix, it.kind, it.is_literal, &text[it.pattern_range])).collect();
        let expected = [
            ("A", CheckKind::Plain, false, "one"),
            ("A-B", CheckKind::Next, false, "two A: x"),
            ("A", CheckKind::Count(2), false, "three"),
            ("A", CheckKind::Dag, true, "[[4]]"),
            ("A", CheckKind::Empty, false, ""),
        ];
        assert_eq!(read, expected);
        assert_eq!(&text[lines[3].keyword], "A-DAG{LITERAL}");
    }
}
