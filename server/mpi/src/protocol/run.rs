//! One execution of a program on some number of ranks.

use std::cell::RefCell;

use ir::Op;
use itertools::Itertools;
use program::Budget;
use rules::{Finding, Severity};

use super::assumptions::{Assumptions, Scenario};
use super::entry::{Entry, Program};
use super::matching::agreement::COLLECTIVE_MISMATCH;
use super::matching::{Matching, agreement, stuck};
use super::network::Network;
use super::rank::peers::RANK_OUT_OF_RANGE;
use super::rank::{self, Outcome, World};
use super::trace::{Cause, Collective, Communicators, Cut, End, Trace, What};
use crate::CallKind;
use crate::abi::Abi;

/// One run may take this share of the steps that are left, and of those, one part in so many for quiet code.
const SHARE: usize = 6;
const QUIET_SHARE: usize = 8;
/// The same where the user gave the size, so that few runs are needed.
const SHARE_OF_GIVEN: usize = 3;
const QUIET_SHARE_OF_GIVEN: usize = 4;
/// A fragment is run on each rank of a given size up to this one.
const MAX_FRAGMENT_SIZE: usize = 256;

/// What is run, and with how much work at most.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub program: &'a Program,
    pub entry: &'a Entry,
    pub budget: &'a Budget<'a>,
}

pub struct Run {
    pub traces: Vec<Trace>,
    pub communicators: Communicators,
    pub matching: Matching,
    pub assumptions: Assumptions,
    pub findings: Vec<Finding>,
    pub sentinels: Vec<(Op, Finding)>,
    pub uses_sentinels: bool,
    pub better_size: Option<usize>,
    /// The branches and loops that were passed by assumption, in this run or in another of its size.
    pub assumed: Vec<Op>,
    /// Where any of those runs stops short.
    pub cut: Option<Cut>,
}

impl Run {
    /// `None` if the budget runs out.
    pub fn new(subject: Subject<'_>, size: usize, abi: &'static Abi, scenario: Scenario) -> Option<Self> {
        let Subject { program, entry, budget } = subject;
        let (share, quiet_share) =
            if entry.sizes.len() == 1 { (SHARE_OF_GIVEN, QUIET_SHARE_OF_GIVEN) } else { (SHARE, QUIET_SHARE) };
        let (steps, network) = (budget.left() / share / size, RefCell::new(Network::new(size, scenario)));
        let quiet_steps = steps / quiet_share;
        let world = World { program, entry, network: &network, size: Some(size), abi, budget, steps, quiet_steps };
        let outcomes = rank::execute(world);
        let Network { traces, communicators, matching, assumptions, .. } = network.into_inner();
        let mut run = Self {
            findings: Vec::new(),
            sentinels: outcomes.iter().flat_map(|outcome| outcome.sentinels.clone()).collect(),
            uses_sentinels: outcomes.iter().any(|outcome| outcome.uses_sentinels),
            better_size: outcomes.iter().filter_map(|outcome| outcome.better_size).max(),
            assumed: assumptions.decisions.iter().filter(|it| it.was_made()).map(|it| it.op.clone()).collect(),
            cut: None,
            traces,
            communicators,
            matching,
            assumptions,
        };
        // A rank that is blocked may not get as far as its cut.
        let cuts = (0..size).filter_map(|rank| Some((run.is_blocked(rank), run.traces[rank].cut.as_ref()?)));
        run.cut = cuts.min_by_key(|(is_blocked, cut)| (*is_blocked, cut.op.range().start())).map(|it| it.1.clone());
        run.cut = run.cut.take().or_else(|| agreement::unsure_root(&run));
        let mut findings: Vec<_> = outcomes.into_iter().flat_map(|outcome| outcome.findings).collect();
        findings.extend(agreement::in_matches(&run));
        findings.extend(agreement::in_order(&run).or_else(|| stuck::explain(&run, budget)));
        run.findings = distinct(findings);
        (budget.left() > 0).then_some(run)
    }

