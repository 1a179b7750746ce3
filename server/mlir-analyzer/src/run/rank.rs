//! A rank that our own run has started. It gets the program from the run, and lives no longer than that.

use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::thread;

use execution::{Ending, Observer};
use serde::{Deserialize, Serialize};

use crate::child::protocol;
use crate::os;

/// The subcommand that makes this binary a rank.
pub const SUBCOMMAND: &str = "mlir-rank";

#[derive(Serialize, Deserialize)]
pub(super) enum News {
    Device(String),
    Ended(Ending),
}

struct Parent(os::Socket);

impl Parent {
    fn tell(&self, news: &News) {
        _ = protocol::encode(news).and_then(|frame| (&self.0).write_all(&frame));
    }
}

impl Observer for Parent {
    fn device(&self, name: &str) {
        self.tell(&News::Device(name.into()));
    }

    /// A launcher takes any other status than 0 for its cue to end the other ranks, before they have been heard.
    fn end(&self, ending: Ending) -> ! {
        let has_returned = matches!(ending, Ending::Returned { .. });
        self.tell(&News::Ended(ending));
        if has_returned {
            execution::leave(0);
        }
        loop {
            thread::park();
        }
    }
}

pub fn serve(gate: &str) -> io::Result<Infallible> {
    let mut socket = os::enter_gate(gate)?;
    let program = postcard::from_bytes(&protocol::receive(&mut socket)?).map_err(io::Error::other)?;
    let mut lifeline = socket.try_clone()?;
    thread::spawn(move || {
        _ = lifeline.read_exact(&mut [0]);
        mlir::exit_at_once(1)
    });
    execution::run(&program, Box::new(Parent(socket)))
}
