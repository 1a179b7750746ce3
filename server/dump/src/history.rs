//! The passes that made, changed and removed an op.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use syntax::{TextRange, TextSize};

use crate::Dump;
use crate::comparison::{Comparison, Difference, Side, Use};
use crate::header::When;
use crate::piece::Node;
use crate::study::Sources;
use crate::timeline::{Place, Timeline};
use crate::version::Version;

pub struct History {
    /// The op's name.
    pub op: String,
    /// Whether the op has a location to go by. If not, it is followed by structure alone.
    pub has_location: bool,
    /// In the order in which they happened.
    pub events: Vec<Event>,
}

impl History {
    pub fn title(&self) -> String {
        format!("History of {}, by {}", self.op, if self.has_location { "location" } else { "structure" })
    }
}

pub struct Event {
    pub kind: EventKind,
    /// The index of the pass that did it. `None` if that pass was not dumped, or no pass is to blame.
    pub pass: Option<usize>,
    /// What happened, with the name of the pass and whether it is a guess.
    pub text: String,
    /// The op that the text speaks of, or the header of the pass that removed it.
    pub range: TextRange,
    /// Whether it rests on a match that is a guess.
    pub is_guess: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// The op is in the first dump of its function.
    First,
    /// An op that was removed when this one was made, and whose place it took.
    Source,
    Made,
    Changed,
    Removed,
    /// An op that took its place.
    Replacement,
    /// The op is in the last dump of its function.
    Last,
}

impl EventKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Source => "source",
            Self::Made => "made",
            Self::Changed => "changed",
            Self::Removed => "removed",
            Self::Replacement => "replacement",
            Self::Last => "last",
        }
    }
}

/// What became of an op in the next piece that could show it, or what it was in the previous one.
#[derive(Clone, Copy, Default)]
pub(crate) enum Link {
    #[default]
    Unknown,
    Same {
        place: Place,
        difference: Difference,
        is_guess: bool,
    },
    /// It is on only one side of the arrival of this piece.
    Absent {
        piece: usize,
    },
}

/// For each node of each piece.
pub(crate) struct Links {
    earlier: Vec<Vec<Link>>,
    later: Vec<Vec<Link>>,
    /// The earlier ops that each piece lacks.
    removed: Vec<Vec<Place>>,
}

/// The links of one piece's nodes to earlier ones, and the earlier ops that it lacks.
pub(crate) type PieceLinks = (Vec<Link>, Vec<Place>);

impl Links {
    pub fn of_piece(
        timeline: &Timeline,
        piece: usize,
        arrival: Option<&Comparison<'_>>,
        sources: &mut Sources,
    ) -> PieceLinks {
        let nodes = &timeline.pieces[piece].nodes;
        let (mut links, mut removed) = (vec![Link::Unknown; nodes.len()], Vec::new());
        let mut note = |comparison: &Comparison<'_>, links: &mut [Link]| {
            let [old, new] = [&comparison.old, &comparison.new].map(|side| &side.version.entries);
            for (entry, partner) in comparison.pairs().filter(|(entry, _)| old[*entry].place.piece < piece) {
                let (place, difference) = (old[entry].place, comparison.difference(entry, partner.entry));
                links[new[partner.entry].place.node] = Link::Same { place, difference, is_guess: partner.is_guess };
            }
            comparison.new.left.iter().for_each(|entry| links[new[*entry].place.node] = Link::Absent { piece });
            removed.extend(comparison.old.left.iter().map(|entry| old[*entry].place).filter(|it| it.piece < piece));
        };
        arrival.into_iter().for_each(|arrival| note(arrival, &mut links));
        // A pass that runs others may make a function and have it dumped before the module that holds it.
        for place in (1..nodes.len()).map(|node| Place { piece, node }) {
            let earlier = nodes[place.node].unit.and_then(|unit| timeline.last_before(unit, piece));
            if let (Some(earlier), Link::Absent { .. }) = (earlier, links[place.node]) {
                let (old, new) = (Version::as_of(timeline, earlier, piece), Version::printed(timeline, place));
                let comparison = Comparison::new(old, new);
                sources.note(Some(&comparison));
                note(&comparison, &mut links);
            }
        }
        (links, removed)
    }

    pub fn new(timeline: &Timeline, pieces: Vec<PieceLinks>) -> Self {
        let mut later = timeline.pieces.iter().map(|piece| vec![Link::Unknown; piece.nodes.len()]).collect_vec();
        for (piece, (links, removed)) in pieces.iter().enumerate() {
            removed.iter().for_each(|place| later[place.piece][place.node] = Link::Absent { piece });
            for (node, link) in links.iter().enumerate() {
                if let Link::Same { place, difference, is_guess } = *link {
                    later[place.piece][place.node] = Link::Same { place: Place { piece, node }, difference, is_guess };
                }
            }
        }
        let (earlier, removed) = pieces.into_iter().unzip();
        Self { earlier, later, removed }
    }

    pub fn into_pieces(self) -> impl Iterator<Item = PieceLinks> {
        self.earlier.into_iter().zip(self.removed)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Back,
    Forth,
}

