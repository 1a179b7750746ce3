//! Where one item ends and the next starts, and which braces are regions. MLIR has no terminator for an op and custom
//! syntax is free, so this is decided from the shape of the next few tokens.

use super::scanner::Scanner;
use super::{Vocabulary, stray_lines};
use crate::lexer::TokenKind::{self, *};
use crate::node::ItemKind;

/// Where the parser stands within an item.
pub(super) struct Position<'a> {
    pub kind: ItemKind,
    /// As written, with any quotes.
    pub name: &'a str,
    pub allows_any_op: bool,
    pub indent: Option<u16>,
    pub innermost: Option<TokenKind>,
    pub is_generic: bool,
    /// Whether the token before is the op's name, or the end of a region.
    pub after_name: bool,
    pub after_region: bool,
    /// Whether the op's types have begun.
    pub after_colon: bool,
    pub top_level: bool,
    pub in_dump: bool,
}

#[inline]
pub(super) fn ends_item(at: &Scanner<'_>, item: &Position<'_>, vocabulary: &dyn Vocabulary) -> bool {
    match (at.next.indent, item.innermost) {
        (None, Some(_)) => false,
        (None, None) => starts_item_within_line(at, item, vocabulary),
        (Some(indent), Some(bracket)) => starts_item_despite_bracket(at, item, indent, bracket, vocabulary),
        (Some(indent), None) => starts_item_on_line(at, item, indent, vocabulary),
    }
}

/// `{ %0 = arith.addi %a, %b : i32  scf.yield %0 : i32 }`, but not `applies stablehlo.add`.
#[inline]
fn starts_item_within_line(at: &Scanner<'_>, item: &Position<'_>, vocabulary: &dyn Vocabulary) -> bool {
    let previous = at.previous.kind;
    if matches!(previous, Comma | Equal | Colon | Arrow) {
        return false;
    }
    match at.next.kind {
        Value => skip_results(at, true).is_some_and(|after| {
            at_qualified_name(&after) || after.at(Ident) && vocabulary.is_op(after.current()) && previous != Value
        }),
        Ident if item.after_region || item.is_generic || item.kind == ItemKind::Alias => {
            at_qualified_name(at) || vocabulary.is_op(at.current()) && !is_keyword_use(at)
        }
        Ident if at.current().contains('.') => {
            let (word, follower) = (at.current(), at.after_next().next.kind);
            let may_start = previous != Ident || item.after_colon || follower == Symbol;
            vocabulary.is_terminator(word)
                || may_start && vocabulary.is_op(word)
                || item.after_colon && matches!(follower, Value | LBrace | Symbol)
        }
        Ident if at.current() == "return" => !is_keyword_use(at),
        Ident => {
            item.allows_any_op
                && item.after_colon
                && at.after_next().at(Value)
                && starts_unknown_bare_op(at, item, false, vocabulary)
        }
        String => (item.after_colon || item.after_region) && at_generic_name(at),
        Block => starts_label(at, vocabulary, true),
        // Not in `llvm.intr.dbg.value #variable = %0`.
        Attribute | Type => item.top_level && !item.after_name && starts_alias(at),
        MetadataOpen => true,
        _ => false,
    }
}

fn starts_item_on_line(at: &Scanner<'_>, item: &Position<'_>, indent: u16, vocabulary: &dyn Vocabulary) -> bool {
    if item.kind == ItemKind::Label || item.top_level && item.in_dump {
        return true;
    }
    let outdented = item.indent.is_none_or(|own| indent <= own);
    let expects_more = matches!(at.previous.kind, Comma | Equal | Colon | Arrow);
    match at.next.kind {
        _ if outdented && stray_lines::follows(at, item, vocabulary) => true,
        // Results that lack their `=` still start an op.
        Value if outdented && !expects_more && lacks_equals(at, vocabulary) => true,
        // `%grid_z = %size` continues a launch.
        Value => skip_results(at, false).is_some_and(|after| match after.next.kind {
            Value => after.next.indent.is_some() && skip_results(&after, false).is_some(),
            Ident if !matches!(after.current(), "max" | "min" | "affine_map") => true,
            Ident | Integer | Float | LParen | LBracket | Operator | Attribute | Symbol => {
                outdented && !expects_more && !item.after_name
            }
            _ => true,
        }),
        Ident if at_qualified_name(at) => outdented || vocabulary.is_op(at.current()) || !expects_more,
        Ident => {
            let is_op = vocabulary.is_op(at.current()) && !is_keyword_use(at);
            is_op && (outdented || !expects_more && starts_indented_op(at, item, vocabulary))
                || item.allows_any_op
                    && !expects_more
                    && (outdented && starts_projects_bare_op(at, item, vocabulary)
                        || starts_unknown_bare_op(at, item, outdented, vocabulary))
        }
        // `llvm.call_intrinsic "llvm.trap"()` may have a line break too.
        String => at_generic_name(at) && (outdented || item.after_colon || item.after_region || !item.after_name),
        UnterminatedString => outdented,
        Block if !outdented || expects_more => starts_label(at, vocabulary, true),
        Block => starts_label(at, vocabulary, false) || item.indent.is_some_and(|own| indent < own),
        Attribute | Type => (item.top_level || outdented && !item.after_name) && starts_alias(at),
        MetadataOpen => true,
        _ => false,
    }
}

