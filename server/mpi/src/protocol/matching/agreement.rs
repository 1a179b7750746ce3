//! What the two sides of a message, and the members of a collective, must agree on.

use itertools::Itertools;
use rules::{Finding, Rule};

use super::{EventId, event};
use crate::protocol::run::Run;
use crate::protocol::trace::{Cause, Collective, Cut, Payload};
use crate::protocol::with_ranks;

rules::rule! {
    /// A message that is received as another element type than it was sent. Libraries do not notice; they copy the
    /// bytes.
    ///
    /// ```mlir,bad
    /// module attributes {dlti.map = #dlti.map<"MPI:comm_world_size" = 2>} {
    ///   func.func @main() {
    ///     %zero = arith.constant 0 : i32
    ///     %one = arith.constant 1 : i32
    ///     mpi.init
    ///     %world = mpi.comm_world : !mpi.comm
    ///     %rank = mpi.comm_rank(%world) : i32
    ///     %is_first = arith.cmpi eq, %rank, %zero : i32
    ///     %buf = memref.alloca() : memref<4xf32>
    ///     scf.if %is_first {
    ///       mpi.send(%buf, %zero, %one, %world) : memref<4xf32>, i32, i32
    ///     } else {
    ///       %in = memref.alloca() : memref<4xi32>
    ///       mpi.recv(%in, %zero, %zero, %world) : memref<4xi32>, i32, i32
    ///     }
    ///     mpi.finalize
    ///     return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// module attributes {dlti.map = #dlti.map<"MPI:comm_world_size" = 2>} {
    ///   func.func @main() {
    ///     %zero = arith.constant 0 : i32
    ///     %one = arith.constant 1 : i32
    ///     mpi.init
    ///     %world = mpi.comm_world : !mpi.comm
    ///     %rank = mpi.comm_rank(%world) : i32
    ///     %is_first = arith.cmpi eq, %rank, %zero : i32
    ///     %buf = memref.alloca() : memref<4xf32>
    ///     scf.if %is_first {
    ///       mpi.send(%buf, %zero, %one, %world) : memref<4xf32>, i32, i32
    ///     } else {
    ///       %in = memref.alloca() : memref<4xf32>
    ///       mpi.recv(%in, %zero, %zero, %world) : memref<4xf32>, i32, i32
    ///     }
    ///     mpi.finalize
    ///     return
    ///   }
    /// }
    /// ```
    pub static TYPE_MISMATCH = Warning "mpi-type-mismatch";
}

rules::rule! {
    /// A message with more elements than its receive has room for. A longer buffer, of any shape, is fine.
    ///
    /// ```mlir,bad
    /// module attributes {dlti.map = #dlti.map<"MPI:comm_world_size" = 2>} {
    ///   func.func @main() {
    ///     %zero = arith.constant 0 : i32
    ///     %one = arith.constant 1 : i32
    ///     mpi.init
    ///     %world = mpi.comm_world : !mpi.comm
    ///     %rank = mpi.comm_rank(%world) : i32
    ///     %is_first = arith.cmpi eq, %rank, %zero : i32
    ///     %buf = memref.alloca() : memref<4xf32>
    ///     scf.if %is_first {
    ///       mpi.send(%buf, %zero, %one, %world) : memref<4xf32>, i32, i32
    ///     } else {
    ///       %in = memref.alloca() : memref<2xf32>
    ///       mpi.recv(%in, %zero, %zero, %world) : memref<2xf32>, i32, i32
    ///     }
    ///     mpi.finalize
    ///     return
    ///   }
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// module attributes {dlti.map = #dlti.map<"MPI:comm_world_size" = 2>} {
    ///   func.func @main() {
    ///     %zero = arith.constant 0 : i32
    ///     %one = arith.constant 1 : i32
    ///     mpi.init
    ///     %world = mpi.comm_world : !mpi.comm
    ///     %rank = mpi.comm_rank(%world) : i32
    ///     %is_first = arith.cmpi eq, %rank, %zero : i32
    ///     %buf = memref.alloca() : memref<4xf32>
    ///     scf.if %is_first {
    ///       mpi.send(%buf, %zero, %one, %world) : memref<4xf32>, i32, i32
    ///     } else {
    ///       %in = memref.alloca() : memref<2x8xf32>
    ///       mpi.recv(%in, %zero, %zero, %world) : memref<2x8xf32>, i32, i32
    ///     }
    ///     mpi.finalize
    ///     return
    ///   }
    /// }
    /// ```
    pub static TRUNCATION = Warning "mpi-truncation";
}