impl Dump {
    /// The history of the innermost op at `offset`, or of the first one that starts later on its line.
    pub fn history(&self, offset: TextSize) -> Option<History> {
        let place = self.op_at(offset)?;
        let mut events = self.follow(place, Direction::Back);
        events.reverse();
        events.extend(self.follow(place, Direction::Forth));
        for event in &mut events {
            if matches!(event.kind, EventKind::Made | EventKind::Changed | EventKind::Removed) {
                let pass = event.pass.map_or("a pass that was not dumped", |pass| self.passes[pass].header.pass());
                event.text = format!("{pass} {}", event.text);
            }
            event.text += if event.is_guess { " (a guess)" } else { "" };
        }
        let node = self.timeline.node(place);
        Some(History { op: node.name.to_string(), has_location: node.location.first().is_some(), events })
    }

    /// Whether [`Self::history`] has an answer.
    pub fn has_op_at(&self, offset: TextSize) -> bool {
        self.op_at(offset).is_some()
    }

    fn op_at(&self, offset: TextSize) -> Option<Place> {
        let index = self.pass_at(offset)?;
        let piece = &self.timeline.pieces[index];
        let mut item = piece.item_at(offset);
        // The line break after an op belongs to the next item.
        let before = usize::from(offset.checked_sub(item.full_range().start())?);
        let (passed, ahead) = item.leading_trivia().split_at_checked(before).unwrap_or_default();
        if !passed.contains('\n') && ahead.contains('\n') {
            item = piece.item_at(item.full_range().start().checked_sub(1.into())?);
        }
        let op = [&item].into_iter().chain(item.ancestors()).find(|item| item.is_op())?;
        let node = piece.nodes.binary_search_by_key(&op.range().start(), |node| node.start).ok()?;
        Some(Place { piece: index, node })
    }

    /// The events in one direction, nearest first.
    fn follow(&self, mut place: Place, direction: Direction) -> Vec<Event> {
        let links = if direction == Direction::Back { &self.links.earlier } else { &self.links.later };
        let (mut events, mut is_guess) = (Vec::new(), false);
        loop {
            match links[place.piece][place.node] {
                Link::Same { place: next, difference, is_guess: is_link_guess } => {
                    is_guess |= is_link_guess;
                    let (old, new) = (place.min(next), place.max(next));
                    if difference != Difference::default() {
                        let (pass, text) = (self.blame(Some(old), new.piece), self.describe(old, new, difference));
                        events.push(Event {
                            kind: EventKind::Changed,
                            pass,
                            text,
                            range: self.range_of(new),
                            is_guess,
                        });
                    }
                    place = next;
                }
                Link::Absent { piece } => {
                    let copy = (direction == Direction::Forth).then(|| self.inlined_copy(place, piece)).flatten();
                    let Some(copy) = copy else {
                        events.extend(self.end_of_life(place, piece, direction, is_guess));
                        return events;
                    };
                    is_guess |= self.timeline.node(place).location.first().is_none();
                    let (pass, range) = (self.blame(Some(place), piece), self.range_of(copy));
                    let text = "left only its copy in a caller".into();
                    events.push(Event { kind: EventKind::Changed, pass, text, range, is_guess });
                    place = copy;
                }
                Link::Unknown => {
                    let (kind, text) = match direction {
                        Direction::Back => (EventKind::First, "already there in the first dump that can show it"),
                        Direction::Forth => (EventKind::Last, "still there in the last dump that can show it"),
                    };
                    events.push(Event { kind, pass: None, text: text.into(), range: self.range_of(place), is_guess });
                    return events;
                }
            }
        }
    }

