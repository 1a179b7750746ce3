//! Applies an edit by parsing a window of items around it again. The window grows, or moves out to the enclosing
//! region, until its parse provably equals that of the whole text.

use std::ops::Range;
use std::sync::Arc;

use crate::bulk::{DELIMITER_BYTES, PLACEHOLDER};
use crate::lexer::{Token, TokenKind, line_end, tokenize};
use crate::node::{Node, Opener, Slot, Totals};
use crate::parser::{Grammar, Mode, Omitted, Parser, Stop};
use crate::siblings::Siblings;

/// The parser's lookahead never reaches across this many items.
const MARGIN: usize = 3;

/// A region of this many bytes that the edit doesn't touch is cut from the window and reused.
const HOLE: u32 = if cfg!(test) { 16 } else { 512 };

pub(crate) struct Edit<'a> {
    pub grammar: &'a Grammar,
    pub text: &'a str,
}

/// What a window must know of its piece.
#[derive(Clone, Copy)]
struct Surroundings {
    totals: Totals,
    in_dump: bool,
    starts_text: bool,
    ends_text: bool,
}

#[derive(Default)]
struct Window {
    text: String,
    omitted: Omitted,
    /// The disputes inside the omitted regions.
    hidden_disputes: u32,
    /// What the edit does to the balance of braces.
    balance_change: i32,
    /// Where the edit starts in `text`.
    edit_start: usize,
}

enum Attempt {
    Done(Arc<Siblings>),
    Widen,
    MoveOut,
}

