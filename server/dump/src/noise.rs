//! What terminals and build logs do to a dump: colour codes, a timestamp before each line, and UTF-16.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use syntax::{DUMP_HEADER, Item, ItemKind, TextRange, TextSize, TokenKind, Tree, size};

/// A terminal's control sequences. Web pages show their first character as `␛`.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\x1b␛](?:\[[0-?]*[ -/]*[@-~]|[\]_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])").expect("it is valid")
});

/// A time of day with what may surround it. GitHub's command line puts the job and the step first.
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?";
    Regex::new(&format!(r"^(?:[^\t/]+\t[^\t]+\t)?\[?(?:[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[T ])?{time}\]?(?: |$)"))
        .expect("it is valid")
});

/// A longer text is judged by this many evenly spread samples of this many bytes.
const SAMPLES: u32 = 8;
const SAMPLE_BYTES: u32 = 8 << 10;

const MAX_PREFIX_BYTES: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Noise {
    /// Where it is first seen.
    pub range: TextRange,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    ColourCodes,
    Timestamps,
    /// Any other text that a log puts before each line.
    LinePrefixes,
    Utf16,
}

impl Kind {
    pub fn message(self) -> String {
        let (cause, remedy) = match self {
            Self::ColourCodes => ("has a terminal's colour codes", "remove them"),
            Self::Timestamps => ("has a timestamp before each line", "remove them"),
            Self::LinePrefixes => ("has a log's prefix before each line", "remove them"),
            Self::Utf16 => ("is in UTF-16", "save it as UTF-8"),
        };
        format!("this file {cause}, so it is not checked; {remedy}, or read it as it is with `mlir-analyzer dump`")
    }

    /// The title of the fix that [`clean`] makes, if it is one.
    pub fn remedy(self) -> Option<&'static str> {
        match self {
            Self::ColourCodes => Some("Remove the colour codes"),
            Self::Timestamps => Some("Remove the timestamps"),
            Self::LinePrefixes => Some("Remove the prefixes"),
            Self::Utf16 => None,
        }
    }
}

/// The noise that keeps a text from being read as MLIR. That in comments, strings and log lines does no harm.
pub fn find(tree: &Tree) -> Option<Noise> {
    let len = u32::from(tree.range().len());
    let step = (len / SAMPLES).max(SAMPLE_BYTES);
    (0..len).step_by(step as usize).find_map(|start| {
        let sample = tree.text(TextRange::new(start.into(), (start + SAMPLE_BYTES).into()));
        if start == 0 && utf16_order(sample.trim_start_matches(|first: char| !first.is_ascii()).as_bytes()).is_some() {
            return Some(Noise { range: TextRange::default(), kind: Kind::Utf16 });
        }
        // A sample may start in the middle of a character, so its offsets are counted from its first whole line.
        let skipped = if start == 0 { 0 } else { sample.find('\n')? + 1 };
        let start = (start..start + 4).map(|at| size(at as usize + skipped)).find(|at| is_line_start(tree, *at))?;
        find_in(tree, &sample[skipped..], start)
    })
}

fn is_line_start(tree: &Tree, offset: TextSize) -> bool {
    offset.checked_sub(1.into()).is_none_or(|before| tree.text(TextRange::new(before, offset)) == "\n")
}

fn find_in(tree: &Tree, sample: &str, start: TextSize) -> Option<Noise> {
    let is_code = |range: &TextRange| {
        let item = tree.item_at(range.start());
        let is_quoted = |token: syntax::Token<'_>| token.kind == TokenKind::String;
        let token = item.tokens().find(|token| token.range.contains(range.start()));
        item.kind() != ItemKind::Log && token.is_some_and(|token| !is_quoted(token))
    };
    let placed = |found: std::ops::Range<usize>| TextRange::new(size(found.start), size(found.end)) + start;
    // Every file comes here as it opens, and making a pattern takes longer than reading a small file.
    let escapes = (sample.contains('\x1b') || sample.contains('␛')).then(|| ESCAPE.find_iter(sample));
    if let Some(range) = escapes.into_iter().flatten().map(|found| placed(found.range())).find(is_code) {
        return Some(Noise { range, kind: Kind::ColourCodes });
    }
    let text = sample.trim_start_matches('\u{feff}');
    let found = line_prefix(text)?.find(text)?;
    let kind =
        if found.as_str().contains(|it: char| it.is_ascii_digit()) { Kind::Timestamps } else { Kind::LinePrefixes };
    let range = placed(found.range()) + size(sample.len() - text.len());
    Some(Noise { range, kind }).filter(|_| is_code(&range))
}