rules::rule! {
    /// Ranks that call the collectives of a communicator in different orders, or call one with a different root,
    /// reduction, element type or count, or with a buffer that does not hold one block for each rank.
    ///
    /// ```mlir,bad
    /// func.func @main() {
    ///   %zero = arith.constant 0 : i32
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   %is_first = arith.cmpi eq, %rank, %zero : i32
    ///   %buf = memref.alloca() : memref<4xf32>
    ///   scf.if %is_first {
    ///     mpi.allreduce(%buf, %buf, MPI_MAX, %world) : memref<4xf32>, memref<4xf32>
    ///   } else {
    ///     mpi.allreduce(%buf, %buf, MPI_MIN, %world) : memref<4xf32>, memref<4xf32>
    ///   }
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @main() {
    ///   %zero = arith.constant 0 : i32
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   %is_first = arith.cmpi eq, %rank, %zero : i32
    ///   %buf = memref.alloca() : memref<4xf32>
    ///   scf.if %is_first {
    ///     mpi.allreduce(%buf, %buf, MPI_MAX, %world) : memref<4xf32>, memref<4xf32>
    ///   } else {
    ///     mpi.allreduce(%buf, %buf, MPI_MAX, %world) : memref<4xf32>, memref<4xf32>
    ///   }
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    pub static COLLECTIVE_MISMATCH = Warning "mpi-collective-mismatch";
}

/// What the rank of a finding does, and what the other does instead.
type Contrast = (String, String);

/// The disagreements within the messages and collectives that were matched.
pub(in crate::protocol) fn in_matches(run: &Run) -> Vec<Finding> {
    let place = |id: EventId| event(&run.traces, id).op.name_range();
    let messages = run.matching.messages.iter().filter_map(|&(send, receive)| {
        let (rule, contrast) =
            in_message(&event(&run.traces, send).message()?.payload, &event(&run.traces, receive).message()?.payload)?;
        Some((rule, receive, send, contrast))
    });
    let collectives = run.matching.collectives.iter().filter_map(|members| {
        let collective = |id: &EventId| event(&run.traces, *id).collective();
        let differs = |other: &EventId| Some((*other, in_collective(collective(other)?, collective(&members[0])?)?));
        let (other, contrast) = members.iter().find_map(differs)?;
        Some((&COLLECTIVE_MISMATCH, other, members[0], contrast))
    });
    let distinct = messages.chain(collectives).unique_by(|(rule, own, ..)| (rule.code, place(*own)));
    distinct.map(|(rule, own, other, contrast)| finding(run, rule, own, other, contrast)).collect()
}

/// The first collective whose members are not known to name the same root.
pub(in crate::protocol) fn unsure_root(run: &Run) -> Option<Cut> {
    let root = |id: &EventId| event(&run.traces, *id).collective()?.root_identity;
    let is_unsure = |members: &&Vec<EventId>| {
        members.len() > 1 && !members.iter().map(root).all_equal_value().is_ok_and(|root| root.is_some())
    };
    let members = run.matching.collectives.iter().find(is_unsure)?;
    Some(Cut { op: event(&run.traces, members[0]).op.clone(), cause: Cause::Root })
}

/// Two ranks that wait in different collectives of one communicator.
pub(in crate::protocol) fn in_order(run: &Run) -> Option<Finding> {
    let kind = |id: &EventId| event(&run.traces, *id).collective().map(|collective| collective.kind);
    let (first, other) = run.matching.arrivals.iter().sorted_by_key(|(comm, _)| **comm).find_map(|(_, arrived)| {
        let first = arrived.iter().min_by_key(|id| id.rank)?;
        Some((*first, *arrived.iter().find(|other| kind(other) != kind(first))?))
    })?;
    let calls = |id| format!("calls `{}`", event(&run.traces, id).op.name());
    Some(finding(run, &COLLECTIVE_MISMATCH, first, other, (calls(first), calls(other))))
}

fn finding(run: &Run, rule: &'static Rule, own: EventId, other: EventId, contrast: Contrast) -> Finding {
    let (op, other_op) = (&event(&run.traces, own).op, &event(&run.traces, other).op);
    let (size, (ours, theirs)) = (with_ranks(run.traces.len()), contrast);
    let message = format!("{size}, rank {} {ours} here, but rank {} {theirs}", own.rank, other.rank);
    let mut finding = Finding::new(rule, op.name_range(), message);
    finding.related(other_op.name_range(), format!("rank {} {theirs} here", other.rank));
    finding
}

fn differing_types<'p>(left: &'p Payload, right: &'p Payload) -> Option<(&'p ir::Type, &'p ir::Type)> {
    let (first, second) = (left.datatype.as_ref()?, right.datatype.as_ref()?);
    (first.differs_from(second) && left.count != Some(0)).then_some((&first.ty, &second.ty))
}

/// Counts of different or unknown datatypes cannot be compared.
fn counts(left: &Payload, right: &Payload) -> Option<(i64, i64)> {
    left.datatype.as_ref().and(right.datatype.as_ref()).and(left.count.zip(right.count))
}

fn elements(count: i64) -> String {
    format!("{count} element{}", if count == 1 { "" } else { "s" })
}

fn in_message(sent: &Payload, received: &Payload) -> Option<(&'static Rule, Contrast)> {
    if let Some((from, to)) = differing_types(sent, received) {
        return Some((&TYPE_MISMATCH, (format!("receives `{to}`"), format!("sends `{from}`"))));
    }
    let (length, room) = counts(sent, received).filter(|(length, room)| length > room)?;
    Some((&TRUNCATION, (format!("has room for {}", elements(room)), format!("sends {length}"))))
}

fn in_collective(own: &Collective, other: &Collective) -> Option<Contrast> {
    fn differ<T: PartialEq>(pair: Option<(T, T)>, say: impl Fn(T) -> String) -> Option<Contrast> {
        pair.filter(|(own, other)| own != other).map(|(own, other)| (say(own), say(other)))
    }
    (differ(own.root.zip(other.root), |root| format!("names root {root}")))
        .or_else(|| {
            differ(own.reduction.as_ref().zip(other.reduction.as_ref()), |name| format!("reduces with `{name}`"))
        })
        .or_else(|| differ(differing_types(&own.payload, &other.payload), |ty| format!("passes `{ty}`")))
        .or_else(|| differ(counts(&own.payload, &other.payload), |count| format!("counts {}", elements(count))))
}
