//! Which ranks can never go on, and why.

use itertools::Itertools;
use rules::Finding;

use super::{EventId, Sends, event};
use crate::protocol::run::Run;
use crate::protocol::trace::{End, What};
use crate::protocol::with_ranks;
use program::Budget;

rules::rule! {
    /// Ranks that wait for each other in a circle. MPI lets a send wait for its receive, so a program that finishes
    /// only because the library buffers small messages is reported too: it hangs with larger ones.
    ///
    /// ```mlir,bad
    /// module attributes {dlti.map = #dlti.map<"MPI:comm_world_size" = 2>} {
    ///   func.func @main() {
    ///     %zero = arith.constant 0 : i32
    ///     %one = arith.constant 1 : i32
    ///     mpi.init
    ///     %world = mpi.comm_world : !mpi.comm
    ///     %rank = mpi.comm_rank(%world) : i32
    ///     %buf = memref.alloca() : memref<4xf32>
    ///     %peer = arith.xori %rank, %one : i32
    ///     mpi.send(%buf, %zero, %peer, %world) : memref<4xf32>, i32, i32
    ///     mpi.recv(%buf, %zero, %peer, %world) : memref<4xf32>, i32, i32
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
    ///     %peer = arith.xori %rank, %one : i32
    ///     scf.if %is_first {
    ///       mpi.send(%buf, %zero, %peer, %world) : memref<4xf32>, i32, i32
    ///       mpi.recv(%buf, %zero, %peer, %world) : memref<4xf32>, i32, i32
    ///     } else {
    ///       mpi.recv(%buf, %zero, %peer, %world) : memref<4xf32>, i32, i32
    ///       mpi.send(%buf, %zero, %peer, %world) : memref<4xf32>, i32, i32
    ///     }
    ///     mpi.finalize
    ///     return
    ///   }
    /// }
    /// ```
    pub static DEADLOCK = Warning "mpi-deadlock";
}

rules::rule! {
    /// A send or receive whose peer finishes without the matching call.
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
    ///       mpi.recv(%buf, %zero, %zero, %world) : memref<4xf32>, i32, i32
    ///     }
    ///     mpi.finalize
    ///     return
    ///   }
    /// }
    /// ```
    pub static UNMATCHED_MESSAGE = Warning "mpi-unmatched-message";
}

rules::rule! {
    /// A collective that some members of the communicator never call. `mpi.comm_split` is a collective too.
    ///
    /// ```mlir,bad
    /// func.func @main() {
    ///   %zero = arith.constant 0 : i32
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   %is_first = arith.cmpi eq, %rank, %zero : i32
    ///   scf.if %is_first {
    ///     mpi.barrier(%world)
    ///   }
    ///   mpi.finalize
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
    pub static MISSED_COLLECTIVE = Warning "mpi-missed-collective";
}

/// How many ranks of a circle the message and the related places name.
const TOLD_RANKS: usize = 3;
const RELATED_RANKS: usize = 8;

/// One thing that a blocked rank needs: a message or a collective of its own, and any one of `peers` to join it.
struct Need {
    event: EventId,
    peers: Vec<usize>,
}

fn needs(run: &Run, rank: usize) -> Vec<Need> {
    let Some(blocked) = run.matching.blocked(&run.traces, rank) else { return Vec::new() };
    let unmatched = |index: &usize| {
        let id = Some(EventId { rank, index: *index }).filter(|id| !run.matching.partners.contains_key(id))?;
        let message = event(&run.traces, id).message()?;
        Some(Need {
            event: id,
            peers: message.peer.map_or_else(|| run.communicators.members[message.comm].clone(), |it| vec![it]),
        })
    };
    match &event(&run.traces, blocked).what {
        What::Wait(messages) => messages.iter().filter_map(unmatched).collect(),
        What::Collective(collective) => {
            let is_there = |peer: usize| {
                let at = run.matching.blocked(&run.traces, peer).and_then(|id| event(&run.traces, id).collective());
                at.is_some_and(|other| (other.comm, other.kind) == (collective.comm, collective.kind))
            };
            let absent = run.communicators.members[collective.comm].iter().filter(|peer| !is_there(**peer));
            absent.map(|peer| Need { event: blocked, peers: vec![*peer] }).collect()
        }
        _ => unmatched(&blocked.index).into_iter().collect(),
    }
}

/// For each rank, the needs that no rank can ever meet. A rank whose future is unknown may meet any.
fn hopeless_needs(run: &Run) -> Vec<Vec<Need>> {
    let mut all: Vec<_> = (0..run.traces.len()).map(|rank| needs(run, rank)).collect();
    let is_blocked: Vec<_> = all.iter().map(|needs| !needs.is_empty()).collect();
    let has_acted_unseen =
        |peer: &usize| run.traces[*peer].unseen_from.is_some_and(|index| index <= run.matching.completed[*peer]);
    for needs in &mut all {
        needs.retain(|need| {
            event(&run.traces, need.event).comm() != Some(0) || !need.peers.iter().any(has_acted_unseen)
        });
    }
    let mut may_act: Vec<_> =
        run.traces.iter().zip(&is_blocked).map(|(it, blocked)| !blocked && it.end != End::Finished).collect();
    loop {
        all.iter_mut().for_each(|needs| needs.retain(|need| !need.peers.iter().any(|peer| may_act[*peer])));
        let freed: Vec<_> =
            (0..all.len()).filter(|rank| is_blocked[*rank] && all[*rank].is_empty() && !may_act[*rank]).collect();
        if freed.is_empty() {
            return all;
        }
        freed.into_iter().for_each(|rank| may_act[rank] = true);
    }
}

/// Whether each rank is certain to wait forever.
pub(in crate::protocol) fn ranks(run: &Run) -> Vec<bool> {
    hopeless_needs(run).iter().map(|needs| !needs.is_empty()).collect()
}

