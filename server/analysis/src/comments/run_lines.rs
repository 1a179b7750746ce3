//! lit's `// RUN:` lines. They are only ever read, never run.

use syntax::{TextRange, size};

#[derive(Debug, Default)]
pub struct RunLines(pub Vec<RunLine>);

#[derive(Debug)]
pub struct RunLine {
    /// With continuation lines joined.
    pub command: String,
    pub range: TextRange,
}

/// `mlir-opt` flags that produce no diagnostics of their own.
const QUIET_FLAGS: [&str; 7] = [
    "verify-diagnostics",
    "split-input-file",
    "allow-unregistered-dialect",
    "verify-roundtrip",
    "mlir-print-",
    "mlir-disable-threading",
    "o",
];

impl RunLines {
    pub fn of(text: &str) -> Self {
        let (mut lines, mut continues) = (Vec::<RunLine>::new(), false);
        for start in memchr::memmem::find_iter(text.as_bytes(), "RUN:") {
            if !text[..start].trim_end_matches([' ', '\t']).ends_with("//") {
                continue;
            }
            let line = text[start..].split(['\n', '\r']).next().unwrap_or_default();
            let range = TextRange::at(size(start), size(line.len()));
            let command = line["RUN:".len()..].trim();
            let part = command.trim_end_matches('\\');
            match lines.last_mut().filter(|_| continues) {
                Some(last) => {
                    (last.command, last.range) = (format!("{} {part}", last.command), last.range.cover(range))
                }
                None => lines.push(RunLine { command: part.into(), range }),
            }
            continues = command.ends_with('\\');
        }
        Self(lines)
    }

    /// The `MARKER` of `--split-input-file=MARKER`.
    pub(crate) fn split_marker(&self) -> Option<String> {
        let value = self.0.iter().find_map(|line| Some(line.command.split_once("-split-input-file=")?.1))?;
        let marker = match value.chars().next()? {
            quote @ ('"' | '\'') => value[1..].split(quote).next()?,
            _ => value.split_whitespace().next()?,
        };
        marker.starts_with("//").then(|| marker.trim_end().into())
    }

    /// Whether nothing runs but MLIR's parser and verifier.
    pub(crate) fn only_verify(&self) -> bool {
        let is_quiet = |word: &str| match word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) {
            Some(flag) => {
                flag.is_empty()
                    || QUIET_FLAGS.iter().any(|quiet| flag == *quiet || quiet.len() > 1 && flag.starts_with(quiet))
            }
            None => !word.starts_with("%{"),
        };
        self.0.iter().flat_map(|line| line.command.split('|')).all(|stage| {
            let mut words = stage.split_whitespace().skip_while(|word| *word == "not");
            match words.next() {
                Some("mlir-opt") => words.all(is_quiet),
                other => matches!(other, Some("FileCheck") | None),
            }
        })
    }
}
