//! The items of one region, as a shallow tree of shared parts, so that replacing a few costs little among a million.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use crate::index::{Index, Keys, Sought};
use crate::name::Name;
use crate::node::{Mentions, Node, Totals, union};

const MAX_ITEMS: usize = if cfg!(test) { 3 } else { 128 };
const MAX_PARTS: usize = if cfg!(test) { 3 } else { 32 };

/// Asking every part for a name is quick once, but a pass over the whole region needs one table. It is made when the
/// searches have cost as much as it will: this many tests of a filter for each item. So does one binary search.
const COST_PER_ITEM: usize = 8;

#[derive(Debug)]
pub(crate) struct Siblings {
    children: Children,
    count: u32,
    totals: Totals,
    mentions: Mentions,
    search_cost: AtomicUsize,
    index: OnceLock<Index>,
    /// What a part of a long list declares, and the values and blocks that it mentions. A few dozen names fill up
    /// `mentions`.
    keys: OnceLock<Box<[Keys; 2]>>,
}

#[derive(Debug)]
enum Children {
    Items(Box<[Child<Node>]>),
    Parts(Box<[Child<Siblings>]>),
}

#[derive(Debug)]
struct Child<T> {
    content: Arc<T>,
    offset: u32,
    /// The position of its first item.
    first: u32,
    mentions: Mentions,
}

const DECLARED: usize = 0;
const MENTIONED: usize = 1;

/// Lists of at most `max` and of nearly equal length.
fn grouped<T>(
    mut members: impl ExactSizeIterator<Item = T>,
    max: usize,
    make: impl Fn(&mut dyn Iterator<Item = T>) -> Siblings,
) -> Vec<Arc<Siblings>> {
    let count = members.len().div_ceil(max);
    let group = |made: usize| {
        let size = members.len().div_ceil(count - made);
        Arc::new(make(&mut members.by_ref().take(size)))
    };
    (0..count).map(group).collect()
}

impl Siblings {
    pub fn new(nodes: impl ExactSizeIterator<Item = Arc<Node>>) -> Arc<Self> {
        if nodes.len() <= MAX_ITEMS {
            return Arc::new(Self::of_items(nodes));
        }
        Self::root(grouped(nodes, MAX_ITEMS, |nodes| Self::of_items(nodes)))
    }

    fn root(mut parts: Vec<Arc<Self>>) -> Arc<Self> {
        while parts.len() > 1 {
            parts = grouped(parts.into_iter(), MAX_PARTS, |parts| Self::of_parts(parts));
        }
        parts.pop().unwrap_or_else(|| Self::new([].into_iter()))
    }

    fn of_items(nodes: impl Iterator<Item = Arc<Node>>) -> Self {
        Self::of(nodes, |node| (1, node.totals, node.mentions()), Children::Items)
    }

    fn of_parts(parts: impl Iterator<Item = Arc<Self>>) -> Self {
        Self::of(parts, |part| (part.count, part.totals, part.mentions), Children::Parts)
    }

