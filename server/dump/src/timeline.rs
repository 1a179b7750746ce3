//! Follows each function and module through the pieces of a dump.
//!
//! A **unit** is an op that has a symbol, or is of a kind that passes run on. It is seen when it is dumped itself, and
//! when an op around it is. A header tells at most its name, and threads mix the pieces of different units, so units
//! that share a name, or have none, are told apart by what they hold.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fingerprint::hash;
use crate::header::When;
use crate::piece::{MODULE, Node, Piece};
use crate::version::Version;

/// Of more units with one name, only the likeliest are compared in full.
const MAX_CANDIDATES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct UnitId(usize);

/// A node of a piece. Places are in text order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub piece: usize,
    pub node: usize,
}

pub(crate) struct Unit {
    /// In order, and at most one in a piece.
    pub sightings: Vec<Place>,
    /// The last that it was seen in.
    parent: Option<UnitId>,
    children: Vec<UnitId>,
    is_gone: bool,
}

pub(crate) struct Timeline {
    pub pieces: Vec<Piece>,
    units: Vec<Unit>,
    /// By symbol, or by op name for those without.
    by_name: FxHashMap<Box<str>, Vec<UnitId>>,
    /// The units that were only dumped on their own and that the first dump of their module lacks, by that piece.
    pub lost: FxHashMap<usize, Vec<UnitId>>,
}

/// What is known of the dump as a whole while its units are followed.
struct Survey {
    dumped_ops: FxHashSet<Box<str>>,
    /// The last piece that has each symbol.
    last_seen: FxHashMap<u64, usize>,
    has_several_passes: bool,
    is_one_program: bool,
}

impl Timeline {
    /// If the pieces are known to be the stages of one program, each continues the one before.
    pub fn new(pieces: Vec<Piece>, is_one_program: bool) -> Self {
        let symbols = pieces.iter().enumerate().flat_map(|(index, piece)| {
            piece.nodes.iter().filter_map(move |node| Some((hash(node.symbol.as_ref()?), index)))
        });
        let roots = pieces.iter().filter_map(|piece| piece.nodes.first());
        let survey = Survey {
            dumped_ops: roots.map(|root| (*root.name).into()).chain([MODULE.into()]).collect(),
            last_seen: symbols.collect(),
            has_several_passes: !pieces.iter().map(|piece| &piece.header.name).all_equal(),
            is_one_program,
        };
        let mut timeline = Self { pieces, units: Vec::new(), by_name: Default::default(), lost: Default::default() };
        for piece in 0..timeline.pieces.len() {
            if let Some(root) = timeline.root(piece) {
                timeline.follow(root, &survey);
            }
        }
        timeline
    }

    pub fn root(&self, piece: usize) -> Option<Place> {
        (!self.pieces[piece].nodes.is_empty()).then_some(Place { piece, node: 0 })
    }

    pub fn node(&self, place: Place) -> &Node {
        &self.pieces[place.piece].nodes[place.node]
    }

    pub fn unit(&self, unit: UnitId) -> &Unit {
        &self.units[unit.0]
    }

    pub fn named(&self, symbol: &str) -> &[UnitId] {
        self.by_name.get(symbol).map_or(&[], Vec::as_slice)
    }

    pub fn last_before(&self, unit: UnitId, piece: usize) -> Option<Place> {
        let sightings = &self.unit(unit).sightings;
        sightings[..sightings.partition_point(|place| place.piece < piece)].last().copied()
    }

    pub fn first_after(&self, unit: UnitId, piece: usize) -> Option<Place> {
        let sightings = &self.unit(unit).sightings;
        sightings.get(sightings.partition_point(|place| place.piece <= piece)).copied()
    }

    /// The unit itself, and then those around it.
    fn outwards(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        std::iter::successors(Some(unit), |unit| self.unit(*unit).parent)
    }

    /// The unit itself, and then those that were around it before a piece. Linking moves functions to another module.
    pub fn outwards_at(&self, unit: UnitId, piece: usize) -> impl Iterator<Item = UnitId> {
        let parent = move |unit: &UnitId| {
            let sightings = &self.unit(*unit).sightings;
            let (earlier, later) = sightings.split_at(sightings.partition_point(|place| place.piece < piece));
            earlier.iter().rev().chain(later).find_map(|place| self.units_around(*place).next())
        };
        // Pieces of different times may disagree on which of two units holds the other.
        std::iter::successors(Some(unit), parent).take(self.units.len())
    }

    /// The units that hold a node, from the inside out, as far as its piece shows them.
    pub fn units_around(&self, place: Place) -> impl Iterator<Item = UnitId> {
        let nodes = &self.pieces[place.piece].nodes;
        std::iter::successors(nodes[place.node].parent, |outer| nodes[*outer].parent).filter_map(|it| nodes[it].unit)
    }

