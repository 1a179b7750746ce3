//! The formatter. It changes only spaces and tabs, never a token, a comment's text or a line break, and it leaves
//! `mlir-opt`'s output as it is. This file sets the indentation; `spacing` sets the gaps within a line.

mod spacing;
#[cfg(test)]
mod tests;

use ir::Op;
use itertools::Itertools;
use ods::Trait;
use rustc_hash::FxHashSet;
use syntax::{Item, ItemKind, Region, SyntaxError, TextRange, TextSize, Token, TokenKind, Tree};

use self::spacing::Spacing;
use crate::comments::is_directive;

const INDENT: usize = 2;
const CONTINUATION: usize = 4;
const TAB_WIDTH: usize = 4;

/// Indenting a nest takes space that grows with the square of its depth.
const MAX_INDENT: usize = 512;

/// Text that still changes after this many rounds is left as it was.
const MAX_ROUNDS: usize = 8;

/// The edits that lie in `range`, in text order.
pub fn format(tree: &Tree, range: TextRange) -> Vec<(TextRange, String)> {
    let range = range.intersect(tree.range()).unwrap_or(TextRange::empty(tree.range().end()));
    // Indentation can decide where a garbled op ends, so the result may be read in another way and need another round.
    let (mut current, mut moved) = (tree.clone(), range);
    for round in 0..MAX_ROUNDS {
        let edits = one_round(&current, moved);
        let Some(changed) = edits.iter().map(|edit| edit.0).reduce(TextRange::cover) else {
            return if round == 0 {
                edits
            } else {
                differences(&tree.text(range), &current.text(moved), range.start())
            };
        };
        let text = applied(&current, changed, edits);
        moved = TextRange::at(moved.start(), moved.len() - changed.len() + TextSize::of(&text));
        current = current.edit(changed, &text);
    }
    Vec::new()
}

/// The whole text, formatted.
pub fn formatted(tree: &Tree) -> String {
    applied(tree, tree.range(), format(tree, tree.range()))
}

fn one_round(tree: &Tree, range: TextRange) -> Vec<(TextRange, String)> {
    let ((pieces, broken), has_sections) = (survey(tree, range), tree.splitting().sections.is_some());
    let mut formatter =
        Formatter { range, edits: Vec::new(), broken, has_sections, line: Indent::default(), trims_line: true };
    for piece in pieces {
        if let Some(region) = piece.region(0).filter(|_| !formatter.broken.contains(&piece)) {
            formatter.region(&region, 0, 0);
        }
    }
    formatter.edits
}

/// The text in `range` after edits that lie there.
fn applied(tree: &Tree, range: TextRange, edits: Vec<(TextRange, String)>) -> String {
    let (old, mut copied) = (tree.text(range), 0);
    let mut new = String::with_capacity(old.len());
    for (replaced, text) in edits {
        new.extend([&old[copied..(replaced.start() - range.start()).into()], &text]);
        copied = (replaced.end() - range.start()).into();
    }
    new + &old[copied..]
}

/// The edits between two texts that differ only in spaces and tabs. The old one stands at `start`.
fn differences(old: &str, new: &str, start: TextSize) -> Vec<(TextRange, String)> {
    let blanks =
        |text: &str, at: usize| text.as_bytes()[at..].iter().take_while(|it| matches!(it, b' ' | b'\t')).count();
    let (mut edits, mut in_old, mut in_new) = (Vec::new(), 0, 0);
    while in_old <= old.len() {
        let (was, is) = (in_old..in_old + blanks(old, in_old), in_new..in_new + blanks(new, in_new));
        (in_old, in_new) = (was.end + 1, is.end + 1);
        if old.as_bytes()[was.clone()] != new.as_bytes()[is.clone()] {
            edits.push((TextRange::new(syntax::size(was.start), syntax::size(was.end)) + start, new[is].into()));
        }
    }
    edits
}

/// The pieces in a range, and what to leave alone there because indentation may be all that shows what the user meant:
/// a piece whose braces don't match, and the function, or else the parent, of an op with a bracket or a quote out of place.
fn survey(tree: &Tree, range: TextRange) -> (Vec<Item>, FxHashSet<Item>) {
    let (mut pieces, mut broken) = (Vec::new(), FxHashSet::default());
    tree.walk_range(range, &mut |item| match (item.kind(), item.error()) {
        (ItemKind::Piece, _) => pieces.push(item.clone()),
        (ItemKind::StrayBrace, _) | (_, Some((SyntaxError::UnclosedRegion, _))) => {
            broken.extend(pieces.last().cloned())
        }
        (_, Some(_)) => {
            let function = Op::of(item).enclosing().take(MAX_INDENT).find(|outer| outer.has(Trait::Function));
            // Indentation also decides where a broken op ends, so its neighbours keep theirs.
            broken.insert(function.as_deref().or(item.parent()).unwrap_or(item).clone());
        }
        (_, None) => {}
    });
    (pieces, broken)
}

/// The indentation of a line, before and after.
#[derive(Clone, Copy, Default)]
struct Indent {
    old: usize,
    new: usize,
}

struct Formatter {
    range: TextRange,
    edits: Vec<(TextRange, String)>,
    broken: FxHashSet<Item>,
    /// Whether `split-file` cuts the text, at lines that it only sees at the left margin.
    has_sections: bool,
    line: Indent,
    /// Whether white space at the end of the current line goes. Some of MLIR's printers leave it there.
    trims_line: bool,
}

/// One line's worth of white space and comment.
#[derive(Clone, Copy)]
struct Line<'a> {
    start: TextSize,
    margin: &'a str,
    comment: &'a str,
}

impl Line<'_> {
    fn width(&self) -> usize {
        self.margin.len() + self.margin.matches('\t').count() * (TAB_WIDTH - 1)
    }
}

