use std::sync::{Arc, OnceLock};

use ir::Language;
use itertools::Itertools;
use lit::RunLine;
use rayon::prelude::*;
use rules::Severity;
use rules::settings::Settings;
use syntax::{TextRange, TextSize, Tree};

use crate::affected::Affected;
use crate::cascades;
use crate::comments::{self, Evidence, Expectations};
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::edit::Edit;
use crate::jobs::{Done, Job, Jobs, Pace};
use crate::lit_lints;
use crate::noise;
use crate::own_findings::OwnFindings;
use crate::programs::Conclusion;
use crate::verify::{Mlir, ToolReport, ToolVerdicts, other_version};

pub const MAX_DOCUMENT_BYTES: usize = 512 << 20;

/// Why a longer document is refused.
pub fn too_large() -> String {
    format!("this file is larger than {} MiB, so it is not checked", MAX_DOCUMENT_BYTES >> 20)
}

const BACKLOG_STEP: u32 = if cfg!(test) { 300 } else { 256 << 10 };

/// The text must not be longer than [`MAX_DOCUMENT_BYTES`].
pub fn parse(language: &'static Language, text: &str) -> Tree {
    language.parse(text)
}

/// Like [`Tree::edit`], but follows a RUN line that changes what separates the pieces.
pub fn apply_edit(tree: &Tree, range: TextRange, text: &str) -> (Tree, Edit) {
    let (old, edit) = (tree, Edit { removed: range, inserted_len: syntax::size(text.len()) });
    let mut tree = old.edit(range, text);
    // Whether a section of `split-file` is read can depend on the markers in it.
    let has_marker = |lines: Option<String>| {
        lines.is_none_or(|lines| lines.contains("--- ") || lines.contains(old.splitting().marker.text()))
    };
    if lit::may_change_run_lines(old, range, text)
        || old.splitting().sections.is_some() && edited_lines(old, &tree, edit).into_iter().any(has_marker)
    {
        let whole = tree.text(tree.range());
        if lit::splitting(&whole) != *tree.splitting() {
            tree = parse(Language::of(&tree), &whole);
        }
    }
    (tree, edit)
}

/// Before and after the edit. `None` for very long lines.
fn edited_lines(old: &Tree, new: &Tree, edit: Edit) -> [Option<String>; 2] {
    [lit::lines_around(old, edit.removed), lit::lines_around(new, edit.inserted())]
}

fn run_all(jobs: Vec<Job>, mlir: &dyn Mlir) -> Vec<Done> {
    jobs.into_par_iter().with_max_len(1).map(|job| job.run(mlir, &|_| {})).collect()
}

/// What is known about one document, and what is still to find out.
pub struct Analysis {
    tree: Tree,
    config: Arc<Config>,
    own: OwnFindings,
    jobs: Jobs,
    tool: ToolVerdicts,
    expectations: Expectations,
    /// Read when they are first needed. Later edits do not move their ranges.
    run_lines: OnceLock<Vec<RunLine>>,
    /// While there is such a finding, it is the only one, and no work is done.
    noise: Option<Diagnostic>,
}

impl Analysis {
    pub fn new(tree: Tree, config: Config) -> Self {
        let (own, jobs, tool, expectations, run_lines) = Default::default();
        let mut analysis = Self {
            noise: noise::find(&tree),
            tree,
            config: Arc::new(config),
            own,
            jobs,
            tool,
            expectations,
            run_lines,
        };
        analysis.invalidate_all();
        analysis
    }

    /// All diagnostics of a text.
    pub fn complete(tree: Tree, config: Config, mlir: &dyn Mlir) -> Vec<Diagnostic> {
        let mut analysis = Self::new(tree, config);
        analysis.finish(mlir);
        analysis.diagnostics()
    }

    /// Does only what [`Self::errors`] needs.
    pub fn of_errors(tree: Tree, settings: Settings, mlir: &dyn Mlir) -> Self {
        let mut analysis = Self::new(tree, Config { settings, ..Config::default() });
        analysis.jobs.skip_whole_program_analyses();
        analysis.finish(mlir);
        analysis
    }

    /// Does what [`Self::of_errors`] has left out, and gives all diagnostics.
    pub fn complete_rest(mut self, config: Config, mlir: &dyn Mlir) -> Vec<Diagnostic> {
        self.jobs.invalidate_lints();
        self.jobs.programs.invalidate_all(&self.tree);
        self.configure(config);
        self.finish(mlir);
        self.diagnostics()
    }