    fn latest(&self, unit: UnitId) -> Place {
        *self.unit(unit).sightings.last().expect("a unit is made when it is seen")
    }

    fn follow(&mut self, root: Place, survey: &Survey) {
        let earlier = self.continued_by(root, survey);
        let top = self.record(root, earlier, None);
        let nodes = self.pieces[root.piece].nodes.iter().enumerate().skip(1);
        let inner = nodes.filter(|(_, node)| node.symbol.is_some() || survey.dumped_ops.contains(&*node.name));
        let (inner, present): (Vec<_>, FxHashSet<_>) = inner.map(|(index, node)| (index, node.whole)).unzip();
        for place in inner.into_iter().map(|node| Place { node, ..root }) {
            let parent = self.units_around(place).next().unwrap_or(top);
            self.record(place, self.continued_inside(place, parent, top, &present), Some(parent));
        }
        let mut open = vec![top];
        while let Some(unit) = open.pop() {
            self.units[unit.0].is_gone = self.latest(unit).piece < root.piece;
            let mut children = std::mem::take(&mut self.units[unit.0].children);
            children.retain(|child| self.unit(*child).parent == Some(unit) && !self.unit(*child).is_gone);
            open.extend(&children);
            self.units[unit.0].children = children;
        }
        if earlier.is_none() && &*self.node(root).name == MODULE {
            self.note_lost(root.piece, top, survey);
        }
    }

    fn record(&mut self, place: Place, earlier: Option<UnitId>, parent: Option<UnitId>) -> UnitId {
        let unit = earlier.unwrap_or_else(|| {
            let unit = UnitId(self.units.len());
            self.units.push(Unit { sightings: Vec::new(), parent: None, children: Vec::new(), is_gone: false });
            self.by_name.entry(name_of(self.node(place)).into()).or_default().push(unit);
            unit
        });
        self.units[unit.0].sightings.push(place);
        if let Some(parent) = parent.filter(|parent| self.unit(unit).parent != Some(*parent)) {
            self.units[unit.0].parent = Some(parent);
            self.units[parent.0].children.push(unit);
        }
        self.pieces[place.piece].nodes[place.node].unit = Some(unit);
        unit
    }

    /// A function that is neither in the module's first dump nor in any later piece was removed by that pass.
    fn note_lost(&mut self, piece: usize, module: UnitId, survey: &Survey) {
        let has_earlier_part = self.unit(module).children.iter().any(|child| self.unit(*child).sightings.len() > 1);
        if !has_earlier_part || self.pieces[piece].header.when == When::Before {
            return;
        }
        let is_lost = |unit: &UnitId| {
            let (node, unit) = (self.node(self.latest(*unit)), self.unit(*unit));
            let is_never_seen_again = |symbol| survey.last_seen[&hash(symbol)] < piece;
            unit.parent.is_none() && !unit.is_gone && node.is_function && node.symbol.iter().any(is_never_seen_again)
        };
        let lost = (0..self.units.len()).map(UnitId).filter(is_lost).collect_vec();
        lost.iter().for_each(|unit| self.units[unit.0].is_gone = true);
        self.lost.insert(piece, lost);
    }

    /// The units that have the name of a node and that its piece has not shown yet.
    fn namesakes(&self, place: Place) -> impl Iterator<Item = UnitId> + Clone {
        let is_open = move |unit: &UnitId| !self.unit(*unit).is_gone && self.latest(*unit).piece < place.piece;
        self.named(name_of(self.node(place))).iter().copied().filter(is_open)
    }

    /// Those of the same op, or else those that a conversion may have made it from.
    fn of_same_kind(&self, place: Place, units: impl Iterator<Item = UnitId> + Clone) -> Vec<UnitId> {
        let (node, latest) = (self.node(place), |unit: &UnitId| self.node(self.latest(*unit)));
        let same = units.clone().filter(|unit| latest(unit).name == node.name).collect_vec();
        if same.is_empty() { units.filter(|unit| latest(unit).is_function && node.is_function).collect() } else { same }
    }

    /// The unit that a dumped op is.
    fn continued_by(&self, root: Place, survey: &Survey) -> Option<UnitId> {
        if survey.is_one_program {
            return self.pieces[..root.piece].iter().rev().find_map(Piece::unit);
        }
        let unit = self.likeliest(root, self.without_finished(root, self.of_same_kind(root, self.namesakes(root))))?;
        (!self.is_other_program(root, unit) && !self.starts_anew(root, unit, survey)).then_some(unit)
    }

