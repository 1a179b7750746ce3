//! The numbers of ranks that a program is run with, and what their runs say together.

use itertools::Itertools;
use rules::Finding;

use super::run::{self, Run, Subject};
use super::scenarios::Explorer;

rules::rule! {
    /// A program that fails with some numbers of ranks and not with others, while none is given. If it is meant only
    /// for some, give them with `--ranks`, the `ranks` setting or `"MPI:comm_world_size"`, or assert them.
    ///
    /// ```mlir,bad
    /// func.func @main() {
    ///   %one = arith.constant 1 : i32
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   %partner = arith.xori %rank, %one : i32
    ///   %in = memref.alloca() : memref<4xf32>
    ///   %out = memref.alloca() : memref<4xf32>
    ///   %incoming = mpi.irecv(%in, %one, %partner, %world) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   mpi.send(%out, %one, %partner, %world) : memref<4xf32>, i32, i32
    ///   mpi.wait(%incoming) : !mpi.request
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @main() {
    ///   %one = arith.constant 1 : i32
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   %size = mpi.comm_size(%world) : i32
    ///   %partner = arith.xori %rank, %one : i32
    ///   %exists = arith.cmpi slt, %partner, %size : i32
    ///   %in = memref.alloca() : memref<4xf32>
    ///   %out = memref.alloca() : memref<4xf32>
    ///   scf.if %exists {
    ///     %incoming = mpi.irecv(%in, %one, %partner, %world) : memref<4xf32>, i32, i32 -> !mpi.request
    ///     mpi.send(%out, %one, %partner, %world) : memref<4xf32>, i32, i32
    ///     mpi.wait(%incoming) : !mpi.request
    ///   }
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    pub static SIZE_DEPENDENT = Information "mpi-size-dependent";
}

/// Tried in this order where no size is given.
const USUAL_SIZES: [usize; 7] = [2, 4, 3, 5, 6, 7, 8];
/// Tried only until one passes. Grids need squares and products.
const FURTHER_SIZES: [usize; 3] = [9, 12, 16];
/// The largest size that is tried because the program suggests it, and how many of its constants are tried.
const MAX_SUGGESTED_SIZE: usize = 256;
const MAX_CONSTANTS: usize = 6;
const MAX_SIZES: usize = 32;
/// Up to this size, a run that is too long to follow counts as one that may pass.
const MAX_SMALL_SIZE: usize = 4;
const MAX_LONG_RUNS: usize = 2;
/// A headline counts the sizes of a longer list.
const MAX_BRIEF_PARTS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    AllSizes,
    /// No more than it takes to find [`Survey::chosen`].
    OneSize,
}

pub struct Survey {
    /// In the order of trying.
    pub runs: Vec<Run>,
    is_given: bool,
}

impl Survey {
    pub fn new(subject: Subject<'_>, extent: Extent) -> Self {
        let (mut explorer, given) = (Explorer::new(subject), &subject.entry.sizes);
        if !given.is_empty() {
            return Self { runs: given.iter().filter_map(|size| explorer.with_size(*size)).collect(), is_given: true };
        }
        let is_suggested = |size: &usize| (2..=MAX_SUGGESTED_SIZE).contains(size);
        let constants = subject.program.constants.iter().rev().filter_map(|it| usize::try_from(*it).ok());
        let larger = constants.filter(is_suggested).take(MAX_CONSTANTS).flat_map(|size| [size, size + 1]).sorted();
        let mut sizes = USUAL_SIZES.into_iter().chain(FURTHER_SIZES).chain(larger).unique().collect_vec();
        let mut runs = Vec::<Run>::new();
        for next in 0..MAX_SIZES {
            let is_chosen = |run: &Run| passes(run) && run.findings.is_empty();
            let is_usual = next < USUAL_SIZES.len() && (extent == Extent::AllSizes || !runs.iter().any(is_chosen));
            // A size that gets through the first rounds is one that the program is written for.
            let suits = |run: &Run| passes(run) || run.has_fault() && run.assumptions.scenario.extra_rounds > 0;
            let is_settled = !is_usual && runs.iter().any(suits)
                || runs.iter().filter(|run| !run.has_fault() && run.is_too_long()).count() == MAX_LONG_RUNS;
            let Some(run) = sizes.get(next).filter(|_| !is_settled).and_then(|size| explorer.with_size(*size)) else {
                break;
            };
            let better_size = run.better_size.filter(|size| is_suggested(size) && !sizes.contains(size));
            sizes.extend(better_size);
            runs.push(run);
        }
        // A run on one rank proves nothing about others. It counts only for a program that refuses them, or that cannot
        // be meant for them since it never asks which rank it is.
        let asks_rank = subject.program.functions[subject.entry.function].effects.asks_rank;
        if !runs.is_empty() && (runs.iter().all(Run::aborts) || !asks_rank && !runs.iter().any(passes)) {
            let refuses_others = runs.iter().all(Run::aborts);
            let counts =
                |run: &Run| if refuses_others { !run.aborts() } else { passes(run) && run.matching.communicates() };
            runs.extend(explorer.with_size(1).filter(counts));
        }
        // A surplus rank may compute a peer that happens to mean nobody in one of the libraries.
        if subject.entry.abis.len() > 1 && runs.iter().find(|run| passes(run)).is_some_and(|run| !run.uses_sentinels) {
            runs.retain(|run| !run.uses_sentinels || run.has_fault());
        }
        Self { runs, is_given: false }
    }

