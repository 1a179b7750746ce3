use std::sync::Arc;

use ir::Language;
use itertools::Itertools;
use rules::Severity;
use rules::settings::Settings;
use syntax::{TextRange, Tree};

use crate::affected::Affected;
use crate::cascades;
use crate::comments;
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::edit::Edit;
use crate::jobs::{Done, Job, Jobs, Pace};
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
    let in_run_line = lit::may_change_run_lines(tree, range, text);
    let mut tree = tree.edit(range, text);
    // Whether a section of `split-file` is read can depend on the markers in it.
    if in_run_line || tree.splitting().sections.is_some() {
        let whole = tree.text(tree.range());
        if lit::splitting(&whole) != *tree.splitting() {
            tree = parse(Language::of(&tree), &whole);
        }
    }
    (tree, Edit { removed: range, inserted_len: syntax::size(text.len()) })
}

/// What is known about one document, and what is still to find out.
pub struct Analysis {
    tree: Tree,
    config: Arc<Config>,
    own: OwnFindings,
    jobs: Jobs,
    tool: ToolVerdicts,
    /// While there is such a finding, it is the only one, and no work is done.
    noise: Option<Diagnostic>,
}

impl Analysis {
    pub fn new(tree: Tree, config: Config) -> Self {
        let (own, jobs, tool) = Default::default();
        let mut analysis = Self { noise: noise::find(&tree), tree, config: Arc::new(config), own, jobs, tool };
        analysis.invalidate_all();
        analysis
    }

    /// All diagnostics of a text.
    pub fn complete(tree: Tree, config: Config, mlir: &dyn Mlir) -> Vec<Diagnostic> {
        let mut analysis = Self::new(tree, config);
        analysis.finish(mlir);
        analysis.diagnostics()
    }

    /// The errors of a text, whatever its comments allow or expect.
    pub fn errors(tree: Tree, settings: Settings, mlir: &dyn Mlir) -> Vec<Diagnostic> {
        let mut analysis = Self::new(tree, Config { settings, ..Config::default() });
        analysis.jobs.skip_whole_program_analyses();
        analysis.finish(mlir);
        let mut all = [analysis.noise.as_slice(), analysis.own.all(), analysis.jobs.verified()].concat();
        cascades::remove(&analysis.tree, &mut all);
        all.retain(|diagnostic| diagnostic.severity == Severity::Error);
        other_version::summarize(&analysis.tree, &mut all);
        all.iter_mut().for_each(|error| error.finding.severity = Severity::Error);
        all.into_iter().sorted_by_key(|error| error.range.start()).dedup().collect()
    }

    /// Does all that is due, with every job run on this thread's pool.
    pub fn finish(&mut self, mlir: &dyn Mlir) {
        use rayon::prelude::*;
        self.refresh();
        while self.has_backlog() {
            self.work_off(u32::MAX);
        }
        // The last round analyses the subjects that the one before has listed.
        for pace in [Pace::Immediate, Pace::AfterPause, Pace::AfterPause] {
            let jobs = self.take_jobs(pace).into_par_iter().with_max_len(1);
            let done: Vec<_> = jobs.map(|job| job.run(mlir, &|_| {})).collect();
            done.into_iter().for_each(|done| _ = self.accept(done));
        }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    fn invalidate_all(&mut self) {
        self.own.invalidate(self.tree.range());
        self.jobs.invalidate(self.tree.range());
        self.jobs.programs.invalidate_all(&self.tree);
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
        self.noise = noise::after_edit(self.noise.is_some(), &tree, edit);
        let is_split_anew = tree.splitting() != self.tree.splitting();
        self.tree = tree;
        if is_split_anew {
            self.invalidate_all();
        }
    }

    /// Runs our own checks where they are stale, and returns on how many items.
    pub fn refresh(&mut self) -> usize {
        if self.noise.is_some() { 0 } else { self.own.refresh(&self.tree, &self.config.settings) }
    }

    /// Whether some of our own checks were put off, because a file has just opened or an edit reached far.
    pub fn has_backlog(&self) -> bool {
        self.noise.is_none() && self.own.has_backlog()
    }

    /// Does a few milliseconds of those checks.
    pub fn work_off_backlog(&mut self) {
        self.work_off(BACKLOG_STEP);
    }

    fn work_off(&mut self, bytes: u32) {
        // MLIR doesn't wait for the backlog, so it may have been shown an op that we now know to be wrong.
        for start in self.own.work_off(&self.tree, &self.config.settings, bytes) {
            self.jobs.invalidate(TextRange::empty(start));
        }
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
        let (verified, programs) = self.jobs.verified_and_programs();
        let all = self.own.all().iter().chain(verified.iter().filter(|found| !self.tool.covers(found)));
        programs.conclusions(all.filter(|found| found.severity == Severity::Error))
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
            comments::apply_expectations(&self.tree, &mut all, &self.tool, &|range| {
                !self.has_backlog() && self.jobs.is_verified(range)
            });
        }
        other_version::summarize(&self.tree, &mut all);
        all.extend(self.jobs.linted().iter().filter(|lint| !self.tool.knows_better(lint)).cloned());
        all.extend(self.tool.notices().cloned());
        all.retain_mut(|diagnostic| {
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