impl Edit<'_> {
    pub fn apply(&self, pieces: &Siblings, range: Range<u32>) -> Arc<Siblings> {
        let first = pieces.position_at(range.start).unwrap_or(0);
        if let Some((offset, piece)) = pieces.get(first) {
            let around = Surroundings {
                totals: piece.totals,
                in_dump: piece.head.in_dump,
                starts_text: first == 0,
                ends_text: first + 1 == pieces.count(),
            };
            if let Some(piece) = self.within_node(piece, range.start - offset..range.end - offset, around) {
                return pieces.splice(first..first + 1, vec![piece]);
            }
        }
        // The edit may change a marker line, which joins or splits pieces.
        let last = pieces.position_at(range.end).unwrap_or(0);
        let window = match self.grammar.splitting.sections {
            // A section's name decides whether the markers in it count.
            Some(_) => 0..pieces.count(),
            None => first.saturating_sub(1)..pieces.count().min(last + 2),
        };
        self.within_pieces(pieces, window, range)
    }

    fn within_pieces(&self, pieces: &Siblings, window: Range<usize>, range: Range<u32>) -> Arc<Siblings> {
        let start = pieces.get(window.start).map_or(0, |piece| piece.0);
        let mut text = String::new();
        pieces.nodes(window.clone()).for_each(|(_, piece)| piece.write(0..u32::MAX, &mut text));
        text.replace_range((range.start - start) as usize..(range.end - start) as usize, self.text);
        let mut parsed = Parser::pieces(&text, self.grammar);
        // A string may have swallowed the last marker, and how a first piece is read depends on the one after it.
        let old_last = pieces.get(window.end - 1).map(|piece| piece.1.totals.len);
        if window.end < pieces.count() && parsed.last().map(|piece| piece.totals.len) != old_last {
            return self.within_pieces(pieces, window.start..pieces.count(), range);
        }
        if window.start > 0 {
            parsed.remove(0);
        }
        pieces.splice(window, parsed)
    }

    fn within_node(&self, node: &Node, range: Range<u32>, around: Surroundings) -> Option<Arc<Node>> {
        let (index, (offset, slot)) = (node.placed_regions().enumerate())
            .find(|(_, (offset, slot))| *offset <= range.start && range.end <= offset + slot.items.totals().len)?;
        let items = crate::descend(|| self.within_region(slot, range.start - offset..range.end - offset, around))?;
        Some(node.with_region(index, items))
    }

    fn within_region(&self, slot: &Slot, range: Range<u32>, around: Surroundings) -> Option<Arc<Siblings>> {
        let items = &slot.items;
        let first = items.position_at(range.start)?;
        let last = items.position_at(range.end)?;
        let (offset, node) = items.get(first)?;
        if let Some(node) = self.within_node(node, range.start - offset..range.end - offset, around) {
            return Some(items.splice(first..first + 1, vec![node]));
        }
        let opener = slot.opener?;
        let (mut start, mut reach) = (first.saturating_sub(MARGIN), MARGIN + 1);
        if around.totals.balance < 0 {
            // Whether a brace is spare depends on all the rest of its line.
            let starts_line = |position: &usize| items.get(position + 1).is_some_and(|it| it.1.head.indent.is_some());
            start = (0..=start).rfind(starts_line).unwrap_or(0);
        }
        loop {
            let positions = start..items.count().min(last + 1 + reach);
            match self.attempt(items, positions, last, range.clone(), opener, around) {
                Attempt::Done(items) => return Some(items),
                Attempt::Widen => reach *= 4,
                Attempt::MoveOut => return None,
            }
        }
    }

    fn attempt(
        &self,
        items: &Siblings,
        positions: Range<usize>,
        last_touched: usize,
        range: Range<u32>,
        opener: Opener,
        around: Surroundings,
    ) -> Attempt {
        let (at_start, at_end) = (positions.start == 0, positions.end == items.count());
        let old_sign = around.totals.balance.signum();
        let mut hole = HOLE;
        loop {
            let window = self.window(items, positions.clone(), range.clone(), hole, at_end && opener.depth > 0);
            let sign = (around.totals.balance + window.balance_change).signum();
            let starts_line = at_start && opener.depth == 0 && around.starts_text;
            let mode = Mode { balance_sign: sign, in_dump: around.in_dump };
            let parser = Parser::new(&window.text, self.grammar, mode, starts_line);
            let leaves_marker_line = starts_line || window.text.starts_with(['\n', '\r']);
            if at_start && !(if opener.depth == 0 { leaves_marker_line } else { parser.is_surely_region(opener) }) {
                return Attempt::MoveOut;
            }
            let Some((mut parsed, stop, end)) = parser.window(opener, window.omitted) else {
                hole = u32::MAX;
                continue;
            };
            let skipped = usize::from(!at_start);
            if parsed.len() < skipped
                || !at_start && items.get(positions.start).is_none_or(|old| !same_extent(old.1, &parsed[0]))
            {
                return Attempt::MoveOut;
            }
            let ends_region = at_end
                && match opener.depth {
                    0 => {
                        stop == Stop::EndOfText
                            && (around.ends_text || self.keeps_next_marker(&window.text, window.edit_start))
                    }
                    _ => stop == Stop::Closed && end + 1 == window.text.len(),
                };
            let start = items.get(positions.start).map_or(0, |first| first.0);
            let candidates = last_touched + 1..if at_end { positions.end } else { positions.end - MARGIN };
            let (kept, until) = match self.rejoin(items, candidates, &parsed, start, &range) {
                Some(found) => found,
                None if ends_region => (parsed.len(), positions.end),
                None if at_end || stop != Stop::EndOfText => return Attempt::MoveOut,
                None => return Attempt::Widen,
            };
            if kept < skipped {
                return Attempt::MoveOut;
            }
            // The first item only served as context: what came before it was not in the window.
            parsed.truncate(kept);
            parsed.drain(..skipped);
            let replaced = positions.start + skipped..until;
            let old = items.nodes(replaced.clone()).fold(Totals::default(), |sum, (_, node)| sum + node.totals);
            let new = parsed.iter().fold(Totals::default(), |sum, node| sum + node.totals);
            let new_sign = (around.totals.balance - old.balance + new.balance).signum();
            // In a dump, recovery also decides which lines are log text, whose braces don't count.
            if around.in_dump && (around.totals.disputed > 0 || new.disputed > 0) {
                return Attempt::MoveOut;
            }
            if around.totals.looking_past_region + new.looking_past_region > 0 {
                return Attempt::MoveOut;
            }
            if new_sign != old_sign && (around.totals.disputed > old.disputed || window.hidden_disputes > 0) {
                return Attempt::MoveOut;
            }
            return if new_sign == sign { Attempt::Done(items.splice(replaced, parsed)) } else { Attempt::MoveOut };
        }
    }

    /// Whether a marker line after the window still starts its line, and stays out of any comment.
    fn keeps_next_marker(&self, text: &str, edit_start: usize) -> bool {
        text[edit_start + self.text.len()..].contains('\n')
    }

    /// The first item past the edit that came out as it was: its index in `parsed` and its old position.
    fn rejoin(
        &self,
        items: &Siblings,
        candidates: Range<usize>,
        parsed: &[Arc<Node>],
        start: u32,
        range: &Range<u32>,
    ) -> Option<(usize, usize)> {
        let (mut index, mut offset) = (0, start);
        for (position, (old_offset, old)) in candidates.clone().zip(items.nodes(candidates)) {
            let shifted = old_offset - range.len() as u32 + self.text.len() as u32;
            while offset < shifted {
                offset += parsed.get(index)?.totals.len;
                index += 1;
            }
            if offset == shifted && parsed.get(index)? == old {
                return Some((index, position));
            }
        }
        None
    }

    fn window(&self, items: &Siblings, positions: Range<usize>, range: Range<u32>, hole: u32, close: bool) -> Window {
        let mut window = Window::default();
        let start = items.get(positions.start).map_or(0, |first| first.0);
        window.edit_start = (range.start - start) as usize;
        for (offset, node) in items.nodes(positions) {
            window.add(node, offset, &range, hole);
        }
        let edit = window.edit_start..window.edit_start + range.len();
        for at in window.omitted.offsets_mut().filter(|at| **at > edit.start) {
            *at = *at - edit.len() + self.text.len();
        }
        let balance_before = balance_of_lines(&window.text, edit.clone());
        window.text.replace_range(edit.clone(), self.text);
        window.balance_change =
            balance_of_lines(&window.text, edit.start..edit.start + self.text.len()) - balance_before;
        if close {
            window.text.push('}');
        }
        window
    }
}

