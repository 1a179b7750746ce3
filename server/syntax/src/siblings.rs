//! The items of one region, in shared chunks, so that replacing a few costs little among 100,000.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use crate::index::{Filter, Index, Sought};
use crate::name::Name;
use crate::node::{Mentions, Node, Totals, union};

const CHUNK: usize = if cfg!(test) { 4 } else { 256 };

/// Asking every chunk for a name is quick once, but a pass over the whole region needs one table.
const LOOKUPS_BEFORE_MERGING: u32 = 200;

#[derive(Debug, Default)]
pub(crate) struct Siblings {
    chunks: Box<[Placed]>,
    totals: Totals,
    mentions: Mentions,
    lookups: AtomicU32,
    merged_index: OnceLock<Index>,
}

#[derive(Debug)]
struct Placed {
    chunk: Arc<Chunk>,
    offset: u32,
    first: u32,
}

#[derive(Debug)]
struct Chunk {
    entries: Box<[Entry]>,
    totals: Totals,
    mentions: Mentions,
    index: OnceLock<Index>,
    /// Finer than `mentions`, which a few dozen names fill up.
    local_names: OnceLock<Box<Filter<128>>>,
}

#[derive(Debug)]
struct Entry {
    node: Arc<Node>,
    offset: u32,
    mentions: Mentions,
}

impl Chunk {
    fn new(nodes: impl Iterator<Item = Arc<Node>>) -> Arc<Self> {
        let (mut totals, mut mentions) = (Totals::default(), Mentions::default());
        let entry = |node: Arc<Node>| {
            let entry = Entry { offset: totals.len, mentions: node.mentions(), node };
            totals += entry.node.totals;
            mentions = union(mentions, entry.mentions);
            entry
        };
        let entries = nodes.map(entry).collect();
        Arc::new(Self { entries, totals, mentions, index: OnceLock::new(), local_names: OnceLock::new() })
    }

    fn local_names(&self) -> &Filter<128> {
        self.local_names.get_or_init(|| {
            let mut filter = Box::new(Filter::default());
            self.entries.iter().for_each(|entry| entry.node.visit_local_names(&mut |name| filter.insert(name.key())));
            filter
        })
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut pairs = Vec::with_capacity(self.entries.len());
            for (entry, position) in self.entries.iter().zip(0..) {
                pairs.extend(entry.node.declared().map(|name| (name.key(), position)));
            }
            Index::new(pairs)
        })
    }
}

fn chunked(mut nodes: impl ExactSizeIterator<Item = Arc<Node>>) -> impl Iterator<Item = Arc<Chunk>> {
    let count = nodes.len().div_ceil(CHUNK);
    (0..count).map(move |made| {
        let size = nodes.len().div_ceil(count - made);
        Chunk::new(nodes.by_ref().take(size))
    })
}

impl Siblings {
    pub fn new(nodes: impl ExactSizeIterator<Item = Arc<Node>>) -> Self {
        Self::of_chunks(chunked(nodes))
    }