/// At a known op's bare name, on a line that is indented like more of the item before.
fn starts_indented_op(at: &Scanner<'_>, item: &Position<'_>, vocabulary: &dyn Vocabulary) -> bool {
    if vocabulary.is_terminator(at.current()) || item.is_generic || item.kind == ItemKind::Alias {
        return true;
    }
    let after = at.after_next();
    let is_header = matches!(after.next.kind, Symbol | LBrace) || after.current() == "attributes";
    let follows_whole_op = vocabulary.is_op(item.name) || at.current() == "module";
    follows_whole_op
        && vocabulary.has_keyword(item.name, at.current()) != Some(true)
        && (is_header || after.at(Value) && (item.after_colon || item.after_region))
}

/// Words that join the parts of ops whose parser is C++.
const CONNECTIVES: [&str; 16] = [
    "as",
    "at",
    "attributes",
    "by",
    "case",
    "default",
    "do",
    "else",
    "from",
    "in",
    "into",
    "loc",
    "on",
    "step",
    "to",
    "with",
];

/// At a word that starts a line of its own. A project's bare op ends the item even if C++ parses that.
fn starts_projects_bare_op(at: &Scanner<'_>, item: &Position<'_>, vocabulary: &dyn Vocabulary) -> bool {
    let (word, follower) = (at.current(), at.after_next().next.kind);
    // `body {` may introduce a further region.
    let may_continue = CONNECTIVES.contains(&word)
        || is_keyword_use(at)
        || matches!(follower, Comma | Colon)
        || follower == LBrace && (item.after_region || !item.after_colon);
    !may_continue && vocabulary.is_projects_bare_op(word) && !vocabulary.has_literal(item.name, word)
}

/// At a word in a region where any word may be an op. Only an op whose syntax we know can be seen to end there.
/// An unknown one takes the word in, since it may use or define the names that follow either way.
fn starts_unknown_bare_op(at: &Scanner<'_>, item: &Position<'_>, outdented: bool, vocabulary: &dyn Vocabulary) -> bool {
    if item.is_generic {
        return item.after_colon && at.current() != "loc";
    }
    if !item.name.contains('.') && item.name != "module" || !vocabulary.is_op(item.name) {
        return false;
    }
    let keyword = |word| if CONNECTIVES.contains(&word) { Some(true) } else { vocabulary.has_keyword(item.name, word) };
    let is_keyword = keyword(at.current());
    let follows_keyword = at.previous.kind == Ident && keyword(at.slice(at.previous)) == Some(true);
    if is_keyword == Some(true) || follows_keyword || item.after_name && !vocabulary.stands_alone(item.name) {
        return false;
    }
    let follower = at.after_next().next;
    let is_complete = item.after_colon || item.after_region;
    match follower.kind {
        Equal | Comma => false,
        _ if is_complete && is_keyword == Some(false) => true,
        Value | Symbol | String | Colon | RBrace => outdented,
        _ if is_keyword == Some(false) && follower.kind != Less => outdented,
        _ => outdented && (is_complete && follower.indent.is_some() || item.after_colon && !item.after_region),
    }
}

