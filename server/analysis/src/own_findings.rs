//! The findings of our own checks on the typing path, and the bookkeeping of which items need them again.

use std::sync::Arc;

use ir::Op;
use rayon::prelude::*;
use rules::common::unknown::UNKNOWN_DIALECT;
use rules::settings::Settings;
use rules::{Context, Severity, reach};
use rustc_hash::FxHashSet;
use syntax::{Item, TextRange, TextSize, Tree};

use crate::affected::{Affected, is_long};
use crate::diagnostic::Diagnostic;
use crate::edit::Edit;
use crate::ranges::Ranges;

/// How much text one thread checks at a time.
const STRIDE: u32 = if cfg!(test) { 250 } else { 4 << 10 };

/// Less is checked sooner without the pool.
const WORTH_THREADS_BYTES: u32 = 64 << 10;

/// When an edit concerns more items of a widened reach, they go to the backlog as one range.
const MAX_SINGLE_READERS: usize = if cfg!(test) { 2 } else { 16 };

#[derive(Default)]
pub(crate) struct OwnFindings {
    /// Sorted by owner. Of the notices about one unknown dialect, only the first is kept.
    found: Vec<Diagnostic>,
    /// Items that start in these ranges await a check.
    stale: Ranges,
    /// The same for long ranges, which are worked off a part at a time between edits.
    backlog: Ranges,
    /// Where the items start whose checks have called [`Context::widen_reach`], and what they may have read.
    wide_readers: Vec<(TextSize, TextRange)>,
    /// Notices whose op has changed. If it no longer gives them, another op may.
    lost_notices: Vec<String>,
    has_expectations: bool,
    has_run_lines: bool,
}

#[derive(Default)]
struct Checked {
    found: Vec<Diagnostic>,
    wide_readers: Vec<(TextSize, TextRange)>,
    count: usize,
    has_expectations: bool,
    has_run_lines: bool,
}

fn is_notice(diagnostic: &Diagnostic) -> bool {
    std::ptr::eq(diagnostic.rule, &UNKNOWN_DIALECT)
}

impl OwnFindings {
    pub fn all(&self) -> &[Diagnostic] {
        &self.found
    }

    /// Whether the text has had an `expected-` annotation, which spares most files the search for them.
    pub fn has_expectations(&self) -> bool {
        self.has_expectations
    }

    /// The same for `RUN:`.
    pub fn has_run_lines(&self) -> bool {
        self.has_run_lines
    }

    pub fn invalidate(&mut self, range: TextRange) {
        if is_long(range) { &mut self.backlog } else { &mut self.stale }.insert(range);
    }

    pub fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Checks the next part of the backlog, and returns where items have begun or ceased to be [`Self::broken`].
    /// Once `should_yield`, it leaves what it has not begun in the backlog.
    pub fn work_off(
        &mut self,
        tree: &Tree,
        settings: &Settings,
        bytes: u32,
        should_yield: &(dyn Fn() -> bool + Sync),
    ) -> Vec<TextSize> {
        let before = self.broken(tree);
        let strides: Vec<_> = self.backlog.take_first(bytes.into()).into_iter().flat_map(strides).collect();
        // A file that one step finishes leaves the other cores to MLIR, which would otherwise come last.
        let is_much = self.has_backlog() || len_of(&strides) > 4 * WORTH_THREADS_BYTES;
        // The first is always done, or the work might never end.
        let check = |near: &mut _, range: &TextRange| {
            (*range == strides[0] || !should_yield()).then(|| check_range(tree, *range, near, settings))
        };
        let (mut done, mut results) = (Ranges::default(), Vec::new());
        for (range, result) in strides.iter().zip(map_strides(&strides, is_much, check)) {
            match result {
                Some(_) => done.insert(*range),
                // One byte more joins it to its neighbour.
                None => self.backlog.insert(TextRange::new(
                    range.start(),
                    tree.range().end().clamp(range.end(), range.end() + TextSize::new(1)),
                )),
            }
            results.extend(result);
        }
        self.replace(&done, results, tree, settings);
        before.symmetric_difference(&self.broken(tree)).copied().collect()
    }

