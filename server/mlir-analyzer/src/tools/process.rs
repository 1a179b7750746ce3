//! Runs a tool within limits. It starts under a [`supervisor`], which ends it if this process dies.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use crossbeam_channel::{Sender, unbounded};

use super::Tool;
use super::supervisor::{self, Ending, Order};
use crate::child::limits;
use crate::os;

/// Sets the time limit, for a tool that is built without optimization or runs long pipelines.
const SECONDS_VARIABLE: &str = "MLIR_ANALYZER_TOOL_SECONDS";

/// A tool that waits uses no CPU time, so it is also ended this long after its CPU time could have run out.
const IDLE_TIME: Duration = Duration::from_secs(10);

/// MLIR starts a thread for each core, and their stacks count as memory.
const MEMORY_PER_CORE: u64 = 16 << 20;

const BASE_OUTPUT: u64 = 64 << 20;
const OUTPUT_PER_BYTE: u64 = 16;

const MAX_DETAIL_BYTES: usize = 300;

/// How soon a cancellation is noticed.
const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

pub struct CancelOnDrop(Cancel);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn on_drop(&self) -> CancelOnDrop {
        CancelOnDrop(self.clone())
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub struct Output {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct ToolFailure {
    pub cause: Cause,
    tool: String,
    detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It is missing, or does not start. This says nothing about the text.
    Unavailable,
    Crashed,
    OutOfTime,
    OutOfMemory,
    Flooded,
    Cancelled,
}

impl fmt::Display for ToolFailure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.cause {
            Cause::Unavailable => "could not be run",
            Cause::Crashed => "crashed",
            Cause::OutOfTime => "ran out of time",
            Cause::OutOfMemory => "ran out of memory",
            Cause::Flooded => "printed too much",
            Cause::Cancelled => "was cancelled",
        };
        write!(out, "`{}` {what}", self.tool)?;
        if self.detail.is_empty() { Ok(()) } else { write!(out, " ({})", self.detail) }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Work {
    Reading,
    Passes,
}

struct Call<'a> {
    order: Order,
    input: &'a [u8],
    folder: &'a Path,
    is_merged: bool,
    patience: Duration,
    max_output: u64,
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Ended(Vec<u8>),
}

/// A supervisor and all that it has started.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        os::kill_group_of(&self.0);
        _ = self.0.wait();
    }
}

impl Tool {
    /// The arguments go to the tool as they are. A crash is a failure, and any other exit status is not.
    pub fn run(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: &[u8],
        folder: &Path,
        cancel: &Cancel,
    ) -> Result<Output, ToolFailure> {
        self.execute(self.call(arguments, input, folder, Work::Passes), cancel)
    }

    /// Like [`Self::run`] with `2>&1`.
    pub fn run_merged(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: &[u8],
        folder: &Path,
        cancel: &Cancel,
    ) -> Result<Output, ToolFailure> {
        self.execute(Call { is_merged: true, ..self.call(arguments, input, folder, Work::Passes) }, cancel)
    }

    /// Runs in an empty folder, so that it neither finds nor leaves files in the project.
    pub(super) fn run_apart(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: &str,
        work: Work,
        cancel: &Cancel,
    ) -> Result<Output, ToolFailure> {
        let folder =
            os::PrivateFolder::new("mlir-analyzer-tool-").map_err(|it| self.failure(Cause::Unavailable, it))?;
        self.execute(self.call(arguments, input.as_bytes(), folder.path(), work), cancel)
    }

    pub(super) fn failure(&self, cause: Cause, detail: impl fmt::Display) -> ToolFailure {
        let mut detail = detail.to_string().replace(char::is_control, " ");
        detail.truncate(detail.floor_char_boundary(MAX_DETAIL_BYTES));
        ToolFailure { cause, tool: self.name().into(), detail: detail.trim().into() }
    }

