//! Starts, watches and ends a child that is this program again and talks over its standard input.

#![allow(unsafe_code, reason = "neither std nor rustix has `fork`")]

use std::io::{self, PipeReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::{env, fs};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, waitid, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::{Socket, own_program};

unsafe extern "C" {
    fn fork() -> i32;
}

/// A backtrace would push the child's last words out of what is kept of them.
const NO_BACKTRACE: (&str, &str) = ("RUST_BACKTRACE", "0");

pub struct Started {
    pub child: Child,
    pub socket: Socket,
    pub stderr: PipeReader,
}

pub struct Child {
    id: Pid,
    /// Once there is one, the id may be another process's.
    status: Option<ExitStatus>,
}

pub fn spawn_child(subcommand: &str) -> io::Result<Started> {
    let ((mut command, socket), (stderr, theirs)) = (own_program()?, io::pipe()?);
    let child = command.arg(subcommand).envs([NO_BACKTRACE]).stdout(Stdio::null()).stderr(theirs).spawn()?;
    Ok(Started { child: Child { id: Pid::from_child(&child), status: None }, socket, stderr })
}

/// Copies of this process that run `main`. They need not load the program again, and share its relocated pages.
/// There are none once the process has a second thread, as a copy would inherit that thread's locks.
pub fn fork_children(count: usize, subcommand: &str, main: fn() -> !) -> Vec<Started> {
    let mut all = Vec::new();
    if fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1) {
        // SAFETY: This is the only thread, and it starts no other meanwhile.
        while all.len() < count && unsafe { fork_child(&mut all, subcommand, main) }.is_ok() {}
    }
    all
}

/// # Safety
/// The process must have no other thread.
unsafe fn fork_child(siblings: &mut Vec<Started>, name: &str, main: fn() -> !) -> io::Result<()> {
    let ((socket, their_socket), (stderr, their_stderr)) = (Socket::pair()?, io::pipe()?);
    let (null, name) = (fs::File::create("/dev/null")?, std::ffi::CString::new(name)?);
    // SAFETY: The caller vouches for it.
    let id = u32::try_from(unsafe { fork() }).map_err(|_| io::Error::last_os_error())?;
    if let Some(id) = Pid::from_raw(id.cast_signed()) {
        siblings.push(Started { child: Child { id, status: None }, socket, stderr });
        return Ok(());
    }
    if [dup2_stdin(&their_socket), dup2_stdout(&null), dup2_stderr(&their_stderr)].iter().any(Result::is_err) {
        std::process::exit(1);
    }
    // A socket closes with the parent only if no child holds the parent's end.
    drop((std::mem::take(siblings), socket, stderr, their_socket, their_stderr, null));
    _ = rustix::thread::set_name(&name);
    // SAFETY: The copy has one thread too.
    unsafe { env::set_var(NO_BACKTRACE.0, NO_BACKTRACE.1) };
    main()
}

impl Child {
    pub fn kill(&self) {
        if self.status.is_none() {
            _ = kill_process(self.id, Signal::KILL);
        }
    }

    pub fn wait(&mut self) -> ExitStatus {
        let wait = || rustix::io::retry_on_intr(|| waitpid(Some(self.id), WaitOptions::empty())).ok().flatten();
        // Where the parent ignores `SIGCHLD`, the status is lost.
        *self.status.get_or_insert_with(|| ExitStatus::from_raw(wait().map_or(0, |it| it.1.as_raw())))
    }

    pub fn is_stopped(&self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(self.id), options).is_ok_and(|status| status.is_some())
    }
}
