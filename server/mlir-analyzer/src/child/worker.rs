//! The child's side: answers requests on the socket that is its standard input, within limits on time and memory.

use std::convert::Infallible;
use std::io::{self, BufReader, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{panic, process, thread};

use analysis::verify::{Message, MessageKind, Question, Reply};
use mlir::{Event, Report, Verifier};

use super::limits::{BASE_MEMORY, BASE_TIME, LOWERING_TIME_PER_BYTE, MEMORY_PER_BYTE, TIME_PER_BYTE};
use super::protocol::{self, ChildRequest, OUT_OF_TIME};
use crate::os;
use crate::workspace::Project;
use crate::workspace::definitions::evaluation;

/// MLIR's parser and verifier recurse, by about 2 kB for each level of regions.
pub(super) const STACK_BYTES: usize = 128 << 20;

/// The CPU time in milliseconds at which the current request has taken too long.
static DEADLINE: AtomicU64 = AtomicU64::new(u64::MAX);

pub fn serve() -> ! {
    let Err(error) = work();
    say!("{error}");
    mlir::exit_at_once(1)
}

fn work() -> io::Result<Infallible> {
    os::avoid_huge_pages();
    panic::set_hook(Box::new(|panic| {
        say!("panic: {}", panic.to_string().replace('\n', " "));
        process::abort();
    }));
    // A crash is ordinary here, and must not leave a core file in the user's project.
    os::forbid_core_files()?;
    let socket = os::socket_to_parent()?;
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || mlir::exit_at_once(i32::from(answer(&socket).is_err())))?;
    watch()
}

/// Ends the process when the parent is gone or the time is up, whatever MLIR is doing.
fn watch() -> ! {
    loop {
        if os::is_parent_gone(Duration::from_millis(250)) {
            mlir::exit_at_once(0);
        }
        if os::cpu_time().as_millis() > DEADLINE.load(Ordering::Relaxed).into() {
            mlir::exit_at_once(OUT_OF_TIME);
        }
        os::give_back_free_memory();
    }
}

fn answer(mut socket: &os::Socket) -> io::Result<()> {
    let (mut verifier, mut input) = (Verifier::default(), BufReader::new(socket));
    let memory_limit = os::MemoryLimit::inherited();
    loop {
        let body = protocol::receive(&mut input)?;
        let message = postcard::from_bytes(&body).map_err(io::Error::other)?;
        let is_slow = matches!(message, ChildRequest::Lower(..) | ChildRequest::FileCheck { .. });
        let per_byte = if is_slow { LOWERING_TIME_PER_BYTE } else { TIME_PER_BYTE };
        let allowance = BASE_TIME + per_byte * body.len() as u32;
        allow(allowance);
        memory_limit.tighten_to(BASE_MEMORY + MEMORY_PER_BYTE * body.len() as u64)?;
        let _huge_pages = os::HugePages::for_text(body.len());
        let frame = match message {
            ChildRequest::Ask(Question::Verify, text) => protocol::encode(&reply(verifier.verify(text))),
            ChildRequest::Ask(Question::Types, text) => protocol::encode(&reply(verifier.infer_types(text))),
            ChildRequest::Lower(text, request) => {
                protocol::encode(&lowering::lower(text, Project::default().language, &request))
            }
            ChildRequest::TableGen(request) => protocol::encode(&evaluation::evaluate(&request)),
            ChildRequest::FileCheck { checks, input, options } => {
                protocol::encode(&mlir::file_check(checks, input, &options))
            }
            ChildRequest::FromBytecode(bytes) => {
                protocol::encode(&mlir::bytecode_to_text(bytes).map_err(|error| error.message))
            }
            ChildRequest::ToBytecode { text, name } => {
                protocol::encode(&mlir::text_to_bytecode(text, name).map_err(|error| error.message))
            }
        };
        allow(allowance);
        socket.write_all(&frame?)?;
        verifier.tidy();
        DEADLINE.store(u64::MAX, Ordering::Relaxed);
    }
}

fn allow(time: Duration) {
    DEADLINE.store((os::cpu_time() + time).as_millis() as u64, Ordering::Relaxed);
}

fn reply(reports: Vec<Report>) -> Reply {
    let mut reply = Reply::default();
    for Report { event, offset, index, text } in reports {
        let kind = match event {
            Event::SyntaxError => MessageKind::SyntaxError,
            Event::Error => MessageKind::Error,
            Event::Warning => MessageKind::Warning,
            Event::Remark => MessageKind::Remark,
            Event::Note => {
                reply.messages.last_mut().into_iter().for_each(|message| message.notes.push((offset, text.clone())));
                continue;
            }
            Event::Literal => {
                if let Some(message) = reply.messages.last_mut() {
                    (message.literal, message.names_types) = (text, index > 0);
                }
                continue;
            }
            Event::ValueType | Event::Restart => {
                reply.types.extend(offset.map(|offset| (offset, index, text)));
                continue;
            }
        };
        reply.messages.push(Message::plain(kind, offset, &text));
    }
    reply
}
