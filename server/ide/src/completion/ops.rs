use std::collections::BTreeSet;

use ir::Prefix;
use itertools::Itertools;
use rules::Dialects;
use syntax::{TextRange, TextSize, TokenKind, Tree};

use super::{Completion, CompletionKind, Completions, snippet};
use crate::documentation;
use crate::markup::Markup;
use crate::typing::{Place, Typing};

/// Among ops that match equally well, those of `func` come first, then those of our dialects, then these, then the
/// project's.
const COMMON_DIALECTS: [&str; 4] = ["scf", "arith", "memref", "cf"];

/// Sending the documentation of all would take most of the time.
const MAX_DOCUMENTED: usize = 20;

/// How much of the line after the cursor is read to see whether the op already has a body.
const LOOKAHEAD: u32 = 256;

/// How far from the cursor ops without a definition are looked for.
const REACH: u32 = 128 << 10;

pub(super) fn complete(list: &mut Completions, tree: &Tree, typing: &Typing<'_>) {
    let language = list.language;
    let ours = Dialects::of(language).iter().filter_map(|dialect| dialect.prefix());
    let of_project =
        language.dialects.names().filter(|name| language.dialects.get(name).is_some_and(|it| it.place.is_some()));
    let favoured = std::iter::once("func").chain(ours).chain(COMMON_DIALECTS).chain(of_project.sorted()).collect_vec();
    let rank = |name: &str| favoured.iter().position(|it| Some(*it) == ods::dialect_of(name));
    let names =
        language.ops.names().sorted_by_cached_key(|name| (rank(name).unwrap_or(usize::MAX), *name)).collect_vec();
    let is_generic = typing.word.is_some_and(|word| word.kind != TokenKind::Ident);
    let prefix = match typing.op.prefix() {
        Prefix::Dialect(dialect) if !is_generic => Some(format!("{dialect}.")),
        _ => None,
    };
    let bare = names.iter().filter_map(|name| Some((name.strip_prefix(prefix.as_ref()?)?, *name)));
    let after = tree.text(TextRange::at(list.range.end(), TextSize::new(LOOKAHEAD)));
    let after = after.trim_start_matches([' ', '\t']);
    let has_body = !after.is_empty() && !after.starts_with(['\n', '\r', '}', '/']);
    // Once the dialect is typed, its letters scattered over another name are no match.
    let dialect =
        list.typed.split_inclusive('.').next().filter(|part| part.ends_with('.')).unwrap_or_default().to_string();
    let used = used_without_definition(tree, typing.offset);
    let all = bare.chain(used.iter().map(String::as_str).chain(names.iter().copied()).map(|name| (name, name)));
    let best = list.best(all.filter(|(label, _)| label.contains(&dialect)));
    for (rank, (label, name)) in best.into_iter().enumerate() {
        let Some(def) = language.ops.get(name) else {
            list.items.push(Completion::new(label, CompletionKind::Op).detail("Used in this file"));
            continue;
        };
        let mut completion =
            Completion::new(label, CompletionKind::Op).detail(def.summary.lines().next().unwrap_or_default());
        completion.snippet =
            (!is_generic && !has_body).then(|| snippet::of(language, label, def, typing.place == Place::Name));
        match rank < MAX_DOCUMENTED {
            true => completion.documentation = op_documentation(language, name).unwrap_or_default(),
            false => completion.undocumented_op = Some(&def.name),
        }
        list.items.push(completion);
    }
}

/// In a dialect whose ops are all known, another name is a mistake.
fn used_without_definition(tree: &Tree, offset: TextSize) -> BTreeSet<String> {
    let (language, reach) = (ir::Language::of(tree), TextSize::new(REACH));
    let mut used = BTreeSet::new();
    tree.walk_range(TextRange::new(offset.checked_sub(reach).unwrap_or_default(), offset + reach), &mut |item| {
        let name = item.name();
        let is_open = |dialect| language.dialects.get(dialect).is_none_or(|dialect| dialect.is_partial);
        let is_whole = !name.ends_with('.') && !item.name_range().contains_inclusive(offset);
        if item.is_op()
            && is_whole
            && ods::dialect_of(name).is_some_and(is_open)
            && !language.ops.contains(name)
            && !used.contains(name)
        {
            used.insert(name.to_string());
        }
    });
    used
}

pub fn op_documentation(language: &'static ir::Language, name: &str) -> Option<Markup> {
    let def = language.ops.get(name)?;
    Some(documentation::op_summary(language, def).section(documentation::op_details(language, def)))
}
