//! Plays the ranks' traces against each other. Every send waits for its receive and every collective for all its
//! members, as MPI allows any library to do. Messages match in order for each communicator, source and tag.

pub mod agreement;
pub mod stuck;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::trace::{CommId, Communicators, Event, Message, Trace, What};
use program::Budget;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventId {
    pub rank: usize,
    pub index: usize,
}

/// How far the ranks have got.
#[derive(Default)]
pub struct Matching {
    /// For each rank, the number of events that it has completed.
    pub completed: Vec<usize>,
    /// For each rank, the time step of each event that it has begun.
    pub rows: Vec<Vec<usize>>,
    /// The other side of each matched send and receive.
    pub partners: FxHashMap<EventId, EventId>,
    /// Each send with its receive, in the order of matching.
    pub messages: Vec<(EventId, EventId)>,
    /// The members of each collective that all have reached.
    pub collectives: Vec<Vec<EventId>>,
    /// The ranks that wait in a collective of each communicator.
    pub arrivals: FxHashMap<CommId, Vec<EventId>>,
    /// For each rank, the unmatched receives of its own and the unmatched sends to it, oldest first.
    pending: Vec<[Vec<EventId>; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sends {
    Synchronous,
    /// A send is complete at once, as a small one is in most libraries.
    Buffered,
}

struct Matcher<'a> {
    traces: &'a [Trace],
    members: &'a [Vec<usize>],
    sends: Sends,
    budget: &'a Budget<'a>,
    state: &'a mut Matching,
}

pub fn event(traces: &[Trace], id: EventId) -> &Event {
    &traces[id.rank].events[id.index]
}

/// `None` if the budget runs out.
pub fn play(traces: &[Trace], communicators: &Communicators, sends: Sends, budget: &Budget<'_>) -> Option<Matching> {
    let mut state = Matching::new(traces.len());
    while (0..traces.len()).filter(|rank| state.advance(traces, communicators, sends, budget, *rank)).count() > 0 {}
    (budget.left() > 0).then_some(state)
}

impl Matcher<'_> {
    fn advance(&mut self, rank: usize) -> bool {
        let mut has_moved = false;
        while self.state.completed[rank] < self.traces[rank].events.len() && self.budget.spend(1) {
            let id = EventId { rank, index: self.state.completed[rank] };
            if self.state.rows[rank].len() == id.index {
                self.begin(id);
                has_moved = true;
            }
            if self.complete(id).is_none() {
                break;
            }
            self.state.completed[rank] += 1;
            has_moved = true;
        }
        has_moved
    }

    fn begin(&mut self, id: EventId) {
        let rows = &mut self.state.rows[id.rank];
        rows.push(rows.last().map_or(0, |row| row + 1));
        match &event(self.traces, id).what {
            What::Message(message) => self.post(id, message),
            What::Collective(collective) => self.arrive(id, collective.comm),
            What::Wait(_) | What::Milestone => {}
        }
    }

    fn post(&mut self, id: EventId, message: &Message) {
        let receiver = message.peer.filter(|_| message.is_send).unwrap_or(id.rank);
        let pair = |other: EventId| if message.is_send { (id, other) } else { (other, id) };
        let traces = self.traces;
        let fits = |other: &EventId| {
            let (send, receive) = pair(*other);
            let sides = event(traces, send).message().zip(event(traces, receive).message());
            sides.is_some_and(|(sent, wanted)| {
                sent.comm == wanted.comm
                    && wanted.peer.is_none_or(|peer| peer == send.rank)
                    && wanted.tag.is_none_or(|tag| Some(tag) == sent.tag)
            })
        };
        let others = &mut self.state.pending[receiver][usize::from(!message.is_send)];
        self.budget.spend(others.len() / 16);
        match others.iter().position(fits).map(|position| others.remove(position)) {
            Some(other) => {
                self.state.partners.extend([(id, other), (other, id)]);
                self.state.messages.push(pair(other));
            }
            None => self.state.pending[receiver][usize::from(message.is_send)].push(id),
        }
    }

    fn arrive(&mut self, id: EventId, comm: CommId) {
        let arrived = self.state.arrivals.entry(comm).or_default();
        arrived.push(id);
        let kind = |id: &EventId| event(self.traces, *id).collective().map(|collective| collective.kind);
        if arrived.len() < self.members[comm].len() || !arrived.iter().map(kind).all_equal() {
            return;
        }
        let members = std::mem::take(arrived).into_iter().sorted_by_key(|id| id.rank).collect_vec();
        let row = members.iter().map(|id| self.state.rows[id.rank][id.index]).max().unwrap_or_default();
        members.iter().for_each(|id| self.state.rows[id.rank][id.index] = row);
        self.state.collectives.push(members);
    }

    /// `None` while the event must wait.
    fn complete(&mut self, id: EventId) -> Option<()> {
        let awaited = match &event(self.traces, id).what {
            What::Message(message) if message.is_blocking => std::slice::from_ref(&id.index),
            What::Wait(messages) => messages,
            What::Collective(collective) => {
                return (!self.state.arrivals[&collective.comm].contains(&id)).then_some(());
            }
            _ => &[],
        };
        let mut row = self.state.rows[id.rank][id.index];
        self.budget.spend(awaited.len() / 16);
        for own in awaited.iter().map(|index| EventId { index: *index, ..id }) {
            if self.sends == Sends::Synchronous || !event(self.traces, own).message()?.is_send {
                let partner = self.state.partners.get(&own)?;
                row = row.max(self.state.rows[partner.rank][partner.index]);
            }
        }
        self.state.rows[id.rank][id.index] = row;
        Some(())
    }
}

impl Matching {
    pub fn new(size: usize) -> Self {
        let pending = vec![Default::default(); size];
        Self { completed: vec![0; size], rows: vec![Vec::new(); size], pending, ..Self::default() }
    }

    /// Plays a rank's events until it must wait. Gives whether anything happened.
    pub fn advance(
        &mut self,
        traces: &[Trace],
        communicators: &Communicators,
        sends: Sends,
        budget: &Budget<'_>,
        rank: usize,
    ) -> bool {
        Matcher { traces, members: &communicators.members, sends, budget, state: self }.advance(rank)
    }

    /// The event that a rank cannot complete.
    pub fn blocked(&self, traces: &[Trace], rank: usize) -> Option<EventId> {
        Some(EventId { rank, index: self.completed[rank] }).filter(|id| id.index < traces[rank].events.len())
    }

    /// Whether any data or synchronization went from one rank to another, or by message to itself.
    pub fn communicates(&self) -> bool {
        !self.messages.is_empty() || self.collectives.iter().any(|members| members.len() > 1)
    }
}
