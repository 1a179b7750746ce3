//! The runs that one number of ranks needs: one for each library, for each way through the branches on unknown values,
//! for another order of arrival at a wildcard, and for the later rounds of a loop.

use std::collections::VecDeque;

use ir::Op;
use itertools::Itertools;
use rules::{Finding, Severity};
use rustc_hash::FxHashSet;
use syntax::TextSize;

use super::assumptions::Scenario;
use super::run::{self, Run, Subject};
use super::trace::{Cause, Cut, End};
use crate::abi::Abi;

rules::rule! {
    /// Communication in a loop or branch whose condition each rank computes from data of its own, so that some may
    /// leave while others wait for them. Data counts as a rank's own if it goes into a reduction, or comes from an
    /// array of which the ranks swap only the edges.
    ///
    /// ```mlir,bad
    /// func.func private @sweep() -> f64 attributes {mlir_analyzer.no_mpi}
    ///
    /// func.func @main() {
    ///   %tolerance = arith.constant 1.0e-6 : f64
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %cell = memref.alloca() : memref<f64>
    ///   scf.while : () -> () {
    ///     %local = func.call @sweep() : () -> f64
    ///     memref.store %local, %cell[] : memref<f64>
    ///     mpi.allreduce(%cell, %cell, MPI_MAX, %world) : memref<f64>, memref<f64>
    ///     %goes_on = arith.cmpf ogt, %local, %tolerance : f64
    ///     scf.condition(%goes_on)
    ///   } do {
    ///     scf.yield
    ///   }
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func private @sweep() -> f64 attributes {mlir_analyzer.no_mpi}
    ///
    /// func.func @main() {
    ///   %tolerance = arith.constant 1.0e-6 : f64
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %cell = memref.alloca() : memref<f64>
    ///   scf.while : () -> () {
    ///     %local = func.call @sweep() : () -> f64
    ///     memref.store %local, %cell[] : memref<f64>
    ///     mpi.allreduce(%cell, %cell, MPI_MAX, %world) : memref<f64>, memref<f64>
    ///     %global = memref.load %cell[] : memref<f64>
    ///     %goes_on = arith.cmpf ogt, %global, %tolerance : f64
    ///     scf.condition(%goes_on)
    ///   } do {
    ///     scf.yield
    ///   }
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    pub static DIVERGENT_CONDITION = Warning "mpi-divergent-condition";
}

const MAX_SCENARIOS: usize = 8;
/// After so many runs with an unfounded assumption, the next assumes nothing.
const MAX_RETRIES: usize = 3;
const MAX_SIZE: usize = 4096;
const MAX_NOTES: usize = 4;

pub struct Explorer<'a> {
    subject: Subject<'a>,
    /// The ops at which an assumption has proved unfounded, at any size.
    doubted: FxHashSet<TextSize>,
}