    pub fn apply(&mut self, edit: Edit, affected: &Affected) {
        self.discard(|diagnostic| affected.removed.contains(&diagnostic.owner));
        self.stale.apply(edit);
        self.backlog.apply(edit);
        // Text may be replaced by the same text. The trees then agree, but no position in it can be moved.
        self.discard(|diagnostic| edit.removed.contains(diagnostic.owner));
        self.invalidate(edit.inserted());
        // A check of an op's contents takes as long as those are, so that of a long op waits until typing pauses.
        let can_wait = |item: &&Item| {
            is_long(item.range())
                && reach::contents_are_in_reach(&Op::of(item))
                && affected.removed.iter().all(|start| edit.moved(*start) != item.range().start())
        };
        let waiting: Vec<_> = affected.items.iter().filter(can_wait).map(|item| item.range().start()).collect();
        self.found.retain_mut(|diagnostic| {
            let is_touched = diagnostic.ranges_mut().any(|range| range.intersect(edit.removed).is_some());
            diagnostic.apply(edit);
            let waits = waiting.contains(&diagnostic.owner) && !is_notice(diagnostic);
            if is_touched && !waits {
                self.stale.insert(TextRange::empty(diagnostic.owner));
            }
            !(is_touched && waits)
        });
        for start in affected.items.iter().map(|item| item.range().start()) {
            if waiting.contains(&start) { &mut self.backlog } else { &mut self.stale }.insert(TextRange::empty(start));
        }
        affected.ranges.iter().for_each(|range| self.invalidate(*range));
        self.apply_to_wide_readers(edit, affected);
    }

    fn apply_to_wide_readers(&mut self, edit: Edit, affected: &Affected) {
        let mut due = Vec::new();
        self.wide_readers.retain_mut(|(start, scope)| {
            let is_edited = scope.intersect(edit.removed).is_some();
            (*start, *scope) = (edit.moved(*start), edit.moved_range(*scope));
            let mut changes = affected.items.iter().map(Item::name_range).chain(affected.ranges.iter().copied());
            let is_due =
                !affected.is_comment_only && (is_edited || changes.any(|range| scope.intersect(range).is_some()));
            due.extend(is_due.then_some(TextRange::empty(*start)));
            !is_due
        });
        if due.len() > MAX_SINGLE_READERS {
            due = due.into_iter().reduce(TextRange::cover).into_iter().collect();
        }
        due.into_iter().for_each(|range| self.backlog.insert(range));
    }

    fn discard(&mut self, is_stale: impl Fn(&Diagnostic) -> bool) {
        let discarded = self.found.extract_if(.., |diagnostic| is_stale(diagnostic));
        self.lost_notices.extend(discarded.filter(is_notice).map(|notice| notice.finding.message));
    }

    /// Checks the stale items, and returns how many there were.
    pub fn refresh(&mut self, tree: &Tree, settings: &Settings) -> usize {
        let stale = std::mem::take(&mut self.stale);
        let strides: Vec<_> = stale.iter().flat_map(strides).collect();
        let results = map_strides(&strides, len_of(&strides) > WORTH_THREADS_BYTES, |near, range| {
            check_range(tree, *range, near, settings)
        });
        let checked = results.iter().map(|result| result.count).sum();
        self.replace(&stale, results, tree, settings);
        checked
    }

    /// Puts the results in the place of what was known about the items that start in the ranges.
    fn replace(&mut self, ranges: &Ranges, results: Vec<Checked>, tree: &Tree, settings: &Settings) {
        self.discard(|diagnostic| ranges.touches(TextRange::empty(diagnostic.owner)));
        self.wide_readers.retain(|(start, _)| !ranges.touches(TextRange::empty(*start)));
        self.has_expectations |= results.iter().any(|result| result.has_expectations);
        self.has_run_lines |= results.iter().any(|result| result.has_run_lines);
        self.wide_readers.extend(results.iter().flat_map(|result| &result.wide_readers));
        let new: Vec<_> = results.into_iter().flat_map(|result| result.found).collect();
        // A notice that moved down may have passed another op of its dialect.
        let lost = std::mem::take(&mut self.lost_notices);
        self.found.extend(new);
        if !lost.is_empty() {
            self.found.extend(first_notices(tree, lost, settings));
        }
        self.found.sort_by_key(|diagnostic| diagnostic.owner);
        let mut said = FxHashSet::default();
        self.found.retain(|diagnostic| !is_notice(diagnostic) || said.insert(diagnostic.message.clone()));
    }

