//! Hover: what a name stands for, what an op or a keyword means, and the rules that the text breaks there.

mod names;
#[cfg(test)]
mod tests;
mod words;

use analysis::{Diagnostic, Mlir};
use itertools::Itertools;
use syntax::{TextRange, TextSize, Tree};

use crate::definition::Mention;
use crate::markup::Markup;
use crate::run_line::PassWord;
use crate::{documentation, point};

#[derive(Debug)]
pub struct Hover {
    pub range: TextRange,
    pub contents: Markup,
}

/// `diagnostics` are those of this tree. MLIR is asked only for a type that the text leaves open.
pub fn hover(tree: &Tree, offset: TextSize, diagnostics: &[Diagnostic], mlir: &dyn Mlir) -> Option<Hover> {
    let subject = match Mention::at(tree, offset) {
        Some(mention) => Some(Hover { range: mention.range, contents: names::describe(&mention, mlir) }),
        None => point::op_at(tree, offset).and_then(|op| words::describe(&op, offset)).or_else(|| pass(tree, offset)),
    };
    // Editors show the message itself above the hover.
    let broken_rules = diagnostics
        .iter()
        .filter(|found| found.range.contains_inclusive(offset))
        .unique_by(|found| found.rule.code)
        .map(|found| {
            let rule = format!("`{}`: {}", found.rule.code, found.rule.summary());
            Hover { range: found.range, contents: Markup::default().markdown(rule) }
        });
    let join =
        |first: Hover, next: Hover| Hover { range: first.range, contents: first.contents.section(next.contents) };
    subject.into_iter().chain(broken_rules).reduce(join)
}

fn pass(tree: &Tree, offset: TextSize) -> Option<Hover> {
    let word = PassWord::at(tree, offset)?;
    let contents = match word.option_of {
        None => documentation::pass(ir::Language::of(tree).passes.get(&word.text)?),
        Some(pass) => {
            let option = pass.options.iter().find(|option| option.name == word.text)?;
            let description = documentation::prose(&option.description);
            Markup::default().markdown(format!("`{}`, an option of `--{}`: {description}", option.name, pass.name))
        }
    };
    Some(Hover { range: word.range, contents })
}
