//! Puts the comments of the text that an edit replaces into its new text, each beside the code that it was about.
//!
//! That code is found again by the origins of the new text, and else by its words: names, strings and keys.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize, Token, TokenKind, Tree, code_tokens, size, tokenize};

use crate::{Edit, MappedText, apply};

/// How many words before a word help to tell it from others with the same text.
const CONTEXT_WORDS: usize = 8;
/// How far the ends of a line are looked for.
const LINE_REACH: u32 = 4096;
const NEWLINE: [char; 2] = ['\n', '\r'];

/// `tree` is that of the text that is edited.
pub fn keep_comments(tree: &Tree, edits: &mut [Edit]) {
    let starts: FxHashSet<_> = edits.iter().map(|edit| edit.range.start()).collect();
    for Edit { range, new } in edits.iter_mut().filter(|edit| !edit.range.is_empty()) {
        let old = tree.text(*range);
        let lost = if old.contains("//") { lost_comments(tree, *range, &new.text) } else { Vec::new() };
        if lost.is_empty() {
            continue;
        }
        let mut line = Line::around(tree, *range);
        line.ends_with_edit &= !starts.contains(&range.end());
        let code = Code::read(&new.text);
        let by_words = anchors(&Code::read(&old), &lost, &code, &line);
        let anchors = lost
            .iter()
            .zip(by_words)
            .map(|(comment, by_words)| anchor_by_origin(tree, *range, &old, comment, new).unwrap_or(by_words));
        let comments = lost.iter().map(|comment| old[comment.clone()].trim_end()).zip(anchors).collect_vec();
        *new = apply(&new.text, insertions(&comments, &code, &line)).through(new);
    }
}

/// The comments in `range` that `new` lacks, counted from its start. They come from the tree, because a range may start
/// inside a string or a comment.
fn lost_comments(tree: &Tree, range: TextRange, new: &str) -> Vec<Range<usize>> {
    let is_comment = |token: &Token<'_>| token.kind == TokenKind::Comment;
    let mut comments = Vec::new();
    tree.walk_range(range, &mut |item| {
        let inside = item.tokens_with_trivia().filter(|token| is_comment(token) && range.contains_range(token.range));
        comments.extend(inside.map(|token| (token.range - range.start(), token.text.trim_end().to_owned())));
    });
    comments.sort_by_key(|(range, _)| range.start());
    let mut kept = tokenize(new, 0.into()).filter(is_comment).map(|token| token.text.trim_end()).counts();
    let mut is_kept = |text: &str| kept.get_mut(text).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    // What a rewrite copies is a body, which comes after its header.
    let lost = comments.into_iter().rev().filter(|(_, text)| !is_kept(text)).map(|(range, _)| range.into());
    lost.sorted_by_key(|range: &Range<usize>| range.start).collect()
}

/// What the document has around an edit.
struct Line {
    indent: String,
    starts_with_edit: bool,
    ends_with_edit: bool,
}

impl Line {
    fn around(tree: &Tree, edit: TextRange) -> Self {
        let reach = TextSize::new(LINE_REACH);
        let before = tree.text(TextRange::new(edit.start().checked_sub(reach).unwrap_or_default(), edit.start()));
        let before = before.rsplit(['\n', '\r', '\u{feff}']).next().unwrap_or_default();
        let after = tree.text(TextRange::at(edit.end(), reach));
        Self {
            indent: leading_space(before).to_owned(),
            starts_with_edit: before.trim().is_empty(),
            ends_with_edit: after.split(NEWLINE).next().unwrap_or_default().trim().is_empty(),
        }
    }
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// A text's words, and the places where a line can be broken.
struct Code<'a> {
    text: &'a str,
    /// Each with its offset.
    words: Vec<(usize, &'a str)>,
    /// Each is the end of a token, or an end of the text.
    gaps: Vec<usize>,
}

impl<'a> Code<'a> {
    fn read(text: &'a str) -> Self {
        use TokenKind::*;
        let (mut words, mut gaps, mut angles) = (Vec::new(), vec![0], 0_usize);
        let tokens = code_tokens(text).collect_vec();
        for (token, next) in tokens.iter().zip(tokens.iter().skip(1).map(Some).chain([None])) {
            let (start, end) = (usize::from(token.range.start()), usize::from(token.range.end()));
            let next_is = |kind| next.is_some_and(|next| next.kind == kind);
            let is_key = token.kind == Ident && (token.text.contains('.') || next_is(Equal));
            if is_key || matches!(token.kind, Value | Symbol | Block | String) {
                words.push((start, token.unquoted()));
            }
            // MLIR matches the brackets of a dialect's type or attribute without regard to comments.
            angles = (angles + usize::from(token.kind == Less)).saturating_sub(usize::from(token.kind == Greater));
            let ends_line = next.is_some_and(|next| text[end..next.range.start().into()].contains(NEWLINE));
            let ends_part = matches!(token.kind, Comma | LParen) || token.kind == RParen && next_is(Colon);
            if angles == 0 && (ends_line || ends_part) {
                gaps.push(end);
            }
        }
        gaps.push(text.len());
        Self { text, words, gaps }
    }

