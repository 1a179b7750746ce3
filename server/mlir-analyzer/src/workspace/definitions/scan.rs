//! The includes and conditions of a `.td` file, outside its comments, strings and code blocks.

use std::ops::Range;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Directives {
    /// Each name, without its quotes.
    pub includes: Vec<Range<usize>>,
    /// The macros of each `#ifdef`, and of each `#ifndef` that is no include guard.
    pub conditions: Vec<String>,
}

pub(super) fn scan(text: &str) -> Directives {
    let (mut found, mut at) = (Directives::default(), 0);
    while let Some(skipped) = text.as_bytes()[at..].iter().position(|byte| matches!(byte, b'/' | b'[' | b'"' | b'#')) {
        at += skipped;
        let (before, rest) = text.split_at(at);
        let through = |end: &str| rest.find(end).map_or(rest.len(), |start| start + end.len());
        at += match rest.as_bytes() {
            [b'/', b'/', ..] => through("\n"),
            [b'/', b'*', ..] => comment_length(rest.as_bytes()),
            [b'[', b'{', ..] => through("}]"),
            [b'"', ..] => {
                let length = string_length(rest.as_bytes());
                let keyword = before.trim_end().strip_suffix("include");
                let is_include =
                    keyword.is_some_and(|it| !it.ends_with(|last: char| last.is_alphanumeric() || last == '_'));
                found.includes.extend(length.filter(|_| is_include).map(|length| at + 1..at + length - 1));
                length.unwrap_or(1)
            }
            [b'#', ..] => {
                found.conditions.extend(condition(rest).map(String::from));
                1
            }
            _ => 1,
        };
    }
    found
}

/// Block comments nest.
fn comment_length(text: &[u8]) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < text.len() {
        (depth, at) = match text[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    at
}

/// With both quotes, if the string ends in its line.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\n' => return None,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

fn condition(text: &str) -> Option<&str> {
    let mut words = text.lines().flat_map(|line| line.split("//").next().unwrap_or_default().split_whitespace());
    let (directive, name) = (words.next().filter(|word| matches!(*word, "#ifdef" | "#ifndef"))?, words.next()?);
    let is_guard = directive == "#ifndef" && words.take(2).eq(["#define", name]);
    (!is_guard).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::scan;

    #[test]
    fn only_real_directives_count() {
        let text = "#ifndef A // guard\r\n\r\n#define A\ninclude \"a.td\" // include \"b.td\"\n\
                    /* /* */ include \"c.td\" */ def X { code c = [{ #ifdef C\n#include \"d.h\" }]; string s = \"\\\"[{\"; }\n\
                    #ifdef B\n  include\t\"é/e.td\"\n#endif\n#ifndef D\nlet reinclude \"f\" include \"open\n/* \"\\";
        let found = scan(text);
        assert_eq!(found.includes.into_iter().map(|name| &text[name]).collect::<Vec<_>>(), ["a.td", "é/e.td"]);
        assert_eq!(found.conditions, ["B", "D"]);
    }
}
