//! What holds for every document, whichever target made it.

use std::ops::Range;

use analysis::verify::{Failure, Question, Reply};
use analysis::{Analysis, Config, Mlir};
use syntax::{TextRange, TextSize, Tree, size};

/// Accepts every text.
pub struct Silent;

impl Mlir for Silent {
    fn ask(&self, _: Question, _: &str) -> Result<Reply, Failure> {
        Ok(Reply::default())
    }
}

/// A choice that depends on the text alone, so that a find can be repeated.
pub fn hash(text: &str) -> usize {
    text.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) as usize
}

pub fn some_offset(text: &str) -> TextSize {
    size(text.floor_char_boundary(hash(text) % (text.len() + 1)))
}

/// Panics unless the range lies in the text, on the boundaries of characters.
#[track_caller]
pub fn slice(text: &str, range: TextRange) -> &str {
    let Some(slice) = text.get(Range::<usize>::from(range)) else { panic!("{range:?} is no range of the text") };
    slice
}

/// Every diagnostic and fix lies in the text.
pub fn check_diagnostics(tree: &Tree, text: &str, mlir: &impl Mlir) {
    for diagnostic in Analysis::complete(tree.clone(), Config::default(), mlir) {
        let edits = analysis::fixes(tree, &diagnostic, mlir).0.into_iter().flat_map(|fix| fix.edits);
        for range in edits.chain(diagnostic.related.clone()).map(|it| it.0).chain([diagnostic.range]) {
            assert!(text.get(Range::<usize>::from(range)).is_some(), "{diagnostic:?}");
        }
    }
}

/// So does what the editor is told about a place.
pub fn check_features(tree: &Tree, text: &str, offset: TextSize) {
    let mut ranges = vec![ide::completion::complete(tree, offset).range];
    ranges.extend(ide::hover::hover(tree, offset, &[], &Silent).map(|hover| hover.range));
    ranges.extend(ide::navigation::definition(tree, offset).iter().flat_map(|target| [target.origin, target.whole]));
    ranges.extend(ide::navigation::references(tree, offset).iter().map(|reference| reference.range));
    ranges.extend(ide::semantic_tokens::tokens(tree, tree.range()).iter().map(|token| token.range));
    for range in ranges {
        slice(text, range);
    }
    if let Some(help) = ide::signature_help::signature_help(tree, offset) {
        assert!(help.parameters.iter().all(|parameter| help.label.get(parameter.0.clone()).is_some()));
    }
}