/// The one finding that explains why ranks are stuck. Those that only wait for a stuck rank are not the cause.
pub(in crate::protocol) fn explain(run: &Run, budget: &Budget<'_>) -> Option<Finding> {
    if run.aborts() {
        return None;
    }
    let all = hopeless_needs(run);
    let waited_for = |need: &Need| {
        let others = need.peers.iter().copied().filter(|peer| *peer != need.event.rank || need.peers.len() == 1);
        others.min_by_key(|peer| all[*peer].is_empty()).unwrap_or(need.event.rank)
    };
    if let Some(need) = all.iter().flatten().find(|need| all[waited_for(need)].is_empty()) {
        return Some(abandoned(run, need, waited_for(need)));
    }
    let first = all.iter().flatten().next()?;
    // After as many steps as there are ranks, a walk is on its circle.
    let walk = |from| std::iter::successors(Some(from), |need: &&Need| all[waited_for(need)].first());
    let on_circle = walk(first).nth(all.len())?;
    let mut circle = vec![on_circle];
    circle.extend(walk(on_circle).skip(1).take_while(|need| need.event.rank != on_circle.event.rank));
    let lowest = circle.iter().position_min_by_key(|need| need.event.rank)?;
    circle.rotate_left(lowest);
    deadlock(run, &circle, budget)
}

/// What a rank waits for, ending with the rank that it waits on.
fn wish(run: &Run, need: &Need, peer: usize) -> String {
    let own = event(&run.traces, need.event);
    let Some(message) = own.message() else { return format!("in `{}` for rank {peer}", own.op.name()) };
    let tag = message.tag.map_or("a message".into(), |tag| format!("tag {tag}"));
    match message.peer {
        _ if message.is_send => format!("to send {tag} to rank {peer}"),
        Some(_) => format!("for {tag} from rank {peer}"),
        None => format!("for {tag} from any rank, such as rank {peer}"),
    }
}

fn abandoned(run: &Run, need: &Need, peer: usize) -> Finding {
    let (own, size) = (event(&run.traces, need.event), with_ranks(run.traces.len()));
    let (rule, omission) = match own.message() {
        Some(message) if message.is_send => (&UNMATCHED_MESSAGE, "receiving it"),
        Some(_) => (&UNMATCHED_MESSAGE, "sending it"),
        None => (&MISSED_COLLECTIVE, "calling it"),
    };
    let message =
        format!("{size}, rank {} waits {}, which finishes without {omission}", need.event.rank, wish(run, need, peer));
    let mut finding = Finding::new(rule, own.op.name_range(), message);
    if let Some(wait) = run.matching.blocked(&run.traces, need.event.rank).filter(|blocked| *blocked != need.event) {
        finding.related(event(&run.traces, wait).op.name_range(), format!("rank {} waits here", wait.rank));
    }
    if let Some(last) = run.traces[peer].events.last() {
        finding.related(last.op.name_range(), format!("the last call of rank {peer}"));
    }
    note_wildcard(run, &mut finding);
    finding
}

fn deadlock(run: &Run, circle: &[&Need], budget: &Budget<'_>) -> Option<Finding> {
    let place = |need: &Need| Some(&event(&run.traces, run.matching.blocked(&run.traces, need.event.rank)?).op);
    let wishes: Vec<_> =
        circle.iter().circular_tuple_windows().map(|(need, next)| wish(run, need, next.event.rank)).collect();
    let mut message =
        format!("{}, rank {} waits here {}", with_ranks(run.traces.len()), circle[0].event.rank, wishes[0]);
    for wish in wishes.iter().take(TOLD_RANKS).skip(1) {
        message += &format!(", which waits {wish}");
    }
    let comm = |need: &&Need| event(&run.traces, need.event).message().map(|message| message.comm);
    match circle.len() {
        1 => message += ", which is itself",
        2 if matches!((comm(&circle[0]), comm(&circle[1])), (Some(first), Some(second)) if first != second) => {
            message += " on another communicator";
        }
        length if length > TOLD_RANKS => message += &format!(", and so on in a circle of {length}"),
        _ => {}
    }
    let finishes = |buffered: super::Matching| {
        let posted =
            run.traces.iter().flat_map(|trace| &trace.events).filter(|event| event.message().is_some()).count();
        buffered.partners.len() == posted
            && (0..run.traces.len()).all(|rank| buffered.blocked(&run.traces, rank).is_none())
    };
    if super::play(&run.traces, &run.communicators, Sends::Buffered, budget).is_some_and(finishes) {
        message += "; this finishes only if the library buffers the messages";
    }
    let mut finding = Finding::new(&DEADLOCK, place(circle[0])?.name_range(), message);
    for (need, wish) in circle.iter().zip(&wishes).take(RELATED_RANKS) {
        let (rank, wait, start) = (need.event.rank, place(need)?, &event(&run.traces, need.event).op);
        finding.related(wait.name_range(), format!("rank {rank} waits here {wish}"));
        if start != wait {
            finding.related(start.name_range(), format!("rank {rank} starts that request here"));
        }
    }
    note_wildcard(run, &mut finding);
    Some(finding)
}

/// A wildcard could have taken another message, so the finding may be one outcome of a race.
fn note_wildcard(run: &Run, finding: &mut Finding) {
    let is_wildcard = |id: EventId| event(&run.traces, id).message().is_some_and(|message| message.peer.is_none());
    if let Some((send, receive)) = run.matching.messages.iter().rfind(|(_, receive)| is_wildcard(*receive)) {
        let note = format!("before that, this wildcard receive takes the message of rank {}", send.rank);
        finding.related(event(&run.traces, *receive).op.name_range(), note);
    }
}
