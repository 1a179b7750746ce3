//! The last MPI calls of each rank, which tell the story of a hang.

use std::collections::VecDeque;

use itertools::Itertools;
use mpi::protocol::timeline::recorded::{self, Link};
use rules::preview::{EventKind, Timeline};
use serde::{Deserialize, Serialize};
use syntax::TextRange;

use crate::{Fault, Place};

const KEPT_CALLS: usize = 1000;

/// More groups of ranks than this get no note of their own.
const MAX_NOTES: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) place: Option<Place>,
    pub(super) label: String,
    pub(super) role: Role,
}

/// Calls that belong together have equal keys.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Role {
    Send(u64),
    Receive(Vec<u64>),
    Wait(Vec<u64>),
    Collective(u64),
    Other,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct History {
    calls: VecDeque<Call>,
    has_forgotten: bool,
    /// What the last call waits for, as in "rank 1 waits *to send to rank 0*".
    pub(super) awaited: String,
}

impl History {
    pub(super) fn add(&mut self, label: String, role: Role) {
        if self.calls.len() == KEPT_CALLS {
            self.has_forgotten = self.calls.pop_front().is_some();
        }
        self.calls.push_back(Call { place: crate::place(), label, role });
    }

    /// A message has arrived in the last call.
    pub(super) fn receive(&mut self, key: u64) {
        if let Some(Call { role: Role::Receive(keys) | Role::Wait(keys), .. }) = self.calls.back_mut() {
            keys.push(key);
        }
    }
}

/// Of a run in which every rank waits for ever.
#[derive(Serialize, Deserialize)]
pub struct Recording(pub(super) Vec<History>);

impl Recording {
    /// A rank that only waits for the others to finish is the least to blame.
    pub(super) fn faults(&self) -> Vec<Fault> {
        let last = |history: &History| history.calls.back().map(|call| (call.label == "finalize", call.place));
        let groups = (0..self.0.len()).into_group_map_by(|rank| (last(&self.0[*rank]), &self.0[*rank].awaited));
        let order = |ranks: &Vec<usize>| (last(&self.0[ranks[0]]).is_some_and(|(is_done, _)| is_done), ranks[0]);
        let describe = |ranks: Vec<usize>| {
            let (history, place) = (&self.0[ranks[0]], last(&self.0[ranks[0]]).and_then(|(_, place)| place));
            let who = match &ranks[..] {
                [rank] => format!("rank {rank} waits"),
                [first @ .., last] if first.len() < 8 => format!("ranks {} and {last} wait", first.iter().join(", ")),
                _ => format!("{} ranks from rank {} on wait", ranks.len(), ranks[0]),
            };
            Fault { place, message: format!("{who} {}", history.awaited) }
        };
        let mut faults = groups.into_values().sorted_by_key(order).map(describe).collect_vec();
        if faults.len() > MAX_NOTES {
            let left_out = faults.drain(MAX_NOTES..).count();
            faults.push(Fault { place: None, message: format!("ranks wait in {left_out} more ways") });
        }
        faults[0].message.insert_str(0, "the run hangs: ");
        faults
    }

    /// `range_of` finds the name of an op.
    pub fn timeline(&self, range_of: impl Fn(Place) -> TextRange) -> Timeline {
        let convert = |call: &Call| {
            let (kind, link) = match &call.role {
                Role::Send(key) => (EventKind::Send, Link::Sends(*key)),
                Role::Receive(keys) => (EventKind::Recv, Link::Receives(keys.clone())),
                Role::Wait(keys) => (EventKind::Other, Link::Receives(keys.clone())),
                Role::Collective(key) => (EventKind::Collective, Link::Meets(*key)),
                Role::Other => (EventKind::Other, Link::None),
            };
            recorded::Call {
                kind,
                label: call.label.clone(),
                range: call.place.map(&range_of).unwrap_or_default(),
                link,
            }
        };
        let ranks = self.0.iter().map(|history| history.calls.iter().map(convert).collect()).collect_vec();
        let summary = format!("The run with {} hangs", ir::count(ranks.len(), "rank"));
        let mut timeline = recorded::timeline(&ranks, summary, self.0.iter().all(|history| !history.has_forgotten));
        timeline.notes.splice(..0, self.faults().into_iter().map(|fault| fault.message));
        timeline
    }
}
