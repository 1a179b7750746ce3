//! What we ask of MLIR, which runs in another process.

use std::fmt;

use serde::{Deserialize, Serialize};

pub trait Mlir: Sync {
    fn ask(&self, question: Question, text: &str) -> Result<Reply, Failure>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    Verify,
    /// The types of all values, without verifying.
    Types,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub messages: Vec<Message>,
    /// The offset of an op's name with the index of a result, or of a block argument with 0, and the type.
    pub types: Vec<(u32, u32, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub kind: Kind,
    pub offset: Option<u32>,
    pub text: String,
    pub notes: Vec<(Option<u32>, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// From the parser.
    SyntaxError,
    /// From the verifier.
    Error,
    Warning,
    Remark,
}

impl Message {
    pub(crate) fn is_error(&self) -> bool {
        matches!(self.kind, Kind::SyntaxError | Kind::Error)
    }
}

/// Why there is no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Crashed,
    /// It passed the limit on time or on memory. Which comes first depends on the machine.
    Exhausted,
    /// The process could not be started, or was killed again and again. This says nothing about the text.
    Unavailable,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Crashed => "crashed",
            Self::Exhausted => "ran out of time or memory",
            Self::Unavailable => "could not be run",
        })
    }
}
