//! Asks MLIR about a part of a document.
//!
//! MLIR stops at its first error and at any op that it cannot read. So ops that it cannot read, or that we know to be
//! wrong, go as stand-ins; and after each error the op at fault gets one too, and MLIR is asked again.

mod data;
mod doubt;
mod foreign;
pub(crate) mod other_version;
mod protocol;
mod reply_cache;
mod spellings;
mod stand_ins;
mod tool;
mod types;
pub(crate) mod units;
mod wording;
mod writer;

use std::sync::Arc;

use ir::{Op, Value};
pub use protocol::{Failure, Message, MessageKind, Mlir, Question, Reply};
pub(crate) use reply_cache::ReplyCache;
use rewrite::{Excerpt, Extent, Needs, Selection};
use rules::common::syntax_error;
use rules::{Finding, Severity};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Item, ItemKind, TextSize};
pub(crate) use tool::ToolVerdicts;
pub use tool::{ToolCommand, ToolReport, Verdict};
pub use types::inferred_types;

use self::stand_ins::{StandIns, takes_any_ops};
use crate::diagnostic::Diagnostic;
use crate::rules::NOT_VERIFIED;

/// MLIR is asked again about the same text until it has read this much in all, but between these many times.
const RETRY_BYTES: usize = 8 << 20;
const ATTEMPTS: (usize, usize) = (8, 2000);

/// Above this size, the user should not wait for the search for further errors to see the first.
const REPORT_EARLY_BYTES: usize = 64 << 10;

/// Nor, in a smaller text, for more rounds than this.
const REPORT_EARLY_ROUNDS: usize = 100;

pub(crate) struct Subject {
    /// Units of one piece in text order, whole pieces, or the ops of a slice.
    pub targets: Vec<Item>,
    pub is_slice: bool,
    /// The starts of items in which we have reported an error.
    pub broken: Arc<FxHashSet<TextSize>>,
    pub replies: Arc<ReplyCache>,
}

pub(crate) fn verify(
    subject: &Subject,
    mlir: &dyn Mlir,
    is_cancelled: &dyn Fn() -> bool,
    progress: &dyn Fn(&[Diagnostic]),
) -> Vec<Diagnostic> {
    let inquiry = Inquiry { subject, mlir, is_cancelled, progress };
    match subject.targets[0].kind() {
        _ if subject.is_slice => inquiry.session(&subject.targets).found,
        ItemKind::Piece => inquiry.batches(subject.targets.chunks(1)),
        _ => inquiry.batch(&subject.targets),
    }
}

struct Inquiry<'a> {
    subject: &'a Subject,
    mlir: &'a dyn Mlir,
    is_cancelled: &'a dyn Fn() -> bool,
    progress: &'a dyn Fn(&[Diagnostic]),
}

struct Outcome {
    found: Vec<Diagnostic>,
    gap: Option<Gap>,
    /// Whether MLIR was left with no error to report, and with the regions of all ops.
    is_complete: bool,
}

impl Inquiry<'_> {
    fn session(&self, targets: &[Item]) -> Outcome {
        let mut session = Session::new(self.subject, targets);
        let last = session.run(Question::Verify, self.mlir, self.is_cancelled, self.progress);
        let is_complete = matches!(last, Ok(Some(_))) && !session.stand_ins.has_hollow();
        let gap = last.err().map(Gap::Failed).or(session.is_out_of_rounds.then_some(Gap::OutOfRounds));
        Outcome { found: session.finish(), gap, is_complete }
    }

    fn batches<'t>(&self, batches: impl Iterator<Item = &'t [Item]>) -> Vec<Diagnostic> {
        batches.take_while(|_| !(self.is_cancelled)()).flat_map(|batch| self.batch(batch)).collect()
    }

    /// What goes wrong in a batch must not hide the errors of other units, so then its parts are tried.
    fn batch(&self, targets: &[Item]) -> Vec<Diagnostic> {
        let (replies, units) = (&self.subject.replies, || units::smallest(targets));
        let may_pass = !replies.has_failures() || units().iter().all(|unit| !replies.fails_on(unit));
        let mut of_batch = match may_pass.then(|| self.session(targets)) {
            Some(outcome) if outcome.is_complete => return outcome.found,
            incomplete => incomplete,
        };
        if let Some(parts) = units::narrowed(targets) {
            return self.batches(parts.iter().map(Vec::as_slice));
        }
        if let Some(outcome) = of_batch.take_if(|outcome| outcome.gap.is_none()) {
            return outcome.found;
        }
        let (mut all, units) = (Vec::new(), units());
        for unit in units.iter().take_while(|_| !(self.is_cancelled)()) {
            // Running into the same limit a second time would tell nothing new.
            let known = of_batch.take().filter(|_| units.len() == 1);
            let Outcome { found, gap, .. } = known.unwrap_or_else(|| self.session(std::slice::from_ref(unit)));
            if matches!(gap, Some(Gap::Failed(Failure::Crashed | Failure::Exhausted))) {
                replies.remember_failure(unit);
            }
            let notice = gap.map(|gap| gap.notice(unit, found.len()));
            all.extend(found.into_iter().chain(notice));
        }
        all
    }
}

