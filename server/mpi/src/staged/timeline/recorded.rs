//! The timeline of a real run, from the last calls that each rank has made.

use itertools::Itertools;
use rules::preview::{EventKind, Timeline, TimelineEvent};
use rustc_hash::FxHashMap;
use syntax::TextRange;

use super::layout::Layout;
use super::{MAX_RANKS, Step, likenesses, shown_events};
use crate::protocol::matching::EventId;

/// Calls that belong together have equal keys.
pub enum Link {
    None,
    Sends(u64),
    Receives(Vec<u64>),
    Meets(u64),
}

pub struct Call {
    pub kind: EventKind,
    pub label: String,
    pub range: TextRange,
    pub link: Link,
}

/// The last call of each rank never returned. `is_complete` says whether the first are the program's first.
pub fn timeline(ranks: &[Vec<Call>], summary: String, is_complete: bool) -> Timeline {
    let shown = &ranks[..ranks.len().min(MAX_RANKS)];
    let times = times(shown);
    let mut steps = vec![Step::new(); times.iter().flatten().max().map_or(0, |last| last + 1)];
    for (id, call) in all_calls(shown) {
        let (Call { kind, label, range, .. }, is_stuck) = (call, id.index + 1 == shown[id.rank].len());
        let event = TimelineEvent { rank: id.rank, row: 0, kind: *kind, label: label.clone(), range: *range, is_stuck };
        steps[times[id.rank][id.index]].push((id, event));
    }
    let layout = Layout::of(&likenesses(&steps));
    let (events, sends) = (shown_events(&layout, &steps), sends(shown));
    let index_of = |row, rank| events.binary_search_by_key(&(row, rank), |event| (event.row, event.rank)).ok();
    let arrow = |(arrival, key): (EventId, &u64)| {
        let (send, time) = (*sends.get(key)?, |id: EventId| times[id.rank][id.index]);
        let (from, to) = layout.rows_between(time(send), time(arrival)).filter(|(from, to)| from <= to)?;
        index_of(from, send.rank).zip(index_of(to, arrival.rank))
    };
    let arrivals = all_calls(shown).flat_map(|(id, call)| received(call).iter().map(move |key| (id, key)));
    let messages = arrivals.filter_map(arrow).sorted().dedup().collect();

    let mut notes =
        layout.gaps.iter().map(|gap| format!("{} steps in the middle are left out", gap.steps)).collect_vec();
    notes.extend((!is_complete).then(|| "the first calls of the run are left out".into()));
    notes.extend((shown.len() < ranks.len()).then(|| format!("only the first {MAX_RANKS} ranks are shown")));
    let is_complete = notes.is_empty();
    Timeline {
        ranks: shown.len(),
        summary,
        events,
        messages,
        folds: layout.folds,
        gaps: layout.gaps,
        notes,
        is_complete,
    }
}

fn all_calls(ranks: &[Vec<Call>]) -> impl Iterator<Item = (EventId, &Call)> {
    let of_rank =
        |rank: usize| ranks[rank].iter().enumerate().map(move |(index, call)| (EventId { rank, index }, call));
    (0..ranks.len()).flat_map(of_rank)
}

fn received(call: &Call) -> &[u64] {
    if let Link::Receives(keys) = &call.link { keys } else { &[] }
}

fn sends(ranks: &[Vec<Call>]) -> FxHashMap<u64, EventId> {
    all_calls(ranks)
        .filter_map(|(id, call)| if let Link::Sends(key) = call.link { Some((key, id)) } else { None })
        .collect()
}

/// In each step, every rank makes its next call if the calls that it depends on have been made. The last calls come last.
fn times(ranks: &[Vec<Call>]) -> Vec<Vec<usize>> {
    let meetings =
        all_calls(ranks).filter_map(|(id, call)| if let Link::Meets(key) = call.link { Some((key, id)) } else { None });
    let (sends, meetings) = (sends(ranks), meetings.into_group_map());
    let mut times = vec![Vec::new(); ranks.len()];
    for step in 0.. {
        let waiting = (0..ranks.len()).filter(|rank| times[*rank].len() + 1 < ranks[*rank].len()).collect_vec();
        if waiting.is_empty() {
            times.iter_mut().zip(ranks).filter(|(_, calls)| !calls.is_empty()).for_each(|(times, _)| times.push(step));
            break;
        }
        let is_reached = |id: &EventId| times[id.rank].len() >= id.index;
        let is_ready = |rank: &usize| match &ranks[*rank][times[*rank].len()].link {
            Link::Receives(keys) => keys.iter().filter_map(|key| sends.get(key)).all(is_reached),
            Link::Meets(key) => meetings[key].iter().all(is_reached),
            Link::Sends(_) | Link::None => true,
        };
        let ready = waiting.iter().copied().filter(is_ready).collect_vec();
        // Messages with one tag may be awaited in another order than they were matched in.
        (if ready.is_empty() { waiting } else { ready }).into_iter().for_each(|rank| times[rank].push(step));
    }
    times
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receive_comes_no_earlier_than_its_send_and_the_stuck_calls_last() {
        let call =
            |label: &str, link| Call { kind: EventKind::Other, label: label.into(), range: TextRange::default(), link };
        let first = vec![
            call("a", Link::None),
            call("b", Link::None),
            call("send", Link::Sends(1)),
            call("meet", Link::Meets(2)),
            call("x", Link::None),
        ];
        let second =
            vec![call("recv", Link::Receives(vec![1, 9])), call("meet", Link::Meets(2)), call("y", Link::None)];
        let timeline = timeline(&[first, second], String::new(), true);
        let shown =
            timeline.events.iter().map(|it| format!("{}{}{}", it.row, it.label, if it.is_stuck { "!" } else { "" }));
        assert_eq!(shown.format(" ").to_string(), "0a 1b 2send 2recv 3meet 3meet 4x! 4y!");
        assert_eq!(timeline.messages, [(2, 3)]);
    }
}