    fn of<T>(
        contents: impl Iterator<Item = Arc<T>>,
        measure: impl Fn(&T) -> (u32, Totals, Mentions),
        wrap: impl Fn(Box<[Child<T>]>) -> Children,
    ) -> Self {
        let (mut count, mut totals, mut mentions) = (0, Totals::default(), Mentions::default());
        let place = |content: Arc<T>| {
            let own = measure(&content);
            let child = Child { content, offset: totals.len, first: count, mentions: own.2 };
            (count, totals, mentions) = (count + own.0, totals + own.1, union(mentions, own.2));
            child
        };
        let children = wrap(contents.map(place).collect());
        Self {
            children,
            count,
            totals,
            mentions,
            search_cost: AtomicUsize::new(0),
            index: OnceLock::new(),
            keys: OnceLock::new(),
        }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub fn mentions(&self) -> Mentions {
        self.mentions
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// The node at a position, with its offset in the region.
    pub fn get(&self, position: usize) -> Option<(u32, &Arc<Node>)> {
        match &self.children {
            Children::Items(items) => items.get(position).map(|item| (item.offset, &item.content)),
            Children::Parts(parts) => {
                let part = &parts[part_of(parts, position)];
                part.content.get(position - part.first as usize).map(|(offset, node)| (part.offset + offset, node))
            }
        }
    }

    pub fn nodes(&self, positions: Range<usize>) -> impl Iterator<Item = (u32, &Arc<Node>)> {
        positions.map_while(|position| self.get(position))
    }

    /// The position of the item that holds the byte at `offset`, or of the last item if none does.
    pub fn position_at(&self, offset: u32) -> Option<usize> {
        match &self.children {
            Children::Items(items) => items.partition_point(|item| item.offset <= offset).checked_sub(1),
            Children::Parts(parts) => {
                let part = &parts[parts.partition_point(|part| part.offset <= offset) - 1];
                Some(part.first as usize + part.content.position_at(offset - part.offset)?)
            }
        }
    }

    pub fn splice(&self, removed: Range<usize>, inserted: Vec<Arc<Node>>) -> Arc<Self> {
        Self::root(self.spliced(removed, inserted))
    }

    /// The lists that take this one's place.
    fn spliced(&self, removed: Range<usize>, inserted: Vec<Arc<Node>>) -> Vec<Arc<Self>> {
        fn shared<T>(children: &[Child<T>]) -> impl Iterator<Item = Arc<T>> {
            children.iter().map(|child| child.content.clone())
        }
        match &self.children {
            Children::Items(items) => {
                let nodes: Vec<_> =
                    shared(&items[..removed.start]).chain(inserted).chain(shared(&items[removed.end..])).collect();
                grouped(nodes.into_iter(), MAX_ITEMS, |nodes| Self::of_items(nodes))
            }
            Children::Parts(parts) => {
                let (first, last) =
                    (part_of(parts, removed.start), part_of(parts, removed.end.max(removed.start + 1) - 1));
                let splice = |part: &Child<Self>, inserted| {
                    let within =
                        |position: usize| position.saturating_sub(part.first as usize).min(part.content.count());
                    part.content.spliced(within(removed.start)..within(removed.end), inserted)
                };
                let rest = if first < last { splice(&parts[last], Vec::new()) } else { Vec::new() };
                let changed = splice(&parts[first], inserted).into_iter().chain(rest);
                let all: Vec<_> = shared(&parts[..first]).chain(changed).chain(shared(&parts[last + 1..])).collect();
                grouped(all.into_iter(), MAX_PARTS, |parts| Self::of_parts(parts))
            }
        }
    }

    pub fn write(&self, range: Range<u32>, out: &mut String) {
        fn each_in<T>(children: &[Child<T>], range: Range<u32>, mut write: impl FnMut(&T, Range<u32>)) {
            let first = children.partition_point(|child| child.offset <= range.start).saturating_sub(1);
            for child in children[first..].iter().take_while(|child| child.offset < range.end) {
                write(&child.content, range.start.saturating_sub(child.offset)..range.end - child.offset);
            }
        }
        match &self.children {
            _ if range.is_empty() => {}
            Children::Items(items) => each_in(items, range, |node, range| node.write(range, out)),
            Children::Parts(parts) => each_in(parts, range, |part, range| part.write(range, out)),
        }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut pairs = Vec::with_capacity(self.count());
            self.collect_declared(0, &mut pairs);
            Index::new(pairs)
        })
    }

    fn collect_declared(&self, first: u32, pairs: &mut Vec<(u32, u32)>) {
        match &self.children {
            Children::Items(items) => {
                items.iter().for_each(|item| {
                    pairs.extend(item.content.declared().map(|name| (name.key(), first + item.first)))
                });
            }
            Children::Parts(parts) => {
                parts.iter().for_each(|part| part.content.collect_declared(first + part.first, pairs))
            }
        }
    }

    /// Larger parts have none, since each edit would have to make them anew.
    fn keys(&self) -> Option<&[Keys; 2]> {
        let make = || match &self.children {
            Children::Items(items) => {
                let mut mentioned = Vec::new();
                items.iter().for_each(|item| item.content.visit_local_names(&mut |name| mentioned.push(name.key())));
                Box::new([self.index().keys().collect(), mentioned].map(Keys::listed))
            }
            Children::Parts(parts) => {
                let of_parts = |kind: usize| parts.iter().filter_map(move |part| Some(&part.content.keys()?[kind]));
                Box::new([DECLARED, MENTIONED].map(|kind| Keys::filter_of(of_parts(kind))))
            }
        };
        let is_small = match &self.children {
            Children::Items(_) => true,
            Children::Parts(parts) => matches!(parts[0].content.children, Children::Items(_)),
        };
        is_small.then(|| &**self.keys.get_or_init(make))
    }

    /// Whether a search should look inside this part. Keys are only for values and blocks: a module's symbols would
    /// cost the reading of all its functions.
    fn may_hold(&self, kind: usize, name: &Sought) -> bool {
        name.may_be_in(self.mentions)
            && (!name.is_local || self.keys().is_none_or(|keys| keys[kind].may_hold(name.key)))
    }

