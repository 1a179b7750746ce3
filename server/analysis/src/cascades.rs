//! Diagnostics that only follow from another one. One mistake gives one diagnostic, whichever tier finds it.

use ir::Op;
use ods::Trait;
use rules::common::blocks::UNDEFINED_BLOCK;
use rules::common::syntax_error::SYNTAX_ERROR;
use rules::common::values::UNDEFINED_VALUE;
use rules::{Rule, Severity};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Item, ItemKind, SyntaxError, TextRange, TextSize, Tree};

use crate::diagnostic::Diagnostic;
use crate::ranges::Ranges;
use crate::rules::TYPE_MISMATCH;

fn is(diagnostic: &Diagnostic, rule: &Rule) -> bool {
    std::ptr::eq(diagnostic.rule, rule)
}

pub(crate) fn remove(tree: &Tree, all: &mut Vec<Diagnostic>) {
    if all.len() < 2 {
        return;
    }
    let errors = || all.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let rejected: FxHashSet<_> = errors().map(|error| error.owner).collect();
    let mut malformed = FxHashMap::default();
    for error in errors().filter(|error| is(error, &SYNTAX_ERROR)) {
        let first = malformed.entry(error.owner).or_insert(error.range.start());
        *first = error.range.start().min(*first);
    }
    let (mut misread, mut unnamed) = (Ranges::default(), Ranges::default());
    let items: Vec<_> = malformed.keys().map(|start| tree.item_at(*start)).collect();
    for item in &items {
        misread_text(item, &malformed).into_iter().for_each(|range| misread.insert(range));
        lost_names(item).into_iter().for_each(|range| unnamed.insert(range));
    }
    let unbalanced = unbalanced_by_stray_lines(&items);
    all.retain(|diagnostic| {
        let start = TextRange::empty(diagnostic.range.start());
        if unbalanced.touches(start) {
            return is_stray_line(&tree.item_at(diagnostic.owner));
        }
        let lacks_name = is(diagnostic, &UNDEFINED_VALUE) || is(diagnostic, &UNDEFINED_BLOCK);
        let follows = misread.touches(start)
            || lacks_name && unnamed.touches(start)
            || is(diagnostic, &SYNTAX_ERROR)
                && malformed.get(&diagnostic.owner).is_some_and(|first| *first < start.start())
            || is(diagnostic, &TYPE_MISMATCH) && definition_is_rejected(tree, diagnostic, &rejected);
        !follows
    });
}

fn is_stray_line(item: &Item) -> bool {
    item.error().is_some_and(|(error, _)| error == SyntaxError::StrayLine)
}

/// The pieces where indentation has overruled braces, which may have balanced but for a comment that lacks its `//`.
fn unbalanced_by_stray_lines(malformed: &[Item]) -> Ranges {
    let is_overruled = |item: &&Item| {
        item.kind() == ItemKind::StrayBrace || item.regions().last().is_some_and(|region| !region.is_closed())
    };
    let overruled: FxHashSet<_> = malformed.iter().filter(is_overruled).map(|item| item.piece().range()).collect();
    let lines = malformed.iter().filter(|item| is_stray_line(item) && item.brace_balance() != 0);
    let mut pieces = Ranges::default();
    lines.map(|line| line.piece().range()).filter(|it| overruled.contains(it)).for_each(|it| pieces.insert(it));
    pieces
}

/// The text that a missing brace has put in the wrong region.
fn misread_text(item: &Item, malformed: &FxHashMap<TextSize, TextSize>) -> Option<TextRange> {
    if item.kind() == ItemKind::StrayBrace {
        let Some(indent) = item.indent() else {
            // It has cut an op in two.
            return item.following().next().filter(|rest| rest.is_op() && rest.indent().is_none()).map(|it| it.range());
        };
        let is_level =
            |above: &Item| above.kind() != ItemKind::Label && above.indent().is_some_and(|own| own <= indent);
        let opener =
            item.preceding().find(is_level).filter(|above| above.is_op() && above.position() + 1 < item.position())?;
        // If the op that lacks its `{` is reported, that is the better place.
        let is_reported = malformed.contains_key(&opener.range().start());
        let end = if is_reported { item.range().end() } else { item.range().start() - TextSize::new(1) };
        let start = if is_reported { opener.range().end() + TextSize::new(1) } else { opener.range().start() };
        return Some(TextRange::new(start.min(end), end));
    }
    // On one line, indentation could not tell where the region ends.
    let region = item.regions().last().filter(|region| !region.is_closed())?;
    let first = region.ops().next().filter(|first| first.indent().is_none())?;
    Some(first.range())
}

/// Where the names are used that a malformed header or label may have been meant to define.
fn lost_names(item: &Item) -> Option<TextRange> {
    let is_only_unclosed = item.error().is_some_and(|(error, _)| error == SyntaxError::UnclosedRegion);
    match item.kind() {
        ItemKind::Label => Some(item.parent_region()?.range()),
        ItemKind::Op if item.region_count() > 0 && !is_only_unclosed => Some(item.range()),
        // Its brackets may have swallowed a label, or the `{` of its region.
        ItemKind::Op
            if item.brace_balance() != 0 && !is_only_unclosed
                || item.error().is_some() && item.own_text().contains('^') =>
        {
            let function = Op::of(item).enclosing().find(|outer| outer.has(Trait::IsolatedFromAbove));
            Some(function.map_or(item.piece().range(), |function| function.range()))
        }
        _ => None,
    }
}

/// A wrong result type shows at its op, and then again at each use. On an op of several lines the two may differ.
fn definition_is_rejected(tree: &Tree, mismatch: &Diagnostic, rejected: &FxHashSet<TextSize>) -> bool {
    let definition = mismatch.related.first().map(|(range, _)| tree.item_at(range.start()));
    definition.is_some_and(|op| {
        op.range().start() != mismatch.owner
            && rejected.contains(&op.range().start())
            && op.region_count() == 0
            && !op.own_text().contains('\n')
    })
}
