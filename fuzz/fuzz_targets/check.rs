//! Any text parses back to itself, and every diagnostic, fix and answer lies in it.

#![no_main]

use analysis::Mlir;
use analysis::verify::{Failure, Message, MessageKind, Question, Reply};

/// Rejects every text, at a place that depends on it, which sends the retries down every path.
struct Contrary;

impl Mlir for Contrary {
    fn ask(&self, _: Question, text: &str) -> Result<Reply, Failure> {
        let (hash, offset) = (fuzz::hash(text), Some(fuzz::some_offset(text).into()));
        let kind = if hash.is_multiple_of(2) { MessageKind::SyntaxError } else { MessageKind::Error };
        let error = Message { notes: vec![(offset, "here".into())], ..Message::plain(kind, offset, "expected a type") };
        match hash % 7 {
            0 => Err(Failure::Crashed),
            1 => Ok(Reply::default()),
            _ => Ok(Reply { messages: vec![error], types: Vec::new() }),
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let tree = analysis::parse(dialects::built_in(), text);
    assert_eq!(tree.text(tree.range()), text);
    fuzz::check_diagnostics(&tree, text, &Contrary);
    fuzz::check_features(&tree, text, fuzz::some_offset(text));
});
