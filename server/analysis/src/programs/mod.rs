//! Whole-program analyses, kept current subject by subject.
//!
//! After a change of code, a job lists the subjects of the piece again, each with its inputs. A subject is analysed
//! again only if an edit has touched the code of its inputs, or if they are others than before.

mod change;
mod work;

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rules::subject::{Inputs, Subject};
use rules::{Finding, Severity, Verdict};
use syntax::{TextRange, TextSize, Tree};

use self::change::Change;
use self::work::Results;
pub(crate) use self::work::{Outcome, Work};
use crate::diagnostic::Diagnostic;
use crate::edit::Edit;
use crate::ranges::Ranges;
use crate::verify::units;

/// After an edit of more items, all verdicts wait for the next listing.
const MAX_RESOLVED_ITEMS: usize = 256;

/// A verdict, and what else a reader must know to trust it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conclusion {
    pub verdict: Verdict,
    /// False from an edit that may have changed it until the analysis has looked again.
    pub is_current: bool,
    /// The first error in the text that the analysis read. The verdict then vouches for nothing.
    pub error: Option<TextRange>,
    /// The first of the findings that make it a verdict with a fault.
    pub fault: Option<TextRange>,
}

/// The claim on a job's outcome. Dropping it cancels the job.
pub(crate) struct Ticket {
    pub id: u64,
    pub cancelled: Arc<AtomicBool>,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

struct Listing {
    ticket: Ticket,
    piece: TextRange,
    /// Those since it started, all in other pieces.
    edits: Vec<Edit>,
}

/// One subject, or what the listing itself has found in a piece.
struct Entry {
    /// `None` for the latter.
    analysis: Option<TypeId>,
    /// The name of the op, or the start of the piece.
    name: TextRange,
    inputs: Inputs,
    state: State,
    /// They stay until they are replaced, so that they don't flicker.
    results: Results,
    /// An edit outside the inputs may have added to them. The next listing tells.
    is_doubted: bool,
    /// The verdicts as the user has last been told them. Those of `results` wait until MLIR has verified the inputs.
    told: Vec<Conclusion>,
    is_told: bool,
}

/// The edits are those since the tree that the subject refers to.
enum State {
    Stale,
    Due(Subject, Vec<Edit>),
    Running(Ticket, Vec<Edit>),
    Current,
}

#[derive(Default)]
pub(crate) struct Programs {
    unlisted: Ranges,
    /// Sorted by id.
    listings: VecDeque<Listing>,
    /// Sorted by name.
    entries: Vec<Entry>,
    /// Outcomes come roughly in the order of the entries, so the search for the next starts here.
    last_accepted: usize,
}

impl Programs {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        rules::said_once(self.entries.iter().map(|entry| &entry.results.findings[..]))
    }