    /// Leaves out the units of earlier programs: those that are past the pass, while a namesake is just before it.
    fn without_finished(&self, root: Place, mut units: Vec<UnitId>) -> Vec<UnitId> {
        let is_alone = |unit: &UnitId| self.unit(*unit).parent.is_none();
        let header = |place: Place| (self.pieces[place.piece].header.when, &self.pieces[place.piece].header.name);
        let sightings = |unit: &UnitId| self.unit(*unit).sightings.iter().map(|place| header(*place));
        let recent = || units.iter().copied().filter(is_alone).rev().take(MAX_CANDIDATES);
        if recent().count() < 2 {
            return units;
        }
        let steps = recent().flat_map(|unit| sightings(&unit).tuple_windows().collect_vec());
        let leading_here: FxHashSet<_> = steps.filter(|(_, to)| *to == header(root)).map(|(from, _)| from).collect();
        let is_due = |unit: &UnitId| leading_here.contains(&header(self.latest(*unit)));
        if recent().any(|unit| is_due(&unit)) {
            units.retain(|unit| !is_alone(unit) || is_due(unit) || !sightings(unit).contains(&header(root)));
        }
        units
    }

    /// The unit that an op inside a dumped one is. `present` has the hashes of all units of the piece.
    fn continued_inside(&self, place: Place, parent: UnitId, top: UnitId, present: &FxHashSet<u64>) -> Option<UnitId> {
        let node = self.node(place);
        // A unit that is still there as it was is left for the op that equals it.
        let is_free = |unit: &UnitId| {
            let whole = self.node(self.latest(*unit)).whole;
            node.symbol.is_some() || whole == node.whole || !present.contains(&whole)
        };
        let namesakes = self.namesakes(place).filter(is_free);
        let siblings = namesakes.clone().filter(|unit| self.unit(*unit).parent == Some(parent)).collect_vec();
        if !siblings.is_empty() {
            return self.likeliest(place, siblings);
        }
        let is_alone = |unit: &UnitId| self.unit(*unit).parent.is_none() && !self.outwards(top).contains(unit);
        let has_moved = |unit: &UnitId| node.symbol.is_some() && self.outwards(*unit).contains(&top);
        let others = self.of_same_kind(place, namesakes.filter(|unit| is_alone(unit) || has_moved(unit)));
        let is_alike = |unit: &UnitId| self.contents(*unit, place.piece).likeness(&Contents::at(self, place)) >= 0.5;
        self.likeliest(place, others).filter(|unit| node.symbol.is_some() || is_alike(unit))
    }

    /// Among equals, the one that has waited longest, since a pass goes through them in turn.
    fn likeliest(&self, place: Place, mut units: Vec<UnitId>) -> Option<UnitId> {
        if units.len() < 2 {
            return units.pop();
        }
        let node = self.node(place);
        let symbols = |place: Place| {
            let piece = &self.pieces[place.piece];
            piece.children(place.node).filter_map(|child| piece.nodes[child].symbol.as_ref())
        };
        units.sort_by_cached_key(|unit| {
            let place_of_unit = self.latest(*unit);
            let (other, is_unlike) = (self.node(place_of_unit), !symbols(place).eq(symbols(place_of_unit)));
            let growth = (other.end - place_of_unit.node).abs_diff(node.end - place.node);
            (other.whole != node.whole, is_unlike, growth, place_of_unit)
        });
        units.truncate(MAX_CANDIDATES);
        let equal = Some(units[0]).filter(|unit| self.node(self.latest(*unit)).whole == node.whole);
        if let Some(unit) = self.lagging_twin(place, &units).or(equal) {
            return Some(unit);
        }
        let own = Contents::at(self, place);
        let scored = units.into_iter().map(|unit| {
            let other = self.contents(unit, place.piece);
            (unit, 2.0 * overlap(&own.own_symbols, &other.own_symbols) + own.likeness(&other))
        });
        scored.min_by(|left, right| right.1.total_cmp(&left.1)).map(|(unit, _)| unit)
    }

    /// The unit that is now as another was before it became just like the dumped op, under the same header.
    fn lagging_twin(&self, place: Place, units: &[UnitId]) -> Option<UnitId> {
        let whole = |place: Place| self.node(place).whole;
        let steps = units.iter().flat_map(|unit| self.unit(*unit).sightings.iter().copied().tuple_windows());
        let mut steps = steps.filter(|(from, to)| {
            (to.node, place.node) == (0, 0)
                && whole(*to) == whole(place)
                && whole(*from) != whole(place)
                && self.has_same_header(*to, place)
        });
        steps.find_map(|(from, _)| units.iter().copied().find(|unit| whole(self.latest(*unit)) == whole(from)))
    }

