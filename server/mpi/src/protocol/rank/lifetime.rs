//! `init` and `finalize`.

use ir::Op;
use program::Action;

use super::calls::Site;
use super::{Rank, Value};
use crate::CallKind;
use crate::protocol::compile::call::needs_init;
use crate::protocol::compile::{Effects, Function};
use crate::protocol::entry::is_main;
use crate::protocol::trace::{End, What};

rules::rule! {
    /// A call before `mpi.init` or after `mpi.finalize`, or a second `mpi.init`. `mpi.comm_world` is only a constant,
    /// and may stand anywhere.
    ///
    /// ```mlir,bad
    /// func.func @main() {
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   mpi.init
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @main() {
    ///   %world = mpi.comm_world : !mpi.comm
    ///   mpi.init
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    pub static NOT_INITIALIZED = Warning "mpi-not-initialized";
}

rules::rule! {
    /// A `@main` that returns, on some rank, while MPI is still initialized.
    ///
    /// ```mlir,bad
    /// func.func @main() {
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   mpi.barrier(%world)
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @main() {
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   mpi.barrier(%world)
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    pub static MISSING_FINALIZE = Warning "mpi-missing-finalize";
}

#[derive(Clone)]
pub(super) enum Phase {
    /// Neither `init` nor `finalize` has run here. It holds the first call that needed MPI all the same.
    Fresh(Option<Op>),
    Running(Op),
    Finalized(Op),
    Unknown,
}

impl Phase {
    pub fn is_running(&self) -> bool {
        matches!(self, Self::Running(_))
    }

    /// Accounts for code with these effects that may or may not have run.
    pub fn blur(&mut self, effects: Effects) {
        let is_final = matches!(self, Self::Finalized(_));
        if effects.inits || effects.finalizes || (effects.is_opaque || effects.calls_out) && !is_final {
            *self = Self::Unknown;
        }
    }
}

impl Rank<'_> {
    pub(super) fn check_phase(&mut self, site: Site<'_>) {
        let (op, kind, is_whole) = (&site.instruction.op, site.call.kind, self.world.entry.is_whole_program);
        if kind != CallKind::Init && !needs_init(kind) {
            return;
        }
        match (self.phase.clone(), kind) {
            (Phase::Fresh(Some(early)), CallKind::Init) => self.misplaced(&early, "runs before `mpi.init`", Some(op)),
            (Phase::Fresh(early), CallKind::Finalize) if is_whole => {
                self.misplaced(early.as_ref().unwrap_or(op), "runs without `mpi.init` before it", None);
            }
            (Phase::Fresh(None), _) if kind != CallKind::Init && self.guesses == 0 => {
                self.phase = Phase::Fresh(Some(op.clone()))
            }
            (Phase::Running(init), CallKind::Init) if is_whole => self.misplaced(op, "runs a second time", Some(&init)),
            (Phase::Finalized(finalize), _) if is_whole || !matches!(kind, CallKind::Init | CallKind::Finalize) => {
                self.misplaced(op, "runs after `mpi.finalize`", Some(&finalize));
                // One misplaced `finalize` would otherwise mark every later call.
                self.phase = Phase::Unknown;
            }
            _ => {}
        }
        if matches!(kind, CallKind::Init | CallKind::Finalize) {
            self.record(op, What::Milestone, None);
            self.phase = if kind == CallKind::Init { Phase::Running(op.clone()) } else { Phase::Finalized(op.clone()) };
        }
        if kind == CallKind::Finalize {
            self.report_open_requests(op);
            self.end_trace(End::Finished);
        }
    }

    fn misplaced(&mut self, op: &Op, problem: &str, other: Option<&Op>) {
        self.end_trace(End::Unknown);
        if let Some((finding, other)) =
            self.report(&NOT_INITIALIZED, op, format!("`{}` {problem}", op.name())).zip(other)
        {
            finding.related(other.name_range(), format!("`{}` runs here", other.name()));
        }
    }

    /// The entry function has returned, with these results unless control got lost in it.
    pub(super) fn leave_entry(&mut self, function: &Function, results: Option<Vec<Value>>) -> Option<()> {
        let (results, exit) = (results?, self.exit.filter(|exit| exit.parent() == Some(function.op.item()))?);
        self.requests.escape(&results);
        self.report_open_requests(exit);
        if self.world.entry.is_whole_program && is_main(&function.op) {
            self.end_trace(End::Finished);
            self.check_finalized(function, exit);
        }
        Some(())
    }

    /// Execution has stopped early. However long the rest takes, it cannot finalize if no code does.
    pub(super) fn abandon_entry(&mut self, function: &Function) -> Option<()> {
        let may_finalize = function.effects.finalizes || function.effects.is_opaque || function.effects.calls_out;
        let end = self.world.network.borrow().traces[self.number].end;
        if end != End::OutOfBudget || may_finalize || !is_main(&function.op) {
            return None;
        }
        let mut ends = function.body.iter().filter_map(|block| block.instructions.last());
        self.check_finalized(function, &ends.rfind(|instruction| matches!(instruction.action, Action::Leave))?.op)
    }

    fn check_finalized(&mut self, function: &Function, exit: &Op) -> Option<()> {
        let Phase::Running(init) = self.phase.clone() else { return None };
        let who = if function.effects.finalizes { self.who() } else { "the program".into() };
        self.report(&MISSING_FINALIZE, exit, format!("{who} returns here without `mpi.finalize`"))?
            .related(init.name_range(), "MPI is initialized here");
        Some(())
    }
}