/// Why MLIR has not seen all of a text.
enum Gap {
    Failed(Failure),
    OutOfRounds,
}

impl Gap {
    fn notice(self, unit: &Item, errors: usize) -> Diagnostic {
        let what = Op::of(unit).symbol().map_or_else(|| unit.name().to_string(), |symbol| symbol.0.to_string());
        let message = match self {
            Self::Failed(failure) => format!("MLIR {failure} on `{what}`, so it is not fully verified"),
            Self::OutOfRounds if errors == 0 => {
                format!("verifying `{what}` stopped early, as MLIR cannot read much of it")
            }
            Self::OutOfRounds => {
                format!("the search for errors in `{what}` stopped after {errors}, and there may be more")
            }
        };
        let mut finding = Finding::new(&NOT_VERIFIED, unit.name_range(), message);
        if matches!(self, Self::OutOfRounds) && errors == 0 {
            finding.severity = Severity::Information;
        }
        Diagnostic::own(unit.range().start(), finding)
    }
}

/// The rounds of questions about one selection.
struct Session<'a> {
    subject: &'a Subject,
    targets: &'a [Item],
    selection: Selection,
    stand_ins: StandIns<'a>,
    found: Vec<Diagnostic>,
    /// Ops with brackets that don't pair, which MLIR was expected to report.
    unpaired: Vec<Item>,
    /// How often the parser has stopped at each word in each kind of op.
    unexpected: FxHashMap<(String, String), usize>,
    /// How often a value has drawn each complaint about its type.
    mismatches: FxHashMap<(Value, String), usize>,
    is_out_of_rounds: bool,
    /// Whether MLIR has had something to say about a constant, so that it gets all their data.
    keeps_data: bool,
}

impl<'a> Session<'a> {
    fn new(subject: &'a Subject, targets: &'a [Item]) -> Self {
        let extent =
            |item: &Item| if !subject.is_slice || units::fits_slice(item) { Extent::Whole } else { Extent::Header };
        let selection =
            Selection::with_extents(targets.iter().map(|item| (item.clone(), extent(item))), Needs::Declarations);
        let stand_ins = StandIns::new(&subject.broken, subject.is_slice);
        let (found, unpaired, unexpected, mismatches) = Default::default();
        Self {
            subject,
            targets,
            selection,
            stand_ins,
            found,
            unpaired,
            unexpected,
            mismatches,
            is_out_of_rounds: false,
            keeps_data: false,
        }
    }