    /// `errors` are those of the present text.
    pub fn conclusions<'a>(
        &mut self,
        errors: impl Iterator<Item = &'a Diagnostic>,
        is_verified: impl Fn(TextRange) -> bool,
    ) -> Vec<Conclusion> {
        if !self.has_verdicts() {
            return Vec::new();
        }
        let mut errors: Vec<_> = errors.flat_map(|it| [(it.owner, it.range), (it.range.start(), it.range)]).collect();
        errors.sort_by_key(|(place, _)| *place);
        let first_in = |input: &TextRange| {
            let (place, error) = errors.get(errors.partition_point(|(place, _)| *place < input.start()))?;
            input.contains(*place).then_some(*error)
        };
        for entry in self.entries.iter_mut().filter(|entry| entry.has_verdicts()) {
            let is_current = matches!(entry.state, State::Current)
                && !entry.is_doubted
                && (entry.is_told || entry.inputs.0.iter().all(|input| is_verified(*input)));
            if is_current {
                entry.tell(entry.inputs.0.iter().find_map(first_in));
            } else {
                entry.told.iter_mut().for_each(|told| told.is_current = false);
            }
        }
        self.entries.iter().flat_map(|entry| &entry.told).cloned().collect()
    }

    fn has_verdicts(&self) -> bool {
        self.entries.iter().any(Entry::has_verdicts)
    }

    pub fn is_settled(&self) -> bool {
        self.unlisted.is_empty()
            && self.listings.is_empty()
            && self.entries.iter().rev().all(|entry| matches!(entry.state, State::Current))
    }

    pub fn invalidate_all(&mut self, tree: &Tree) {
        self.entries.iter_mut().for_each(|entry| entry.state = State::Stale);
        self.list_again(tree.range());
    }

    fn list_again(&mut self, range: TextRange) {
        self.unlisted.insert(range);
        self.cancel_listings(range);
    }

    fn cancel_listings(&mut self, range: TextRange) {
        self.listings.retain(|listing| {
            let is_overtaken = listing.piece.intersect(range).is_some();
            if is_overtaken {
                self.unlisted.insert(listing.piece);
            }
            !is_overtaken
        });
    }

    pub fn apply(&mut self, old: &Tree, new: &Tree, edit: Edit) {
        self.cancel_listings(edit.removed);
        self.unlisted.apply(edit);
        for listing in &mut self.listings {
            listing.piece = edit.moved_range(listing.piece);
            listing.edits.push(edit);
        }
        let change = Change::between(old, new, edit);
        let changed_code = change.extent(edit);
        let is_much = change.inserted.len() > MAX_RESOLVED_ITEMS;
        let referred_to: Vec<_> = if self.has_verdicts() && !is_much { change.referred_to().collect() } else { vec![] };
        let mut due = Vec::from_iter(changed_code);
        self.entries.retain_mut(|entry| {
            let is_gone = !entry.name.is_empty() && edit.removed.contains_range(entry.name);
            entry.apply(edit, &change);
            // The cause of an error or a stop may be a name that is now defined elsewhere.
            let may_be_mended = |told: &Conclusion| {
                changed_code.is_some() && told.error.is_some() || change.defines_anew && told.verdict.stop.is_some()
            };
            entry.is_doubted |= is_much || referred_to.contains(&entry.name) || entry.told.iter().any(may_be_mended);
            if is_gone || entry.is_doubted || matches!(entry.state, State::Stale) {
                due.push(TextRange::empty(entry.name.start()));
            }
            !is_gone
        });
        due.into_iter().for_each(|range| self.list_again(range));
    }

    /// Starts all that is due.
    pub fn hand_out(&mut self, tree: &Tree, mut start: impl FnMut(Work) -> Ticket) {
        for piece in units::pieces(tree, &self.unlisted.take()) {
            let range = piece.full_range();
            self.listings.push_back(Listing { ticket: start(Work::List(piece)), piece: range, edits: Vec::new() });
        }
        for entry in self.entries.iter_mut().filter(|entry| matches!(entry.state, State::Due(..))) {
            if let State::Due(subject, edits) = std::mem::replace(&mut entry.state, State::Stale) {
                entry.state = State::Running(start(Work::Analyze(subject)), edits);
            }
        }
    }

    /// Tells whether the findings have changed. `end` is that of the text.
    pub fn accept(&mut self, id: u64, outcome: Outcome, end: TextSize) -> bool {
        let index = self.listings.binary_search_by_key(&id, |listing| listing.ticket.id);
        if let Some(listing) = index.ok().and_then(|index| self.listings.remove(index)) {
            return self.accept_listing(&listing, outcome, end);
        }
        let is_awaited = |index: &usize| matches!(&self.entries[*index].state, State::Running(it, _) if it.id == id);
        let from = self.last_accepted.min(self.entries.len());
        let Some(index) = (from..self.entries.len()).chain((0..from).rev()).find(is_awaited) else { return false };
        self.last_accepted = index;
        let entry = &mut self.entries[index];
        let mut results = outcome.results;
        if let State::Running(_, edits) = std::mem::replace(&mut entry.state, State::Current)
            && edits.into_iter().any(|edit| results.apply(edit))
        {
            entry.state = State::Stale;
            let name = entry.name;
            self.list_again(name);
            return false;
        }
        entry.is_told = false;
        std::mem::replace(&mut entry.results, results).findings != entry.results.findings
    }

    fn accept_listing(&mut self, listing: &Listing, outcome: Outcome, end: TextSize) -> bool {
        let (piece, Outcome { mut results, listed }) = (listing.piece, outcome);
        let first = self.entries.partition_point(|entry| entry.name.start() < piece.start());
        let last = self.entries.partition_point(|entry| entry.name.start() < piece.end() || piece.end() == end);
        let mut old: Vec<_> = self.entries.drain(first..last).collect();
        let findings = |entries: &[Entry]| entries.iter().flat_map(|it| &it.results.findings).cloned().collect();
        let before: Vec<_> = findings(&old);
        let moved = |range| listing.edits.iter().fold(range, |range, edit| edit.moved_range(range));
        listing.edits.iter().for_each(|edit| _ = results.apply(*edit));
        let mut new = Vec::new();
        if results != Results::default() {
            let own = Entry::new(None, TextRange::empty(piece.start()), Inputs(vec![piece]));
            new.push(Entry { results, state: State::Current, ..own });
        }
        // Both lists are in text order, so the match is near the end.
        old.reverse();
        for (subject, Inputs(inputs)) in listed {
            let (analysis, name) = (Some(subject.analysis()), moved(subject.op.name_range()));
            let inputs = Inputs(inputs.into_iter().map(moved).collect());
            let mut near = old.iter().enumerate().rev().take_while(|(_, entry)| entry.name.start() <= name.start());
            let same = near.find(|(_, entry)| (entry.analysis, entry.name) == (analysis, name)).map(|it| it.0);
            let mut entry = same.map_or_else(|| Entry::new(analysis, name, inputs.clone()), |index| old.remove(index));
            if matches!(entry.state, State::Stale) || entry.inputs != inputs {
                (entry.state, entry.inputs) = (State::Due(subject, listing.edits.clone()), inputs);
            }
            new.push(Entry { is_doubted: false, ..entry });
        }
        let has_changed = before != findings(&new);
        self.entries.splice(first..first, new);
        has_changed
    }
}