    fn of_chunks(chunks: impl Iterator<Item = Arc<Chunk>>) -> Self {
        let (mut totals, mut mentions, mut count) = (Totals::default(), Mentions::default(), 0);
        let place = |chunk: Arc<Chunk>| {
            let placed = Placed { offset: totals.len, first: count, chunk };
            totals += placed.chunk.totals;
            mentions = union(mentions, placed.chunk.mentions);
            count += placed.chunk.entries.len() as u32;
            placed
        };
        let chunks = chunks.map(place).collect();
        Self { chunks, totals, mentions, ..Self::default() }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub fn mentions(&self) -> Mentions {
        self.mentions
    }

    pub fn count(&self) -> usize {
        self.chunks.last().map_or(0, |last| last.first as usize + last.chunk.entries.len())
    }

    fn chunk_of(&self, position: usize) -> usize {
        self.chunks.partition_point(|placed| placed.first as usize <= position).saturating_sub(1)
    }

    /// The node at a position, with its offset in the region.
    pub fn get(&self, position: usize) -> Option<(u32, &Arc<Node>)> {
        let placed = self.chunks.get(self.chunk_of(position))?;
        let entry = placed.chunk.entries.get(position - placed.first as usize)?;
        Some((placed.offset + entry.offset, &entry.node))
    }

    pub fn nodes(&self, positions: Range<usize>) -> impl Iterator<Item = (u32, &Arc<Node>)> {
        positions.map_while(|position| self.get(position))
    }

    /// The position of the item that holds the byte at `offset`, or of the last item if none does.
    pub fn position_at(&self, offset: u32) -> Option<usize> {
        let placed = &self.chunks[self.chunks.partition_point(|placed| placed.offset <= offset).checked_sub(1)?];
        let within = placed.chunk.entries.partition_point(|entry| placed.offset + entry.offset <= offset);
        Some(placed.first as usize + within - 1)
    }

    pub fn splice(&self, removed: Range<usize>, inserted: Vec<Arc<Node>>) -> Self {
        if self.chunks.is_empty() {
            return Self::new(inserted.into_iter());
        }
        let (first, last) = (self.chunk_of(removed.start), self.chunk_of(removed.end));
        let end = self.chunks[last].first as usize + self.chunks[last].chunk.entries.len();
        let kept = |positions| self.nodes(positions).map(|(_, node)| node.clone());
        let before = kept(self.chunks[first].first as usize..removed.start);
        let middle: Vec<_> = before.chain(inserted).chain(kept(removed.end..end)).collect();
        let share = |placed: &Placed| placed.chunk.clone();
        let (head, tail) = (self.chunks[..first].iter().map(share), self.chunks[last + 1..].iter().map(share));
        Self::of_chunks(head.chain(chunked(middle.into_iter())).chain(tail))
    }

    pub fn write(&self, range: Range<u32>, out: &mut String) {
        let Some(first) = self.position_at(range.start).filter(|_| !range.is_empty()) else { return };
        for (offset, node) in self.nodes(first..self.count()).take_while(|(offset, _)| *offset < range.end) {
            node.write(range.start.saturating_sub(offset)..range.end - offset, out);
        }
    }

    /// Calls `visit` in text order with each position whose item may declare `name`, until it returns something.
    pub fn find_declaring<T>(&self, name: Name<'_>, visit: impl FnMut(u32) -> Option<T>) -> Option<T> {
        let bits = name.bits();
        if self.mentions[usize::from(name.namespace.is_local())] & bits != bits {
            return None;
        }
        let key = name.key();
        let merged = self.merged_index.get().or_else(|| {
            let often = self.chunks.len() > 1 && self.lookups.fetch_add(1, Ordering::Relaxed) > LOOKUPS_BEFORE_MERGING;
            often.then(|| self.merged_index.get_or_init(|| self.merge_indexes()))
        });
        match merged {
            Some(index) => index.get(key).find_map(visit),
            None => (self.chunks.iter())
                .flat_map(|placed| placed.chunk.index().get(key).map(|position| placed.first + position))
                .find_map(visit),
        }
    }

    fn merge_indexes(&self) -> Index {
        let mut pairs = Vec::with_capacity(self.count());
        for placed in &self.chunks {
            pairs.extend(placed.chunk.index().pairs().iter().map(|&(key, position)| (key, placed.first + position)));
        }
        Index::new(pairs)
    }

    /// The positions of items that may mention one of `names`, in themselves or in their regions.
    pub fn mentioning<'a>(&'a self, names: &'a [Sought]) -> impl Iterator<Item = usize> + 'a {
        let is_long = self.is_long();
        let may_hold = move |placed: &&Placed| {
            let by_filter = |name: &Sought| !is_long || !name.is_local || placed.chunk.local_names().may_hold(name.key);
            names.iter().any(|name| name.may_be_in(placed.chunk.mentions) && by_filter(name))
        };
        self.chunks.iter().filter(may_hold).flat_map(|placed| {
            let entries = placed.chunk.entries.iter().zip(placed.first as usize..);
            entries.filter(|(entry, _)| names.iter().any(|name| name.may_be_in(entry.mentions))).map(|found| found.1)
        })
    }

    fn is_long(&self) -> bool {
        self.chunks.len() > 8
    }

    /// Builds the tables that the first search for a value would otherwise wait for.
    pub fn prepare_searches(&self) {
        for placed in self.chunks.iter().filter(|_| self.is_long()) {
            placed.chunk.index();
            placed.chunk.local_names();
        }
    }

    fn common_start(&self, other: &Self) -> usize {
        let mut head: usize = self.chunks.iter().zip(&other.chunks).map_while(shared_count).sum();
        while self.get(head).is_some_and(|ours| other.get(head).is_some_and(|theirs| ours.1 == theirs.1)) {
            head += 1;
        }
        head
    }

    /// How many items at the start, and then how many at the end, the two lists have in common.
    pub fn common_ends(&self, other: &Self) -> (usize, usize) {
        let (head, limit) = (self.common_start(other), self.count().min(other.count()));
        let from_end = |list: &Self, back: usize| list.get(list.count() - 1 - back).map(|it| it.1.clone());
        let shared: usize = self.chunks.iter().rev().zip(other.chunks.iter().rev()).map_while(shared_count).sum();
        let mut tail = shared.min(limit - head);
        while head + tail < limit && from_end(self, tail) == from_end(other, tail) {
            tail += 1;
        }
        (head, tail)
    }
}

fn shared_count((ours, theirs): (&Placed, &Placed)) -> Option<usize> {
    Arc::ptr_eq(&ours.chunk, &theirs.chunk).then(|| ours.chunk.entries.len())
}

impl PartialEq for Siblings {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.totals == other.totals && self.count() == other.count() && self.common_start(other) == self.count()
    }
}