    fn line_at(&self, offset: usize) -> Range<usize> {
        let start = self.text[..offset].rfind(NEWLINE).map_or(0, |newline| newline + 1);
        start..self.text[offset..].find(NEWLINE).map_or(self.text.len(), |length| offset + length)
    }

    /// The numbers of the words in a range.
    fn words_in(&self, range: Range<usize>) -> Range<usize> {
        let number = |offset: usize| self.words.partition_point(|word| word.0 < offset);
        number(range.start)..number(range.end)
    }

    fn gap_after(&self, offset: usize) -> usize {
        self.gaps[self.gaps.partition_point(|gap| *gap <= offset).min(self.gaps.len() - 1)]
    }

    fn gap_before(&self, offset: usize) -> usize {
        self.gaps[self.gaps.partition_point(|gap| *gap <= offset) - 1]
    }

    /// The last gap of the line at `offset`, or the next one if the line has none left.
    fn gap_at_end_of_line(&self, offset: usize) -> usize {
        self.gap_before(self.line_at(offset).end).max(self.gap_after(offset))
    }

    /// The words with the text of `other`'s word `number`, that have the most in common with it before them.
    fn most_like(&self, other: &Self, number: usize, candidates: &[usize]) -> Vec<usize> {
        let shared = |candidate: &usize| {
            let pairs = self.words[..*candidate].iter().rev().zip(other.words[..number].iter().rev());
            pairs.take(CONTEXT_WORDS).take_while(|(own, others)| own.1 == others.1).count()
        };
        candidates.iter().copied().max_set_by_key(shared)
    }

    fn numbers_by_word(&self) -> FxHashMap<&'a str, Vec<usize>> {
        let mut numbers = FxHashMap::<_, Vec<_>>::default();
        self.words.iter().enumerate().for_each(|(number, word)| numbers.entry(word.1).or_default().push(number));
        numbers
    }
}

/// Where a comment belongs in the new text.
#[derive(Clone, Copy)]
enum Anchor {
    /// Behind the word at this offset.
    Behind(usize),
    /// On a line of its own, above the word at this offset.
    Above(usize),
    End,
}

/// The first line that stands for the op that a comment is on, or else for the next op that became any code.
fn anchor_by_origin(
    tree: &Tree,
    edit: TextRange,
    old: &str,
    comment: &Range<usize>,
    new: &MappedText,
) -> Option<Anchor> {
    let before = old[..comment.start].trim_end_matches([' ', '\t']);
    let start = edit.start() + size(comment.start);
    let beside = (!before.is_empty() && !before.ends_with(NEWLINE)).then(|| edit.start() + size(before.len() - 1));
    let beside =
        beside.map(|code| tree.item_at(code)).filter(|item| item.is_op() && item.range().start() > edit.start());
    let from = beside.as_ref().map_or(start, |op| op.range().start());
    let next = new.written_runs().map(|(_, origin)| origin.start()).filter(|origin| *origin >= from).min()?;
    let beside = beside.filter(|op| op.range().contains(next));
    let (is_above, subject) = (beside.is_none(), beside.unwrap_or_else(|| tree.item_at(next)));
    // What stands for an attribute, such as an allocation, may be far from the op's own work.
    let is_work = |origin: TextRange| {
        origin.contains_range(subject.name_range()) || subject.regions().any(|body| body.range().contains_range(origin))
    };
    let own = || new.written_runs().filter(|(_, origin)| subject.range().contains(origin.start()));
    let (start, _) = own().find(|(_, origin)| is_work(*origin)).or_else(|| own().next())?;
    let code = new.text.len() - new.text[start.into()..].trim_start().len();
    Some(if is_above { Anchor::Above(code) } else { Anchor::Behind(code) })
}

