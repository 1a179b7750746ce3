//! One child, as its parent sees it.

use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use analysis::verify::{Failure, Question};
use serde::de::DeserializeOwned;

use super::protocol::{self, ChildRequest, OUT_OF_TIME};
use crate::os;

/// How often a silent child is checked for having been stopped.
const PATIENCE: Duration = Duration::from_millis(250);

const KEPT_STDERR_BYTES: usize = 4096;

pub struct Process {
    child: Child,
    socket: os::Socket,
    /// Gives the end of the child's stderr once that is closed.
    stderr: Option<JoinHandle<Vec<u8>>>,
    was_used: bool,
    /// Whether the reply to [`Self::warm_up`] is still to be read.
    owes_reply: bool,
}

pub struct Death {
    pub failure: Failure,
    /// What LLVM or a panic said on the way out, if anything.
    pub last_words: String,
}

impl Process {
    pub fn start() -> Result<Self, Death> {
        Self::spawn().map_err(|error| Death { failure: Failure::Unavailable, last_words: error.to_string() })
    }

    fn spawn() -> io::Result<Self> {
        let (mut command, socket) = os::own_program()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        command.arg(super::SUBCOMMAND).env("RUST_BACKTRACE", "0");
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let stderr = child.stderr.take().map(|pipe| thread::spawn(|| tail(pipe)));
        Ok(Self { child, socket, stderr, was_used: false, owes_reply: false })
    }

    pub fn was_used(&self) -> bool {
        self.was_used
    }

    /// Has it load the commonest dialects. This does not wait.
    pub fn warm_up(&mut self) -> io::Result<()> {
        self.owes_reply = true;
        self.write_all(&protocol::encode(&ChildRequest::Ask(Question::Verify, super::COMMON_OPS))?)
    }

    pub fn wait_until_warm(&self, deadline: Instant) {
        if self.owes_reply {
            os::wait_until_readable(&self.socket, deadline.saturating_duration_since(Instant::now()));
        }
    }

    pub fn call<R: DeserializeOwned>(&mut self, message: &ChildRequest<'_>) -> Result<R, Death> {
        self.was_used = true;
        let mut exchange = || {
            if std::mem::take(&mut self.owes_reply) {
                protocol::receive(self)?;
            }
            self.write_all(&protocol::encode(message)?)?;
            postcard::from_bytes(&protocol::receive(self)?).map_err(io::Error::other)
        };
        exchange().map_err(|error| self.death(&error))
    }

    fn death(&mut self, error: &io::Error) -> Death {
        // A closed socket means that it is exiting, and killing it now would hide why.
        if !matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) {
            _ = self.child.kill();
        }
        let status = self.child.wait().ok();
        let stderr = self.stderr.take().and_then(|reader| reader.join().ok()).unwrap_or_default();
        let stderr = String::from_utf8_lossy(&stderr);
        let failure = match status {
            Some(status) if status.code() == Some(OUT_OF_TIME) => Failure::Exhausted,
            Some(status) if os::was_ended_from_outside(status) => Failure::Unavailable,
            _ if super::limits::tells_of_no_memory(&stderr) => Failure::Exhausted,
            _ => Failure::Crashed,
        };
        let last_words =
            stderr.lines().rev().find_map(|line| line.strip_prefix("LLVM ERROR: ").or(line.strip_prefix("panic: ")));
        Death { failure, last_words: last_words.unwrap_or_default().into() }
    }

    /// Repeats a read or write that timed out, for as long as the child is running. It keeps its own time limit.
    fn patiently(&mut self, mut transfer: impl FnMut(&mut os::Socket) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match transfer(&mut self.socket) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    if os::is_stopped(&self.child) {
                        return Err(io::Error::other("the child was stopped"));
                    }
                }
                outcome => return outcome,
            }
        }
    }
}

fn tail(mut pipe: impl Read) -> Vec<u8> {
    let (mut kept, mut chunk) = (Vec::new(), [0; KEPT_STDERR_BYTES]);
    while let Ok(length @ 1..) = pipe.read(&mut chunk) {
        kept.drain(..kept.len().saturating_sub(KEPT_STDERR_BYTES));
        kept.extend(&chunk[..length]);
    }
    kept
}

impl Read for Process {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.read(buffer))
    }
}

impl Write for Process {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl fmt::Display for Death {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.last_words.is_empty() { "" } else { ": " };
        write!(out, "MLIR {}{separator}{}", self.failure, self.last_words)
    }
}
