//! Finding and reading the files that a command names.

use std::fs::{self, File};
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use analysis::rules::UNREADABLE_FILE;
use analysis::{Analysis, Diagnostic, MAX_DOCUMENT_BYTES};
use anyhow::{Context, Result, anyhow};
use dump::noise;
use itertools::Itertools;
use rules::Finding;
use syntax::{TextRange, TextSize, size};

use crate::child::Children;
use crate::lines::Lines;
use crate::workspace::files::mlir_files;
use crate::workspace::{Project, read_bounded, read_bounded_into};

const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub struct Found {
    pub files: Vec<PathBuf>,
    /// Why some folders could not be searched.
    pub troubles: Vec<anyhow::Error>,
}

/// The files named, and the MLIR files in the folders named.
pub fn expand(paths: &[PathBuf]) -> Found {
    let (mut files, mut troubles) = (Vec::new(), Vec::new());
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let (found, errors): (Vec<_>, Vec<_>) = mlir_files(path).partition_result();
        if found.is_empty() && errors.is_empty() {
            say!("warning: {} has no MLIR file that is not hidden, ignored or excluded", path.display());
        }
        files.extend(found);
        troubles.extend(errors.iter().map(unsearchable));
    }
    Found { files: files.into_iter().unique().collect(), troubles }
}

fn unsearchable(error: &ignore::Error) -> anyhow::Error {
    match (error, error.io_error()) {
        // Its own message has the path twice.
        (ignore::Error::WithPath { path, .. }, Some(cause)) => {
            anyhow!("cannot search {}: {}", path.display(), cause.kind())
        }
        _ => anyhow!("cannot search a folder: {error}"),
    }
}

pub fn display_name(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// The bytes of a file, or one more than the limit if it is larger.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = |file: File| {
        let length = file.metadata()?.len().min(MAX_DOCUMENT_BYTES as u64);
        read_bounded_into(file, Vec::with_capacity(length as usize))
    };
    let bytes = if is_stdin(path) { read_bounded(io::stdin()) } else { File::open(path).and_then(read) };
    bytes.with_context(|| format!("cannot read {}", display_name(path)))
}

/// Where the code starts on a line that the user has named. `name` is that of the file.
pub fn first_word(name: &str, text: &str, lines: &Lines, line: NonZeroU32) -> Result<TextSize> {
    let range = lines.line(line.get() - 1).with_context(|| format!("{name} has no line {line}"))?;
    Ok(range.end() - TextSize::of(text[range].trim_start()))
}

/// A file's text, without a byte-order mark.
pub struct Input {
    pub name: String,
    pub text: String,
    /// Why `text` is only the readable start of the file.
    pub unreadable: Option<Diagnostic>,
}

impl Input {
    pub fn read(path: &Path, children: &Children) -> Result<Self> {
        let is_too_large = fs::metadata(path).is_ok_and(|file| file.len() > MAX_DOCUMENT_BYTES as u64);
        let bytes =
            if is_too_large { None } else { Some(read_bytes(path)?).filter(|bytes| bytes.len() <= MAX_DOCUMENT_BYTES) };
        let decoded = match bytes {
            None => Err((String::new(), analysis::too_large())),
            Some(bytes) if bytes.starts_with(BYTECODE_MAGIC) => children
                .bytecode_to_text(&bytes)
                .map_err(|cause| (String::new(), format!("cannot read this bytecode: {cause}"))),
            Some(bytes) if noise::is_utf16(&bytes) => Err((String::new(), noise::Kind::Utf16.message())),
            Some(bytes) => String::from_utf8(bytes).map_err(|error| {
                let (text, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
                let cause = format!("the byte 0x{:02X} here is not UTF-8; save the file as UTF-8", rest[0]);
                (String::from_utf8_lossy(text).into_owned(), cause)
            }),
        };
        let (mut text, cause) = decoded.map_or_else(|(start, cause)| (start, Some(cause)), |text| (text, None));
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let unreadable =
            cause.map(|cause| Finding::new(&UNREADABLE_FILE, TextRange::empty(size(text.len())), cause).into());
        Ok(Self { name: display_name(path), text, unreadable })
    }

    /// Fails with the errors for which the text is not to be lowered.
    pub fn analyze(
        &self,
        project: &Project,
        request: &lowering::Request,
        children: &Children,
    ) -> Result<Analysis, Vec<Diagnostic>> {
        if let Some(cause) = &self.unreadable {
            return Err(vec![cause.clone()]);
        }
        let analysis = children.analyze_before_lowering(project.language, &self.text, request);
        let errors = analysis.errors();
        if errors.is_empty() { Ok(analysis) } else { Err(errors) }
    }
}