/// Only text that cannot continue the bracket gives it up as unclosed.
fn starts_item_despite_bracket(
    at: &Scanner<'_>,
    item: &Position<'_>,
    indent: u16,
    bracket: TokenKind,
    vocabulary: &dyn Vocabulary,
) -> bool {
    let in_list = matches!(at.previous.kind, Comma | LParen | LBracket | LBrace | Less | Equal);
    let outdented = item.indent.is_none_or(|own| indent <= own);
    match at.next.kind {
        Value => skip_results(at, false)
            .is_some_and(|after| at_qualified_name(&after) || after.at(Ident) && vocabulary.is_op(after.current())),
        Ident if vocabulary.is_op(at.current()) || outdented && at_qualified_name(at) => {
            let follower = at.after_next().next;
            let is_entry = matches!(follower.kind, Equal | Comma | Colon | Less | Greater | RParen | RBracket)
                || follower.kind == RBrace && bracket == LBrace && !vocabulary.is_terminator(at.current());
            let is_sure = at.current().contains('.') || vocabulary.is_terminator(at.current());
            !is_entry && if is_sure { outdented || !in_list } else { outdented && !in_list }
        }
        String => (outdented || !in_list) && at.current().contains('.') && at_generic_name(at),
        Block => bracket != LBracket && !in_list && starts_label(at, vocabulary, false),
        Attribute | Type => outdented && !in_list && starts_alias(at),
        MetadataOpen => true,
        _ => false,
    }
}

fn lacks_equals(at: &Scanner<'_>, vocabulary: &dyn Vocabulary) -> bool {
    let after = at.after_next();
    after.at(Ident) && after.next.indent.is_none() && after.current().contains('.') && vocabulary.is_op(after.current())
}

/// Steps over `%a, %b:2 =`.
fn skip_results<'a>(at: &Scanner<'a>, on_one_line: bool) -> Option<Scanner<'a>> {
    let mut ahead = at.clone();
    while ahead.eat(Value) {
        if ahead.eat(Colon) && !ahead.eat(Integer) {
            return None;
        }
        if ahead.eat(Equal) {
            return Some(ahead);
        }
        if !ahead.eat(Comma) || on_one_line && ahead.next.indent.is_some() {
            return None;
        }
    }
    None
}

/// `dialect.op` or `"dialect.op"(`, as opposed to the key in `dialect.key = value`.
fn at_qualified_name(at: &Scanner<'_>) -> bool {
    at.at(Ident) && at.current().contains('.') && !at.after_next().at(Equal) || at_generic_name(at)
}

fn at_generic_name(at: &Scanner<'_>) -> bool {
    at.at(String) && at.after_next().at(LParen)
}

/// A word that is also an op's bare name, as in `module(@kernels)` or `constant = true`.
fn is_keyword_use(at: &Scanner<'_>) -> bool {
    let follower = at.after_next().next;
    follower.kind == Equal || follower.kind == LParen && follower.start == at.next.end
}

pub(super) fn starts_alias(at: &Scanner<'_>) -> bool {
    at.after_next().at(Equal)
}

/// `^name(%argument: type):`. A successor may be followed by a colon too, so `strict` also wants an op after it.
fn starts_label(at: &Scanner<'_>, vocabulary: &dyn Vocabulary, strict: bool) -> bool {
    let mut ahead = at.after_next();
    let mut depth = u32::from(ahead.eat(LParen));
    while depth > 0 {
        let breaks_list = ahead.next.indent.is_some()
            && !matches!(ahead.previous.kind, LParen | Comma | Colon)
            && !matches!(ahead.next.kind, RParen | Comma | Colon);
        if ahead.peek().is_none() || breaks_list || ahead.at(Block) {
            return false;
        }
        match ahead.bump().kind {
            LParen => depth += 1,
            RParen => depth -= 1,
            _ => {}
        }
    }
    ahead.eat(Colon)
        && (!strict
            || ahead.at(Value)
            || ahead.at(RBrace)
            || at_qualified_name(&ahead)
            || ahead.at(Ident) && vocabulary.is_op(ahead.current()))
}

/// In a dump, IR starts at the left margin with an op or an alias.
pub(super) fn is_log_line(at: &Scanner<'_>, vocabulary: &dyn Vocabulary) -> bool {
    let follower = at.after_next().next;
    let is_ir = match at.next.kind {
        Value => skip_results(at, true).is_some(),
        Ident if matches!(follower.kind, Colon | Operator | Comma) => false,
        Ident if at.current().contains('.') => {
            vocabulary.is_op(at.current()) || at.text[at.next.start..].lines().next().is_some_and(looks_like_op)
        }
        Ident => at.current() == "module" && (follower.kind != Ident || at.slice(follower) == "attributes"),
        String => follower.kind == LParen,
        Attribute | Type => follower.kind == Equal,
        MetadataOpen | RBrace => true,
        _ => false,
    };
    at.next.indent.is_some_and(|indent| indent > 0 || !is_ir)
}

fn looks_like_op(line: &str) -> bool {
    line.contains(['@', '%', '{'])
}

