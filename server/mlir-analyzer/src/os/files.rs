//! Files: their identity, permissions and attributes.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{fgetxattr, flistxattr};
use rustix::io::Errno;
use tempfile::NamedTempFile;

/// The folders in which this process's open files have names.
pub const DESCRIPTOR_FOLDERS: &[&str] = &["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"];

/// Linux's limit for the value of an extended attribute, and for the list of their names.
const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

pub fn too_many_links() -> io::Error {
    Errno::LOOP.into()
}

/// The same for all names of one file.
pub fn file_identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

pub fn make_read_only(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o400))
}

/// A temporary file with the permissions that any new file gets.
pub fn ordinary_file_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)
}

/// An empty file in the old one's folder that can take its place, with its owner, mode and extended attributes.
pub fn twin_in(folder: &Path, file: &File, old: &Metadata) -> Option<NamedTempFile> {
    if old.nlink() != 1 {
        return None;
    }
    let new = NamedTempFile::new_in(folder).ok()?;
    fchown(new.as_file(), Some(old.uid()), Some(old.gid())).ok()?;
    new.as_file().set_permissions(old.permissions()).ok()?;
    (extended_attributes(new.as_file()) == extended_attributes(file)).then_some(new)
}

/// Access control lists are among them.
fn extended_attributes(file: &File) -> BTreeMap<Vec<u8>, Option<Vec<u8>>> {
    let mut buffer = vec![0; MAX_ATTRIBUTE_BYTES];
    let length = flistxattr(file, &mut buffer[..]).unwrap_or(0);
    let names = buffer[..length].to_vec();
    let with_value = |name: &[u8]| {
        let length = fgetxattr(file, name, &mut buffer[..]).ok();
        (name.to_vec(), length.map(|length| buffer[..length].to_vec()))
    };
    names.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(with_value).collect()
}
