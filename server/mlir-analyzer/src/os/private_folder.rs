//! Temporary folders that never outlive this process, however it ends.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// Waits for the end of its input. A tool that is being ended may still add a file during the first try.
const REMOVAL: &str = r#"read -r _; command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }"#;

/// A temporary folder that only this user can enter. Dropping it removes it.
pub struct PrivateFolder {
    folder: TempDir,
    _janitor: Option<Janitor>,
}

/// Removes the folder if this process is killed, or exits while a thread still works there.
struct Janitor(Child);

impl PrivateFolder {
    pub fn new(prefix: &str) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", REMOVAL, "mlir-analyzer-janitor"]).arg(folder.path()).env_clear();
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // A terminal's Ctrl-C goes to our whole group.
        Ok(Self { _janitor: super::in_own_group(&mut shell).spawn().ok().map(Janitor), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