    /// Where the items start that have an error in their own text.
    pub fn broken(&self, tree: &Tree) -> Arc<FxHashSet<TextSize>> {
        let errors = self.found.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        Arc::new(errors.map(|error| tree.item_at(error.range.start()).range().start()).collect())
    }
}

/// Cuts a range into parts that share no offset, ends included.
fn strides(range: TextRange) -> impl Iterator<Item = TextRange> {
    let (start, end) = (u32::from(range.start()), u32::from(range.end()));
    (start..=end)
        .step_by(STRIDE as usize)
        .map(move |from| TextRange::new(from.into(), end.min(from + STRIDE - 1).into()))
}

fn len_of(strides: &[TextRange]) -> u32 {
    strides.iter().map(|range| u32::from(range.len())).sum()
}

/// The strides of one thread share the items around them, so a long header is not read again for each.
fn map_strides<T: Send>(
    strides: &[TextRange],
    is_much: bool,
    check: impl Fn(&mut Option<Item>, &TextRange) -> T + Send + Sync,
) -> Vec<T> {
    if is_much {
        return strides.par_iter().map_init(|| None, check).collect();
    }
    let mut near = None;
    strides.iter().map(|range| check(&mut near, range)).collect()
}

fn check_range(tree: &Tree, range: TextRange, near: &mut Option<Item>, settings: &Settings) -> Checked {
    let mut context = Context::new(settings, &|| false);
    let (mut checked, mut said) = (Checked::default(), FxHashSet::default());
    let [expectation, run_line] = [lit::ANNOTATION_PREFIX, "RUN:"].map(memchr::memmem::Finder::new);
    tree.walk_starts(range, near, &mut |item| {
        checked.count += 1;
        // The bulk of an op holds no comment.
        let own = if item.is_op() { item.own_text_outside_bulk() } else { item.own_text().into() };
        let texts = [item.leading_trivia(), &own].map(str::as_bytes);
        checked.has_expectations |= texts.iter().any(|text| expectation.find(text).is_some());
        checked.has_run_lines |= texts.iter().any(|text| run_line.find(text).is_some());
        let new = check_item(item, &mut context);
        checked.wide_readers.extend(context.widened_reach().map(|scope| (item.range().start(), scope)));
        checked
            .found
            .extend(new.filter(|diagnostic| !is_notice(diagnostic) || said.insert(diagnostic.message.clone())));
    });
    checked
}

fn check_item(item: &Item, context: &mut Context<'_>) -> impl Iterator<Item = Diagnostic> + use<> {
    let owner = item.range().start();
    context.check_item(&Op::of(item)).into_iter().map(move |finding| Diagnostic::own(owner, finding))
}

fn first_notices(tree: &Tree, mut wanted: Vec<String>, settings: &Settings) -> Vec<Diagnostic> {
    let (mut context, mut found) = (Context::new(settings, &|| false), Vec::new());
    for piece in tree.pieces() {
        piece.walk(&mut |item| {
            let named = |dialect: &str| {
                !ir::Language::of(tree).knows_dialect(dialect)
                    && wanted.iter().any(|it| it.contains(&format!("`{dialect}`")))
            };
            if ods::dialect_of(item.name()).is_some_and(named) {
                for notice in check_item(item, &mut context).filter(is_notice) {
                    wanted.retain(|message| *message != notice.message);
                    found.push(notice);
                }
            }
            !wanted.is_empty()
        });
    }
    found
}
