//! A unit as it stood at some time, put together from the pieces that show its parts.
//!
//! Passes on functions run between two dumps of their module. So the module before a pass is its previous dump, with
//! each function replaced by the last dump of that function.

use ir::Op;
use rustc_hash::FxHashSet;

use crate::piece::{Node, Piece};
use crate::timeline::{Place, Timeline, UnitId};

pub(crate) struct Version<'a> {
    pub timeline: &'a Timeline,
    /// In text order.
    pub entries: Vec<Entry<'a>>,
    /// Whether only some units inside it were dumped at that time. The rest is borrowed from the other side of the pass.
    pub is_partial: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub place: Place,
    pub node: &'a Node,
    pub parent: Option<usize>,
    pub region: usize,
    /// The index after the last entry inside it.
    pub end: usize,
}

impl<'a> Version<'a> {
    /// An op just as its piece shows it.
    pub fn printed(timeline: &'a Timeline, place: Place) -> Self {
        Self::new(timeline, place, &Some)
    }

    /// An op of an earlier piece, with what has been seen of its parts before `piece`.
    pub fn as_of(timeline: &'a Timeline, place: Place, piece: usize) -> Self {
        let mut version = Self { timeline, entries: Vec::new(), is_partial: false };
        version.add_as_of(place, None, piece);
        version
    }

    /// What was last seen of a unit before the piece that shows it at `place`.
    pub fn before(timeline: &'a Timeline, place: Place) -> Option<Self> {
        let last = |place| timeline.last_before(timeline.node(place).unit?, place.piece);
        if let Some(earlier) = last(place) {
            return Some(Self::as_of(timeline, earlier, place.piece));
        }
        let newest = |part: Place| {
            let seen = timeline.node(part).unit.and_then(|unit| timeline.last_before(unit, place.piece));
            seen.filter(|seen| part.piece == place.piece || *seen > part).unwrap_or(part)
        };
        let borrowed = Self::new(timeline, place, &|part| Some(newest(part))).partial()?;
        // What the functions refer to now and did not before has most likely been made for them.
        let (known, used) = (borrowed.references(|it| it.piece < place.piece), Self::printed(timeline, place));
        let is_in_known_part =
            |part| timeline.units_around(part).any(|it| timeline.last_before(it, place.piece).is_some());
        let used = used.references(is_in_known_part);
        let is_new = |part: Place| {
            let is_newly_used = |symbol: &str| used.contains(symbol) && !known.contains(symbol);
            part.piece == place.piece && timeline.node(part).symbol.as_deref().is_some_and(is_newly_used)
        };
        let mut version = Self::new(timeline, place, &|part| Some(newest(part)).filter(|part| !is_new(*part)));
        for unit in timeline.lost.get(&place.piece).into_iter().flatten() {
            version.add_as_of(timeline.last_before(*unit, place.piece)?, Some(0), place.piece);
        }
        version.entries[0].end = version.entries.len();
        version.partial()
    }

    /// What is next seen of a unit after the piece that shows it at `place`.
    pub fn after(timeline: &'a Timeline, place: Place) -> Option<Self> {
        let next = |part: Place| timeline.first_after(timeline.node(part).unit?, place.piece);
        let oldest = |part: Place| next(part).filter(|seen| part.piece == place.piece || *seen < part).or(Some(part));
        match next(place) {
            Some(later) => Some(Self::new(timeline, later, &oldest)),
            None => Self::new(timeline, place, &oldest).partial(),
        }
    }

    /// `pick` gives what stands for each op inside, if anything.
    fn new(timeline: &'a Timeline, place: Place, pick: &dyn Fn(Place) -> Option<Place>) -> Self {
        let entries = Vec::with_capacity(timeline.node(place).end - place.node);
        let mut version = Self { timeline, entries, is_partial: false };
        version.add(place, None, 0, pick);
        version
    }

    /// `None` if all of it is borrowed.
    fn partial(self) -> Option<Self> {
        let root = self.entries[0].place;
        self.entries.iter().any(|entry| entry.place.piece != root.piece).then_some(Self { is_partial: true, ..self })
    }

    /// Appends an op as [`Self::as_of`] would give it.
    pub fn add_as_of(&mut self, place: Place, parent: Option<usize>, piece: usize) {
        let timeline = self.timeline;
        let newer = |part: Place| timeline.last_before(timeline.node(part).unit?, piece).filter(|seen| *seen > part);
        self.add(place, parent, 0, &|part| newer(part).or(Some(part)));
    }

    fn add(&mut self, place: Place, parent: Option<usize>, region: usize, pick: &dyn Fn(Place) -> Option<Place>) {
        let (index, piece) = (self.entries.len(), &self.timeline.pieces[place.piece]);
        self.entries.push(Entry { place, node: &piece.nodes[place.node], parent, region, end: 0 });
        for node in piece.children(place.node) {
            if let Some(child) = pick(Place { node, ..place }) {
                syntax::descend(|| self.add(child, Some(index), piece.nodes[node].region, pick));
            }
        }
        self.entries[index].end = self.entries.len();
    }

    pub fn piece(&self, entry: usize) -> &'a Piece {
        &self.timeline.pieces[self.entries[entry].place.piece]
    }

    pub fn op(&self, entry: usize) -> Op {
        Op::from(self.piece(entry).item_of(self.entries[entry].place.node))
    }

    pub fn children(&self, entry: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.entries[entry].end).then_some(child);
        std::iter::successors(within(entry + 1), move |child| within(self.entries[*child].end))
    }

    /// The entry itself, and then those around it.
    pub fn outwards(&self, entry: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(entry), |entry| self.entries[*entry].parent)
    }

    pub fn entry_of(&self, unit: UnitId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.node.unit == Some(unit))
    }

    /// The symbols that an entry refers to. Of `@module::@kernel`, that is `@module`.
    pub fn references_of(&self, entry: usize) -> Vec<String> {
        let op = self.op(entry);
        let leading = op.symbol().filter(|_| self.entries[entry].node.symbol.is_none()).map(|(name, _)| name);
        let others = op.symbol_references().into_iter().filter_map(|reference| reference.path[0].name());
        leading.into_iter().chain(others).map(|name| name.to_string()).collect()
    }

    fn references(&self, is_wanted: impl Fn(Place) -> bool) -> FxHashSet<String> {
        let wanted = (0..self.entries.len()).filter(|entry| is_wanted(self.entries[*entry].place));
        wanted.flat_map(|entry| self.references_of(entry)).collect()
    }
}
