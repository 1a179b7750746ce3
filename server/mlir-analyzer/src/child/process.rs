//! One child, as its parent sees it.

use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use analysis::verify::{Failure, Question};
use serde::de::DeserializeOwned;

use super::protocol::{self, ChildRequest, OUT_OF_TIME};
use crate::os;

/// How often a silent child is checked for having been stopped, and its caller for having given up.
const PATIENCE: Duration = Duration::from_millis(250);

const KEPT_STDERR_BYTES: usize = 4096;

pub struct Process {
    child: os::Child,
    socket: os::Socket,
    /// Gives the end of the child's stderr once that is closed.
    stderr: Option<JoinHandle<Vec<u8>>>,
    was_used: bool,
    /// Whether the reply to [`Self::warmed`] is still to be read.
    owes_reply: bool,
}

pub struct Death {
    pub failure: Failure,
    /// What LLVM or a panic said on the way out, if anything.
    pub last_words: String,
}

impl Process {
    pub fn start() -> Result<Self, Death> {
        let started = os::spawn_child(super::SUBCOMMAND).and_then(Self::new);
        started.map_err(|error| Death { failure: Failure::Unavailable, last_words: error.to_string() })
    }

    /// Each loads the commonest dialects, which this does not wait for.
    pub fn start_ahead(count: usize) -> Vec<Self> {
        let forked = os::fork_children(count, super::SUBCOMMAND, super::serve);
        let spawned = (forked.len()..count).filter_map(|_| os::spawn_child(super::SUBCOMMAND).ok());
        forked.into_iter().chain(spawned).filter_map(|started| Self::new(started).and_then(Self::warmed).ok()).collect()
    }

    fn new(os::Started { child, socket, stderr }: os::Started) -> io::Result<Self> {
        let stderr = Some(thread::spawn(|| tail(stderr)));
        let process = Self { child, socket, stderr, was_used: false, owes_reply: false };
        process.socket.set_read_timeout(Some(PATIENCE))?;
        process.socket.set_write_timeout(Some(PATIENCE))?;
        Ok(process)
    }

    fn warmed(mut self) -> io::Result<Self> {
        self.owes_reply = true;
        let request = protocol::encode(&ChildRequest::Ask(Question::Verify, super::COMMON_OPS))?;
        self.socket.write_all(&request).map(|()| self)
    }

    pub fn was_used(&self) -> bool {
        self.was_used
    }

    /// The child is ended if it is still at work once `is_cancelled`.
    pub fn call<R: DeserializeOwned>(
        &mut self,
        message: &ChildRequest<'_>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<R, Death> {
        self.was_used = true;
        let owes_reply = std::mem::take(&mut self.owes_reply);
        let mut line = Line { process: self, is_cancelled };
        let mut exchange = || {
            line.write_all(&protocol::encode(message)?)?;
            if owes_reply {
                protocol::receive(&mut line)?;
            }
            postcard::from_bytes(&protocol::receive(&mut line)?).map_err(io::Error::other)
        };
        exchange().map_err(|error| self.death(&error))
    }

    fn death(&mut self, error: &io::Error) -> Death {
        // A closed socket means that it is exiting, and killing it now would hide why.
        if !matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) {
            self.child.kill();
        }
        let status = self.child.wait();
        let stderr = self.stderr.take().and_then(|reader| reader.join().ok()).unwrap_or_default();
        let stderr = String::from_utf8_lossy(&stderr);
        let failure = match status {
            _ if status.code() == Some(OUT_OF_TIME) => Failure::Exhausted,
            _ if os::was_ended_from_outside(status) => Failure::Unavailable,
            _ if super::limits::tells_of_no_memory(&stderr) => Failure::Exhausted,
            _ => Failure::Crashed,
        };
        let last_words =
            stderr.lines().rev().find_map(|line| line.strip_prefix("LLVM ERROR: ").or(line.strip_prefix("panic: ")));
        Death { failure, last_words: last_words.unwrap_or_default().into() }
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

/// The socket during one call.
struct Line<'a> {
    process: &'a mut Process,
    is_cancelled: &'a dyn Fn() -> bool,
}

impl Line<'_> {
    /// Repeats a read or write that timed out, for as long as the child is running. It keeps its own time limit.
    fn patiently(&mut self, mut transfer: impl FnMut(&mut os::Socket) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match transfer(&mut self.process.socket) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    if (self.is_cancelled)() || self.process.child.is_stopped() {
                        return Err(io::Error::other("the child is not waited for"));
                    }
                }
                outcome => return outcome,
            }
        }
    }
}

impl Read for Line<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.read(buffer))
    }
}

impl Write for Line<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill();
        self.child.wait();
    }
}

impl fmt::Display for Death {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.last_words.is_empty() { "" } else { ": " };
        write!(out, "MLIR {}{separator}{}", self.failure, self.last_words)
    }
}