    /// Whether the program is at fault. Without a given size, it is taken to be written for any at which it passes.
    pub fn has_fault(&self) -> bool {
        self.chosen().is_some_and(Run::has_fault)
    }

    /// The run that says most about the program.
    pub fn chosen(&self) -> Option<&Run> {
        let passing = self.runs.iter().filter(|run| passes(run) && !self.is_given);
        let first = || self.runs.iter().min_by_key(|run| (run.aborts(), run.findings.is_empty()));
        passing.min_by_key(|run| !run.findings.is_empty()).or_else(|| self.worst()).or_else(first)
    }

    pub fn into_chosen(mut self) -> Option<Run> {
        let size = self.chosen()?.size();
        let position = self.runs.iter().position(|run| run.size() == size)?;
        Some(self.runs.swap_remove(position))
    }

    /// The run whose fault looks least like that of a wrong size.
    fn worst(&self) -> Option<&Run> {
        self.failing().min_by_key(|run| (run.signs_of_wrong_size(), run.size()))
    }

    /// A program that aborts has refused its size.
    pub fn failing(&self) -> impl Iterator<Item = &Run> {
        let refuses_some = !self.is_given && self.runs.iter().any(|run| !run.aborts());
        self.runs.iter().filter(move |run| run.has_fault() && !(refuses_some && run.aborts()))
    }

    pub fn faultless(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| !run.has_fault() && !run.aborts())
    }

    pub fn findings(&self) -> Vec<Finding> {
        if self.is_given {
            let all = self.runs.iter().flat_map(|run| run.findings.clone());
            return run::distinct(all.sorted_by_key(|finding| finding.severity));
        }
        let own = self.chosen().map(|run| run.findings.clone()).unwrap_or_default();
        if own.is_empty() { Vec::from_iter(self.size_dependent()) } else { own }
    }

    fn size_dependent(&self) -> Option<Finding> {
        let fault = self.worst()?.findings.first()?;
        let message = format!(
            "the program fails {}, though no fault shows {}: {}",
            with_sizes(self.failing()),
            with_sizes(self.runs.iter().filter(|run| passes(run))),
            fault.message
        );
        Some(Finding { related: fault.related.clone(), ..Finding::new(&SIZE_DEPENDENT, fault.range, message) })
    }
}

/// Whether the program may be written for this size.
fn passes(run: &Run) -> bool {
    let is_too_long = run.is_too_long() && run.size() > MAX_SMALL_SIZE;
    !run.has_fault() && !run.aborts() && !is_too_long && (run.matching.communicates() || run.cut.is_some())
}

/// Such as `with 2, 4 and 6 to 8 ranks`.
pub fn with_sizes<'r>(runs: impl IntoIterator<Item = &'r Run>) -> String {
    listed(&sizes_of(runs))
}

/// The same for a headline, where a long list becomes `with 7 sizes between 2 and 16 ranks`.
pub fn with_sizes_briefly<'r>(runs: impl IntoIterator<Item = &'r Run>) -> String {
    let sizes = sizes_of(runs);
    match sizes[..] {
        [first, .., last] if parts(&sizes).len() > MAX_BRIEF_PARTS => {
            format!("with {} sizes between {first} and {last} ranks", sizes.len())
        }
        _ => listed(&sizes),
    }
}

fn sizes_of<'r>(runs: impl IntoIterator<Item = &'r Run>) -> Vec<usize> {
    runs.into_iter().map(Run::size).sorted().dedup().collect()
}

fn listed(sizes: &[usize]) -> String {
    if let [only] = *sizes {
        return super::with_ranks(only);
    }
    let mut parts = parts(sizes);
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { format!("with {last} ranks") } else { format!("with {} and {last} ranks", parts.join(", ")) }
}

/// Three or more sizes in a row are one part.
fn parts(sizes: &[usize]) -> Vec<String> {
    let part = |row: &[usize]| match row {
        [first, _, .., last] => vec![format!("{first} to {last}")],
        _ => row.iter().map(usize::to_string).collect(),
    };
    sizes.chunk_by(|size, next| size + 1 == *next).flat_map(part).collect()
}
