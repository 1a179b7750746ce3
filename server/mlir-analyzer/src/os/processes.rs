//! Processes: their streams, signals, groups and endings.

use std::os::fd::{AsFd, OwnedFd};
pub use std::os::unix::process::parent_id;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{env, io};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal};
use tokio::signal::unix::{SignalKind, signal};

// The server.

/// Bypasses `Stdout`'s buffer, which would split the bytes at a line break.
pub fn write_to_stdout(mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(io::stdout(), bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => _ = poll(&mut [PollFd::new(&io::stdout(), PollFlags::OUT)], None),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Ready once this process is asked to end. From this call on, being asked no longer ends it.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

pub fn process_exists(id: u32) -> bool {
    let process = id.try_into().ok().and_then(Pid::from_raw);
    process.is_some_and(|process| rustix::process::test_kill_process(process) != Err(Errno::SRCH))
}

// A run.

pub fn join_stderr_to_stdout() -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(io::stdout())?)
}

// A child, as its parent sees it.

pub type Socket = std::os::unix::net::UnixStream;

/// A command that runs this program again, and the parent's end of the socket that will be its standard input.
pub fn own_program() -> io::Result<(Command, Socket)> {
    let (ours, theirs) = Socket::pair()?;
    // The link still leads to this very program after an upgrade has replaced the file.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? };
    let mut command = Command::new(program);
    command.arg0("mlir-analyzer").stdin(OwnedFd::from(theirs));
    Ok((command, ours))
}

pub fn was_ended_from_outside(status: ExitStatus) -> bool {
    let from_outside = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP].map(Signal::as_raw);
    status.signal().is_some_and(|signal| from_outside.contains(&signal))
}

// The child itself.

pub fn socket_to_parent() -> io::Result<Socket> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Waits for at most `patience`, and tells whether the parent has closed its end of the socket.
pub fn is_parent_gone(patience: Duration) -> bool {
    let (stdin, timeout) = (io::stdin(), Timespec::try_from(patience).ok());
    poll(&mut [PollFd::new(&stdin, PollFlags::empty())], timeout.as_ref()).is_ok_and(|ready| ready > 0)
}

// A project's tool.

pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// The leader must not have been waited for, or its number may be another's by now.
pub fn kill_group_of(leader: &Child) {
    _ = rustix::process::kill_process_group(Pid::from_child(leader), Signal::KILL);
}

/// Does nothing in a process that leads no group.
pub fn kill_own_group() {
    _ = rustix::process::kill_process_group(rustix::process::getpid(), Signal::KILL);
}

pub fn exit_status_as_number(status: ExitStatus) -> i32 {
    status.into_raw()
}

pub fn exit_status_from(number: i32) -> ExitStatus {
    ExitStatus::from_raw(number)
}

#[derive(PartialEq, Eq)]
pub enum Fault {
    CpuLimit,
    Other,
}

/// Also sees through a launcher: a shell exits with 128 plus the signal, and one in Python with 256 minus it.
pub fn fault_of(status: ExitStatus) -> Option<Fault> {
    let is = |signal: Signal| {
        let number = signal.as_raw();
        status.signal() == Some(number)
            || status.code().is_some_and(|code| code == 128 + number || code == 256 - number)
    };
    let faults = [Signal::SEGV, Signal::ABORT, Signal::BUS, Signal::ILL, Signal::FPE, Signal::TRAP, Signal::KILL];
    match is(Signal::XCPU) {
        true => Some(Fault::CpuLimit),
        false => (status.signal().is_some() || faults.into_iter().any(is)).then_some(Fault::Other),
    }
}