    /// A copy of an op whose function an inliner removed. The inliner runs passes on the callers first, so their dumps
    /// have the copy before the original is gone.
    fn inlined_copy(&self, place: Place, piece: usize) -> Option<Place> {
        self.blame(Some(place), piece)
            .filter(|pass| self.passes[*pass].header.pass().to_lowercase().contains("inlin"))?;
        let Comparison { old, new, .. } = self.timeline.arrival(piece)?;
        let (entry, node) = (old.entry_at(place)?, self.timeline.node(place));
        let mut around = old.version.outwards(entry).skip(1);
        let function = around.find(|outer| old.node(*outer).is_function).filter(|it| old.partners[*it].is_none())?;
        let is_alike = |other: &Node| other.text == node.text && other.location.first() == node.location.first();
        let was_made = |mut place: Place| loop {
            match self.links.earlier[place.piece][place.node] {
                Link::Same { place: earlier, .. } => place = earlier,
                link => return matches!(link, Link::Absent { .. }),
            }
        };
        let rank = (function..entry).filter(|earlier| is_alike(old.node(*earlier))).count();
        let mut copies = new.version.entries.iter().filter(|it| is_alike(it.node) && was_made(it.place));
        copies.nth(rank).map(|copy| copy.place)
    }

    /// The pass that ran between the previous sight of an op and a piece, if a header names it.
    fn blame(&self, earlier: Option<Place>, piece: usize) -> Option<usize> {
        let is_before = |piece: usize| self.passes[piece].header.when == When::Before;
        if is_before(piece) { earlier.map(|place| place.piece).filter(|piece| is_before(*piece)) } else { Some(piece) }
    }

    fn range_of(&self, place: Place) -> TextRange {
        self.timeline.pieces[place.piece].item_of(place.node).name_range()
    }

    fn describe(&self, old: Place, new: Place, difference: Difference) -> String {
        let (before, after) = (self.timeline.node(old), self.timeline.node(new));
        let changed = match (difference.text, difference.operands) {
            _ if before.name != after.name => Some(format!("turned it from {} into {}", before.name, after.name)),
            _ if before.symbol != after.symbol => after.symbol.as_ref().map(|symbol| format!("renamed it to {symbol}")),
            (true, true) => Some("changed its operands, and its attributes or types".into()),
            (true, false) => Some("changed its attributes or types".into()),
            (false, true) => Some("changed its operands".into()),
            (false, false) => None,
        };
        let around = |place: Place| {
            let outer = self.timeline.node(Place { node: self.timeline.node(place).parent?, ..place });
            Some(outer.symbol.as_deref().unwrap_or(&outer.name))
        };
        let moved = difference.parent.then(|| match around(old).zip(around(new)) {
            Some((from, to)) if from == to => format!("moved it to another {to}"),
            Some((from, to)) => format!("moved it from {from} to {to}"),
            None => "moved it".into(),
        });
        changed.into_iter().chain(moved).join(", and ")
    }