    /// Whether two modules without a name have no symbol in common, as those of `--split-input-file`.
    fn is_other_program(&self, root: Place, unit: UnitId) -> bool {
        let symbols = |place: Place| {
            let nodes = &self.pieces[place.piece].nodes;
            nodes[place.node..nodes[place.node].end].iter().filter_map(|node| node.symbol.as_deref())
        };
        let (own, other) = (symbols(root).collect::<FxHashSet<_>>(), symbols(self.latest(unit)).collect_vec());
        let is_apart = !own.is_empty() && !other.is_empty() && !other.iter().any(|symbol| own.contains(symbol));
        let is_at_start = self.has_same_header(root, self.unit(unit).sightings[0]);
        is_apart && (is_at_start || self.contents(unit, root.piece).likeness(&Contents::at(self, root)) < 0.5)
    }

    fn has_same_header(&self, one: Place, other: Place) -> bool {
        let [one, other] = [one, other].map(|place| &self.pieces[place.piece].header);
        (one.when, &one.name) == (other.when, &other.name)
    }

    /// Whether the pipeline that began with `unit` begins again, on a namesake or in another run of the tool.
    fn starts_anew(&self, root: Place, unit: UnitId, survey: &Survey) -> bool {
        let (first, node) = (self.unit(unit).sightings[0], self.node(root));
        if first.node != 0 || !self.has_same_header(root, first) || self.node(self.latest(unit)).whole == node.whole {
            return false;
        }
        let (own, then, now) = (Contents::at(self, root), Contents::at(self, first), self.contents(unit, root.piece));
        let kept = containment(&own.texts, &now.texts);
        // Small functions are mostly header and terminator. The order of the passes then has to agree too.
        let next_pass = |place: Place| self.pieces.get(place.piece + 1).map(|piece| &piece.header.name);
        let has_other_body = containment(&own.body, &now.body) < 0.5 && next_pass(root) == next_pass(first);
        let is_early = overlap(&own.names, &then.names) >= overlap(&own.names, &now.names);
        let is_nameless = node.symbol.is_none() && &*node.name != MODULE;
        let is_second_of_its_kind = is_nameless && first == self.latest(unit) && kept < 0.9;
        is_second_of_its_kind || survey.has_several_passes && is_early && (kept < 0.5 || has_other_body)
    }

    fn contents(&self, unit: UnitId, piece: usize) -> Contents {
        Contents::of(&Version::as_of(self, self.latest(unit), piece))
    }
}

fn name_of(node: &Node) -> &str {
    node.symbol.as_deref().unwrap_or(&node.name)
}

/// Sorted hashes of what a unit holds.
struct Contents {
    texts: Vec<u64>,
    /// The texts without those of modules, functions and terminators.
    body: Vec<u64>,
    names: Vec<u64>,
    /// Those directly inside it.
    own_symbols: Vec<u64>,
}

impl Contents {
    fn at(timeline: &Timeline, place: Place) -> Self {
        Self::of(&Version::printed(timeline, place))
    }

    fn of(version: &Version<'_>) -> Self {
        let nodes = || version.entries.iter().map(|entry| entry.node);
        let own = version.entries.iter().filter(|entry| entry.parent == Some(0));
        let is_in_body = |node: &&Node| node.symbol.is_none() && &*node.name != MODULE && !node.is_terminator;
        Self {
            body: nodes().filter(is_in_body).map(|node| node.text).sorted_unstable().collect(),
            texts: nodes().map(|node| node.text).sorted_unstable().collect(),
            names: nodes().map(|node| hash(&node.name)).sorted_unstable().collect(),
            own_symbols: own.filter_map(|entry| entry.node.symbol.as_ref()).map(hash).sorted_unstable().collect(),
        }
    }

    /// From 0 to 1. A pass may add or remove most ops, so it counts most that those of the smaller side are in the other.
    fn likeness(&self, other: &Self) -> f64 {
        0.8 * containment(&self.texts, &other.texts)
            + 0.1 * (overlap(&self.texts, &other.texts) + overlap(&self.names, &other.names))
    }
}

fn common(left: &[u64], right: &[u64]) -> usize {
    left.iter().merge_join_by(right, Ord::cmp).filter(|it| it.is_both()).count()
}

fn overlap(left: &[u64], right: &[u64]) -> f64 {
    2.0 * common(left, right) as f64 / (left.len() + right.len()).max(1) as f64
}

fn containment(left: &[u64], right: &[u64]) -> f64 {
    match left.len().min(right.len()) {
        0 => 1.0,
        smaller => common(left, right) as f64 / smaller as f64,
    }
}
