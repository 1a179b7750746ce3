//! What one rank does that other ranks can notice.

use std::rc::Rc;

use ir::Op;
use itertools::Itertools;

use crate::CallKind;
use crate::abi::UNDEFINED;
use crate::element::Datatype;

/// An index into [`Communicators::members`]. The world is 0.
pub type CommId = usize;

#[derive(Default)]
pub struct Trace {
    pub events: Vec<Event>,
    pub end: End,
    /// The first op past which the events may not be all that the rank does.
    pub cut: Option<Cut>,
    /// From this event on, code that we cannot see may have used `MPI_COMM_WORLD`.
    pub unseen_from: Option<usize>,
}

#[derive(Clone)]
pub struct Cut {
    pub op: Op,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// An op that is unknown or broken, or whose regions run in an unknown way.
    Unreadable,
    /// A call of a function without a body.
    External,
    /// A branch or loop on an unknown value.
    Control,
    /// An unknown peer, tag, communicator or request.
    Argument,
    Polling,
    Budget,
    /// The ranks were taken to decide alike.
    Agreement,
    /// Not all arms of a branch were tried.
    Untried,
    /// An arm of a branch may be taken only in a later round than was tried.
    Rounds,
    /// The members of a collective may name different roots.
    Root,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum End {
    Finished,
    /// What the rank does next depends on something unknown.
    #[default]
    Unknown,
    OutOfBudget,
    /// It ends the process, and so the whole job.
    Aborted,
}

pub struct Event {
    pub op: Op,
    pub what: What,
}

pub enum What {
    Message(Message),
    /// Waits for earlier messages of the same trace.
    Wait(Vec<usize>),
    Collective(Collective),
    /// `init` or `finalize`.
    Milestone,
}

pub struct Message {
    pub is_send: bool,
    pub is_blocking: bool,
    pub comm: CommId,
    /// A rank of the world. `None` is the wildcard, as for the tag.
    pub peer: Option<usize>,
    pub tag: Option<i64>,
    pub payload: Payload,
}

/// `None` is unknown.
#[derive(Clone, Default)]
pub struct Payload {
    pub datatype: Option<Rc<Datatype>>,
    pub count: Option<i64>,
}

pub struct Collective {
    pub kind: CallKind,
    pub comm: CommId,
    pub root: Option<i64>,
    /// Equal among members that name the same root, known or not, or that have none to name.
    pub root_identity: Option<u64>,
    pub reduction: Option<String>,
    /// What all ranks must agree on: the whole buffer, or one rank's block.
    pub payload: Payload,
    /// The colour and the key of a split.
    pub split: Option<(i64, i64)>,
}

/// The communicators of one run, as far as its splits have been matched.
pub struct Communicators {
    /// The world ranks in each communicator, in the order of their ranks there.
    pub members: Vec<Vec<usize>>,
    /// For each rank, what each of its splits gives. `None` is `MPI_COMM_NULL`.
    pub splits: Vec<Vec<Option<CommId>>>,
}

impl Communicators {
    pub fn new(size: usize) -> Self {
        Self { members: vec![(0..size).collect()], splits: vec![Vec::new(); size] }
    }

    /// `choices` are the members of the old communicator in their order, each with its colour and its key.
    pub fn split(&mut self, choices: Vec<(usize, (i64, i64))>) {
        for (color, group) in &choices.into_iter().sorted_by_key(|(_, choice)| *choice).chunk_by(|(_, it)| it.0) {
            let ranks = group.map(|(rank, _)| rank).collect_vec();
            ranks.iter().for_each(|rank| self.splits[*rank].push((color != UNDEFINED).then_some(self.members.len())));
            self.members.push(ranks);
        }
    }
}

impl Event {
    pub fn comm(&self) -> Option<CommId> {
        self.message().map(|message| message.comm).or_else(|| Some(self.collective()?.comm))
    }

    pub fn message(&self) -> Option<&Message> {
        if let What::Message(message) = &self.what { Some(message) } else { None }
    }

    pub fn collective(&self) -> Option<&Collective> {
        if let What::Collective(collective) = &self.what { Some(collective) } else { None }
    }
}
