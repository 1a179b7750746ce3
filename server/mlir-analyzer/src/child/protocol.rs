//! The messages on the socket between parent and child: a length, then that many bytes of postcard.

use std::io::{self, Read};

use analysis::verify::Question;
use serde::{Deserialize, Serialize};

/// The child's exit status when it has used up its time.
pub const OUT_OF_TIME: i32 = 124;

#[derive(Serialize, Deserialize)]
pub enum ChildRequest<'a> {
    Ask(Question, &'a str),
    Lower(&'a str, lowering::Request),
    TableGen(crate::workspace::definitions::evaluation::Request<'a>),
    FileCheck { checks: &'a str, input: &'a str, options: lit::FileCheckOptions },
    FromBytecode(&'a [u8]),
    ToBytecode { text: &'a str, name: &'a str },
}

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut frame = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    Ok(frame)
}

pub fn receive(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut body = Vec::with_capacity(length.min(64 << 20) as usize);
    from.take(length).read_to_end(&mut body)?;
    if body.len() as u64 == length { Ok(body) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