/// Whether a line of ops follows a `{`, which no attribute or type could hold.
pub(super) fn starts_ops(at: &Scanner<'_>, vocabulary: &dyn Vocabulary) -> bool {
    let is_known = |at: &Scanner<'_>| at.at(Ident) && at_qualified_name(at) && vocabulary.is_op(at.current());
    let has_results = || skip_results(at, false).is_some_and(|after| at_qualified_name(&after));
    at.next.indent.is_some() && (at.at(Block) || has_results() || is_known(at) && at.after_next().at(Value))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Braces {
    Region,
    Dictionary,
    /// Empty, or a single dotted word that may be an op.
    Either,
}

/// Judges braces by what follows the `{`. Those of an unknown op may hold a list, or ops with any bare name.
pub(super) fn classify_braces(at: Scanner<'_>, of_unknown_op: bool, vocabulary: &dyn Vocabulary) -> Braces {
    let region_if = |condition: bool| if condition { Braces::Region } else { Braces::Dictionary };
    let own_line = at.next.indent.is_some();
    match at.next.kind {
        RBrace | Whitespace | Comment => Braces::Either,
        Block => Braces::Region,
        _ if stray_lines::starts(&at, !of_unknown_op, vocabulary) => Braces::Either,
        Value if of_unknown_op && starts_value_list(&at) => Braces::Dictionary,
        Value => match skip_results(&at, false) {
            Some(after) => region_if(matches!(after.next.kind, Ident | String) || own_line),
            None => {
                // Half-typed results, unless it is a list such as `{%a, %b}` or `{%a : i32}`.
                let mut ahead = at.clone();
                while ahead.eat(Value) && ahead.eat(Comma) {}
                region_if(own_line && !ahead.at(RBrace) && !ahead.at(Colon))
            }
        },
        String if of_unknown_op && own_line && matches!(at.after_next().next.kind, Colon | Arrow | LBrace) => {
            Braces::Either
        }
        String => region_if(at_generic_name(&at)),
        Ident => {
            let (word, follower) = (at.current(), at.after_next().next);
            match follower.kind {
                Comma if own_line && starts_two_words(at.after_next().after_next()) => Braces::Either,
                Equal | Comma => Braces::Dictionary,
                RBrace if vocabulary.is_terminator(word) => Braces::Region,
                RBrace if word.contains('.') && (own_line || vocabulary.stands_alone(word)) => Braces::Either,
                RBrace if of_unknown_op && own_line => Braces::Either,
                RBrace => Braces::Dictionary,
                // `linalg.map { arith.addf {fastmath = ...} }` names an op but holds none.
                LBrace if !own_line && word.contains('.') => {
                    let mut ahead = at.after_next().after_next();
                    let is_entry = ahead.at(Ident) && ahead.after_next().at(Equal);
                    let closes = (0..24).any(|_| ahead.peek().is_some() && ahead.bump().kind == RBrace);
                    region_if(!is_entry || !closes || !ahead.at(RBrace))
                }
                Colon if own_line && !word.contains('.') => Braces::Either,
                Arrow | Less if of_unknown_op && own_line && !word.contains('.') => Braces::Either,
                Colon | Arrow | Less => {
                    region_if(word.contains('.') || vocabulary.is_op(word) && follower.kind != Colon)
                }
                Value => Braces::Region,
                _ => region_if(own_line || word.contains('.') || vocabulary.is_op(word)),
            }
        }
        _ if own_line => Braces::Either,
        _ => Braces::Dictionary,
    }
}

/// No entry of a dictionary starts like this.
fn starts_two_words(mut at: Scanner<'_>) -> bool {
    at.eat(Ident) && at.at(Ident) && at.next.indent.is_none()
}

/// `@case -> @target`, `0: {` and the like, which no op starts with.
pub(super) fn starts_list_entry(at: &Scanner<'_>) -> bool {
    matches!(at.next.kind, Symbol | Attribute | Type | Integer | Float | Operator | LParen | LBracket | LBrace | Less)
        || at.at(String) && !at_generic_name(at)
}

/// `%a = %b` or `%a -> %b`, which not even a half-typed op starts with.
fn starts_value_list(at: &Scanner<'_>) -> bool {
    match skip_results(at, true) {
        Some(after) => {
            after.next.indent.is_none()
                && !matches!(after.next.kind, Ident | String | UnterminatedString | RBrace)
                && after.peek().is_some()
        }
        None => {
            let mut after = at.clone();
            while after.eat(Value) && after.eat(Comma) {}
            after.next.indent.is_none()
                && (matches!(after.next.kind, Arrow | LBracket)
                    || after.at(Ident) && CONNECTIVES.contains(&after.current()))
        }
    }
}
