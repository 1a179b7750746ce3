//! The thread that keeps one document's diagnostics current: it follows the edits, hands out jobs and publishes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use analysis::{Analysis, Done, Edit, Job, Mlir, Pace};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};

use super::analysts::Analysts;
use super::diagnostics;
use super::editor::Progress;
use super::snapshot::Snapshot;
use super::tools;
use super::verdicts::Poster;
use super::workers::{Urgency, Workers};
use crate::os;

/// How long typing must rest before large units and whole programs are looked at.
const PAUSE: Duration = Duration::from_millis(250);

/// If the same text panics again, that costs little.
const AFTER_PANIC: Duration = Duration::from_secs(10);

/// An edit that makes more jobs than this must not hold up the next one.
const MAX_TYPING_JOBS: usize = 4;

enum Event {
    /// The document after one edit, or with new settings.
    Changed(Snapshot, Option<Edit>),
    /// The last edit of a version has been sent.
    VersionComplete,
    Done(Done),
    Tool(tools::News),
    Closed,
}

/// The thread ends when this is dropped.
pub struct Checker(Sender<Event>, Option<JoinHandle<()>>);

impl Checker {
    /// It waits for the end of the checker that it replaces, which may be about to publish.
    pub fn start(document: Snapshot, workers: Workers, replaced: Option<Self>) -> Self {
        let ((sender, events), replaced) = (unbounded(), replaced.and_then(|mut checker| checker.1.take()));
        let own_sender = sender.clone();
        let thread = thread::spawn(move || {
            _ = replaced.map(JoinHandle::join);
            State::new(document, workers, own_sender).run(&events);
        });
        Self(sender, Some(thread))
    }

    /// The steps of one version, each with the edit that led to it.
    pub fn follow(&self, steps: Vec<(Snapshot, Option<Edit>)>) {
        let events = steps.into_iter().map(|(document, edit)| Event::Changed(document, edit));
        events.chain([Event::VersionComplete]).for_each(|event| _ = self.0.send(event));
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        _ = self.0.send(Event::Closed);
    }
}

struct State {
    document: Snapshot,
    analysis: Analysis,
    tool: tools::Watch,
    workers: Workers,
    analysts: Analysts,
    verdicts: Poster,
    sender: Sender<Event>,
    /// When typing will have rested long enough for the deferred work. `None` once it has.
    pause_ends: Option<Instant>,
    is_mid_version: bool,
    is_unpublished: bool,
    /// Whether a job's findings are among what is unpublished. They don't wait for a step of the backlog.
    has_findings: bool,
    progress: Option<Progress>,
}

impl State {
    fn new(document: Snapshot, workers: Workers, sender: Sender<Event>) -> Self {
        let progress = Some(document.editor.progress("Verifying"));
        let analysis = Analysis::new(document.tree.clone(), document.settings.config());
        let post = sender.clone();
        Self {
            tool: tools::Watch::new(&document, move |news| _ = post.send(Event::Tool(news))),
            document,
            analysis,
            workers,
            analysts: Analysts::default(),
            verdicts: Poster::default(),
            sender,
            pause_ends: None,
            is_mid_version: false,
            is_unpublished: true,
            has_findings: false,
            progress,
        }
    }

    fn run(mut self, events: &Receiver<Event>) {
        loop {
            if !self.is_mid_version {
                self.guarded(Self::advance);
            }
            let wake = self.pause_ends.or_else(|| self.is_catching_up().then(Instant::now));
            let wake = wake.into_iter().chain(self.verdicts.next_due()).min();
            let first = match wake.filter(|_| !self.is_mid_version) {
                Some(end) => events.recv_deadline(end),
                None => events.recv().map_err(Into::into),
            };
            if matches!(first, Err(RecvTimeoutError::Disconnected)) {
                return;
            }
            for event in first.into_iter().chain(events.try_iter()) {
                if matches!(event, Event::Closed) {
                    return;
                }
                self.guarded(|state| state.accept(event));
            }
        }
    }

    /// After a panic the bookkeeping cannot be trusted, so it starts over.
    fn guarded(&mut self, step: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| step(self))).is_err() {
            self.analysis = Analysis::new(self.document.tree.clone(), self.document.settings.config());
            self.tool.interrupt();
            self.pause_ends = Some(Instant::now() + AFTER_PANIC);
        }
    }

    fn accept(&mut self, event: Event) {
        match event {
            Event::Changed(document, edit) => {
                if !self.is_mid_version {
                    Poster::release(&self.document, &mut self.analysis);
                }
                (self.document, self.is_mid_version) = (document, true);
                self.tool.interrupt();
                match edit {
                    Some(edit) => self.analysis.update(self.document.tree.clone(), edit),
                    None => self.analysis.configure(self.document.settings.config()),
                }
            }
            Event::VersionComplete => {
                (self.is_mid_version, self.is_unpublished) = (false, true);
                self.pause_ends = Some(Instant::now() + PAUSE);
            }
            Event::Done(done) => {
                self.has_findings |= self.analysis.accept(done);
                self.is_unpublished |= self.has_findings;
                self.verdicts.note_news();
            }
            Event::Tool(news) => {
                self.is_unpublished |= self.tool.accept(news).is_some_and(|it| self.analysis.accept_tool_report(it));
            }
            Event::Closed => {}
        }
    }

    fn advance(&mut self) {
        self.pause_ends.take_if(|end| *end <= Instant::now());
        self.analysis.refresh();
        self.hand_out_jobs();
        if !std::mem::take(&mut self.has_findings) && self.is_catching_up() {
            // An edit or a word from MLIR does not wait for the rest of a step.
            os::at_lower_priority(|| self.analysis.work_off_backlog(&|| !self.sender.is_empty()));
            self.hand_out_jobs();
            self.is_unpublished |= !self.analysis.has_backlog();
        }
        if self.is_unpublished {
            self.verdicts.note_news();
        }
        self.verdicts.post(&self.document, &mut self.analysis);
        if std::mem::take(&mut self.is_unpublished) {
            diagnostics::publish(&self.document, Arc::from(self.analysis.diagnostics()));
        }
        self.progress.take_if(|_| self.analysis.is_settled());
    }

    fn is_catching_up(&self) -> bool {
        self.pause_ends.is_none() && self.analysis.has_backlog()
    }

    fn hand_out_jobs(&mut self) {
        let mut jobs = self.analysis.take_jobs(Pace::Immediate);
        let urgency = if jobs.len() <= MAX_TYPING_JOBS { Urgency::Typing } else { Urgency::Bulk };
        jobs.drain(..).for_each(|job| self.submit(urgency, job));
        if self.pause_ends.is_none() {
            jobs = self.analysis.take_jobs(Pace::AfterPause);
            self.tool.start_if_due(&self.document);
        }
        jobs.into_iter().for_each(|job| self.submit(if job.is_slow() { Urgency::Slow } else { Urgency::Bulk }, job));
    }

    fn submit(&self, urgency: Urgency, job: Job) {
        let sender = self.sender.clone();
        let is_analysis = job.is_analysis();
        let task = move |mlir: &dyn Mlir| {
            let report = |done| _ = sender.send(Event::Done(done));
            let if_it_panics = job.empty_result();
            report(catch_unwind(AssertUnwindSafe(|| job.run(mlir, &report))).unwrap_or(if_it_panics));
        };
        if is_analysis {
            let children = self.workers.children();
            self.analysts.submit(move || task(&*children));
        } else {
            self.workers.submit(urgency, move |children| task(children));
        }
    }
}