/// There is always at least one.
fn lines(trivia: &str, mut start: TextSize) -> Vec<Line<'_>> {
    let line = |text| {
        let after_mark = str::trim_start_matches(text, '\u{feff}');
        let comment = after_mark.trim_start_matches([' ', '\t']);
        let margin = &after_mark[..after_mark.len() - comment.len()];
        let line = Line { start: start + syntax::size(text.len() - after_mark.len()), margin, comment };
        start += syntax::size(text.len() + 1);
        line
    };
    trivia.split(['\n', '\r']).map(line).collect()
}

impl Formatter {
    fn set_margin(&mut self, line: Line<'_>, width: usize) {
        let range = TextRange::at(line.start, TextSize::of(line.margin));
        let would_start_section = self.has_sections && width == 0 && syntax::section_name(line.comment).is_some();
        let is_right = line.margin.len() == width && !line.margin.contains('\t') || would_start_section;
        if !is_right && self.range.contains_range(range) && (range.start() < self.range.end() || self.range.is_empty())
        {
            self.edits.push((range, " ".repeat(width)));
        }
    }

    fn start_line(&mut self, line: Line<'_>, width: usize) {
        self.set_margin(line, width);
        self.line = Indent { old: line.width(), new: width };
    }

    fn end_line(&mut self, rest: Line<'_>) {
        if self.trims_line && rest.comment.is_empty() {
            self.set_margin(rest, 0);
        }
    }

    /// `outer` is for labels and the closing brace.
    fn region(&mut self, region: &Region, outer: usize, inner: usize) {
        for item in region.items_in(self.range) {
            let is_understood = !matches!(item.kind(), ItemKind::Log) && !self.broken.contains(&item);
            if is_understood {
                let comments = if item.kind() == ItemKind::Label { outer } else { inner };
                self.leading_trivia(
                    &item,
                    comments,
                    if item.is_op() || item.kind() == ItemKind::Alias { inner } else { outer },
                );
            } else if let Some(width) = item.indent() {
                self.line = Indent { old: width, new: width };
            }
            self.trims_line = false;
            if is_understood && crate::point::is_code(&item) {
                self.item(&Op::of(&item));
            }
        }
    }

    fn leading_trivia(&mut self, item: &Item, comment_indent: usize, indent: usize) {
        let mut lines = lines(item.leading_trivia(), item.full_range().start());
        if item.full_range().start() > 0.into() {
            let rest_of_line = lines.remove(0);
            if !lines.is_empty() {
                self.end_line(rest_of_line);
            }
        }
        let last = lines.pop_if(|last| last.comment.is_empty());
        // CHECK lines are often aligned at their colons, so they move together.
        let leftmost = lines.iter().filter(|line| is_directive(line.comment)).map(Line::width).min().unwrap_or(0);
        for line in lines {
            let offset = if is_directive(line.comment) { line.width() - leftmost } else { 0 };
            self.set_margin(line, if line.comment.is_empty() { 0 } else { comment_indent + offset });
        }
        if let Some(last) = last {
            self.start_line(last, indent);
        }
    }

    fn item(&mut self, op: &Op) {
        let (own, tokens) = (self.line, op.tokens().collect::<Vec<_>>());
        let mut spacing = Spacing::new(op, &tokens);
        let (mut regions, mut is_after_region) = (op.regions(), false);
        for (index, (before, after)) in tokens.iter().copied().tuple_windows().enumerate() {
            spacing.pass(index);
            if let Some(region) = (before.kind == TokenKind::RegionOpen).then(|| regions.next()).flatten() {
                self.nested(&region, own);
                is_after_region = true;
                continue;
            }
            let gap = lines(op.slice(TextRange::new(before.range.end(), after.range.start())), before.range.end());
            self.trims_line = spacing.is_regular();
            match gap[..] {
                _ if spacing.is_verbatim() => {}
                [only] => self.set_gap(only, spacing.width(index + 1, only.margin)),
                _ => self.continuation(&gap, own, spacing.is_regular() && !is_after_region && hangs(after)),
            }
        }
        self.trims_line = spacing.is_regular();
    }

    fn set_gap(&mut self, gap: Line<'_>, width: Option<usize>) {
        if let Some(width) = width.filter(|_| gap.comment.is_empty()) {
            self.set_margin(gap, width);
        }
    }

    /// The later lines of an op move with its first, which keeps whatever the user aligned.
    fn continuation(&mut self, gap: &[Line<'_>], own: Indent, must_hang: bool) {
        let [first, middle @ .., last] = gap else { return };
        let moved = |line: &Line<'_>| (line.width() + own.new).saturating_sub(own.old);
        self.end_line(*first);
        for line in middle.iter().filter(|line| !line.comment.is_empty()) {
            self.set_margin(*line, moved(line));
        }
        self.start_line(*last, if must_hang && last.width() <= own.old { own.new + CONTINUATION } else { moved(last) });
    }

    fn nested(&mut self, region: &Region, own: Indent) {
        let closing = region.items().next_back().filter(|last| last.kind() == ItemKind::Space);
        let closing = closing.and_then(|space| lines(space.leading_trivia(), 0.into())[1..].last().map(Line::width));
        // Some ops print a region under a later line of theirs, and close it there.
        let outer = if closing == Some(self.line.old) && self.line.old > own.old { self.line.new } else { own.new };
        if outer < MAX_INDENT {
            self.trims_line = true;
            syntax::descend(|| self.region(region, outer, outer + INDENT));
        }
    }
}

/// Whether a line that starts with this token is indented below its op.
fn hangs(token: Token<'_>) -> bool {
    use TokenKind::*;
    !matches!(token.kind, RParen | RBracket | RBrace | Greater | RegionOpen | LBrace)
}