/// The text without colour codes and line prefixes. Every line keeps its number.
pub fn clean(text: &str) -> Cow<'_, str> {
    let plain = ESCAPE.replace_all(text.trim_start_matches('\u{feff}'), "");
    match line_prefix(&plain) {
        Some(prefix) => Cow::Owned(prefix.replace_all(&plain, "").into_owned()),
        None => plain,
    }
}

/// Whether `new` needs no [`clean`]ing, given that `old` needed none. It reads only the start and what has changed.
pub fn stays_clean(old: &Tree, new: &Tree) -> bool {
    let is_same = |(old, new): &(Item, Item)| old.is_copy_of(new);
    let start = old.pieces().zip(new.pieces()).take_while(is_same).last().map(|(_, new)| new.range().end());
    let end = old.pieces().rev().zip(new.pieces().rev()).take_while(is_same).last().map(|(_, new)| new.range().start());
    let (start, end) = (start.unwrap_or_default(), end.unwrap_or(new.range().end()));
    let first_header = new.pieces().nth(1).map_or(new.range().end(), |piece| piece.range().start());
    !ESCAPE.is_match(&new.text(TextRange::new(start.min(end), start.max(end))))
        && line_prefix(&new.text(TextRange::up_to(first_header + TextSize::new(SAMPLES * SAMPLE_BYTES)))).is_none()
}

/// What stands before the first header, or else a timestamp, if most of the lines from there on start alike.
fn line_prefix(text: &str) -> Option<Regex> {
    let (example, lines) = match text.find(DUMP_HEADER) {
        Some(header) => {
            let start = text[..header].rfind('\n').map_or(0, |end| end + 1);
            (Some(&text[start..header]), &text[start..])
        }
        None => (None, text.trim_start()),
    };
    let may_tell_time =
        |line: &&str| line.as_bytes().windows(6).any(|it| matches!(it, [b'0'..=b'9', b':', _, _, b':', b'0'..=b'9']));
    let stamp = Some(lines.lines().next()?).filter(may_tell_time).and_then(|line| Some(TIMESTAMP.find(line)?.as_str()));
    let is_prefix =
        |it: &&str| !it.trim().is_empty() && it.len() <= MAX_PREFIX_BYTES && !it.contains("//") && !it.contains('"');
    example.into_iter().chain(stamp).filter(is_prefix).filter_map(pattern_like).find(|pattern| {
        let next = lines.lines().filter(|line| !line.trim().is_empty()).take(20).collect_vec();
        let alike = next.iter().filter(|line| pattern.is_match(line)).count();
        alike >= 2 && 2 * alike > next.len()
    })
}

/// Matches the example with other numbers. If it has any, its words may differ too, as the names of months do.
fn pattern_like(example: &str) -> Option<Regex> {
    let (body, has_digits) = (example.trim_end(), example.contains(|it: char| it.is_ascii_digit()));
    let class = |character: char| match character {
        '0'..='9' => Some(" *[0-9]+"),
        'a'..='z' | 'A'..='Z' if has_digits => Some("[A-Za-z]+"),
        _ => None,
    };
    let mut pattern = String::from("(?mR)^");
    for (class, run) in &body.chars().chunk_by(|character| class(*character)) {
        let literal = regex::escape(&run.collect::<String>());
        pattern += class.unwrap_or(&literal);
    }
    Regex::new(&format!("{pattern}(?:{}|[ \t]*$)", regex::escape(&example[body.len()..]))).ok()
}

/// How to read two bytes, if the text is in UTF-16. Without a byte-order mark, every other byte of MLIR text is zero.
fn utf16_order(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    let start = &bytes[..bytes.len().min(256)];
    let is_zero = |half: usize| {
        let zeros = |half: usize| start.iter().skip(half).step_by(2).filter(|byte| **byte == 0).count();
        start.len() >= 4 && 3 * zeros(half) > start.len() && 8 * zeros(1 - half) < start.len()
    };
    match start {
        [0xFF, 0xFE, ..] => Some(u16::from_le_bytes),
        [0xFE, 0xFF, ..] => Some(u16::from_be_bytes),
        _ if is_zero(1) => Some(u16::from_le_bytes),
        _ if is_zero(0) => Some(u16::from_be_bytes),
        _ => None,
    }
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    utf16_order(bytes).is_some()
}

/// A file's text, from UTF-8 or UTF-16. A log may hold stray bytes, which become replacement characters.
pub fn decode(bytes: Vec<u8>) -> String {
    match utf16_order(&bytes) {
        Some(unit) => String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect_vec()),
        None => String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    }
}
