//! The two jobs of whole-program analysis: listing the subjects of a piece, and analysing one.

use ir::Op;
use rules::settings::Settings;
use rules::subject::{Inputs, Links, Subject};
use rules::{Context, Finding, Verdict};
use syntax::Item;

use crate::affected::is_long;
use crate::edit::Edit;

pub(crate) enum Work {
    List(Item),
    Analyze(Subject),
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub(super) results: Results,
    pub(super) listed: Vec<(Subject, Inputs)>,
}

#[derive(Default, PartialEq)]
pub(super) struct Results {
    pub findings: Vec<Finding>,
    pub verdicts: Vec<Verdict>,
}

impl Work {
    pub fn run(self, settings: &Settings, is_cancelled: &dyn Fn() -> bool) -> Outcome {
        let (mut context, mut listed) = (Context::new(settings, is_cancelled), Vec::new());
        match self {
            Self::List(piece) => {
                prepare_searches(&piece);
                let mut links = Links::default();
                for subject in context.list_subjects(&Op::of(&piece)).into_iter().take_while(|_| !is_cancelled()) {
                    let inputs = links.inputs(&subject);
                    listed.push((subject, inputs));
                }
            }
            Self::Analyze(subject) => subject.run(&mut context),
        }
        Outcome { results: Results { findings: context.take_findings(), verdicts: context.take_verdicts() }, listed }
    }
}

/// So that the first edit in a huge function is as quick as the next.
fn prepare_searches(piece: &Item) {
    piece.walk(&mut |item| {
        let is_huge = is_long(item.range());
        if is_huge && !Op::of(item).holds_symbols() {
            item.regions().for_each(|region| region.prepare_searches());
        }
        is_huge
    });
}

impl Results {
    /// Moves them, and tells whether the edit touched a place that they name. What was said of text that is gone goes too.
    pub fn apply(&mut self, edit: Edit) -> bool {
        let count = self.findings.len();
        self.findings.retain(|finding| finding.range.is_empty() || !edit.removed.contains_range(finding.range));
        let mut is_touched = self.findings.len() < count;
        let of_findings = self.findings.iter_mut().flat_map(Finding::ranges_mut);
        for range in of_findings.chain(self.verdicts.iter_mut().flat_map(Verdict::ranges_mut)) {
            is_touched |= range.intersect(edit.removed).is_some();
            *range = edit.moved_range(*range);
        }
        is_touched
    }

    pub fn has_fixes(&self) -> bool {
        self.findings.iter().any(|finding| !finding.fixes.is_empty())
    }
}