fn anchors(old: &Code<'_>, comments: &[Range<usize>], new: &Code<'_>, line: &Line) -> Vec<Anchor> {
    let (in_old, in_new) = (old.numbers_by_word(), new.numbers_by_word());
    // Of words that are alike, the nth in the old text is the nth in the new.
    let counterpart = |number: usize| {
        let word = old.words[number].1;
        let candidates = new.most_like(old, number, in_new.get(word)?);
        let rank = old.most_like(old, number, &in_old[word]).iter().position(|own| *own == number).unwrap_or(0);
        Some(new.words[*candidates.get(rank).or(candidates.last())?].0)
    };
    let first_survivor = old.words.iter().find(|word| in_new.contains_key(word.1)).map_or(usize::MAX, |word| word.0);
    let anchor = |comment: &Range<usize>| {
        let own_line = old.line_at(comment.start);
        let later = old.words_in(comment.end..old.text.len());
        let beside = if own_line.start == 0 || !old.text[own_line.start..comment.start].trim().is_empty() {
            old.words_in(own_line).rev().find_map(counterpart).map(Anchor::Behind)
        } else {
            let next_line = later.clone().next().map_or(0..0, |next| old.words_in(old.line_at(old.words[next].0)));
            next_line.into_iter().find_map(counterpart).map(Anchor::Above)
        };
        let start = if line.starts_with_edit { Anchor::Above(0) } else { Anchor::Behind(0) };
        beside
            .or((comment.start < first_survivor).then_some(start))
            .or_else(|| later.into_iter().find_map(counterpart).map(Anchor::Above))
            .unwrap_or(Anchor::End)
    };
    comments.iter().map(anchor).collect()
}

/// The edits of the new text that put each comment at its anchor.
fn insertions(comments: &[(&str, Anchor)], code: &Code<'_>, line: &Line) -> Vec<Edit> {
    let new = code.text;
    let offset_of = |anchor: &Anchor| match *anchor {
        Anchor::Behind(offset) | Anchor::Above(offset) => offset,
        Anchor::End => new.len(),
    };
    // A line is broken only between comments that are about different parts of it.
    let is_anchored = |range: Range<usize>| comments.iter().any(|(_, anchor)| range.contains(&offset_of(anchor)));
    let mut by_gap = BTreeMap::<usize, Vec<(bool, &str)>>::new();
    for (comment, anchor) in comments {
        let (offset, own_line) = (offset_of(anchor), code.line_at(offset_of(anchor)));
        let gap = match anchor {
            Anchor::Behind(_) if is_anchored(offset + 1..own_line.end + 1) => code.gap_after(offset),
            Anchor::Behind(_) if own_line.end == new.len() && !line.ends_with_edit => code.gap_after(offset),
            Anchor::Behind(_) => code.gap_at_end_of_line(offset),
            Anchor::Above(_) if own_line.start == 0 || is_anchored(own_line.start..offset) => code.gap_before(offset),
            Anchor::Above(_) => code.gap_before(own_line.start),
            Anchor::End => offset,
        };
        let is_above = matches!(anchor, Anchor::Above(_));
        by_gap.entry(gap).or_default().push((is_above, comment));
    }
    by_gap.values_mut().for_each(|comments| comments.sort_by_key(|(is_above, _)| *is_above));
    by_gap.iter().map(|(gap, comments)| fill_gap(code, *gap, comments, line)).collect()
}

/// Each comment comes with whether it needs a line of its own.
fn fill_gap(code: &Code<'_>, gap: usize, comments: &[(bool, &str)], line: &Line) -> Edit {
    let own_line = code.line_at(gap);
    let rest = code.text[gap..own_line.end].trim_start();
    let is_line_end = rest.is_empty() || rest.starts_with("//");
    let own_indent = if own_line.start == 0 { &line.indent } else { leading_space(&code.text[own_line.clone()]) };
    let indent = match code.text[own_line.end..].trim_start_matches(NEWLINE) {
        _ if gap == 0 && line.starts_with_edit => own_indent.to_owned(),
        _ if !is_line_end => format!("{own_indent}    "),
        "" => own_indent.to_owned(),
        next_line => leading_space(next_line).to_owned(),
    };
    let mut is_free = !rest.starts_with("//");
    let (start, mut text) = (if is_free { gap } else { own_line.end }, String::new());
    for (index, (is_above, comment)) in comments.iter().enumerate() {
        text += &match gap {
            0 if index == 0 && line.starts_with_edit => comment.to_string(),
            _ if is_free && !is_above => format!(" {comment}"),
            _ => format!("\n{indent}{comment}"),
        };
        is_free = false;
    }
    if !is_line_end || own_line.end == code.text.len() && !line.ends_with_edit {
        text += &format!("\n{indent}");
    }
    let end = if is_line_end { own_line.end } else { own_line.end - rest.len() };
    Edit::new(TextRange::new(size(start), size(end)), &text, None)
}