    fn call<'a>(&self, arguments: &[impl AsRef<OsStr>], input: &'a [u8], folder: &'a Path, work: Work) -> Call<'a> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.as_ref().to_owned()).collect();
        let files = arguments.iter().filter_map(|argument| folder.join(argument).metadata().ok());
        let bytes = input.len() as u64 + files.map(|file| file.len()).sum::<u64>();
        let per_byte = match work {
            Work::Reading => limits::TIME_PER_BYTE,
            Work::Passes => limits::LOWERING_TIME_PER_BYTE,
        };
        let time = limits::BASE_TIME + per_byte * u32::try_from(bytes).unwrap_or(u32::MAX);
        let chosen = env::var(SECONDS_VARIABLE).ok().and_then(|seconds| seconds.parse::<u32>().ok());
        let chosen = chosen.filter(|seconds| *seconds > 0).map(|seconds| Duration::from_secs(seconds.into()));
        let cores = thread::available_parallelism().map_or(1, usize::from) as u64;
        let order = Order {
            program: self.path().into(),
            arguments,
            cpu_seconds: chosen.unwrap_or(time).as_secs(),
            memory: limits::BASE_MEMORY + limits::MEMORY_PER_BYTE * bytes + MEMORY_PER_CORE * cores,
        };
        let (patience, max_output) = (chosen.unwrap_or(time + IDLE_TIME), BASE_OUTPUT + OUTPUT_PER_BYTE * bytes);
        Call { order, input, folder, is_merged: false, patience, max_output }
    }

    fn execute(&self, call: Call<'_>, cancel: &Cancel) -> Result<Output, ToolFailure> {
        let unavailable =
            |why: &dyn fmt::Display| self.failure(Cause::Unavailable, format_args!("{}: {why}", self.path().display()));
        if cancel.is_cancelled() {
            return Err(self.failure(Cause::Cancelled, ""));
        }
        // Anything else would be looked up from the folder that it runs in.
        if !self.path().is_absolute() {
            return Err(unavailable(&"not found on PATH"));
        }
        let (sender, events) = unbounded();
        let (started, _group) = (Instant::now(), start(&call, &sender).map_err(|error| unavailable(&error))?);
        let (mut stdout, mut stderr, mut ending) = (None, call.is_merged.then(Vec::new), None);
        while stdout.is_none() || stderr.is_none() || ending.is_none() {
            match events.recv_timeout(TICK) {
                _ if cancel.is_cancelled() => return Err(self.failure(Cause::Cancelled, "")),
                Ok(Event::Stdout(bytes) | Event::Stderr(bytes)) if bytes.len() as u64 > call.max_output => {
                    return Err(self.failure(Cause::Flooded, format_args!("over {} MiB", call.max_output >> 20)));
                }
                Ok(Event::Stdout(bytes)) => stdout = Some(bytes),
                Ok(Event::Stderr(bytes)) => stderr = Some(bytes),
                Ok(Event::Ended(bytes)) => {
                    ending = Some(serde_json::from_slice(&bytes).map_err(|_| unavailable(&"ended from outside"))?);
                }
                Err(_) if started.elapsed() > call.patience => return Err(self.out_of_time()),
                Err(_) => {}
            }
        }
        let (stdout, stderr) = (stdout.unwrap_or_default(), stderr.unwrap_or_default());
        let status = match ending.expect("the loop has waited for it") {
            Ending::NotStarted(why) => return Err(unavailable(&why)),
            Ending::Exited(status) => os::exit_status_from(status),
        };
        let is_late = started.elapsed().as_secs() >= call.order.cpu_seconds;
        match self.crash(status, if call.is_merged { &stdout } else { &stderr }, is_late) {
            Some(failure) => Err(failure),
            None => Ok(Output { status: status.code().unwrap_or(1), stdout, stderr }),
        }
    }

    fn out_of_time(&self) -> ToolFailure {
        self.failure(Cause::OutOfTime, format_args!("{SECONDS_VARIABLE} sets the limit"))
    }

    fn crash(&self, status: ExitStatus, stderr: &[u8], is_late: bool) -> Option<ToolFailure> {
        let fault = os::fault_of(status)?;
        let stderr = String::from_utf8_lossy(stderr);
        if fault == os::Fault::CpuLimit || is_late {
            return Some(self.out_of_time());
        }
        if limits::tells_of_no_memory(&stderr) {
            return Some(self.failure(Cause::OutOfMemory, ""));
        }
        let starts = ["LLVM ERROR: ", "Assertion ", "UNREACHABLE "];
        let last_words = stderr.lines().find_map(|line| Some(&line[starts.iter().find_map(|it| line.find(it))?..]));
        Some(self.failure(Cause::Crashed, last_words.unwrap_or_default()))
    }
}

fn start(call: &Call<'_>, events: &Sender<Event>) -> io::Result<Group> {
    let (mut command, socket) = os::own_program()?;
    let (stdout, their_stdout) = io::pipe()?;
    let (stderr, their_stderr) = if call.is_merged {
        (None, their_stdout.try_clone()?)
    } else {
        io::pipe().map(|(ours, theirs)| (Some(ours), theirs))?
    };
    // A crash is ordinary here, and LLVM takes seconds to name the functions of a stack trace.
    command.arg(supervisor::SUBCOMMAND).env("LLVM_DISABLE_SYMBOLIZATION", "1").current_dir(call.folder);
    let group = Group(os::in_own_group(&mut command).stdout(their_stdout).stderr(their_stderr).spawn()?);

    let mut message = serde_json::to_vec(&call.order)?;
    message.push(b'\n');
    message.extend(call.input);
    let mut writer = socket.try_clone()?;
    thread::Builder::new().spawn(move || writer.write_all(&message).and_then(|()| writer.shutdown(Shutdown::Write)))?;
    collect(socket, call.max_output, events, Event::Ended)?;
    collect(stdout, call.max_output, events, Event::Stdout)?;
    stderr.map_or(Ok(()), |stderr| collect(stderr, call.max_output, events, Event::Stderr))?;
    Ok(group)
}

/// Sends all the bytes, or one more than `max`.
fn collect(
    from: impl Read + Send + 'static,
    max: u64,
    events: &Sender<Event>,
    event: fn(Vec<u8>) -> Event,
) -> io::Result<()> {
    let events = events.clone();
    let read = move || {
        let (mut from, mut bytes) = (from.take(max + 1), Vec::new());
        // A socket that is closed with input unread is reset, after what was written to it.
        _ = from.read_to_end(&mut bytes);
        _ = events.send(event(bytes));
    };
    thread::Builder::new().spawn(read).map(drop)
}
