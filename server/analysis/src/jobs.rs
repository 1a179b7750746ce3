//! The work that runs off the document's thread: what is due, what is running, and what it has found.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use syntax::{Item, TextRange, TextSize, Tree};

use crate::affected::{Affected, is_long};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::edit::Edit;
use crate::own_findings::OwnFindings;
use crate::programs::{Outcome, Programs, Ticket, Work};
use crate::ranges::Ranges;
use crate::verify::{self, Mlir, ReplyCache, Subject, units};

/// A slice with more ops than this is no quicker than its unit.
const MAX_SLICE_ITEMS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Small units and slices of large ones, which keep up with typing.
    Immediate,
    /// Large units, long stretches of small ones, and whole-program analyses.
    AfterPause,
}

enum Task {
    Verify(Subject),
    Analyze(Work, Arc<Config>),
    LintTest(Tree),
}

pub struct Job {
    id: u64,
    task: Task,
    cancelled: Arc<AtomicBool>,
}

/// What a job has found. A long one reports its first error before it looks for more.
pub struct Done {
    id: u64,
    found: Vec<Diagnostic>,
    is_final: bool,
    /// Of a whole-program analysis, in place of `found`.
    outcome: Option<Outcome>,
}

impl Done {
    fn new(id: u64, found: Vec<Diagnostic>) -> Self {
        Self { id, found, is_final: true, outcome: None }
    }
}

impl Job {
    /// Whether it may take long enough to hold up others.
    pub fn is_slow(&self) -> bool {
        match &self.task {
            Task::Verify(subject) => !subject.is_slice && units::is_large(&subject.targets),
            Task::Analyze(..) => true,
            Task::LintTest(tree) => is_long(tree.range()),
        }
    }

    /// Whether it is a whole-program analysis, which asks MLIR nothing.
    pub fn is_analysis(&self) -> bool {
        matches!(self.task, Task::Analyze(..))
    }

    pub fn run(self, mlir: &dyn Mlir, report_early: &dyn Fn(Done)) -> Done {
        let is_cancelled = || self.cancelled.load(Ordering::Relaxed);
        if is_cancelled() {
            return self.empty_result();
        }
        let done = |found| Done::new(self.id, found);
        match self.task {
            Task::Verify(subject) => {
                let progress = |found: &[Diagnostic]| report_early(Done { is_final: false, ..done(found.to_vec()) });
                done(verify::verify(&subject, mlir, &is_cancelled, &progress))
            }
            Task::Analyze(work, config) => {
                Done { outcome: Some(work.run(&config.settings, &is_cancelled)), ..done(Vec::new()) }
            }
            Task::LintTest(tree) => done(crate::lit_lints::check(&tree).into_iter().map(Diagnostic::from).collect()),
        }
    }