/// Of the lines that a range touches. No token but white space goes on in the next line.
fn balance_of_lines(text: &str, range: Range<usize>) -> i32 {
    let start = memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..range.start]).unwrap_or(0);
    let lines = &text[start..line_end(text.as_bytes(), range.end)];
    let Some(last_brace) = memchr::memrchr2(b'{', b'}', lines.as_bytes()) else { return 0 };
    let step =
        |token: Token<'_>| i32::from(token.kind == TokenKind::LBrace) - i32::from(token.kind == TokenKind::RBrace);
    tokenize(lines, 0.into()).take_while(|token| token.range.start() <= crate::size(last_brace)).map(step).sum()
}

fn same_extent(old: &Node, new: &Node) -> bool {
    std::ptr::eq(old, new) || old.totals.len == new.totals.len && old.text == new.text && old.regions == new.regions
}

impl Window {
    fn add(&mut self, node: &Arc<Node>, offset: u32, edit: &Range<u32>, hole: u32) {
        let mut own = 0;
        if let Some(bulk) = node.bulk().filter(|bulk| bulk.len() >= hole as usize) {
            let before_edit = offset + bulk.end as u32 + DELIMITER_BYTES < edit.start;
            if before_edit || edit.end + DELIMITER_BYTES < offset + bulk.start as u32 {
                self.text.push_str(&node.text[..bulk.start]);
                self.omitted.bulks.push_back((self.text.len(), node.clone()));
                self.text.push_str(PLACEHOLDER);
                self.edit_start -= if before_edit { bulk.len() - PLACEHOLDER.len() } else { 0 };
                own = bulk.end;
            }
        }
        for (start, slot) in node.placed_regions() {
            self.text.push_str(&node.text[own..slot.at as usize]);
            own = slot.at as usize;
            let (start, totals) = (offset + start, slot.items.totals());
            let before_edit = start + totals.len < edit.start;
            if totals.len >= hole && slot.opener.is_some() && (before_edit || edit.end < start) {
                self.omitted.regions.push_back((self.text.len(), slot.clone()));
                self.hidden_disputes += totals.disputed;
                self.edit_start -= if before_edit { totals.len as usize } else { 0 };
                continue;
            }
            for (within, child) in slot.items.nodes(0..slot.items.count()) {
                crate::descend(|| self.add(child, start + within, edit, hole));
            }
        }
        self.text.push_str(&node.text[own..]);
    }
}
