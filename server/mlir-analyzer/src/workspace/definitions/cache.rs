//! Evaluations on disk, by the content of their files. Whatever goes wrong here costs only time.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{env, io};

use xxhash_rust::xxh3::xxh3_128;

use super::evaluation::Evaluation;
use super::sources::Source;
use crate::workspace::read_bounded;

const MAX_BYTES: u64 = 128 << 20;

/// A small file takes this much of the disk all the same.
const BLOCK_BYTES: u64 = 4096;

/// An entry's time tells when it was last used, to within this.
const USE_PRECISION: Duration = Duration::from_secs(3600);

pub(super) struct Cache {
    folder: Option<PathBuf>,
}

/// Another build of this program may convert records in another way.
pub(super) fn key(files: &[&Source], defines: &[String]) -> u128 {
    static BUILD: LazyLock<Option<(u64, SystemTime)>> = LazyLock::new(|| {
        let program = env::current_exe().and_then(fs::metadata).ok()?;
        Some((program.len(), program.modified().ok()?))
    });
    let files: Vec<_> = files.iter().map(|source| (&source.name, source.hash)).collect();
    xxh3_128(format!("{:?}", (env!("CARGO_PKG_VERSION"), *BUILD, files, defines)).as_bytes())
}

impl Cache {
    pub fn of_user() -> Self {
        let absolute = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let shared = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
        let folder = absolute("MLIR_ANALYZER_CACHE").or_else(|| Some(shared()?.join("mlir-analyzer")));
        Self { folder: folder.map(|folder| folder.join("definitions")) }
    }

    fn path(&self, key: u128) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{key:032x}")))
    }

    pub fn get(&self, key: u128) -> Option<Evaluation> {
        let file = File::open(self.path(key).filter(|path| path.is_file())?).ok()?;
        let bytes = read_bounded(&file).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > USE_PRECISION) {
            _ = file.set_modified(SystemTime::now());
        }
        (*sum == checksum(key, body)).then(|| postcard::from_bytes(body).ok())?
    }

    pub fn put(&self, key: u128, evaluation: &Evaluation) {
        let (Some(folder), Some(path)) = (&self.folder, self.path(key)) else { return };
        let write = || -> io::Result<()> {
            let body = postcard::to_stdvec(evaluation).map_err(io::Error::other)?;
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&[&checksum(key, &body)[..], &body].concat())?;
            Ok(file.persist(path).map(drop)?)
        };
        _ = write();
    }

    pub fn trim(&self) {
        self.trim_to(MAX_BYTES);
    }

    /// Deletes the entries that were used longest ago.
    fn trim_to(&self, mut room: u64) {
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        let describe = |entry: fs::DirEntry| {
            let about = entry.metadata().ok()?;
            Some((Reverse(about.modified().ok()?), about.len().max(BLOCK_BYTES), entry.path()))
        };
        let mut entries: Vec<_> = entries.filter_map(describe).collect();
        entries.sort();
        for (_, bytes, path) in entries {
            if bytes > room {
                _ = fs::remove_file(path);
            }
            room = room.saturating_sub(bytes);
        }
    }
}

fn checksum(key: u128, body: &[u8]) -> [u8; 16] {
    (xxh3_128(body) ^ key).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entries_that_were_used_last_stay() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().into()) };
        for key in 1..=4 {
            cache.put(key, &Evaluation::default());
            let written = SystemTime::now() - USE_PRECISION * (10 - key as u32);
            File::open(cache.path(key).unwrap()).unwrap().set_modified(written).unwrap();
        }
        assert!(cache.get(1).is_some());
        cache.trim_to(2 * BLOCK_BYTES);
        assert_eq!([1, 2, 3, 4].map(|key| cache.get(key).is_some()), [true, false, false, true]);
    }
}
