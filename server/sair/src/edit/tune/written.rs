//! Finds the parts of an op's attributes in the text, through aliases, and changes them for that op alone.

use ir::{Cursor, Op};
use itertools::Itertools;
use syntax::{ItemKind, TextRange, Token, TokenKind, code_tokens};

use crate::edit::text::{on_one_line, spliced};

/// An attribute, or an entry of a dictionary.
#[derive(Clone)]
pub(super) struct Written {
    /// The op or the alias in whose text it is.
    pub holder: Op,
    pub range: TextRange,
    /// The names of the aliases that lead here from the op, each with its holder.
    path: Vec<(Op, TextRange)>,
}

impl Written {
    pub fn in_op(op: &Op, range: TextRange) -> Written {
        Written { holder: op.clone(), range, path: Vec::new() }
    }

    /// Another range of the same holder.
    pub fn at(&self, range: TextRange) -> Written {
        Written { range, ..self.clone() }
    }

    fn tokens(&self) -> Vec<Token<'_>> {
        self.holder.tokens().filter(|token| self.range.contains_range(token.range)).collect()
    }

    /// What it stands for, if it is the name of an alias. The program must have been read, so that there is no cycle.
    pub fn resolved(&self) -> Written {
        let definition = || {
            let alias = Op::of(&self.holder.alias(self.tokens().into_iter().exactly_one().ok()?.name()?)?);
            let path = self.path.iter().cloned().chain([(self.holder.clone(), self.range)]).collect();
            Some(Written { range: value_of(&alias)?, holder: alias, path })
        };
        definition().map_or_else(|| self.clone(), |definition| definition.resolved())
    }

    /// Those of an array or a dictionary.
    pub fn entries(&self) -> Vec<Written> {
        let own = self.resolved();
        let tokens = own.tokens();
        let inside = [TokenKind::LBracket, TokenKind::LBrace].into_iter().find_map(|it| Cursor::new(&tokens).group(it));
        inside.into_iter().flat_map(Cursor::split_commas).filter_map(|part| Some(own.at(part.range()?))).collect()
    }

    pub fn element(&self, index: usize) -> Option<Written> {
        self.entries().into_iter().nth(index)
    }

    /// `key = value` in a dictionary.
    pub fn entry(&self, key: &str) -> Option<Written> {
        self.entries().into_iter().find(|entry| entry.tokens().first().is_some_and(|first| first.unquoted() == key))
    }

    pub fn get(&self, key: &str) -> Option<Written> {
        let entry = self.entry(key)?;
        let start = entry.tokens().get(2)?.range.start();
        Some(entry.at(TextRange::new(start, entry.range.end())))
    }
}

fn value_of(alias: &Op) -> Option<TextRange> {
    Some(TextRange::new(alias.body_tokens().nth(1)?.range.start(), alias.range().end()))
}

/// An alias is changed where it is defined if all its uses want the same. Otherwise it is written out where it is used.
pub(super) fn to_edits(mut changes: Vec<(Written, String)>) -> Option<Vec<(TextRange, String)>> {
    let mut edits = Vec::new();
    // An alias is defined before those that use it.
    let first_alias = |changes: &[(Written, String)]| {
        let in_aliases = changes.iter().filter(|(place, _)| !place.path.is_empty());
        in_aliases.map(|(place, _)| place.holder.clone()).min_by_key(|alias| alias.range().start())
    };
    while let Some(alias) = first_alias(&changes) {
        let by_use = changes
            .extract_if(.., |(place, _)| place.holder == alias)
            .into_group_map_by(|(place, _)| place.path.iter().map(|(_, name)| *name).collect_vec());
        let wishes = by_use.into_values().map(|own| {
            let path = own[0].0.path.clone();
            (path, in_order(own.into_iter().map(|(place, text)| (place.range, text)).collect()))
        });
        let wishes = wishes.collect_vec();
        if wishes.iter().map(|(_, own)| own).all_equal() && use_count(&alias) == Some(wishes.len()) {
            edits.extend(wishes[0].1.iter().cloned());
            continue;
        }
        let value = value_of(&alias)?;
        for (mut path, own) in wishes {
            let (holder, range) = path.pop()?;
            let text = spliced(alias.slice(value), value.start(), &own);
            let tokens = code_tokens(&text).collect_vec();
            changes.push((Written { holder, range, path }, on_one_line(&tokens)));
        }
    }
    edits.extend(changes.into_iter().map(|(place, text)| (place.range, text)));
    Some(in_order(edits))
}

/// Edits that touch become one, since editors differ in how they order them.
fn in_order(edits: Vec<(TextRange, String)>) -> Vec<(TextRange, String)> {
    let sorted = edits.into_iter().sorted_by_key(|(range, _)| (range.start(), range.end()));
    let joined = sorted.coalesce(|first, second| match first.0.end() == second.0.start() {
        true => Ok((first.0.cover(second.0), first.1 + &second.1)),
        false => Err((first, second)),
    });
    joined.collect()
}

/// How often ops use the alias, directly and through other aliases. `None` if that is very often.
fn use_count(alias: &Op) -> Option<usize> {
    const MAX_VISITED: usize = 1024;
    let (region, mut pending, mut count) = (alias.parent_region()?, vec![alias.item().clone()], 0);
    for _ in 0..MAX_VISITED {
        let Some(used) = pending.pop() else { return Some(count) };
        let name = used.tokens().find(|token| token.kind == TokenKind::Attribute)?.name()?;
        region.walk_mentioning(&[name], &mut |user| {
            let uses = user.body_tokens().filter(|token| token.name() == Some(name)).count();
            match user.kind() {
                ItemKind::Alias => pending.extend(std::iter::repeat_n(user.clone(), uses)),
                _ => count += uses,
            }
        });
    }
    None
}