    /// The errors of the text, whatever its comments allow or expect.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let mut all = [self.noise.as_slice(), self.own.all(), self.jobs.verified()].concat();
        cascades::remove(&self.tree, &mut all);
        all.retain(|diagnostic| diagnostic.severity == Severity::Error);
        other_version::summarize(&self.tree, &mut all);
        all.iter_mut().for_each(|error| error.finding.severity = Severity::Error);
        all.into_iter().sorted_by_key(|error| error.range.start()).dedup().collect()
    }

    /// Does all that is due, with every job run on this thread's pool.
    pub fn finish(&mut self, mlir: &dyn Mlir) {
        self.refresh();
        if !self.has_backlog() {
            return self.run_due_jobs(mlir);
        }
        // MLIR works in other processes, so it starts on a long text while we do.
        let early = self.jobs.take_verification(Pace::AfterPause, &self.tree, &self.own);
        let catch_up = || {
            let mut changed = Vec::new();
            while self.has_backlog() {
                changed.extend(self.work_off(u32::MAX, &|| false));
            }
            // The users of an op that is wrong go to MLIR differently too.
            let pieces: Vec<_> =
                changed.into_iter().map(|start| self.tree.piece_at(start).full_range()).unique().collect();
            pieces.into_iter().for_each(|piece| self.jobs.invalidate(piece));
            self.run_due_jobs(mlir);
        };
        rayon::join(|| run_all(early, mlir), catch_up).0.into_iter().for_each(|done| _ = self.accept(done));
    }

    fn run_due_jobs(&mut self, mlir: &dyn Mlir) {
        // The last round analyses the subjects that the one before has listed.
        for pace in [Pace::Immediate, Pace::AfterPause, Pace::AfterPause] {
            run_all(self.take_jobs(pace), mlir).into_iter().for_each(|done| _ = self.accept(done));
        }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    fn invalidate_all(&mut self) {
        self.own.invalidate(self.tree.range());
        self.jobs.invalidate(self.tree.range());
        self.jobs.invalidate_lints();
        self.jobs.programs.invalidate_all(&self.tree);
        self.expectations.invalidate(self.tree.range());
    }

    pub fn configure(&mut self, config: Config) {
        if config.settings != self.config.settings {
            self.invalidate_all();
        }
        self.config = Arc::new(config);
    }

    /// Moves on to the tree that `edit` made. Call [`Self::refresh`] after one or more.
    pub fn update(&mut self, tree: Tree, edit: Edit) {
        let affected = Affected::between(&self.tree, &tree, edit);
        self.tool.apply(edit, self.own.all());
        self.own.apply(edit, &affected);
        self.jobs.apply(edit, &affected);
        self.jobs.programs.apply(&self.tree, &tree, edit);
        self.expectations.apply(edit, &tree);
        affected.ranges.iter().for_each(|range| self.expectations.invalidate(*range));
        self.follow_test(&tree, edit);
        self.noise = noise::after_edit(self.noise.is_some(), &tree, edit);
        let is_split_anew = tree.splitting() != self.tree.splitting();
        self.tree = tree;
        if is_split_anew {
            self.invalidate_all();
        }
    }

    /// Has the RUN lines read and the lints run again, unless the edit is sure to leave them as they are.
    fn follow_test(&mut self, tree: &Tree, edit: Edit) {
        let lines = self.own.has_run_lines().then(|| edited_lines(&self.tree, tree, edit));
        match lines {
            Some([Some(old), Some(new)]) if !old.contains("RUN:") && !new.contains("RUN:") => {
                if lit_lints::may_differ(self.run_lines(), &old, &new) {
                    self.jobs.invalidate_lints();
                }
            }
            _ => {
                self.run_lines.take();
                self.jobs.invalidate_lints();
            }
        }
    }

    fn run_lines(&self) -> &[RunLine] {
        if self.own.has_run_lines() {
            self.run_lines.get_or_init(|| lit::run_lines(&self.tree.text(self.tree.range())))
        } else {
            &[]
        }
    }

    fn is_never_run(&self) -> bool {
        !self.run_lines().is_empty() && !self.run_lines().iter().any(RunLine::may_execute)
    }

    fn read_expectations(&mut self) {
        if self.own.has_expectations() {
            self.expectations.refresh(&self.tree);
        }
    }

    /// Runs our own checks where they are stale, and returns on how many items.
    pub fn refresh(&mut self) -> usize {
        if self.noise.is_some() {
            return 0;
        }
        let checked = self.own.refresh(&self.tree, &self.config.settings);
        self.read_expectations();
        checked
    }

    /// Whether some of our own checks were put off, because a file has just opened or an edit reached far.
    pub fn has_backlog(&self) -> bool {
        self.noise.is_none() && self.own.has_backlog()
    }

    /// Does a few milliseconds of those checks, or less once `should_yield`.
    pub fn work_off_backlog(&mut self, should_yield: &(dyn Fn() -> bool + Sync)) {
        // MLIR doesn't wait for the backlog, so it may have been shown an op that we now know to be wrong.
        self.work_off(BACKLOG_STEP, should_yield)
            .into_iter()
            .for_each(|start| self.jobs.invalidate(TextRange::empty(start)));
    }

    /// Returns where items have begun or ceased to be wrong.
    fn work_off(&mut self, bytes: u32, should_yield: &(dyn Fn() -> bool + Sync)) -> Vec<TextSize> {
        let changed = self.own.work_off(&self.tree, &self.config.settings, bytes, should_yield);
        self.read_expectations();
        changed
    }

    /// The work that is due at this pace and not yet handed out.
    pub fn take_jobs(&mut self, pace: Pace) -> Vec<Job> {
        if self.noise.is_some() {
            return Vec::new();
        }
        let mut jobs = self.jobs.take_verification(pace, &self.tree, &self.own);
        if pace == Pace::AfterPause && !self.has_backlog() {
            jobs.extend(self.jobs.take_analyses(&self.tree, &self.config));
            jobs.extend(self.jobs.take_test_lint(&self.tree, &self.own));
        }
        jobs
    }

    /// Takes in what a job found, and tells whether that may have changed the diagnostics.
    pub fn accept(&mut self, done: Done) -> bool {
        self.jobs.accept(done, &self.tree) || self.own.has_expectations() && self.is_settled()
    }

    /// Takes in what the project's tools say of the present tree, and tells whether that may have changed the diagnostics.
    pub fn accept_tool_report(&mut self, report: ToolReport) -> bool {
        self.tool.accept(&self.tree, report)
    }

    /// Whether no job is due or running.
    pub fn is_settled(&self) -> bool {
        self.noise.is_some() || self.jobs.is_settled() && !self.has_backlog()
    }

    /// How far the analyses got with each program and kernel, in text order.
    pub fn verdicts(&mut self) -> Vec<Conclusion> {
        if self.noise.is_some() {
            return Vec::new();
        }
        let mut programs = std::mem::take(&mut self.jobs.programs);
        let all = self.own.all().iter().chain(self.jobs.verified().iter().filter(|found| !self.tool.covers(found)));
        let errors = all.filter(|found| found.severity == Severity::Error);
        let conclusions = programs.conclusions(errors, |range| self.jobs.is_verified(range));
        self.jobs.programs = programs;
        conclusions
    }

    /// What the user should see, in text order.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        if let Some(noise) = &self.noise {
            return vec![noise.clone()];
        }
        let mut all = self.own.all().to_vec();
        // Until MLIR has looked again, its last word on an op gives way to an error of ours there.
        let broken = self.own.broken(&self.tree);
        let stands = |found: &&Diagnostic| !broken.contains(&found.owner) && !self.tool.covers(found);
        all.extend(self.jobs.verified().iter().filter(stands).cloned());
        all.extend(self.jobs.programs.findings().cloned().map(Diagnostic::from));
        cascades::remove(&self.tree, &mut all);
        self.tool.overrule(&self.tree, &mut all);
        if self.own.has_expectations() {
            let is_verified = |range| !self.has_backlog() && self.jobs.is_verified(range);
            let evidence = Evidence { run_lines: self.run_lines(), tool: &self.tool, is_verified: &is_verified };
            self.expectations.hold_against(&self.tree, &mut all, &evidence);
        }
        other_version::summarize(&self.tree, &mut all);
        all.extend(self.jobs.linted().iter().filter(|lint| !self.tool.knows_better(lint)).cloned());
        all.extend(self.tool.notices().cloned());
        all.retain_mut(|diagnostic| {
            if diagnostic.needs_a_run && self.is_never_run() {
                diagnostic.finding.severity = Severity::Information;
            }
            let level = self.config.levels.get(diagnostic.rule.code);
            let severity = level.map_or(Some(diagnostic.severity), |level| level.severity());
            diagnostic.finding.severity = severity.unwrap_or(diagnostic.severity);
            severity.is_some() && !comments::allows(&self.tree, diagnostic)
        });
        all.sort_by(|a, b| (a.range.start(), a.rule.code, &a.message).cmp(&(b.range.start(), b.rule.code, &b.message)));
        all.dedup_by(|a, b| a.range == b.range && a.message == b.message);
        all
    }
}
