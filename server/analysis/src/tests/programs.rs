//! An edit redoes the analyses that it can have changed, and no others.

use super::Session;
use crate::{Conclusion, Job, Pace};

pub(super) const PROGRAMS: &str = r#"// Two kernels, and a program with ranks.
!tile = memref<4xf32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  func.func @sync() {
    gpu.barrier
    return
  }
  gpu.func @swap(%value: f32) workgroup(%tile: !tile) kernel {
    %x = gpu.thread_id x
    %last = arith.constant 3 : index
    %mirror = arith.subi %last, %x : index
    memref.store %value, %tile[%x] : !tile // Each has a cell.
    func.call @sync() : () -> ()
    %other = memref.load %tile[%mirror] : !tile
    gpu.return
  }
  gpu.func @fill(%out: memref<8xf32>, %value: f32) kernel {
    // One cell for each thread.
    %x = gpu.thread_id x
    memref.store %value, %out[%x] : memref<8xf32>
    gpu.return
  }
}
func.func @launch(%out: memref<8xf32>, %value: f32) {
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %eight = arith.constant 8 : index
  %many = arith.constant 64 : index
  gpu.launch_func @kernels::@swap blocks in (%one, %one, %one) threads in (%four, %one, %one) args(%value : f32)
  gpu.launch_func @kernels::@fill blocks in (%one, %one, %one) threads in (%eight, %one, %one) args(%out : memref<8xf32>, %value : f32)
  return
}
func.func @meet() {
  %world = mpi.comm_world : !mpi.comm
  mpi.barrier(%world)
  return
}
func.func @main() {
  mpi.init
  func.call @meet() : () -> ()
  mpi.finalize
  return
}
"#;

const LARGE_LAUNCH: &str = "  gpu.launch_func @kernels::@fill blocks in (%one, %one, %one) threads in (%many, %one, %one) \
                            args(%out : memref<8xf32>, %value : f32)\n";

impl Session {
    fn replace(&mut self, old: &str, new: &str) {
        let start = self.text.find(old).unwrap();
        let kept = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        self.edit(start + kept, start + old.len(), &new[kept..]);
        self.analysis.refresh();
    }

    fn take_analyses(&mut self) -> Vec<Job> {
        while self.analysis.has_backlog() {
            self.analysis.work_off_backlog(&|| false);
        }
        let (analyses, others) = self.analysis.take_jobs(Pace::AfterPause).into_iter().partition(Job::is_analysis);
        self.run(others);
        analyses
    }

    fn run(&mut self, jobs: Vec<Job>) {
        jobs.into_iter().for_each(|job| _ = self.analysis.accept(job.run(&self.mlir, &|_| {})));
    }

    /// The symbols of the ops whose verdicts are wanted.
    fn subjects(&mut self, is_wanted: impl Fn(&Conclusion) -> bool) -> Vec<String> {
        let verdicts = self.analysis.verdicts().into_iter().filter(is_wanted);
        let ops = verdicts.map(|it| self.analysis.tree().item_at(it.verdict.subject.start()));
        ops.map(|op| op.leading_symbol().unwrap().0.text.to_owned()).collect()
    }

    /// Which verdicts an edit outdates. They are the same before and after the piece is listed again.
    #[track_caller]
    fn outdated_by(&mut self, old: &str, new: &str) -> Vec<String> {
        assert!(self.subjects(|it| !it.is_current).is_empty());
        self.replace(old, new);
        let outdated = self.subjects(|it| !it.is_current);
        let listings = self.take_analyses();
        self.run(listings);
        assert_eq!(self.subjects(|it| !it.is_current), outdated);
        self.analysis.finish(&self.mlir);
        assert_eq!(self.analysis.verdicts(), Self::open(&self.text).analysis.verdicts());
        outdated
    }
}

#[test]
fn an_edit_outdates_the_subjects_that_read_it() {
    let mut session = Session::open(PROGRAMS);
    assert_eq!(session.subjects(|it| it.is_current && !it.verdict.has_fault), ["swap", "fill", "main"]);
    assert_eq!(session.outdated_by("constant 3", "constant 2"), ["swap"]);
    assert_eq!(session.outdated_by("    gpu.barrier\n", "    gpu.barrier\n    gpu.barrier\n"), ["swap"]);
    assert_eq!(session.outdated_by("memref<4", "memref<5"), ["swap"]);
    assert_eq!(session.outdated_by("constant 8", "constant 7"), ["fill"]);
    assert_eq!(session.outdated_by("(%world)\n", "(%world)\n  mpi.barrier(%world)\n"), ["main"]);
    assert_eq!(session.outdated_by("module @kernels ", "module @kernels attributes {a.b} "), ["swap", "fill"]);
    assert!(session.outdated_by("constant 64", "constant 32").is_empty());
}