    /// That the op was made or removed when `piece` arrived, and then what stood in its place.
    fn end_of_life(&self, place: Place, piece: usize, direction: Direction, is_guess: bool) -> Vec<Event> {
        let arrival = self.timeline.arrival(piece);
        let sides = arrival.as_ref().and_then(|Comparison { old, new, .. }| {
            let (own, other) = if direction == Direction::Back { (new, old) } else { (old, new) };
            Some((own, other, own.entry_at(place)?))
        });
        let is_guess = is_guess || sides.is_some_and(|(own, other, entry)| may_live_on(own, other, entry));
        let mut events = vec![match direction {
            Direction::Back => {
                let earlier = self.timeline.units_around(place).find_map(|unit| self.timeline.last_before(unit, piece));
                let (pass, range) = (self.blame(earlier, piece), self.range_of(place));
                Event { kind: EventKind::Made, pass, text: "made it".into(), range, is_guess }
            }
            Direction::Forth => {
                let pass = self.blame(Some(place), piece);
                let range = self.passes[pass.unwrap_or(piece)].header_range;
                Event { kind: EventKind::Removed, pass, text: "removed it".into(), range, is_guess }
            }
        }];
        let Some((own, other, entry)) = sides else { return events };
        let located = with_same_location(own, other, entry);
        let (ops, is_guess) = match located.is_empty() {
            true => (in_same_role(own, other, entry).into_iter().collect(), true),
            false => (located, is_guess),
        };
        if let Some(first) = ops.first() {
            let names = ops.iter().map(|op| &other.node(*op).name).unique().collect_vec();
            let rest = if names.len() > 4 { " and others" } else { "" };
            let (kind, words) = match direction {
                Direction::Back => (EventKind::Source, "it comes from"),
                Direction::Forth => (EventKind::Replacement, "in its place:"),
            };
            let text = format!("{words} {}{rest}", names.iter().take(4).join(", "));
            let range = self.range_of(other.version.entries[*first].place);
            events.push(Event { kind, pass: None, text, range, is_guess });
        }
        events
    }
}

/// Whether an op on the other side could be this one after all.
fn may_live_on(own: &Side<'_>, other: &Side<'_>, entry: usize) -> bool {
    let node = own.node(entry);
    let is_leaf = !node.has_regions && own.operands(entry).next().is_none();
    (0..other.partners.len()).any(|candidate| {
        let rival = other.node(candidate);
        other.partners[candidate].is_none_or(|partner| partner.is_guess)
            && (rival.text == node.text || rival.name == node.name && !is_leaf)
            && rival.location.first() == node.location.first()
    })
}

fn with_same_location(own: &Side<'_>, other: &Side<'_>, entry: usize) -> Vec<usize> {
    let location = own.node(entry).location;
    other
        .left
        .iter()
        .copied()
        .filter(|it| other.node(*it).is_op() && other.node(*it).location.meets(location))
        .collect()
}

/// The op on the other side that feeds the same user, or else the unmatched one that takes most of the same operands.
fn in_same_role(own: &Side<'_>, other: &Side<'_>, entry: usize) -> Option<usize> {
    let by_user = own.first_use(entry).and_then(|Use { user, position }| {
        let user = own.partners[user]?.entry;
        // An argument of a function or a block stands for no op.
        other.operands(user).nth(position)?.0.filter(|it| !other.version.outwards(user).contains(it))
    });
    if let Some(source) = by_user.filter(|source| other.node(*source).is_op()) {
        return Some(source);
    }
    let outermost =
        |side: &Side<'_>, entry| side.version.outwards(entry).take_while(|it| side.partners[*it].is_none()).last();
    let inputs = |side: &Side<'_>, entry: usize| -> FxHashSet<_> {
        let operands = (entry..side.version.entries[entry].end).flat_map(|inner| side.operands(inner));
        operands.filter_map(|(source, slot)| Some((side.shared(source?)?, slot))).collect()
    };
    let own_inputs = inputs(own, outermost(own, entry)?);
    let is_outermost = |it: &usize| other.version.entries[*it].parent.is_some_and(|it| other.partners[it].is_some());
    let candidates = other.left.iter().copied().filter(is_outermost);
    let scored = candidates.map(|candidate| (inputs(other, candidate).intersection(&own_inputs).count(), candidate));
    let best = scored.rev().max_by_key(|(shared, _)| *shared);
    // One operand in common is as likely to be chance, unless the op has no other.
    best.filter(|(shared, _)| *shared >= own_inputs.len().clamp(1, 2)).map(|(_, candidate)| candidate)
}
