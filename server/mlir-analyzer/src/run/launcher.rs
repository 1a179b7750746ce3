//! Starts the ranks of a run, and waits for them.
//!
//! The ranks write to our own streams. What the launcher prints is shown only if it fails, so that standard output is the
//! program's alone.

use std::io::{self, Read, Seek, Write};
use std::net::Shutdown;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail};
use crossbeam_channel::Sender;
use execution::{Ending, Program};
use parking_lot::Mutex;

use super::installation::Installation;
use super::rank::{self, News};
use crate::child::protocol;
use crate::os;

const LOOK_EVERY: Duration = Duration::from_millis(5);

/// For the other ranks to print what they were about to, when one has failed.
const GRACE: Duration = Duration::from_millis(100);

/// For the launcher to tidy up, and for news that is on its way.
const PATIENCE: Duration = Duration::from_secs(3);

/// Gives the ending of each rank, or the first one that has ended the run.
pub fn run(
    program: &Program,
    installation: &Installation,
    ranks: u32,
    on_device: impl Fn(&str),
) -> Result<Vec<Ending>> {
    let (gate, mut said) = (os::Gate::open()?, tempfile::tempfile()?);
    let mut command = installation.command(ranks);
    command.arg(env::current_exe()?).args([rank::SUBCOMMAND, &gate.name]);
    command.stdin(Stdio::null()).stdout(said.try_clone()?).stderr(said.try_clone()?);
    let name = installation.launcher.display();
    let mut launcher = command.spawn().with_context(|| format!("cannot start {name}"))?;

    let ((sender, news), sockets) = (crossbeam_channel::unbounded(), Arc::new(Mutex::new(Vec::new())));
    let (frame, admitted) = (Arc::<[u8]>::from(protocol::encode(program)?), sockets.clone());
    thread::spawn(move || -> io::Result<()> {
        loop {
            let (socket, frame, sender) = (gate.admit()?, frame.clone(), sender.clone());
            admitted.lock().push(socket.try_clone()?);
            thread::spawn(move || listen(socket, &frame, &sender));
        }
    });

    let (mut endings, mut has_exited) = (Vec::new(), false);
    while endings.len() < ranks as usize {
        // On a busy machine the launcher can be gone before the ranks' last words are read.
        let last_wait = if sockets.lock().is_empty() { GRACE } else { PATIENCE };
        match news.recv_timeout(if has_exited { last_wait } else { LOOK_EVERY }) {
            Ok(News::Device(name)) => on_device(&name),
            Ok(News::Ended(ending @ Ending::Returned { .. })) => endings.push(ending),
            Ok(News::Ended(ending)) => {
                thread::sleep(GRACE);
                endings = vec![ending];
                sockets.lock().iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
                break;
            }
            Err(_) if has_exited => {
                let mut words = Vec::new();
                said.rewind().and_then(|()| said.read_to_end(&mut words))?;
                bail!(
                    "{name} ended before its ranks had, with {}\n{}",
                    launcher.wait()?,
                    String::from_utf8_lossy(&words).trim()
                );
            }
            Err(_) => has_exited = launcher.try_wait()?.is_some(),
        }
    }
    dismiss(&mut launcher)?;
    Ok(endings)
}

fn listen(mut socket: os::Socket, program: &[u8], news: &Sender<News>) -> Result<()> {
    socket.write_all(program)?;
    loop {
        _ = news.send(postcard::from_bytes(&protocol::receive(&mut socket)?)?);
    }
}

fn dismiss(launcher: &mut Child) -> io::Result<()> {
    let start = Instant::now();
    while launcher.try_wait()?.is_none() {
        if start.elapsed() > PATIENCE {
            launcher.kill()?;
        }
        thread::sleep(LOOK_EVERY);
    }
    Ok(())
}
