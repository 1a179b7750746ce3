//! Communicators, and the ranks and tags that a call computes.

use rules::Finding;

use super::calls::Site;
use super::{Rank, Value};
use crate::protocol::trace::{CommId, End};
use crate::rules::invalid_rank;
use crate::rules::invalid_tag::INVALID_TAG;
use crate::rules::unnamed_library::{self, UNNAMED_LIBRARY};

rules::rule! {
    /// A destination, source or root that comes out, on some rank, as a number that the communicator does not have.
    ///
    /// ```mlir,bad
    /// func.func @main() {
    ///   %zero = arith.constant 0 : i32
    ///   %one = arith.constant 1 : i32
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   %buf = memref.alloca() : memref<4xf32>
    ///   %size = mpi.comm_size(%world) : i32
    ///   %up = arith.addi %rank, %one : i32
    ///   %around = arith.addi %rank, %size : i32
    ///   %down = arith.subi %around, %one : i32
    ///   %previous = arith.remsi %down, %size : i32
    ///   %in = memref.alloca() : memref<4xf32>
    ///   %incoming = mpi.irecv(%in, %zero, %previous, %world) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   mpi.send(%buf, %zero, %up, %world) : memref<4xf32>, i32, i32
    ///   mpi.wait(%incoming) : !mpi.request
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @main() {
    ///   %zero = arith.constant 0 : i32
    ///   %one = arith.constant 1 : i32
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   %buf = memref.alloca() : memref<4xf32>
    ///   %size = mpi.comm_size(%world) : i32
    ///   %up = arith.addi %rank, %one : i32
    ///   %next = arith.remsi %up, %size : i32
    ///   %around = arith.addi %rank, %size : i32
    ///   %down = arith.subi %around, %one : i32
    ///   %previous = arith.remsi %down, %size : i32
    ///   %in = memref.alloca() : memref<4xf32>
    ///   %incoming = mpi.irecv(%in, %zero, %previous, %world) : memref<4xf32>, i32, i32 -> !mpi.request
    ///   mpi.send(%buf, %zero, %next, %world) : memref<4xf32>, i32, i32
    ///   mpi.wait(%incoming) : !mpi.request
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    pub static RANK_OUT_OF_RANGE = Warning "mpi-rank-out-of-range";
}

rules::rule! {
    /// A call on the result of `mpi.comm_split`, on a rank whose colour was `MPI_UNDEFINED` and which therefore got
    /// `MPI_COMM_NULL`.
    ///
    /// ```mlir,bad
    /// func.func @main() {
    ///   %zero = arith.constant 0 : i32
    ///   mpi.init
    ///   %world = mpi.comm_world : !mpi.comm
    ///   %rank = mpi.comm_rank(%world) : i32
    ///   %is_first = arith.cmpi eq, %rank, %zero : i32
    ///   %undefined = arith.constant -32766 : i32
    ///   %color = arith.select %is_first, %zero, %undefined : i32
    ///   %part = mpi.comm_split(%world, %color, %rank) : !mpi.comm
    ///   mpi.barrier(%part)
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
    ///   %undefined = arith.constant -32766 : i32
    ///   %color = arith.select %is_first, %zero, %undefined : i32
    ///   %part = mpi.comm_split(%world, %color, %rank) : !mpi.comm
    ///   scf.if %is_first {
    ///     mpi.barrier(%part)
    ///   }
    ///   mpi.finalize
    ///   return
    /// }
    /// ```
    pub static NULL_COMMUNICATOR = Warning "mpi-null-communicator";
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Peer {
    /// Another rank, by its number in the world.
    Rank(usize),
    Itself,
    /// `MPI_ANY_SOURCE`
    Anyone,
    /// `MPI_PROC_NULL`
    Nobody,
    Unknown,
}

impl Rank<'_> {
    /// `None` if it is unknown or null.
    pub(super) fn comm(&mut self, site: Site<'_>) -> Option<CommId> {
        let Value::Comm(comm) = site.value("comm").unwrap_or(&Value::Comm(Some(0))) else { return None };
        if comm.is_none() && self.is_certain(site) {
            let message = format!("{} passes `MPI_COMM_NULL` here, since its colour was `MPI_UNDEFINED`", self.who());
            self.report(&NULL_COMMUNICATOR, &site.instruction.op, message);
            self.end_trace(End::Unknown);
        }
        *comm
    }

    pub(super) fn size_of(&self, comm: CommId) -> Option<i64> {
        self.world.size?;
        Some(self.world.network.borrow().communicators.members[comm].len() as i64)
    }

    pub(super) fn rank_in(&self, comm: CommId) -> Option<i64> {
        self.world.size?;
        let network = self.world.network.borrow();
        Some(network.communicators.members[comm].iter().position(|rank| *rank == self.number)? as i64)
    }

    pub(super) fn peer(&mut self, site: Site<'_>, comm: Option<CommId>) -> Peer {
        let (is_send, abi) = (site.call.kind.is_send(), self.world.abi);
        let rank = match site.value(if is_send { "dest" } else { "source" }) {
            Some(Value::Int(rank)) => *rank,
            Some(Value::OwnRank) => return Peer::Itself,
            _ => return Peer::Unknown,
        };
        self.outcome.uses_sentinels |= rank < 0;
        match rank {
            // A fragment is executed for one library only, so there any negative number may be the null process.
            ..0 if rank == abi.proc_null || !self.world.entry.is_whole_program => Peer::Nobody,
            _ if rank == abi.any_source && !is_send => Peer::Anyone,
            _ => self
                .member(site, comm, rank)
                .map_or(Peer::Unknown, |it| if it == self.number { Peer::Itself } else { Peer::Rank(it) }),
        }
    }

    pub(super) fn note_sentinels(&mut self, site: Site<'_>) -> Option<()> {
        let op = &site.instruction.op;
        let (name, problem) = unnamed_library::OPERANDS
            .iter()
            .find_map(|name| Some((name, unnamed_library::problem(site.call.kind, name, site.int(name)?)?)))?;
        if self.is_reached() && self.outcome.sentinels.iter().all(|(known, _)| known != op) {
            let role = if *name == "dest" { "destination" } else { name };
            let message = format!("{} passes a negative {role}: {problem}", self.who());
            self.outcome.sentinels.push((op.clone(), Finding::new(&UNNAMED_LIBRARY, op.name_range(), message)));
        }
        Some(())
    }

    /// The root's rank in the communicator, if it is known and valid.
    pub(super) fn root(&mut self, site: Site<'_>, comm: Option<CommId>) -> Option<i64> {
        site.int("root").filter(|root| self.member(site, comm, *root).is_some())
    }

    /// The world rank of a communicator's member.
    fn member(&mut self, site: Site<'_>, comm: Option<CommId>, rank: i64) -> Option<usize> {
        let size = self.size_of(comm?)?;
        if (0..size).contains(&rank) {
            return Some(self.world.network.borrow().communicators.members[comm?][rank as usize]);
        }
        self.end_trace(End::Unknown);
        if self.is_certain(site) || site.call.has_constant_peer && rank > 0 {
            let kind = site.call.kind;
            let role = if kind.is_send() {
                "sends to"
            } else if kind.is_receive() {
                "receives from"
            } else {
                "names as root"
            };
            let whose = if comm == Some(0) { "" } else { " of this communicator" };
            let reason = match rank {
                ..0 => invalid_rank::negative(kind, rank, self.world.entry.abis)
                    .unwrap_or_else(|| "only some libraries give that a meaning".into()),
                _ => format!("the last rank{whose} is {}", size - 1),
            };
            self.outcome.better_size = usize::try_from(rank).ok().map(|rank| rank + 1);
            self.report(
                &RANK_OUT_OF_RANGE,
                &site.instruction.op,
                format!("{} {role} rank {rank}, but {reason}", self.who()),
            );
        }
        None
    }

    /// The inner `None` is the wildcard.
    pub(super) fn tag(&mut self, site: Site<'_>) -> Option<Option<i64>> {
        let tag = site.int("tag")?;
        if tag >= 0 {
            return Some(Some(tag));
        }
        self.outcome.uses_sentinels = true;
        if tag == self.world.abi.any_tag && site.call.kind.is_receive() {
            return Some(None);
        }
        // A fragment is executed for one library only, and this may be another's wildcard.
        let may_be_wildcard = !self.world.entry.is_whole_program
            && site.call.kind.is_receive()
            && self.world.entry.abis.iter().any(|abi| abi.any_tag == tag);
        if self.is_certain(site) && !may_be_wildcard {
            self.report(&INVALID_TAG, &site.instruction.op, format!("{} passes {tag} as a tag", self.who()));
        }
        None
    }
}