#[test]
fn locations_do_not_tie_a_kernel_to_the_rest_of_its_file() {
    let barriers: String = (0..300).map(|n| format!("gpu.barrier loc(#loc{n})\n")).collect();
    let aliases: String = (0..300).map(|n| format!("#loc{n} = loc(\"a.c\":{n}:1)\n")).collect();
    let mut session = Session::open(&(PROGRAMS.replace("gpu.barrier\n", &barriers) + &aliases));
    assert_eq!(session.outdated_by("constant 8", "constant 7"), ["fill"]);
}

#[test]
fn a_callee_whose_header_is_mended_is_read_again() {
    let mut session = Session::open(&PROGRAMS.replace("func.func @sync", "func.: @sync"));
    assert!(session.outdated_by("func.: @sync", "func.func @sync").contains(&"swap".into()));
    assert_eq!(session.subjects(|it| it.error.is_none() && it.verdict.stop.is_none()), ["swap", "fill", "main"]);
}

#[test]
fn a_new_launch_outdates_its_kernel_and_so_does_its_removal() {
    let mut session = Session::open(PROGRAMS);
    let (without, with) = ("64 : index\n", &format!("64 : index\n{LARGE_LAUNCH}"));
    assert_eq!(session.outdated_by(without, with), ["fill"]);
    assert_eq!(session.subjects(|it| it.verdict.has_fault), ["fill"]);
    assert_eq!(session.outdated_by(with, without), ["fill"]);
    assert!(session.codes().is_empty());
}

#[test]
fn comments_and_blank_lines_redo_nothing() {
    let mut session = Session::open(PROGRAMS);
    assert_eq!(session.subjects(|it| it.is_current).len(), 3);
    for (old, new) in [("// Two", "// Just two"), ("a cell", "a place"), ("  mpi.init", "  mpi.init // Start.\n\n")] {
        session.replace(old, new);
        assert!(session.take_analyses().is_empty(), "{new}");
        assert_eq!(session.analysis.verdicts(), Session::open(&session.text).analysis.verdicts());
    }
}

#[test]
fn a_comment_allows_a_finding_without_a_new_analysis() {
    let mut session = Session::open(&PROGRAMS.replace("constant 8", "constant 9"));
    assert_eq!(session.codes(), ["gpu-out-of-bounds"]);
    assert_eq!(session.subjects(|it| it.verdict.has_fault), ["fill"]);
    session.replace("%out[%x] : memref<8xf32>", "%out[%x] : memref<8xf32> // mlir-analyzer: allow(gpu-out-of-bounds)");
    assert!(session.codes().is_empty() && session.take_analyses().is_empty());
    assert_eq!(session.subjects(|it| it.is_current && it.verdict.has_fault), ["fill"]);
}

#[test]
fn the_outcome_of_a_cancelled_analysis_is_never_heard() {
    let mut session = Session::open(PROGRAMS);
    assert_eq!(session.subjects(|it| it.is_current).len(), 3);
    session.replace("constant 8", "constant 7");
    let listings = session.take_analyses();
    session.run(listings);
    let done: Vec<_> = session.take_analyses().into_iter().map(|job| job.run(&session.mlir, &|_| {})).collect();
    session.replace("constant 7", "constant 9");
    done.into_iter().for_each(|done| _ = session.analysis.accept(done));
    assert_eq!(session.subjects(|it| !it.is_current), ["fill"]);
    session.analysis.finish(&session.mlir);
    assert_eq!(session.subjects(|it| it.is_current && it.verdict.has_fault), ["fill"]);
}

#[test]
fn a_broken_launch_reads_only_its_inputs() {
    let mut session = Session::open("%c1 = arith.constant 1 : index\ngpu.launch blocks(%bx, %c1, %c1)\n");
    // In a debug build, the analysis has panicked by now if it read more.
    assert_eq!(session.analysis.verdicts()[0].verdict.result, "not checked");
}

#[test]
fn a_verdict_waits_for_mlir() {
    let mut session = Session::open(PROGRAMS);
    assert_eq!(session.subjects(|it| it.is_current).len(), 3);
    session.replace("arith.subi %last, %x : index", "arith.trunci %last : index to index");
    let verifications = session.analysis.take_jobs(Pace::Immediate);
    for _ in ["listing", "analysis"] {
        let jobs = session.take_analyses();
        session.run(jobs);
    }
    assert_eq!(session.subjects(|it| !it.is_current), ["swap"]);
    session.run(verifications);
    assert_eq!(session.subjects(|it| it.is_current && it.error.is_some()), ["swap"]);
}

#[test]
fn an_error_in_a_callee_voids_the_verdict() {
    let mut session = Session::open(&PROGRAMS.replace("gpu.barrier", "gpu.barrier\n    acme.use %nothing"));
    assert_eq!(session.subjects(|it| it.error.is_some()), ["swap"]);
    assert_eq!(session.outdated_by("acme.use %nothing", ""), ["swap"]);
    assert!(session.subjects(|it| it.error.is_some()).is_empty());
}