    /// What to accept in place of this job's result if running it panics.
    pub fn empty_result(&self) -> Done {
        Done { outcome: self.is_analysis().then(Outcome::default), ..Done::new(self.id, Vec::new()) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum JobKind {
    Units,
    Slice,
    TestLint,
}

struct Running {
    id: u64,
    kind: JobKind,
    /// The job's findings replace those whose owner starts in these ranges.
    scope: Vec<TextRange>,
    /// Or in these, which are the own text of the modules around a batch.
    headers: Vec<TextRange>,
    /// The edits since it started.
    edits: Vec<Edit>,
    cancelled: Arc<AtomicBool>,
}

impl Running {
    fn ranges(&self) -> impl Iterator<Item = &TextRange> {
        self.scope.iter().chain(&self.headers)
    }
}

#[derive(Default)]
pub(crate) struct Jobs {
    unverified: Ranges,
    /// Parts of large units, which wait for a pause.
    deferred: Ranges,
    /// The starts of items that have changed since their last slice.
    unsliced: Ranges,
    pub programs: Programs,
    running: Vec<Running>,
    next_id: u64,
    replies: Arc<ReplyCache>,
    verified: Vec<Diagnostic>,
    is_unlinted: bool,
    linted: Vec<Diagnostic>,
}

impl Jobs {
    pub fn verified(&self) -> &[Diagnostic] {
        &self.verified
    }

    pub fn linted(&self) -> &[Diagnostic] {
        &self.linted
    }

    pub fn is_settled(&self) -> bool {
        !self.is_unlinted
            && [&self.unverified, &self.deferred].iter().all(|due| due.is_empty())
            && self.running.is_empty()
            && self.programs.is_settled()
    }

    pub fn is_verified(&self, range: TextRange) -> bool {
        let in_flight = self.running.iter().filter(|job| job.kind == JobKind::Units).flat_map(Running::ranges);
        !self.unverified.touches(range) && !self.deferred.touches(range) && { in_flight }
            .all(|it| it.intersect(range).is_none())
    }

    pub fn skip_whole_program_analyses(&mut self) {
        self.programs = Programs::default();
        self.is_unlinted = false;
    }

    pub fn invalidate(&mut self, range: TextRange) {
        // What a job is working on is out of date, so all of it is due again.
        let overtaken = |job: &mut Running| {
            job.kind == JobKind::Slice || job.scope.iter().any(|part| part.intersect(range).is_some())
        };
        let mut due = vec![range];
        for job in self.running.extract_if(.., overtaken) {
            job.cancelled.store(true, Ordering::Relaxed);
            match job.kind {
                JobKind::Slice => {
                    job.scope.iter().for_each(|item| self.unsliced.insert(TextRange::empty(item.start())))
                }
                JobKind::Units | JobKind::TestLint => due.extend(job.scope),
            }
        }
        for range in due {
            if is_long(range) { &mut self.deferred } else { &mut self.unverified }.insert(range);
        }
    }

    pub fn invalidate_lints(&mut self) {
        self.is_unlinted = true;
        let overtaken = self.running.extract_if(.., |job| job.kind == JobKind::TestLint);
        overtaken.for_each(|job| job.cancelled.store(true, Ordering::Relaxed));
    }

    pub fn apply(&mut self, edit: Edit, affected: &Affected) {
        for ranges in [&mut self.unverified, &mut self.deferred, &mut self.unsliced] {
            ranges.apply(edit);
        }
        for job in &mut self.running {
            job.scope.iter_mut().chain(&mut job.headers).for_each(|range| *range = edit.moved_range(*range));
            job.edits.push(edit);
        }
        // Findings stay until they are replaced, so that they don't flicker, unless their text is gone.
        for found in [&mut self.verified, &mut self.linted] {
            found.retain(|diagnostic| diagnostic.range.is_empty() || !edit.removed.contains_range(diagnostic.range));
            found.iter_mut().for_each(|diagnostic| diagnostic.apply(edit));
        }
        if affected.is_comment_only {
            return;
        }
        self.invalidate(edit.inserted());
        affected.ranges.iter().for_each(|range| self.invalidate(*range));
        for item in &affected.items {
            let start = TextRange::empty(item.range().start());
            self.invalidate(start);
            self.unsliced.insert(start);
        }
    }

    pub fn take_verification(&mut self, pace: Pace, tree: &Tree, own: &OwnFindings) -> Vec<Job> {
        let due = if pace == Pace::Immediate { self.unverified.take() } else { self.deferred.take() };
        if due.is_empty() {
            return Vec::new();
        }
        let (broken, replies) = (own.broken(tree), self.replies.clone());
        let subject =
            |targets, is_slice| Subject { targets, is_slice, broken: broken.clone(), replies: replies.clone() };
        let mut jobs = Vec::new();
        let unsliced = if pace == Pace::Immediate { self.unsliced.take() } else { Vec::new() };
        for batch in units::batches(tree, &due, pace == Pace::AfterPause) {
            if pace == Pace::AfterPause || !units::is_large(&batch) {
                let headers = units::runs(&batch).flat_map(|run| run[0].ancestors()).unique().flat_map(Item::segments);
                let headers = headers.map(|(start, text)| TextRange::at(start, syntax::size(text.len()))).collect();
                let scope = units::runs(&batch).map(units::range_of).collect();
                jobs.push(self.start(JobKind::Units, scope, headers, Task::Verify(subject(batch, false))));
                continue;
            }
            let range = units::range_of(&batch);
            self.deferred.insert(TextRange::empty(batch[0].range().start()));
            let starts = unsliced.iter().map(|it| it.start()).filter(|start| range.contains(*start));
            let items: Vec<_> =
                starts.map(|start| tree.item_at(start)).filter(Item::is_op).take(MAX_SLICE_ITEMS).collect();
            if !items.is_empty() {
                let scope = items.iter().map(units::slice_range).collect();
                jobs.push(self.start(JobKind::Slice, scope, Vec::new(), Task::Verify(subject(items, true))));
            }
        }
        jobs
    }

    pub fn take_analyses(&mut self, tree: &Tree, config: &Arc<Config>) -> Vec<Job> {
        let mut jobs = Vec::new();
        self.programs.hand_out(tree, |work| {
            self.next_id += 1;
            let (id, cancelled) = (self.next_id, Arc::<AtomicBool>::default());
            jobs.push(Job { id, task: Task::Analyze(work, config.clone()), cancelled: cancelled.clone() });
            Ticket { id, cancelled }
        });
        jobs
    }

    pub fn take_test_lint(&mut self, tree: &Tree, own: &OwnFindings) -> Option<Job> {
        let is_due = std::mem::take(&mut self.is_unlinted) && own.has_run_lines();
        is_due.then(|| self.start(JobKind::TestLint, Vec::new(), Vec::new(), Task::LintTest(tree.clone())))
    }

    fn start(&mut self, kind: JobKind, scope: Vec<TextRange>, headers: Vec<TextRange>, task: Task) -> Job {
        self.next_id += 1;
        let cancelled = Arc::new(AtomicBool::new(false));
        self.running.push(Running {
            id: self.next_id,
            kind,
            scope,
            headers,
            edits: Vec::new(),
            cancelled: cancelled.clone(),
        });
        Job { id: self.next_id, task, cancelled }
    }

    pub fn accept(&mut self, Done { id, mut found, is_final, outcome }: Done, tree: &Tree) -> bool {
        if let Some(outcome) = outcome {
            return self.programs.accept(id, outcome, tree.range().end());
        }
        let Some(index) = self.running.iter().position(|job| job.id == id) else { return false };
        let job = &self.running[index];
        for edit in &job.edits {
            found.iter_mut().for_each(|diagnostic| diagnostic.apply(*edit));
        }
        // An empty range stands for the header of one op.
        let holds =
            |range: &TextRange, owner| range.contains(owner) || range.start() == owner && job.kind == JobKind::Slice;
        let in_scope = |owner: TextSize| job.ranges().any(|range| holds(range, owner));
        let is_replaced = |old: &mut Diagnostic| match job.kind {
            _ if !is_final => found.iter().any(|new| new.owner == old.owner),
            JobKind::Slice => in_scope(old.owner) && old.shows_in_slice,
            JobKind::Units => in_scope(old.owner),
            JobKind::TestLint => true,
        };
        let list = match job.kind {
            JobKind::Units | JobKind::Slice => &mut self.verified,
            JobKind::TestLint => &mut self.linted,
        };
        let replaced: Vec<_> = list.extract_if(.., is_replaced).collect();
        let changed = replaced != found;
        list.extend(found);
        if is_final {
            self.running.swap_remove(index);
        }
        changed
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.running.iter().for_each(|job| job.cancelled.store(true, Ordering::Relaxed));
    }
}
