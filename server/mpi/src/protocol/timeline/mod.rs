//! The ranks' calls side by side, as data for a picture and as text.

mod layout;
pub mod recorded;
#[cfg(test)]
mod tests;
mod text;

use ir::Op;
use itertools::Itertools;
use rules::preview::{EventKind, Timeline, TimelineEvent};
use rules::settings::Settings;
use rustc_hash::FxHashMap;

use self::layout::Layout;
pub use self::text::text;
use super::matching::{EventId, event, stuck};
use super::run::Run;
use super::trace::{Cause, End, Event, What};
use super::with_ranks;

const MAX_RANKS: usize = 32;

/// The timeline of the program around an op or in a piece. The error says why there is none.
pub fn of(op: &Op, settings: &Settings) -> Result<Timeline, &'static str> {
    let run = super::run_around(op, settings).ok_or(
        "a timeline needs a whole program that is not too large: a `@main` that calls `mpi.init` and `mpi.finalize`",
    )?;
    let ranks = run.traces.len().min(MAX_RANKS);
    let steps = steps(&run, ranks);
    let step_of: FxHashMap<_, _> =
        steps.iter().enumerate().flat_map(|(step, events)| events.iter().map(move |(id, _)| (*id, step))).collect();
    let layout = Layout::of(&likenesses(&steps));
    let events = shown_events(&layout, &steps);
    let index_of = |row, rank| events.binary_search_by_key(&(row, rank), |event| (event.row, event.rank)).ok();

    let (waits, mut messages, mut unawaited) = (waits(&run), Vec::new(), 0);
    for (send, receive) in &run.matching.messages {
        let Some(sent) = step_of.get(send).filter(|_| receive.rank < ranks) else { continue };
        // An `irecv` may be posted long before the send. The message then arrives at its `wait`.
        let arrivals = std::iter::once(receive).chain(waits.get(receive));
        match arrivals.filter_map(|arrival| step_of.get(arrival)).find(|arrived| *arrived >= sent) {
            Some(arrived) => messages.extend(
                (layout.rows_between(*sent, *arrived))
                    .and_then(|(from, to)| index_of(from, send.rank).zip(index_of(to, receive.rank))),
            ),
            None => unawaited += 1,
        }
    }
    let messages = messages.into_iter().sorted().dedup().collect();

    let omissions = omissions(&run, ranks, &layout);
    let is_complete = omissions.is_empty();
    let remark = if is_complete { "" } else { " (cut short)" };
    let summary = format!("W{}: {}{remark}", &with_ranks(run.traces.len())[1..], verdict(&run));
    let mut notes = run.findings.iter().map(|finding| finding.message.clone()).chain(omissions).collect_vec();
    let assumes = run.assumed.iter().map(|op| format!("`{}`", op.name())).unique().join(" and ");
    notes.extend(
        (!assumes.is_empty()).then(|| format!("this is one of the ways through {assumes}, which the data decides")),
    );
    notes.extend((unawaited > 0).then(|| "a message has no arrow if its `irecv` never reaches a `wait`".into()));
    Ok(Timeline { ranks, summary, events, messages, folds: layout.folds, gaps: layout.gaps, notes, is_complete })
}

/// The events of one time step, by rank. Their rows are not settled yet.
type Step = Vec<(EventId, TimelineEvent)>;

fn shown_events(layout: &Layout, steps: &[Step]) -> Vec<TimelineEvent> {
    let in_row =
        |(row, step): (usize, &usize)| steps[*step].iter().map(move |it| TimelineEvent { row, ..it.1.clone() });
    layout.shown_steps.iter().enumerate().flat_map(in_row).collect()
}

fn steps(run: &Run, ranks: usize) -> Vec<Step> {
    let (times, is_stuck) = (&run.matching.rows, stuck::ranks(run));
    let end = times.iter().flatten().copied().max().unwrap_or(0);
    let timed = |id: EventId| {
        let is_blocked = run.matching.blocked(&run.traces, id.rank) == Some(id);
        let ((kind, label), range) = (describe(run, id), event(&run.traces, id).op.name_range());
        let is_stuck = is_blocked && is_stuck[id.rank];
        // What cannot finish is still waiting when all else is over.
        let time = if is_blocked { end } else { times[id.rank][id.index] };
        (time, (id, TimelineEvent { rank: id.rank, row: 0, kind, label, range, is_stuck }))
    };
    let begun = (0..ranks).flat_map(|rank| (0..times[rank].len()).map(move |index| EventId { rank, index }));
    let mut steps = vec![Step::new(); end + 1];
    begun.map(timed).for_each(|(time, event)| steps[time].push(event));
    steps.retain(|step| !step.is_empty());
    steps
}