impl<'a> Explorer<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        Self { subject, doubted: FxHashSet::default() }
    }

    /// With no library named, the run under the one with which the least goes wrong.
    pub fn with_size(&mut self, size: usize) -> Option<Run> {
        let mut runs = Vec::new();
        for abi in self.subject.entry.abis.iter().filter(|_| size <= MAX_SIZE) {
            let run = self.with_library(size, abi)?;
            if run.findings.is_empty() && !run.ends_with(End::Unknown) || !run.uses_sentinels {
                return Some(run);
            }
            runs.push(run);
        }
        runs.into_iter().min_by_key(|run| (run.has_fault(), run.signs_of_wrong_size(), run.findings.len()))
    }

    /// What goes wrong only if the functions without a body make no MPI call is information.
    fn with_library(&mut self, size: usize, abi: &'static Abi) -> Option<Run> {
        let trusting = self.explore(size, abi, false)?;
        let call = trusting.traces.iter().flat_map(|trace| &trace.cut).find(|cut| cut.cause == Cause::External);
        let Some(callee) = call.filter(|_| !trusting.findings.is_empty()).map(|cut| callee_name(&cut.op)) else {
            return Some(trusting);
        };
        let mut wary = self.explore(size, abi, true)?;
        let unless = |finding: Finding| Finding {
            severity: Severity::Information,
            message: format!("unless {callee}, which has no body, makes MPI calls: {}", finding.message),
            ..finding
        };
        let possible = trusting.findings.into_iter().filter(|_| !wary.has_fault()).map(unless).collect_vec();
        wary.findings = run::distinct(wary.findings.into_iter().chain(possible));
        Some(wary)
    }

    /// The first run with a fault, or else the first that does not abort.
    fn explore(&mut self, size: usize, abi: &'static Abi, is_wary: bool) -> Option<Run> {
        let mut waiting = VecDeque::from([(Scenario { is_wary, ..Scenario::default() }, None::<(Op, usize)>)]);
        let (mut tried, mut runs, mut cut) = (FxHashSet::default(), Vec::<Run>::new(), None);
        let (mut has_parted, mut has_reversed, mut has_prolonged) = (false, false, false);
        while let Some((scenario, aim)) = waiting.pop_front() {
            if aim.as_ref().is_some_and(|(op, arm)| !tried.insert((op.name_range().start(), *arm))) {
                continue;
            }
            if runs.len() == MAX_SCENARIOS {
                cut = cut.or(aim.map(|(op, _)| Cut { op, cause: Cause::Untried }));
                continue;
            }
            let mut run = self.founded(size, abi, scenario)?;
            if !run.findings.is_empty() {
                explain_assumptions(&mut run);
                return Some(run);
            }
            let scenario = &run.assumptions.scenario;
            let is_plain = !scenario.is_apart && !scenario.is_reversed && scenario.extra_rounds == 0;
            for decision in run.assumptions.decisions.iter().filter(|decision| is_plain && decision.was_made()) {
                let place = decision.op.name_range().start();
                for (arm, is_taken) in decision.taken.iter().enumerate() {
                    if *is_taken {
                        tried.insert((place, arm));
                    } else {
                        let mut next = scenario.clone();
                        next.arms.insert(place, arm);
                        waiting.push_back((next, Some((decision.op.clone(), arm))));
                    }
                }
                let alike = decision.is_alike_by_choice.then(|| decision.op.clone());
                cut = cut.or(alike.map(|op| Cut { op, cause: Cause::Agreement }));
            }
            if is_plain && run.assumptions.may_part() && !std::mem::replace(&mut has_parted, true) {
                waiting.push_front((Scenario { is_apart: true, ..scenario.clone() }, None));
            }
            if is_plain && size > 2 && run.uses_wildcard() && !std::mem::replace(&mut has_reversed, true) {
                waiting.push_front((Scenario { is_reversed: true, ..scenario.clone() }, None));
            }
            if let Some(branch) = run.assumptions.branches.unexplored(&[])
                && is_plain
                && !std::mem::replace(&mut has_prolonged, true)
            {
                waiting.push_back((Scenario { extra_rounds: branch.period + 1, ..scenario.clone() }, None));
            }
            // Another run that is as long would leave no steps for the other sizes.
            let is_too_long = run.ends_with(End::OutOfBudget);
            runs.push(run);
            if is_too_long {
                break;
            }
        }
        let branches = runs.iter().map(|run| &run.assumptions.branches).collect_vec();
        let unexplored = branches.iter().find_map(|own| own.unexplored(&branches));
        let cut = cut.or(unexplored.map(|branch| Cut { op: branch.op.clone(), cause: Cause::Rounds }));
        let cut = runs.iter().find_map(|run| run.cut.clone()).or(cut);
        let assumed = runs.iter().flat_map(|run| run.assumed.clone()).unique_by(|op| op.name_range()).collect();
        let run = runs.into_iter().min_by_key(|run| (run.aborts(), !run.matching.communicates()))?;
        Some(Run { assumed, cut, ..run })
    }

    /// A run that assumes only what it may.
    fn founded(&mut self, size: usize, abi: &'static Abi, scenario: Scenario) -> Option<Run> {
        for retries in 0.. {
            let scenario =
                Scenario { doubted: self.doubted.clone(), assumes_nothing: retries == MAX_RETRIES, ..scenario.clone() };
            let run = Run::new(self.subject, size, abi, scenario)?;
            let unfounded = run.assumptions.unfounded().collect_vec();
            if unfounded.is_empty() {
                return Some(run);
            }
            self.doubted.extend(unfounded);
        }
        None
    }
}

fn explain_assumptions(run: &mut Run) {
    if let Some(parting) = &run.assumptions.parting {
        run.findings.truncate(1);
        for finding in &mut run.findings {
            finding.rule = &DIVERGENT_CONDITION;
            finding.message = format!(
                "each rank decides the `{}` by data of its own, so they may part; then, {}",
                parting.name(),
                finding.message
            );
            finding.related(parting.name_range(), "the ranks may part here");
        }
        return;
    }
    for finding in &mut run.findings {
        for op in run.assumed.iter().take(MAX_NOTES) {
            finding.related(op.name_range(), "this holds for one of the ways that the data can take here");
        }
    }
}

/// In backticks.
pub fn callee_name(call: &Op) -> String {
    let name = call.callee().and_then(|callee| Some(callee.symbol()?.0.text.to_string()));
    name.map_or("a function".into(), |name| format!("`@{name}`"))
}
