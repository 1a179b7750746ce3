//! Whether ranks that all wait can go on. Time alone decides nothing: a message that has a receiver arrives, however late.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A send or a receive that is not complete. Peers are ranks of the world, and `None` is a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Transfer {
    pub(super) is_send: bool,
    pub(super) communicator: u64,
    pub(super) peer: Option<u32>,
    pub(super) tag: Option<i32>,
}

/// A collective, which is the same on all who take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Meeting {
    pub(super) key: u64,
    pub(super) members: usize,
}

/// What a rank says of itself while it waits.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Stall {
    /// Whether it was in this very call when it last spoke.
    pub(super) is_unchanged: bool,
    pub(super) transfers: Vec<Transfer>,
    pub(super) meeting: Option<Meeting>,
}

pub(super) fn is_hopeless(ranks: &[Stall]) -> bool {
    let can_deliver = |sender: u32, send: &Transfer| {
        let takes = |receive: &Transfer| {
            !receive.is_send
                && receive.communicator == send.communicator
                && receive.peer.is_none_or(|peer| peer == sender)
                && receive.tag.is_none_or(|tag| Some(tag) == send.tag)
        };
        send.is_send
            && send.peer.and_then(|peer| ranks.get(peer as usize)).is_some_and(|it| it.transfers.iter().any(takes))
    };
    let arrivals = ranks.iter().filter_map(|rank| rank.meeting).counts();
    ranks.iter().all(|rank| rank.is_unchanged)
        && arrivals.iter().all(|(meeting, arrived)| *arrived < meeting.members)
        && !(0..).zip(ranks).any(|(sender, rank)| rank.transfers.iter().any(|send| can_deliver(sender, send)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waiting(is_send: bool, communicator: u64, peer: Option<u32>, tag: Option<i32>) -> Stall {
        Stall { is_unchanged: true, transfers: vec![Transfer { is_send, communicator, peer, tag }], meeting: None }
    }

    #[test]
    fn a_send_with_a_receiver_is_no_hang() {
        let receivers =
            [(0, Some(0), Some(7)), (0, None, None), (1, None, None), (0, Some(1), None), (0, None, Some(8))];
        let verdicts = receivers
            .map(|(on, from, tag)| is_hopeless(&[waiting(true, 0, Some(1), Some(7)), waiting(false, on, from, tag)]));
        assert_eq!(verdicts, [false, false, true, true, true]);
    }

    #[test]
    fn neither_is_a_full_collective_or_a_rank_that_has_moved() {
        let at =
            |key, is_unchanged| Stall { is_unchanged, meeting: Some(Meeting { key, members: 2 }), ..Stall::default() };
        let runs = [[at(1, true), at(1, true)], [at(1, true), at(2, false)], [at(1, true), at(2, true)]];
        assert_eq!(runs.map(|ranks| is_hopeless(&ranks)), [false, false, true]);
    }
}