    pub fn size(&self) -> usize {
        self.traces.len()
    }

    fn is_blocked(&self, rank: usize) -> bool {
        self.matching.blocked(&self.traces, rank).is_some()
    }

    /// Whether a rank gets to such an end.
    pub fn ends_with(&self, end: End) -> bool {
        (0..self.size()).any(|rank| self.traces[rank].end == end && !self.is_blocked(rank))
    }

    pub fn aborts(&self) -> bool {
        self.ends_with(End::Aborted)
    }

    /// Whether this run, or another of its size, got too long to follow.
    pub fn is_too_long(&self) -> bool {
        self.ends_with(End::OutOfBudget) || self.cut.as_ref().is_some_and(|cut| cut.cause == Cause::Budget)
    }

    pub fn is_inconclusive(&self) -> bool {
        self.ends_with(End::Unknown) || self.ends_with(End::OutOfBudget)
    }

    /// Information is about what may go wrong if a function without a body makes no MPI call.
    fn certain_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Warning)
    }

    pub fn has_fault(&self) -> bool {
        self.certain_findings().next().is_some()
    }

    /// Their kinds, such as `deadlock, truncation`.
    pub fn faults(&self) -> String {
        kinds(self.certain_findings())
    }

    pub fn uses_wildcard(&self) -> bool {
        let mut messages = self.traces.iter().flat_map(|trace| &trace.events).filter_map(|event| event.message());
        messages.any(|message| message.peer.is_none())
    }

    pub fn has_unknown_count(&self) -> bool {
        self.traces.iter().flat_map(|trace| &trace.events).any(|event| match &event.what {
            What::Message(message) => message.payload.count.is_none(),
            What::Collective(Collective { kind: CallKind::Barrier | CallKind::CommSplit, .. }) => false,
            What::Collective(collective) => collective.payload.count.is_none(),
            What::Wait(_) | What::Milestone => false,
        })
    }

    /// How much the findings look like those of a program on the wrong number of ranks.
    pub fn signs_of_wrong_size(&self) -> (bool, bool, bool) {
        let is_of_size = |it: &Finding| {
            it.rule == &RANK_OUT_OF_RANGE || it.rule == &COLLECTIVE_MISMATCH && self.better_size.is_some()
        };
        (self.aborts(), self.findings.iter().any(is_of_size), (0..self.size()).any(|rank| self.is_blocked(rank)))
    }
}

/// What is certain in a function that is only a part of a program, and where it stops. Its ranks are not matched.
pub fn of_fragment(Subject { program, entry, budget }: Subject<'_>) -> (Vec<Outcome>, Option<Cut>) {
    let sizes = entry.sizes.iter().filter(|size| **size <= MAX_FRAGMENT_SIZE).map(|size| Some(*size));
    let (mut outcomes, mut cut) = (Vec::new(), None);
    for size in sizes.chain([None]) {
        let network = RefCell::new(Network::new(size.unwrap_or(1), Scenario { is_wary: true, ..Scenario::default() }));
        let steps = budget.left() / (SHARE * SHARE) / size.unwrap_or(1);
        let (abi, quiet_steps) = (&entry.abis[0], steps / QUIET_SHARE_OF_GIVEN);
        outcomes.extend(rank::execute(World {
            program,
            entry,
            network: &network,
            size,
            abi,
            budget,
            steps,
            quiet_steps,
        }));
        cut = network.into_inner().traces.swap_remove(0).cut;
    }
    (outcomes, cut)
}

/// Many ranks make the same mistake at the same op.
pub fn distinct(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    findings.into_iter().unique_by(|finding| (finding.rule.code, finding.range)).collect()
}

pub fn kinds<'f>(findings: impl Iterator<Item = &'f Finding>) -> String {
    findings.map(|finding| finding.rule.code["mpi-".len()..].replace('-', " ")).unique().join(", ")
}
