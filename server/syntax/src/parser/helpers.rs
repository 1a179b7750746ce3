//! Other threads parse ahead in a long list of items.
//!
//! A helper guesses from the indentation where an item starts, and parses from there. Its items are taken only if the
//! parser arrives after that first one in the very state that the helper was in, so the tree is the same as without it.
//!
//! Helpers work from the list's end until they meet the parser, so a thread that gets less of a core does less.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::thread::{self, Scope};

use super::scanner::Bookmark;
use super::{Grammar, Mode, Parser};
use crate::node::{Node, Opener};

/// A list that has gone on for this long may well go on for much longer.
pub(super) const LONG_BYTES: usize = if cfg!(test) { 16 } else { 32 << 10 };

/// Less is not worth handing over.
const MIN_SHARE_BYTES: usize = if cfg!(test) { 16 } else { 256 << 10 };

/// How far a line to start at is looked for.
const SEARCH_BYTES: usize = 256 << 10;

const MAX_HELPERS: usize = 7;

/// More would end closer together, but the first item of each share is parsed twice.
const SHARES_PER_THREAD: usize = 12;

#[derive(Default)]
pub(super) struct Helpers {
    inboxes: Vec<Sender<(Task, Weak<Sender<Stretch>>)>>,
    /// In text order.
    pending: VecDeque<Pending>,
    /// Before this offset, no more work is handed out.
    quiet_until: usize,
}

#[derive(Clone, Copy)]
struct Task {
    line_start: usize,
    /// Where the first item is thought to start, and that of the next task.
    start: usize,
    end: usize,
    opener: Opener,
    mode: Mode,
}

/// Dropping it withdraws the task.
struct Pending {
    task: Task,
    /// A helper holds this too while it works on the task.
    sender: Arc<Sender<Stretch>>,
    result: Receiver<Stretch>,
}

impl Pending {
    /// `None` if no helper has begun. Tests wait for one, so that they don't depend on timing.
    fn take(self) -> Option<Stretch> {
        if !cfg!(test) {
            drop(self.sender);
        }
        self.result.recv().ok()
    }
}

/// With the opener and the mode, all that the next item depends on: the scanner, and the last item's indentation.
type State = (Bookmark, Option<u16>);

struct Stretch {
    before: State,
    items: Vec<Arc<Node>>,
    after: State,
}

impl Helpers {
    pub fn count_for(text: &str) -> usize {
        let wanted = (text.len() >> 20).min(MAX_HELPERS);
        if wanted == 0 { 0 } else { wanted.min(thread::available_parallelism().map_or(0, |cores| cores.get() - 1)) }
    }

    /// They end when this is dropped.
    pub fn start<'s>(count: usize, threads: &'s Scope<'s, '_>, text: &'s str, grammar: &'s Grammar) -> Self {
        let start = |_| {
            let (inbox, tasks) = channel::<(Task, Weak<Sender<Stretch>>)>();
            let work = move || {
                for (task, sender) in tasks.into_iter().filter_map(|(task, sender)| Some((task, sender.upgrade()?))) {
                    _ = sender.send(Parser::new(text, grammar, task.mode, true).stretch(task));
                }
            };
            thread::Builder::new().spawn_scoped(threads, work).ok().map(|_| inbox)
        };
        Self { inboxes: (0..count).filter_map(start).collect(), ..Self::default() }
    }

    /// Shares the text from `start` to the list's end with the helpers. Its items are indented by `indent`.
    fn hand_out(&mut self, text: &[u8], start: usize, indent: usize, opener: Opener, mode: Mode) {
        let closer = opener.indent.map(usize::from).filter(|outer| *outer < indent);
        let closer = closer.map(|outer| format!("\n{:outer$}}}", ""));
        let length = closer.and_then(|it| memchr::memmem::find(&text[start..], it.as_bytes()));
        let length = length.unwrap_or(text.len() - start);
        let shares = (length / MIN_SHARE_BYTES).min(SHARES_PER_THREAD * (self.inboxes.len() + 1));
        let list = &text[..start + length];
        let mut lines: Vec<_> =
            (1..shares).filter_map(|share| line_of_item(list, start + length / shares * share, indent)).collect();
        lines.dedup();
        for (line_start, inbox) in lines.into_iter().rev().zip(self.inboxes.iter().cycle()) {
            let end = self.pending.front().map_or(text.len(), |next| next.task.start);
            let (task, (sender, result)) =
                (Task { line_start, start: line_start + indent, end, opener, mode }, channel());
            let sender = Arc::new(sender);
            _ = inbox.send((task, Arc::downgrade(&sender)));
            self.pending.push_front(Pending { task, sender, result });
        }
        // Guesses that keep failing must not have the rest of the text searched again and again.
        self.quiet_until = start + length / 2;
    }
}

/// The start of a line after `from` that looks like the first of an op with this indentation.
fn line_of_item(text: &[u8], from: usize, indent: usize) -> Option<usize> {
    let near = &text[from..text.len().min(from + SEARCH_BYTES)];
    memchr::memchr_iter(b'\n', near).map(|at| from + at + 1).find(|line| match text.get(*line..=line + indent) {
        Some([spaces @ .., b'a'..=b'z' | b'%' | b'"' | b'#' | b'!']) => spaces.iter().all(|byte| *byte == b' '),
        _ => false,
    })
}

impl Parser<'_> {
    /// Called in a long list after each item, which began at `item_start`.
    pub(super) fn get_help(&mut self, item_start: usize, opener: Opener, last_indent: &mut Option<u16>) {
        let helpers = &mut self.helpers;
        // A deeper list may be inside the task's first item.
        let is_reached = |task: Task| task.start <= item_start && opener.depth <= task.opener.depth;
        while helpers.pending.front().is_some_and(|pending| is_reached(pending.task)) {
            let Some(pending @ Pending { task, .. }) = helpers.pending.pop_front() else { break };
            let was_guessed = (task.start, task.opener, task.mode) == (item_start, opener, self.mode);
            let stretch = was_guessed.then(|| pending.take()).flatten();
            if let Some(stretch) = stretch.filter(|it| it.before == (self.scanner.bookmark(), *last_indent)) {
                self.finished.extend(stretch.items);
                self.scanner.go_to(stretch.after.0);
                *last_indent = stretch.after.1;
            }
        }
        let is_free =
            !helpers.inboxes.is_empty() && helpers.pending.is_empty() && self.scanner.consumed >= helpers.quiet_until;
        if let Some(indent) = last_indent.filter(|_| is_free) {
            helpers.hand_out(self.scanner.text.as_bytes(), self.scanner.consumed, indent.into(), opener, self.mode);
        }
    }

    /// It stops before whatever ends the list.
    fn stretch(mut self, task: Task) -> Stretch {
        let mut last_indent = None;
        self.scanner.go_to_line(task.line_start);
        self.next_item(task.opener, &mut last_indent);
        self.finished.clear();
        let before = (self.scanner.bookmark(), last_indent);
        let (mut after, mut count) = (before, 0);
        while self.scanner.next.start < task.end && self.next_item(task.opener, &mut last_indent).is_none() {
            (after, count) = ((self.scanner.bookmark(), last_indent), self.finished.len());
        }
        self.finished.truncate(count);
        Stretch { before, items: self.finished, after }
    }
}
