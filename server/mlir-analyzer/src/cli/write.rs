//! Writes a file so that it has either all of its old bytes or all of the new ones, and is otherwise the same file.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::os;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || match destination(path)? {
        Destination::Descriptor(number) if number == "1" => write_stream(io::stdout(), bytes),
        Destination::Descriptor(number) if number == "2" => write_stream(io::stderr(), bytes),
        // Opening it gives a new offset, so only appending leaves what is there.
        Destination::Descriptor(_) => write_stream(OpenOptions::new().append(true).open(path)?, bytes),
        Destination::Path(target) => match fs::metadata(path) {
            Ok(old) if old.is_file() => rewrite(&target, &old, bytes),
            Ok(_) => write_stream(OpenOptions::new().write(true).open(path)?, bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => create(&target, bytes),
            Err(error) => Err(error),
        },
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes to standard output.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    Ok(write_stream(io::stdout().lock(), bytes.as_ref())?)
}

/// Whether writing to one would replace what was written to the other, however the two are spelt.
pub fn is_same_place(first: &Path, second: &Path) -> bool {
    let resolved = |path| match destination(path).ok()? {
        Destination::Path(target) => Some(fs::canonicalize(folder_of(&target)).ok()?.join(target.file_name()?)),
        Destination::Descriptor(_) => None,
    };
    first == second || resolved(first).is_some_and(|place| Some(place) == resolved(second))
}

/// Fails where writing would, so that of two files that belong together neither changes.
pub fn ensure_writable(path: &Path) -> Result<()> {
    let probe = || match (destination(path)?, fs::metadata(path)) {
        (Destination::Path(target), Ok(old)) if old.is_file() => open_to_write(&target, &old).map(drop),
        (Destination::Path(target), Err(_)) => tempfile::tempfile_in(folder_of(&target)).map(drop),
        _ => Ok(()),
    };
    probe().with_context(|| format!("cannot write {}", path.display()))
}

enum Destination {
    /// One that this process has open, as `/dev/stdout` or `/dev/fd/3` name them.
    Descriptor(String),
    /// Absolute, and not a symbolic link. It need not exist.
    Path(PathBuf),
}

fn destination(path: &Path) -> io::Result<Destination> {
    let descriptors: Vec<_> =
        os::DESCRIPTOR_FOLDERS.iter().filter_map(|folder| fs::canonicalize(folder).ok()).collect();
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        let folder = fs::canonicalize(folder_of(&path))?;
        if descriptors.contains(&folder) {
            return Ok(Destination::Descriptor(path.file_name().unwrap_or_default().to_string_lossy().into()));
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(Destination::Path(path)),
        }
    }
    Err(os::too_many_links())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn write_stream(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}

fn write_to_disk(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    file.sync_all()
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let new = os::ordinary_file_in(folder_of(path))?;
    write_to_disk(new.as_file(), bytes)?;
    new.persist(path).map(drop).map_err(|error| error.error)
}

fn open_to_write(path: &Path, old: &Metadata) -> io::Result<fs::File> {
    // The system lets root write anything.
    if old.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    OpenOptions::new().write(true).open(path)
}

/// Renaming a new file over the old one is atomic, so it is preferred wherever nobody could tell the two apart.
fn rewrite(path: &Path, old: &Metadata, bytes: &[u8]) -> io::Result<()> {
    let file = open_to_write(path, old)?;
    if let Some(new) = os::twin_in(folder_of(path), &file, old) {
        write_to_disk(new.as_file(), bytes)?;
        // Writing clears the set-user-ID bit.
        new.as_file().set_permissions(old.permissions())?;
        // A file that is a mount point, as in a container, cannot be renamed over.
        if new.persist(path).is_ok() {
            return Ok(());
        }
    }
    overwrite(path, &file, bytes)
}

/// Writes into the file itself. Until that is done, a copy of the old bytes is on disk as `NAME.*.orig`.
fn overwrite(path: &Path, file: &File, bytes: &[u8]) -> io::Result<()> {
    let old = fs::read(path)?;
    let (mut prefix, mut builder) = (path.file_name().unwrap_or(OsStr::new("")).to_owned(), tempfile::Builder::new());
    prefix.push(".");
    builder.prefix(&prefix).suffix(".orig");
    let backup = builder.tempfile_in(folder_of(path)).or_else(|_| NamedTempFile::with_suffix(".orig"))?;
    write_to_disk(backup.as_file(), &old)?;
    let Err(error) = replace_bytes(file, old.len(), bytes) else { return Ok(()) };
    if replace_bytes(file, old.len(), &old).is_ok() {
        return Err(error);
    }
    let kept = backup.keep().map_err(|error| error.error)?.1;
    Err(io::Error::new(error.kind(), format!("{error}; its old contents are in {}", kept.display())))
}

/// What makes the file longer goes first, so that a full disk is met before any old byte has changed.
fn replace_bytes(mut file: &File, old_length: usize, bytes: &[u8]) -> io::Result<()> {
    let (head, tail) = bytes.split_at(old_length.min(bytes.len()));
    file.set_len(old_length.max(bytes.len()) as u64)?;
    for (start, part) in [(head.len(), tail), (0, head)] {
        file.seek(SeekFrom::Start(start as u64))?;
        file.write_all(part)?;
    }
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}
