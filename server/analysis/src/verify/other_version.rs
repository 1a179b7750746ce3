//! Syntax that a compiler has printed and MLIR 22 cannot read. A printer makes no typos, so it is said once.

use ir::{Cursor, Op};
use itertools::Itertools;
use ods::{Element, Trait};
use rules::Finding;
use rules::common::syntax_error::SYNTAX_ERROR;
use syntax::{Item, Token, TokenKind, Tree};

use crate::diagnostic::Diagnostic;
use crate::rules::OTHER_VERSION;
use crate::suggestions::nearest_name;

/// This many ops that fail alike are no slip, if no other op of the file has their name.
pub(super) const FEW: usize = 3;

/// And this many are none in any case.
const MANY: usize = 10;

/// How many ops are searched for one that MLIR accepts.
const MAX_SEARCHED: usize = 5000;

/// How many results of a piece are looked at to tell who named them.
const SAMPLE: usize = 64;

/// A module from C++ starts with thousands of declarations, which have no results.
const MAX_BEFORE_SAMPLE: usize = 100_000;

/// Replaces each set of errors that are alike by one finding.
pub(crate) fn summarize(tree: &Tree, all: &mut Vec<Diagnostic>) {
    if all.len() < FEW {
        return;
    }
    let failure = |(index, error): (usize, &Diagnostic)| {
        let op =
            (error.original.is_some() && error.rule == &SYNTAX_ERROR).then(|| Op::of(&tree.item_at(error.owner)))?;
        let word = unexpected_token(&op, error)?.text.to_string();
        Some(((op.name().to_string(), word), (index, op)))
    };
    let sets = all.iter().enumerate().filter_map(failure).into_group_map();
    let mut is_replaced = vec![false; all.len()];
    for ((name, word), mut set) in sets {
        set.sort_by_key(|(_, op)| op.range().start());
        let pieces = || set.iter().map(|(_, op)| op.piece()).dedup();
        let (first, op) = (&all[set[0].0], &set[0].1);
        let all_ops = || tree.pieces().flat_map(|piece| ops_under(&piece)).take(MAX_SEARCHED);
        let is_throughout = || set.len() >= MANY || all_ops().filter(|it| it.name() == name).nth(set.len()).is_none();
        let is_plausible = || set.len() >= MANY || op.piece().is_dump() || keeps_required_words(op);
        if set.len() < FEW
            || !pieces().all(is_printed)
            || !is_throughout()
            || !is_plausible()
            || nearest_name(op, first).is_some()
        {
            continue;
        }
        let message = format!(
            "MLIR 22 cannot read `{word}` in `{name}`, here and in {} more places, so this file may be for another version",
            set.len() - 1
        );
        let range = unexpected_token(op, first).map_or(first.range, |token| token.range);
        let mut finding = Finding::new(&OTHER_VERSION, range, message);
        finding.related(first.range, first.message.clone());
        set.iter().for_each(|(index, _)| is_replaced[*index] = true);
        all.push(Diagnostic::own(op.range().start(), finding));
    }
    let mut is_replaced = is_replaced.into_iter();
    all.retain(|_| is_replaced.next() != Some(true));
}

