//! What we ask of MLIR, which runs in another process.

use std::fmt;

use serde::{Deserialize, Serialize};

pub trait Mlir: Sync {
    fn ask(&self, question: Question, text: &str) -> Result<Reply, Failure>;

    /// May give up, as [`Failure::Unavailable`], once `is_cancelled`.
    fn ask_until(&self, question: Question, text: &str, _is_cancelled: &dyn Fn() -> bool) -> Result<Reply, Failure> {
        self.ask(question, text)
    }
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
    pub kind: MessageKind,
    pub offset: Option<u32>,
    pub text: String,
    /// The text without the types, attributes and numbers that MLIR has put into it.
    pub literal: String,
    pub names_types: bool,
    pub notes: Vec<(Option<u32>, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MessageKind {
    /// From the parser.
    SyntaxError,
    /// From the verifier.
    Error,
    Warning,
    Remark,
}

impl Message {
    /// A message that is all literal text.
    pub fn plain(kind: MessageKind, offset: Option<u32>, text: &str) -> Self {
        Self { kind, offset, text: text.into(), literal: text.into(), names_types: false, notes: Vec::new() }
    }

    /// Whether MLIR's own words hold one of the phrases. It puts the user's names in quotes, or after a sigil.
    pub(crate) fn says(&self, phrases: &[&str]) -> bool {
        let (mut words, mut rest) = (String::new(), self.literal.as_str());
        while let Some(start) = rest.find(['\'', '"', '`', '@', '%', '^', '#', '!']) {
            let (mark, after) = rest[start..].split_at(1);
            let is_apostrophe = mark == "'" && rest[..start].ends_with(char::is_alphanumeric);
            words += &rest[..=start];
            rest = match mark {
                _ if is_apostrophe => after,
                "'" | "\"" | "`" => {
                    words += mark;
                    after.split_once(['\'', '"', '`']).map_or(after, |split| split.1)
                }
                _ => after.trim_start_matches(|next: char| next.is_alphanumeric() || "_.$-".contains(next)),
            };
        }
        words += rest;
        phrases.iter().any(|phrase| words.contains(phrase))
    }

    pub(crate) fn is_error(&self) -> bool {
        matches!(self.kind, MessageKind::SyntaxError | MessageKind::Error)
    }
}

/// Why there is no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Crashed,
    /// It passed the limit on time or on memory. Which comes first depends on the machine.
    Exhausted,
    /// The process could not be started, was killed again and again, or was not waited for. This says nothing about the text.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_in_a_message_are_not_its_words() {
        let text = "'acme.rank' op doesn't match 'shape' or @type, but \"layout\" is used";
        let message = Message::plain(MessageKind::Error, None, text);
        assert!(!message.says(&["rank", "shape", "type", "layout"]));
        assert!(message.says(&["doesn't match"]) && message.says(&["is used"]));
    }
}