    /// Gives the last text and reply, if MLIR had no error left to report.
    fn run(
        &mut self,
        question: Question,
        mlir: &dyn Mlir,
        is_cancelled: &dyn Fn() -> bool,
        progress: &dyn Fn(&[Diagnostic]),
    ) -> Result<Option<(Excerpt, Reply)>, Failure> {
        let piece = self.targets[0].piece();
        for attempt in 1.. {
            let written = writer::write(piece, &self.selection, &mut self.stand_ins, self.keeps_data);
            if attempt == 1 {
                self.unpaired.clone_from(&written.unpaired);
            }
            let excerpt = written.excerpt;
            let reply = match self.subject.replies.ask(mlir, question, &excerpt.text, is_cancelled) {
                Ok(reply) => reply,
                Err(failure) if failure == Failure::Unavailable || !self.stand_in_for_suspects(&written.unpaired) => {
                    return Err(failure);
                }
                Err(_) => continue,
            };
            if written.lacks_data && reply.messages.iter().any(|message| message.text.contains("dense")) {
                self.keeps_data = true;
                continue;
            }
            let reported = self.found.len();
            let mut errors = reply.messages.iter().filter(|message| message.is_error());
            let Some(first) = errors.next() else {
                for message in &reply.messages {
                    let place = self.place(message, &excerpt);
                    if !doubt::is_doubtful(message, &Op::of(&place.0), &self.stand_ins) {
                        self.report(message, &place, &excerpt);
                    }
                }
                return Ok(Some((excerpt, reply)));
            };
            // A parser's later errors only repeat its first. The verifier gives one for each function.
            let rest: Vec<_> = errors.filter(|_| first.kind == MessageKind::Error).collect();
            let mut advanced = false;
            for error in [first].into_iter().chain(rest) {
                advanced |= self.handle(error, &excerpt);
            }
            let is_slow = excerpt.text.len() > REPORT_EARLY_BYTES || attempt % REPORT_EARLY_ROUNDS == 0;
            if self.found.len() > reported && is_slow {
                progress(&self.found);
            }
            self.is_out_of_rounds = advanced && attempt >= max_rounds(&excerpt);
            if !advanced || self.is_out_of_rounds || is_cancelled() {
                break;
            }
        }
        Ok(None)
    }

    /// MLIR's parsers may fail on a missing bracket, and its verifiers on a stand-in where they count on a certain op.
    fn stand_in_for_suspects(&mut self, unpaired: &[Item]) -> bool {
        let suspects = if unpaired.is_empty() { self.stand_ins.parents_that_may_object() } else { unpaired.to_vec() };
        suspects.iter().filter(|item| self.stand_ins.add(item)).count() > 0
    }

    /// The item that a message is about, and the offset that it names.
    fn place(&self, message: &Message, excerpt: &Excerpt) -> (Item, TextSize) {
        let Some(offset) = message.offset.map(|offset| excerpt.source_offset(offset.into())) else {
            let unit =
                units::smallest(self.targets).into_iter().find(Item::is_op).unwrap_or_else(|| self.targets[0].clone());
            let offset = unit.name_range().start();
            return (unit, offset);
        };
        (item_ending_by(self.targets[0].piece(), offset), offset)
    }

    /// Reports an error unless it is in doubt, and stands in for its op. Tells whether the next text will differ.
    fn handle(&mut self, error: &Message, excerpt: &Excerpt) -> bool {
        let place = self.place(error, excerpt);
        let op = Op::of(&place.0);
        let is_made_up = error.offset.is_some_and(|offset| !excerpt.is_copied(offset.into()));
        if self.stand_ins.is_new(&op) {
            return false;
        }
        // With a bracket open in its header, MLIR has taken the body for something else. We word that better.
        let has_body_at_error = |header: &&Item| header.region(0).is_some_and(|body| body.range().start() <= place.1);
        let is_unpaired = |header: &&Item| self.unpaired.contains(header) && !self.stand_ins.contains(header);
        let header = [op.item()].into_iter().chain(op.parent()).filter(has_body_at_error).find(is_unpaired);
        if let Some(header) = header.filter(|_| error.kind == MessageKind::SyntaxError) {
            return self.stand_ins.add(header);
        }
        if error.kind == MessageKind::SyntaxError
            && (is_made_up || op.name_range().end() > place.1)
            && !doubt::is_about_values(error)
        {
            // The op above has run on into this one.
            let above =
                op.preceding().find(|item| item.kind() != ItemKind::Space && self.selection.extent(item).is_some());
            if let Some(above) = above
                .filter(|above| !self.stand_ins.contains(above) && (is_made_up || doubt::blames_previous(error, &op)))
            {
                let last_token = above.tokens().last().map_or(place.1, |token| token.range.start());
                // It may also be whole, and have taken a stand-in for one of its optional parts.
                if !is_made_up || doubt::is_unfinished(&Op::of(&above)) {
                    self.report(error, &(above.clone(), if is_made_up { last_token } else { place.1 }), excerpt);
                }
                return self.stand_ins.add(&above);
            }
        }
        let misses_contents = error.kind == MessageKind::Error
            && op.region_count() > 0
            && !takes_any_ops(&op)
            && self.selection.extent(&op) == Some(Extent::Header);
        if !is_made_up && !misses_contents && !doubt::is_doubtful(error, &op, &self.stand_ins) {
            self.report(error, &place, excerpt);
        }
        let advanced = self.stand_ins.add(&op);
        self.foresee_errors_like_that_of(&op);
        self.spare_other_uses(error, &op, max_rounds(excerpt));
        advanced || op.ancestors().any(|outer| outer.is_op() && self.stand_ins.hollow(outer))
    }

