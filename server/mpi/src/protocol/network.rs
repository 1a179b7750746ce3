//! What the ranks of one run share, and the order in which they get to run.
//!
//! Each rank is a coroutine that runs until it has to wait for another. When none can go on, all are released: they run
//! to their ends without data from each other, for the mistakes that are certain within one rank.

use std::cell::RefCell;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use itertools::Itertools;
use program::Budget;
use rustc_hash::FxHashMap;

use super::assumptions::{Assumptions, Scenario};
use super::data::hash;
use super::data::term::{Leaf, Origin};
use super::data::transfer::{self, Parcel};
use super::matching::{EventId, Matching, Sends, event};
use super::trace::{Communicators, Event, Trace};
use crate::element::Class;

/// Later reductions of floats give unknown values, which lets a solver that converges slowly leave its loop.
const MAX_COMPUTED_COLLECTIVES: usize = 256;

pub struct Network {
    pub traces: Vec<Trace>,
    pub communicators: Communicators,
    pub matching: Matching,
    pub assumptions: Assumptions,
    pub is_released: bool,
    /// How often a rank has got further.
    pub moves: usize,
    /// The ranks that test a request, and let the others do all they can before they look again.
    pub polling: Vec<usize>,
    /// What each send and each member of a collective hands over.
    given: FxHashMap<EventId, Parcel>,
    /// What each member of a collective gets.
    results: FxHashMap<EventId, Parcel>,
    finished_collectives: usize,
}

impl Network {
    pub fn new(size: usize, scenario: Scenario) -> Self {
        Self {
            traces: (0..size).map(|_| Trace::default()).collect(),
            communicators: Communicators::new(size),
            matching: Matching::new(size),
            assumptions: Assumptions::new(scenario, size),
            is_released: false,
            moves: 0,
            polling: Vec::new(),
            given: FxHashMap::default(),
            results: FxHashMap::default(),
            finished_collectives: 0,
        }
    }

    /// Gives the event's index.
    pub fn record(&mut self, rank: usize, event: Event, parcel: Option<Parcel>, budget: &Budget<'_>) -> usize {
        let index = self.traces[rank].events.len();
        self.traces[rank].events.push(event);
        self.given.extend(parcel.filter(|_| !self.is_released).map(|parcel| (EventId { rank, index }, parcel)));
        self.advance(rank, budget);
        index
    }

    pub fn is_waiting(&self, rank: usize) -> bool {
        self.matching.blocked(&self.traces, rank).is_some()
    }

    /// The send that a receive has met, and its data.
    pub fn take_message(&mut self, receive: EventId) -> Option<(EventId, Option<Parcel>)> {
        let send = *self.matching.partners.get(&receive)?;
        Some((send, self.given.remove(&send)))
    }

    pub fn take_result(&mut self, member: EventId) -> Option<Parcel> {
        self.results.remove(&member)
    }

    fn advance(&mut self, rank: usize, budget: &Budget<'_>) {
        let has_moved = !self.is_released
            && self.matching.advance(&self.traces, &self.communicators, Sends::Synchronous, budget, rank);
        self.moves += usize::from(has_moved);
        while let Some(members) = self.matching.collectives.get(self.finished_collectives).cloned() {
            self.finished_collectives += 1;
            self.finish_collective(&members);
        }
    }

    fn finish_collective(&mut self, members: &[EventId]) -> Option<()> {
        let collective = event(&self.traces, members[0]).collective()?;
        let by_rank = |rank: &usize| Some(members[members.binary_search_by_key(rank, |id| id.rank).ok()?]);
        let members: Vec<_> = self.communicators.members[collective.comm].iter().map(by_rank).collect::<Option<_>>()?;
        if collective.split.is_some() {
            let choice = |id: &EventId| Some((id.rank, event(&self.traces, *id).collective()?.split?));
            self.communicators.split(members.iter().map(choice).collect::<Option<_>>()?);
            return Some(());
        }
        let parcels = members.iter().filter_map(|id| self.given.remove(id)).collect_vec();
        let wishes = members.iter().filter_map(|id| event(&self.traces, *id).collective());
        (parcels.len() == members.len() && wishes.map(|it| (it.root, &it.reduction)).all_equal()).then_some(())?;
        if collective.reduction.is_some() {
            let floats = parcels.iter().filter(|it| it.element.is_some_and(|element| element.class == Class::Float));
            floats.flat_map(Parcel::listed).for_each(|value| self.assumptions.note_reduced(value));
        }
        let name = Leaf { id: hash(("collective", self.finished_collectives)), origin: Origin::Shared, owner: 0 };
        let all = transfer::combine(collective, &parcels, name, self.finished_collectives <= MAX_COMPUTED_COLLECTIVES)?;
        for (member, id) in members.iter().enumerate() {
            self.results.insert(*id, transfer::share(collective.kind, &all, member, members.len(), id.rank));
        }
        Some(())
    }
}

/// Lets the other ranks run.
pub async fn pause() {
    let mut has_paused = false;
    std::future::poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending })
        .await
}

/// Runs all ranks to their ends, and gives their results.
pub fn run<F: Future>(
    network: &RefCell<Network>,
    ranks: impl Iterator<Item = F>,
    budget: &Budget<'_>,
) -> Vec<F::Output> {
    let mut running: Vec<(usize, Pin<Box<F>>)> = ranks.map(Box::pin).enumerate().collect();
    if network.borrow().assumptions.scenario.is_reversed {
        running.reverse();
    }
    let mut results = Vec::new();
    while !running.is_empty() {
        let (moves, mut has_run) = (network.borrow().moves, false);
        budget.spend(running.len() / 8);
        running.retain_mut(|(number, rank)| {
            let may_run = {
                let mut network = network.borrow_mut();
                network.advance(*number, budget);
                network.is_released || !network.is_waiting(*number) && !network.polling.contains(number)
            };
            has_run |= may_run;
            match may_run.then(|| rank.as_mut().poll(&mut Context::from_waker(Waker::noop()))) {
                Some(Poll::Ready(result)) => results.push((*number, result)),
                _ => return true,
            }
            false
        });
        let mut network = network.borrow_mut();
        if !has_run && network.moves == moves {
            network.is_released = std::mem::take(&mut network.polling).is_empty();
        }
    }
    results.into_iter().sorted_by_key(|(number, _)| *number).map(|(_, result)| result).collect()
}