/// The token at which MLIR's parser gave up, if it can start a clause. Lost punctuation and a letter too many are slips
/// however often they come.
pub(super) fn unexpected_token<'a>(op: &'a Op, error: &Diagnostic) -> Option<Token<'a>> {
    let is_whole = op.is_op() && op.error().is_none();
    let (offset, _) = error.original.as_ref().filter(|_| is_whole && error.rule == &SYNTAX_ERROR)?;
    let tokens: Vec<_> = op.body_tokens().skip_while(|token| token.range.end() <= *offset).collect();
    let first = tokens.first()?;
    let is_glued = op.tokens().any(|before| before.range.end() == first.range.start());
    let starts_clause = match first.kind {
        TokenKind::Less => true,
        TokenKind::Ident => !is_glued,
        TokenKind::LParen => first.range.start() == op.name_range().end(),
        _ => false,
    };
    let is_type = |token: &Token<'_>| {
        let ty = ir::Type::new(token.text);
        ty.integer().is_some() || ty.float_width().is_some() || ty.is("index")
    };
    let is_container = || {
        tokens.get(1).is_some_and(|next| next.range.start() == tokens[0].range.end())
            && Cursor::new(&tokens).take_type().is_some_and(|range| range != tokens[0].range)
    };
    let is_misspelt = || {
        let formats = op.language().ops.spellings(op.name()).iter().filter_map(|def| def.format.as_deref());
        let keywords = formats.flat_map(|format| format.split('`').skip(1).step_by(2));
        first.kind == TokenKind::Ident && ir::nearest(first.text, keywords.filter(|word| word.len() > 1)).is_some()
    };
    (starts_clause && !is_type(&tokens[0]) && !is_container() && !is_misspelt()).then(|| tokens[0])
}

/// Versions add clauses. An op that lacks a word which its format always has is more likely mistyped.
fn keeps_required_words(op: &Op) -> bool {
    let elements = op.def().and_then(|def| def.elements()).unwrap_or_default();
    elements.iter().all(|element| match element {
        Element::Literal(word) => op.body_tokens().any(|token| token.text == word),
        _ => true,
    })
}

/// The error again for each op that would fail like `op`, since MLIR must be asked anew for every one. There are
/// none unless [`summarize`] will take them all in.
pub(super) fn foreseen(op: &Op, error: &Diagnostic, candidates: &[Item]) -> Vec<(Item, Diagnostic)> {
    let word = unexpected_token(op, error).filter(|_| is_printed(op.piece()) && nearest_name(op, error).is_none());
    let (Some(word), Some((_, original))) = (word, &error.original) else { return Vec::new() };
    let alike = |other: Op| {
        let range = other.body_tokens().find(|token| token.text == word.text)?.range;
        let finding = Finding::new(error.rule, range, error.message.clone());
        let diagnostic = Diagnostic {
            original: Some((range.start(), original.clone())),
            shows_in_slice: true,
            ..Diagnostic::own(other.range().start(), finding)
        };
        (!other.read().fits).then(|| (other.item().clone(), diagnostic))
    };
    let is_namesake = |other: &Op| other.name() == op.name() && other.is_generic() == op.is_generic();
    let all: Vec<_> = candidates.iter().flat_map(ops_under).filter(is_namesake).filter_map(alike).collect();
    if all.len() >= MANY { all } else { Vec::new() }
}

/// The item, if it is an op, and all ops in it, in text order.
fn ops_under(item: &Item) -> impl Iterator<Item = Op> + use<> {
    let mut open: Vec<Box<dyn Iterator<Item = Item>>> = vec![Box::new(std::iter::once(item.clone()))];
    let items = std::iter::from_fn(move || {
        loop {
            let Some(item) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            if item.region_count() > 0 {
                open.push(Box::new(item.regions().collect_vec().into_iter().flat_map(|region| region.ops())));
            }
            return Some(item);
        }
    });
    items.filter(Item::is_op).map(Op::from)
}

/// Whether the piece is a dump, or nearly all its results have names that MLIR's printer gives.
fn is_printed(piece: &Item) -> bool {
    let has_printed_name = |op: Op| {
        let name = &op.results().next()?.token.text[1..];
        let stem = name.get(..4).unwrap_or(name);
        let is_number = name.starts_with(|first: char| first.is_ascii_digit());
        Some(is_number || op.has(Trait::ConstantLike) || stem.len() > 2 && op.name().contains(stem))
    };
    let verdicts = || ops_under(piece).take(MAX_BEFORE_SAMPLE).filter_map(has_printed_name).take(SAMPLE).collect_vec();
    piece.is_dump() || {
        let verdicts = verdicts();
        verdicts.iter().filter(|is_printed| **is_printed).count() * 4 > verdicts.len() * 3
    }
}
