//! Finds the `// RUN:` lines of a file and joins those that continue.

use syntax::{TextRange, TextSize, Tree, size};

use crate::command::Command;
use crate::shell;

const KEYWORD: &str = "RUN:";

/// No more of one line is read, so that an edit need not look far to see whether it is in a RUN line.
const MAX_LINE_BYTES: usize = 4000;

#[derive(Clone, Debug)]
pub struct RunLine {
    /// With continuation lines joined.
    pub text: String,
    /// From the first `RUN:` to the end of the last line.
    pub range: TextRange,
    /// There is always at least one.
    pub commands: Vec<Command>,
    pub has_open_quote: bool,
}

/// Those that start a comment.
pub fn run_lines(text: &str) -> Vec<RunLine> {
    read(text, MAX_LINE_BYTES, |before| before.trim_end_matches([' ', '\t']).ends_with("//"))
}

/// All that lit would run: it takes `RUN:` anywhere in a line of any length.
pub fn script(text: &str) -> Vec<RunLine> {
    read(before_end(text), text.len(), |_| true)
}

/// lit reads no further than a line that ends in `END.`.
pub(crate) fn before_end(text: &str) -> &str {
    let ends_line = |at: &usize| text[at + "END.".len()..].lines().next().is_none_or(|rest| rest.trim().is_empty());
    &text[..memchr::memmem::find_iter(text.as_bytes(), "END.").find(ends_line).unwrap_or(text.len())]
}

/// What follows each `keyword` to the end of its line, with the lines joined that a backslash continues.
pub(crate) fn values_after(keyword: &str, text: &str) -> Vec<(TextRange, String)> {
    let (text, mut values, mut is_continued) = (before_end(text), Vec::<(TextRange, String)>::new(), false);
    for start in memchr::memmem::find_iter(text.as_bytes(), keyword) {
        let line = text[start..].lines().next().unwrap_or_default().trim_end();
        let (range, value) = (TextRange::at(size(start), TextSize::of(line)), line[keyword.len()..].trim_start());
        let own = value.strip_suffix('\\').unwrap_or(value);
        match values.last_mut().filter(|_| is_continued) {
            Some(last) => *last = (last.0.cover(range), format!("{} {own}", last.1.trim_end())),
            None => values.push((range, own.into())),
        }
        is_continued = own.len() < value.len();
    }
    values
}

fn read(text: &str, max_line_bytes: usize, may_follow: impl Fn(&str) -> bool) -> Vec<RunLine> {
    let (mut lines, mut parts, mut range) = (Vec::new(), Vec::new(), None::<TextRange>);
    let mut read = 0;
    for keyword in memchr::memmem::find_iter(text.as_bytes(), KEYWORD) {
        if keyword < read || !may_follow(&text[..keyword]) {
            continue;
        }
        let start = keyword + KEYWORD.len();
        let line = text[start..text.floor_char_boundary(start + max_line_bytes)].split(['\n', '\r']).next();
        let line = line.unwrap_or_default();
        read = start + line.len();
        let here = TextRange::new(size(keyword), size(read));
        let so_far = range.take().map_or(here, |earlier| earlier.cover(here));
        let continued = line.trim_end().strip_suffix('\\');
        let command = continued.unwrap_or(line).trim_start();
        parts.push((start + continued.unwrap_or(line).len() - command.len(), command));
        match continued {
            Some(_) => range = Some(so_far),
            None => lines.push(RunLine::join(&std::mem::take(&mut parts), so_far)),
        }
    }
    lines.extend(range.map(|range| RunLine::join(&parts, range)));
    lines
}

/// False if the file surely has the same RUN lines after `range` is replaced. Its cost is that of a few lines.
pub fn may_change_run_lines(tree: &Tree, range: TextRange, inserted: &str) -> bool {
    let (before, after) = rest_of_lines(tree, range);
    [&tree.text(range), inserted]
        .into_iter()
        .any(|middle| [before.as_str(), middle, after.as_str()].concat().contains(KEYWORD))
}

/// The text of a range with the rest of its first and last lines. `None` if those are too long to read for each edit.
pub fn lines_around(tree: &Tree, range: TextRange) -> Option<String> {
    let (before, after) = rest_of_lines(tree, range);
    (before.len().max(after.len()) < MAX_LINE_BYTES).then(|| before + &tree.text(range) + &after)
}

/// What the lines of a range have before and after it, up to twice [`MAX_LINE_BYTES`].
fn rest_of_lines(tree: &Tree, range: TextRange) -> (String, String) {
    let read = |reach: usize| {
        let before =
            tree.text(TextRange::new(range.start().checked_sub(size(reach)).unwrap_or_default(), range.start()));
        let after = tree.text(TextRange::at(range.end(), size(reach)));
        let (start, end) = (before.rfind(['\n', '\r']), after.find(['\n', '\r']));
        let rests = (before[start.map_or(0, |at| at + 1)..].into(), after[..end.unwrap_or(after.len())].into());
        (rests, start.is_some() && end.is_some())
    };
    match read(256) {
        (rests, true) => rests,
        (_, false) => read(2 * MAX_LINE_BYTES).0,
    }
}

impl RunLine {
    /// Whether it looks as if it executes the test's code, as `mlir-runner`, `iree-run-module` and `lli` do.
    pub fn may_execute(&self) -> bool {
        self.text
            .split(|it: char| !it.is_ascii_alphanumeric())
            .any(|word| word.contains("runner") || ["run", "lli"].contains(&word))
    }

    /// Reads commands that stand in no comment.
    pub fn parse(commands: &str) -> Self {
        Self::join(&[(0, commands)], TextRange::up_to(TextSize::of(commands)))
    }

    /// Each part comes with its offset in the file.
    fn join(parts: &[(usize, &str)], range: TextRange) -> Self {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for (_, part) in parts {
            text += if starts.is_empty() { "" } else { " " };
            starts.push(text.len());
            text += part;
        }
        let in_file = |offset: usize| {
            let part = starts.partition_point(|start| *start <= offset) - 1;
            size(parts[part].0 + offset - starts[part])
        };
        let (tokens, has_open_quote) =
            shell::tokenize(&text, |word| TextRange::new(in_file(word.start), in_file(word.end)));
        Self { text, range, commands: Command::list(tokens), has_open_quote }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Joint;

    #[test]
    fn words_keep_their_places_across_lines() {
        let text =
            "// RUN: not a-opt %s \\\r\n// A remark.\n// RUN:  -p 'cse, \\\n// RUN: x|y' 2>&1|FileCheck <%t\n// RUN: b";
        let lines = run_lines(text);
        let [opt, check] = &lines[0].commands[..] else { panic!("{lines:?}") };
        assert_eq!((lines.len(), opt.is_negated, check.joint), (2, true, Some(Joint::Pipe)));
        let flag = opt.flags().next().unwrap();
        assert_eq!((flag.value, &text[flag.range]), (Some("cse,  x|y"), "-p 'cse, \\\n// RUN: x|y'"));
        let redirection = &opt.redirections[0];
        assert_eq!((&*redirection.operator, &text[redirection.target.as_ref().unwrap().range]), ("2>&", "1"));
        assert_eq!(check.inputs().map(|word| &text[word.range]).collect::<Vec<_>>(), ["%t"]);
    }

    #[test]
    fn every_start_of_a_line_is_read() {
        let text = "// RUN: é-opt \"a\\\"é\" \\é 2>>x && // RUN: 'b' \\\n// RUN: ; \\";
        for (end, _) in text.char_indices().skip(7) {
            assert_eq!(run_lines(&text[..end]).len(), 1);
        }
    }
}