impl Entry {
    fn new(analysis: Option<TypeId>, name: TextRange, inputs: Inputs) -> Self {
        let (results, state) = (Results::default(), State::Stale);
        Self { analysis, name, inputs, state, results, is_doubted: false, told: Vec::new(), is_told: false }
    }

    fn has_verdicts(&self) -> bool {
        !self.results.verdicts.is_empty() || !self.told.is_empty()
    }

    fn tell(&mut self, error: Option<TextRange>) {
        let findings = self.results.findings.iter();
        let fault = findings.min_by_key(|it| (it.severity.max(Severity::Warning), it.range.start()));
        let conclusion = |verdict: &Verdict| Conclusion {
            verdict: verdict.clone(),
            is_current: true,
            error,
            fault: fault.filter(|_| verdict.has_fault).map(|finding| finding.range),
        };
        (self.told, self.is_told) = (self.results.verdicts.iter().map(conclusion).collect(), true);
    }

    fn apply(&mut self, edit: Edit, change: &Change) {
        let holds_any = |starts: &[TextSize]| starts.iter().any(|start| self.inputs.hold(*start));
        // A fix is written to suit the layout around it.
        let may_have_fixes = !matches!(self.state, State::Current) || self.results.has_fixes();
        let mut is_stale = holds_any(&change.removed) || may_have_fixes && holds_any(&change.relaid);
        let of_told = self
            .told
            .iter_mut()
            .flat_map(|Conclusion { verdict, error, fault, .. }| verdict.ranges_mut().chain(error).chain(fault));
        for range in self.inputs.0.iter_mut().chain(of_told).chain([&mut self.name]) {
            *range = edit.moved_range(*range);
        }
        is_stale |= change.inserted.iter().any(|item| self.inputs.hold(item.range().start()));
        is_stale |= self.results.apply(edit);
        match &mut self.state {
            _ if is_stale => self.state = State::Stale,
            State::Due(_, edits) | State::Running(_, edits) => edits.push(edit),
            State::Stale | State::Current => {}
        }
    }
}
