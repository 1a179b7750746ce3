//! Checks find where rules are broken. What a check may look at decides when it runs again.

use std::cell::Cell;
use std::collections::HashSet;

use ir::Op;
use syntax::{Item, TextRange, reads};

use crate::dialect::Dialects;
use crate::reach::{self, Reach};
use crate::rule::{Finding, Rule};
use crate::settings::Settings;
use crate::subject::Subject;
use crate::verdict::Verdict;

pub struct Check {
    /// The items that it runs on: an op's full name, a `dialect.` with its dot, `""` for every item, or
    /// [`Self::PROJECT_OPS`]. A name does not count where a project has its own definition of the op.
    pub on: &'static str,
    pub reach: Reach,
    pub run: fn(&mut Context<'_>, &Op),
}

impl Check {
    pub const PROJECT_OPS: &str = "<project>";

    pub fn applies_to(&self, op: &Op) -> bool {
        if op.def().is_some_and(ods::OpDef::is_project) {
            return self.on.is_empty() || self.on == Self::PROJECT_OPS;
        }
        let is_prefix = self.on.is_empty() || self.on.ends_with('.');
        if is_prefix { op.name().starts_with(self.on) } else { op.name() == self.on }
    }
}

pub struct Context<'a> {
    pub settings: &'a Settings,
    cancelled: &'a dyn Fn() -> bool,
    findings: Vec<Finding>,
    verdicts: Vec<Verdict>,
    subjects: Vec<Subject>,
    widened: Cell<Option<TextRange>>,
}

impl<'a> Context<'a> {
    pub fn new(settings: &'a Settings, cancelled: &'a dyn Fn() -> bool) -> Self {
        let (findings, verdicts, subjects, widened) = Default::default();
        Self { settings, cancelled, findings, verdicts, subjects, widened }
    }

    pub fn is_cancelled(&self) -> bool {
        (self.cancelled)()
    }

    /// MLIR is not asked about an op in whose own text an error is reported, so a mistake is reported once.
    pub fn report(&mut self, rule: &'static Rule, range: TextRange, message: impl Into<String>) -> &mut Finding {
        self.add(Finding::new(rule, range, message))
    }

    pub fn add(&mut self, finding: Finding) -> &mut Finding {
        self.findings.push(finding);
        self.findings.last_mut().expect("it was just pushed")
    }

    /// For checks of a whole piece: has `run` analyse one program, kernel or function, perhaps on another thread.
    ///
    /// It runs again only when its [inputs](crate::subject::Links::inputs) change. So `run` may read nothing else, and
    /// all that it captures must follow from them. `others` are ops that bear on `subject`, such as a kernel's launches.
    pub fn analyze(
        &mut self,
        subject: &Op,
        others: impl IntoIterator<Item = Op>,
        run: impl FnOnce(&mut Context<'_>) + Send + 'static,
    ) {
        self.subjects.push(Subject::new(subject.clone(), others.into_iter().collect(), run));
    }

    /// Once for each program or kernel.
    pub fn conclude(&mut self, verdict: Verdict) {
        self.verdicts.push(verdict);
    }

    pub fn take_verdicts(&mut self) -> Vec<Verdict> {
        std::mem::take(&mut self.verdicts)
    }

    /// Lets the check read all of `scope`, an item around its op. After any change there, the op is checked again when
    /// typing pauses. So call this late, once little else stands between the op and a finding.
    pub fn widen_reach(&self, scope: &Item) {
        let range = scope.full_range();
        self.widened.set(Some(self.widened.get().map_or(range, |earlier| earlier.cover(range))));
    }

    /// What the last [`Self::check_item`] depends on beyond the reach of its checks.
    pub fn widened_reach(&self) -> Option<TextRange> {
        self.widened.get()
    }

    /// Whether an earlier check of the current item reported an error.
    pub fn has_error(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == crate::rule::Severity::Error)
    }

    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }

    /// Runs the checks that belong on the typing path for one item.
    pub fn check_item(&mut self, op: &Op) -> Vec<Finding> {
        self.widened.set(None);
        for check in
            Dialects::of(op.language()).checks().filter(|check| check.reach != Reach::Piece && check.applies_to(op))
        {
            // Brackets or quotes that don't pair leave the rest of the text meaningless.
            if op.error().is_none_or(|(error, _)| error == syntax::SyntaxError::UnclosedRegion) || check.on.is_empty() {
                let read = reads::record(|| (check.run)(self, op));
                if cfg!(debug_assertions) {
                    reach::assert_within(check.reach, self.widened.get(), op, read);
                }
            }
        }
        self.take_findings()
    }

    /// Runs the whole-program checks for one piece, and then the analyses of their subjects.
    pub fn check_piece(&mut self, piece: &Op) -> Vec<Finding> {
        let subjects = self.list_subjects(piece);
        let mut found = vec![self.take_findings()];
        for subject in subjects {
            subject.run(self);
            found.push(self.take_findings());
        }
        said_once(found.iter().map(Vec::as_slice)).cloned().collect()
    }

    /// Runs the whole-program checks for one piece, and gives the analyses that they ask for, in text order.
    pub fn list_subjects(&mut self, piece: &Op) -> Vec<Subject> {
        let mut waiting: Vec<_> =
            Dialects::of(piece.language()).checks().filter(|check| check.reach == Reach::Piece).collect();
        let mut due = Vec::new();
        piece.walk_ops(&mut |op| {
            due.extend(waiting.extract_if(.., |check| check.applies_to(op)));
            !waiting.is_empty() && !self.is_cancelled()
        });
        due.into_iter().for_each(|check| (check.run)(self, piece));
        self.subjects.sort_by_key(|subject| subject.op.name_range().start());
        std::mem::take(&mut self.subjects)
    }
}

/// The findings of several subjects. Of those that report one mistake in a callee that they share, the first is heard.
pub fn said_once<'a>(by_subject: impl Iterator<Item = &'a [Finding]>) -> impl Iterator<Item = &'a Finding> {
    let key = |finding: &Finding| (finding.rule.code, finding.severity, finding.range);
    let mut said = HashSet::new();
    by_subject.flat_map(move |findings| {
        let new: Vec<_> = findings.iter().filter(|finding| !said.contains(&key(finding))).collect();
        said.extend(findings.iter().map(key));
        new
    })
}