/// A number for each step, which is the same where the same ranks do the same at the same ops.
fn likenesses(steps: &[Step]) -> Vec<usize> {
    let (mut numbers, mut all) = (FxHashMap::default(), Vec::new());
    for step in steps {
        let look = step.iter().map(|(_, it)| (it.rank, it.range, it.label.as_str(), it.is_stuck)).collect_vec();
        let next = numbers.len();
        all.push(*numbers.entry(look).or_insert(next));
    }
    all
}

/// The wait for each message that has one.
fn waits(run: &Run) -> FxHashMap<EventId, EventId> {
    let mut waits = FxHashMap::default();
    for (rank, trace) in run.traces.iter().enumerate() {
        for (index, event) in trace.events.iter().enumerate() {
            let What::Wait(messages) = &event.what else { continue };
            for message in messages {
                waits.entry(EventId { rank, index: *message }).or_insert(EventId { rank, index });
            }
        }
    }
    waits
}

/// All that keeps the picture from being the whole run.
fn omissions(run: &Run, ranks: usize, layout: &Layout) -> Vec<String> {
    let mut notes =
        layout.gaps.iter().map(|gap| format!("{} steps in the middle are left out", gap.steps)).collect_vec();
    notes.extend((ranks < run.traces.len()).then(|| format!("only the first {ranks} ranks are shown")));
    for (end, cause) in [
        (End::Unknown, "a branch, call or value that is unknown"),
        (End::OutOfBudget, "where the run gets too long to follow"),
    ] {
        // A rank that is blocked does not get as far as that.
        let is_cut = |rank: &usize| run.traces[*rank].end == end && run.matching.blocked(&run.traces, *rank).is_none();
        let cut = (0..run.traces.len()).filter(is_cut).collect_vec();
        let who = match cut[..] {
            [] => continue,
            [rank] => format!("rank {rank} is"),
            _ if cut.len() == run.traces.len() => "all ranks are".into(),
            _ => format!("ranks {} are", cut.iter().join(", ")),
        };
        notes.push(format!("{who} followed only up to {cause}"));
    }
    let calls_out = run.traces.iter().flat_map(|trace| &trace.cut).any(|cut| cut.cause == Cause::External);
    notes.extend(calls_out.then(|| "any calls that functions without a body make are left out".into()));
    notes
}

fn verdict(run: &Run) -> String {
    match run.faults() {
        found if !found.is_empty() => found,
        _ if run.aborts() => "the program aborts".into(),
        _ if run.ends_with(End::OutOfBudget) => "no fault in the first steps; the rest is too long to follow".into(),
        _ if run.is_inconclusive() || run.cut.is_some() => {
            "no fault up to a branch, call or value that is unknown".into()
        }
        _ => "every rank finishes".into(),
    }
}

fn describe(run: &Run, id: EventId) -> (EventKind, String) {
    let Event { op, what } = event(&run.traces, id);
    let name = &op.name()["mpi.".len()..];
    let among = |comm: usize| match &run.communicators.members[comm][..] {
        _ if comm == 0 => String::new(),
        members if members.len() <= 8 => format!(" in {{{}}}", members.iter().join(",")),
        members => format!(" in a group of {}", members.len()),
    };
    match what {
        What::Message(message) => {
            let (kind, direction) = if message.is_send { (EventKind::Send, "to") } else { (EventKind::Recv, "from") };
            let peer = message.peer.map_or("any".into(), |peer| peer.to_string());
            let tag = message.tag.map_or("any tag".into(), |tag| format!("tag {tag}"));
            (kind, format!("{name} {direction} {peer}, {tag}{}", among(message.comm)))
        }
        What::Collective(collective) => {
            let reduction = collective.reduction.as_ref().map(|reduction| format!(" {reduction}")).unwrap_or_default();
            let root = collective.root.map(|root| format!(", root {root}")).unwrap_or_default();
            (EventKind::Collective, format!("{name}{reduction}{root}{}", among(collective.comm)))
        }
        What::Wait(_) | What::Milestone => (EventKind::Other, name.into()),
    }
}
