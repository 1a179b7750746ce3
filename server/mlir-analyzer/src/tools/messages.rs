//! The diagnostics that a tool prints.

use std::sync::LazyLock;

use analysis::verify::{Message, MessageKind};
use regex::Regex;

use super::input::{Input, Place};
use super::{Cause, Output, Tool, ToolFailure};

const MAX_MESSAGES: usize = 10_000;
const MAX_MESSAGE_LINES: usize = 20;

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(loc\(.*?\)|.*?:\d+): (error|warning|remark|note): ?(.*)$").expect("the pattern is valid")
});

pub(super) struct Said {
    /// `None` if the message is about no place in the input.
    pub piece: Option<usize>,
    /// Its offsets are those of the piece.
    pub message: Message,
}

impl Said {
    pub fn is_error(&self) -> bool {
        self.message.kind == MessageKind::Error
    }
}

/// Whether the tool gave up for want of a dialect, which may mean that the text is for another tool.
pub(super) fn lacks_dialect(message: &Message) -> bool {
    let is_named = !message.text.starts_with("Dialect `' ");
    let phrases = ["' not found for custom op", "unregistered dialect"];
    message.kind == MessageKind::Error && is_named && phrases.iter().any(|phrase| message.text.contains(phrase))
}

impl Tool {
    /// An exit status of failure that no error explains is a failure of the tool.
    pub(super) fn messages(&self, output: &Output, input: &Input) -> Result<Vec<Said>, ToolFailure> {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let said = read(&stderr, input);
        if output.status == 0 || said.iter().any(Said::is_error) {
            return Ok(said);
        }
        let mut lines = stderr.lines().map(str::trim).filter(|line| !line.is_empty());
        // A launcher in Python gives the cause last.
        let cause = if stderr.starts_with("Traceback") { lines.next_back() } else { lines.next() };
        let cause = cause.map(|line| line.split("  Try: ").next().unwrap_or(line).to_owned());
        Err(self.failure(Cause::Unavailable, cause.unwrap_or_else(|| format!("exit status {}", output.status))))
    }
}

fn read(stderr: &str, input: &Input) -> Vec<Said> {
    let (lines, mut said) = (stderr.lines().collect::<Vec<_>>(), Vec::<Said>::new());
    let mut next = 0;
    while next < lines.len() && said.len() < MAX_MESSAGES {
        next += 1;
        let Some(header) = HEADER.captures(lines[next - 1]) else { continue };
        let mut text = header[3].to_owned();
        if let Some(echo) = echo_among(&lines[next..], input.line_at(&header[1])) {
            lines[next..next + echo].iter().for_each(|line| text.extend(["\n", line]));
            next += echo + 1;
        }
        let (text, place) = (text.trim_end(), input.place(&header[1]));
        let kind = match &header[2] {
            "error" => MessageKind::Error,
            "warning" => MessageKind::Warning,
            "remark" => MessageKind::Remark,
            _ => {
                said.last_mut().into_iter().for_each(|last| add_note(last, place, text));
                continue;
            }
        };
        let message = Message::plain(kind, place.map(|place| place.1), text);
        said.push(Said { piece: place.map(|place| place.0), message });
    }
    said
}

fn add_note(said: &mut Said, place: Option<Place>, text: &str) {
    let offset = place.filter(|place| Some(place.0) == said.piece).map(|place| place.1);
    said.message.notes.push((offset, text.into()));
}

/// Which of the lines after a header repeats the source line. Those before it continue the message.
fn echo_among(lines: &[&str], source: Option<&str>) -> Option<usize> {
    let source = source.filter(|source| !source.trim().is_empty())?;
    // Tabs are expanded. No line of carets follows if the source line is not all ASCII.
    let is_echo = |line: &&str| line.split_whitespace().eq(source.split_whitespace());
    let end = lines.iter().take(MAX_MESSAGE_LINES).position(|line| is_echo(line) || HEADER.is_match(line))?;
    is_echo(&lines[end]).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::super::input::Piece;
    use super::*;

    #[test]
    fn messages_are_read_with_their_places_and_notes() {
        let pieces = ["a.b\n", "\n\té c.d // <stdin>:1:1: error: no\n"];
        let input = Input::of(&pieces.map(|text| Piece { range: Default::default(), text: text.into() }));
        let stderr = "<stdin>:5:5: error: first\nsecond\n        é c.d // <stdin>:1:1: error: no
<stdin>:5:2: note: here\n        é c.d // <stdin>:1:1: error: no
within split at <stdin>:3 offset :3:5: warning: older\nacme-opt: error: noise
loc(\"<stdin>\":1:3): remark: plain\nx.py:1:2: error: elsewhere\n<stdin>:3:1: error: at the end\n<stdin>:99:1: error: beyond";
        let said = read(stderr, &input);
        let places: Vec<_> = said.iter().map(|it| (it.piece.zip(it.message.offset), &*it.message.text)).collect();
        assert_eq!(
            places,
            [
                (Some((1, 5)), "first\nsecond"),
                (Some((1, 5)), "older"),
                (Some((0, 2)), "plain"),
                (None, "elsewhere"),
                (Some((0, 4)), "at the end"),
                (None, "beyond"),
            ]
        );
        assert_eq!(said[0].message.notes, [(Some(2), "here".into())]);
    }
}
