//! Reads the program that a rewrite would make, without the rest of its file, so that it can be verified first.

use ir::{Language, Op};
use rustc_hash::FxHashSet;
use syntax::{Item, TextRange};

use super::text::spliced;
use crate::read::{self, Reading};

pub(super) struct Trial {
    language: &'static Language,
    aliases: Vec<Item>,
}

impl Trial {
    /// For programs that use no other aliases than these ops do. There must be one.
    pub fn new(ops: &[&Op]) -> Trial {
        let (mut aliases, mut pending) = (FxHashSet::default(), Vec::from_iter(ops.iter().map(|op| op.item().clone())));
        while let Some(user) = pending.pop() {
            user.walk(&mut |item| {
                let used = item.tokens().filter_map(|token| ops[0].alias(token.name()?));
                pending.extend(used.filter(|alias| aliases.insert(alias.clone())));
                true
            });
        }
        let mut aliases = Vec::from_iter(aliases);
        aliases.sort_by_key(|alias| alias.range().start());
        Trial { language: ops[0].language(), aliases }
    }

    /// `edits` are applied to the aliases.
    pub fn read(&self, program: &str, edits: &[(TextRange, String)]) -> Reading {
        let aliases = self.aliases.iter().map(|alias| spliced(&alias.text(), alias.range().start(), edits) + "\n");
        let (text, mut found) = (aliases.collect::<String>() + program, None);
        self.language.parse(&text).walk(&mut |item| {
            if found.is_none() && item.is_op() {
                found = Some(Op::of(item));
            }
        });
        found.map(|op| read::program(&op)).unwrap_or_default()
    }
}
