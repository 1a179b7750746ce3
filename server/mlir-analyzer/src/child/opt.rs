//! The linked `mlir-opt`. It reads its flags into globals and may exit at any point, so each run has a child of its own.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::num::NonZero;
use std::path::Path;
use std::process::{self, Child, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::limits::{self, BASE_MEMORY, BASE_TIME, LOWERING_TIME_PER_BYTE, MEMORY_PER_BYTE};
use super::protocol::OUT_OF_TIME;
use super::worker::STACK_BYTES;
use crate::os::{self, confinement};
use crate::tools::{Cancel, Output};

pub const SUBCOMMAND: &str = "mlir-opt-child";

/// Passes run on a thread for each core, and each has a stack and a heap.
const MEMORY_PER_CORE: u64 = 64 << 20;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// For a child that waits for something, and so uses none of its CPU time.
const MAX_WALL_TIME: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Arguments {
    parent: u32,
    input_bytes: u32,
    #[arg(last = true)]
    words: Vec<String>,
}

pub struct Run<'a> {
    pub arguments: &'a [String],
    pub stdin: &'a [u8],
    /// Where it runs, and the only place where it may write.
    pub folder: &'a Path,
    /// How much it will read from files, which its limits allow for.
    pub file_bytes: u64,
    /// `2>&1`
    pub merges_streams: bool,
}

pub enum Ending {
    Exited(Output),
    /// The status is meaningless.
    Crashed(Output),
    /// Of time, memory or room.
    Exhausted,
    Cancelled,
}

impl Run<'_> {
    pub fn start_and_wait(&self, cancel: &Cancel) -> io::Result<Ending> {
        let stream = || tempfile::tempfile_in(self.folder);
        let (mut stdin, stdout, stderr) = (stream()?, stream()?, stream()?);
        stdin.write_all(self.stdin)?;
        stdin.rewind()?;
        let input_bytes = u32::try_from(self.file_bytes + self.stdin.len() as u64).unwrap_or(u32::MAX);
        let (mut command, _) = os::own_program()?;
        command.args([SUBCOMMAND, &process::id().to_string(), &input_bytes.to_string(), "--"]).args(self.arguments);
        command.current_dir(self.folder).env("TMPDIR", self.folder).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let errors = if self.merges_streams { &stdout } else { &stderr };
        let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(errors.try_clone()?).spawn()?;
        let Some(status) = wait(&mut child, cancel)? else {
            return Ok(if cancel.is_cancelled() { Ending::Cancelled } else { Ending::Exhausted });
        };
        if status.code() == Some(OUT_OF_TIME)
            || stdout.metadata()?.len().max(stderr.metadata()?.len()) >= MAX_FILE_BYTES
        {
            return Ok(Ending::Exhausted);
        }
        let output =
            Output { status: status.code().unwrap_or(1), stdout: contents(stdout)?, stderr: contents(stderr)? };
        let errors = if self.merges_streams { &output.stdout } else { &output.stderr };
        Ok(match status.code() {
            Some(_) => Ending::Exited(output),
            None if limits::tells_of_no_memory(&String::from_utf8_lossy(errors)) => Ending::Exhausted,
            None => Ending::Crashed(output),
        })
    }
}

/// `None` if the child had to be killed.
fn wait(child: &mut Child, cancel: &Cancel) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while !cancel.is_cancelled() && start.elapsed() < MAX_WALL_TIME {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep((start.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(20)));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// The child's side. It returns only if the tool could not be started.
pub fn serve(Arguments { parent, input_bytes, words }: Arguments) -> io::Error {
    let start = || {
        let cores = thread::available_parallelism().map_or(1, NonZero::get) as u64;
        let memory = BASE_MEMORY + MEMORY_PER_CORE * cores + MEMORY_PER_BYTE * u64::from(input_bytes);
        os::forbid_core_files()?;
        os::MemoryLimit::inherited().tighten_to(memory)?;
        os::limit_file_size(MAX_FILE_BYTES)?;
        confinement::confine_to(&env::current_dir()?)?;
        // LLVM flushes standard output in a static destructor, so this exit is the orderly one.
        let run = move || process::exit(mlir::opt_main(&words).unwrap_or(1));
        thread::Builder::new().stack_size(STACK_BYTES).spawn::<_, ()>(run)
    };
    if let Err(error) = start() {
        return error;
    }
    while os::parent_id() == parent && os::cpu_time() < BASE_TIME + LOWERING_TIME_PER_BYTE * input_bytes {
        thread::sleep(Duration::from_millis(250));
    }
    mlir::exit_at_once(OUT_OF_TIME)
}
