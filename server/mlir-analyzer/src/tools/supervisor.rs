//! The process between us and a tool. It leads the tool's process group, and ends all of it when the tool exits or
//! the socket to its parent closes. So nothing outlives us, even when we are killed.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::os;

/// The subcommand that makes this binary a supervisor.
pub const SUBCOMMAND: &str = "tool-supervisor";

/// The first line on the socket. The tool's input follows it.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub cpu_seconds: u64,
    pub memory: u64,
}

/// The answer.
#[derive(Serialize, Deserialize)]
pub(super) enum Ending {
    NotStarted(String),
    Exited(i32),
}

pub fn serve() -> io::Result<()> {
    let mut socket = os::socket_to_parent()?;
    let (mut input, mut line) = (BufReader::new(socket.try_clone()?), String::new());
    input.read_line(&mut line)?;
    let order = serde_json::from_str(&line)?;
    thread::spawn(|| {
        while !os::is_parent_gone(Duration::from_secs(60)) {}
        os::kill_own_group();
    });
    let ending = run(&order, input).map_or_else(|error| Ending::NotStarted(error.to_string()), Ending::Exited);
    let sent = socket.write_all(&serde_json::to_vec(&ending)?);
    os::kill_own_group();
    sent
}

fn run(order: &Order, mut input: BufReader<os::Socket>) -> io::Result<i32> {
    os::forbid_core_files()?;
    os::limit_cpu_time(order.cpu_seconds)?;
    os::MemoryLimit::inherited().tighten_to(order.memory)?;
    let mut tool = Command::new(&order.program).args(&order.arguments).stdin(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = tool.stdin.take() {
        thread::spawn(move || io::copy(&mut input, &mut stdin));
    }
    tool.wait().map(os::exit_status_as_number)
}
