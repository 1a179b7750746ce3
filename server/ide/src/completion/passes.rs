//! Passes and their options in RUN lines. No other comment has completions.

use itertools::Itertools;
use ods::PassDef;
use syntax::{TextRange, TextSize, Tree};

use super::{Completion, CompletionKind, Completions};
use crate::documentation;
use crate::markup::Markup;
use crate::run_line::{Find, PassWord};

pub(super) fn complete(tree: &Tree, offset: TextSize) -> Completions {
    let passes = &ir::Language::of(tree).passes;
    complete_from(tree, offset, passes.names().sorted(), &|name| passes.get(name))
}

/// Those of a project's tool. Where the language has the same pass, it has the longer description.
pub fn passes_among(tree: &Tree, offset: TextSize, passes: &[PassDef]) -> Completions {
    let described = |pass: &PassDef| {
        let known = ir::Language::of(tree).passes.get(&pass.name);
        PassDef { description: known.map(|known| known.description.clone()).unwrap_or_default(), ..pass.clone() }
    };
    let passes: Vec<_> = passes.iter().map(described).collect();
    complete_from(tree, offset, passes.iter().map(|it| &*it.name), &|name| passes.iter().find(|it| it.name == name))
}

fn complete_from<'a>(
    tree: &Tree,
    offset: TextSize,
    names: impl Iterator<Item = &'a str>,
    find: &Find<'a, '_>,
) -> Completions {
    let word = PassWord::among(tree, offset, find);
    let mut list = Completions::new(tree, word.as_ref().map_or(TextRange::empty(offset), |word| word.range), offset);
    match word.map(|word| word.option_of) {
        None => {}
        Some(None) => list.offer(names.map(|name| (name, ())), |name, ()| {
            let pass = find(name).expect("the name is from this table");
            Completion::new(name, CompletionKind::Pass).detail(&pass.summary).documentation(documentation::pass(pass))
        }),
        Some(Some(pass)) => {
            list.offer(pass.options.iter().map(|it| (&it.name, &it.description)), |name, description| {
                let documentation = Markup::default().markdown(documentation::prose(description));
                Completion::new(name, CompletionKind::AttributeName).documentation(documentation)
            })
        }
    }
    list
}