    /// Calls `visit` in text order with each position whose item may declare `name`, until it returns something.
    pub fn find_declaring<T>(&self, name: Name<'_>, mut visit: impl FnMut(u32) -> Option<T>) -> Option<T> {
        let name = Sought::new(&name);
        if !name.may_be_in(self.mentions) {
            return None;
        }
        let mut cost = 0;
        let found = self.find_from(0, &name, &mut visit, &mut cost);
        if self.index.get().is_none()
            && self.search_cost.fetch_add(cost, Ordering::Relaxed) > COST_PER_ITEM * self.count()
        {
            self.index();
        }
        found
    }

    fn find_from<T>(
        &self,
        first: u32,
        name: &Sought,
        visit: &mut impl FnMut(u32) -> Option<T>,
        cost: &mut usize,
    ) -> Option<T> {
        match &self.children {
            Children::Parts(parts) if self.index.get().is_none() => {
                *cost += parts.len();
                // Keys that are not there yet would take longer to make than the search.
                let is_ruled_out = |part: &Self| part.has_keys_in_reach() && !part.may_hold(DECLARED, name);
                let mut candidates = parts.iter().filter(|part| !is_ruled_out(&part.content));
                candidates.find_map(|part| part.content.find_from(first + part.first, name, visit, cost))
            }
            _ => {
                *cost += COST_PER_ITEM;
                self.index().get(name.key).find_map(|position| visit(first + position))
            }
        }
    }

    /// Whether [`Self::keys`] has little left to read: after an edit, all but one of a part's lists have theirs.
    fn has_keys_in_reach(&self) -> bool {
        self.keys.get().is_some()
            || matches!(&self.children, Children::Parts(parts) if parts.iter().any(|part| part.content.keys.get().is_some()))
    }

    /// Calls `visit` in text order with the positions of items that may mention one of `names`, in themselves or in
    /// their regions, until it returns false. Tells whether it got to the end.
    pub fn all_mentioning(&self, first: usize, names: &[Sought], visit: &mut impl FnMut(usize) -> bool) -> bool {
        match &self.children {
            Children::Items(items) => (items.iter())
                .filter(|item| names.iter().any(|name| name.may_be_in(item.mentions)))
                .all(|item| visit(first + item.first as usize)),
            Children::Parts(parts) => (parts.iter())
                .filter(|part| names.iter().any(|name| part.content.may_hold(MENTIONED, name)))
                .all(|part| part.content.all_mentioning(first + part.first as usize, names, visit)),
        }
    }

    /// Builds the tables that the first search for a value would otherwise wait for.
    pub fn prepare_searches(&self) {
        if let Children::Parts(parts) = &self.children {
            parts.iter().filter(|part| part.content.keys().is_none()).for_each(|part| part.content.prepare_searches());
        }
    }

    /// The parts that start at a position, or with `from_end` end that many items before the end, the largest first.
    fn parts_at(&self, mut distance: usize, from_end: bool) -> impl Iterator<Item = &Self> {
        let path = std::iter::successors(Some((self, distance)), move |&(list, _)| {
            let Children::Parts(parts) = &list.children else { return None };
            let part = &parts[part_of(parts, if from_end { list.count() - 1 - distance } else { distance })];
            distance -=
                if from_end { list.count() - part.first as usize - part.content.count() } else { part.first as usize };
            Some((&*part.content, distance))
        });
        path.filter(|(_, distance)| *distance == 0).map(|(list, _)| list)
    }

    /// How many items, up to `limit`, the two lists have in common at one end.
    pub fn common(&self, other: &Self, from_end: bool, limit: usize) -> usize {
        let mut same = 0;
        while same < limit {
            let is_shared = |ours: &&Self| other.parts_at(same, from_end).any(|theirs| std::ptr::eq(*ours, theirs));
            let [ours, theirs] =
                [self, other].map(|list| list.get(if from_end { list.count() - 1 - same } else { same }));
            same += match self.parts_at(same, from_end).find(is_shared) {
                Some(shared) => shared.count(),
                None if ours.map(|it| it.1) == theirs.map(|it| it.1) => 1,
                None => break,
            };
        }
        same.min(limit)
    }
}

/// The index of the part that holds a position, or of the last part.
fn part_of(parts: &[Child<Siblings>], position: usize) -> usize {
    // Parts have nearly equal lengths, so the guess is seldom off.
    let last = parts.len() - 1;
    let mut index = (position.saturating_mul(last) / (parts[last].first as usize).max(1)).min(last);
    while parts[index].first as usize > position {
        index -= 1;
    }
    while index < last && parts[index + 1].first as usize <= position {
        index += 1;
    }
    index
}

impl PartialEq for Siblings {
    fn eq(&self, other: &Self) -> bool {
        self.totals == other.totals
            && self.count == other.count
            && self.common(other, false, self.count()) == self.count()
    }
}