    /// A file of another version may have thousands of ops that fail alike, and each would take a round.
    fn foresee_errors_like_that_of(&mut self, op: &Op) {
        let error = self.found.last().filter(|last| last.owner == op.range().start() && !self.subject.is_slice);
        let Some((error, word)) = error.and_then(|it| Some((it, other_version::unexpected_token(op, it)?))) else {
            return;
        };
        let count = self.unexpected.entry((op.name().into(), word.text.into())).or_default();
        *count += 1;
        if *count == other_version::FEW {
            for (item, error) in other_version::foreseen(op, error, self.targets) {
                if self.stand_ins.add(&item) {
                    self.found.push(error);
                }
            }
        }
    }

    /// A wrong type in a definition is reported once, but shows at each use. Before those take all rounds, they get stand-ins.
    fn spare_other_uses(&mut self, error: &Message, op: &Op, rounds: usize) {
        let Some((name, ..)) = wording::type_mismatch(&error.text).filter(|_| !self.subject.is_slice) else { return };
        let named = |op: &Op| {
            let uses = op.used_values().into_iter().filter(|token| op.slice(token.name_range()) == name);
            uses.filter_map(|token| op.value(token)).collect::<Vec<_>>()
        };
        let Some(value) = named(op).pop() else { return };
        let count = self.mismatches.entry((value.clone(), error.text.clone())).or_default();
        *count += 1;
        if *count == rounds / 4 {
            let mut spare = |user: &Op| {
                if user.own_text().contains(name) && named(user).contains(&value) {
                    self.stand_ins.add(user);
                }
                true
            };
            self.targets.iter().for_each(|target| Op::of(target).walk_ops(&mut spare));
        }
    }

    fn report(&mut self, message: &Message, (item, offset): &(Item, TextSize), excerpt: &Excerpt) {
        let is_target = |target: &Item| match self.subject.is_slice {
            true => units::slice_range(target).contains_inclusive(item.range().start()),
            false => target.full_range().contains_range(item.range()) || target.ancestors().any(|outer| outer == item),
        };
        let holder = item_ending_by(item.piece(), *offset);
        let mut diagnostic = wording::diagnostic(message, &Op::of(&holder), *offset, excerpt);
        diagnostic.owner = item.range().start();
        // One wrong type in a definition shows at each of its uses.
        let repeats = |earlier: &Diagnostic| {
            !earlier.related.is_empty()
                && (&earlier.message, &earlier.related) == (&diagnostic.message, &diagnostic.related)
        };
        if self.targets.iter().any(is_target)
            && !self.found.iter().any(repeats)
            && (!self.subject.is_slice || diagnostic.shows_in_slice)
        {
            self.found.push(diagnostic);
        }
    }

    fn finish(mut self) -> Vec<Diagnostic> {
        for item in &self.unpaired {
            let is_ours = self.targets.iter().any(|target| target.range().contains_range(item.range()));
            let is_reported = self.found.iter().any(|found| found.owner == item.range().start());
            let finding = syntax_error::finding(&Op::of(item)).filter(|_| is_ours && !is_reported);
            self.found.extend(finding.map(|finding| Diagnostic::own(item.range().start(), finding)));
        }
        self.found
    }
}

fn max_rounds(excerpt: &Excerpt) -> usize {
    (RETRY_BYTES / excerpt.text.len().max(1)).clamp(ATTEMPTS.0, ATTEMPTS.1)
}

/// The innermost item whose tokens hold `offset`, or end at it.
fn item_ending_by(piece: &Item, offset: TextSize) -> Item {
    let mut item = piece.clone();
    loop {
        let region = item.regions().find(|region| region.range().contains_inclusive(offset));
        let Some(mut child) = region.as_ref().and_then(|region| region.item_at(offset)) else { return item };
        if child.kind() == ItemKind::Space || offset < child.range().start() {
            let at_brace = item.is_op()
                && region.is_some_and(|region| region.range().end() == offset)
                && offset > child.full_range().start();
            let Some(previous) = child.preceding().next().filter(|_| !at_brace) else { return item };
            child = previous;
        }
        item = child;
    }
}
