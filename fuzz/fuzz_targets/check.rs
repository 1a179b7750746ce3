//! Any text parses back to itself, and every diagnostic and fix lies in it.

#![no_main]

use analysis::verify::{Failure, Message, MessageKind, Question, Reply};
use analysis::{Analysis, Config, Mlir};

/// Rejects every text, at a place that depends on it, which sends the retries down every path.
struct Contrary;

impl Mlir for Contrary {
    fn ask(&self, _: Question, text: &str) -> Result<Reply, Failure> {
        let hash = text.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        let offset = Some(text.floor_char_boundary(hash as usize % (text.len() + 1)) as u32);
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
    for diagnostic in Analysis::complete(tree.clone(), Config::default(), &Contrary) {
        let edits = analysis::fixes(&tree, &diagnostic, &Contrary).0.into_iter().flat_map(|fix| fix.edits);
        for range in edits.chain(diagnostic.related.clone()).map(|it| it.0).chain([diagnostic.range]) {
            assert!(text.get(std::ops::Range::<usize>::from(range)).is_some(), "{diagnostic:?}");
        }
    }
});
