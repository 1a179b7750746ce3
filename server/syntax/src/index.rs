//! The tables by which a long list of items is searched for a name.

use crate::name::Name;
use crate::node::Mentions;

/// A name as the filters know it.
pub(crate) struct Sought {
    pub key: u32,
    pub is_local: bool,
    bits: u64,
}

impl Sought {
    pub fn new(name: &Name<'_>) -> Self {
        Self { key: name.key(), is_local: name.namespace.is_local(), bits: name.bits() }
    }

    pub fn may_be_in(&self, mentions: Mentions) -> bool {
        mentions[usize::from(self.is_local)] & self.bits == self.bits
    }
}

/// The keys of the names in a part of a list.
#[derive(Debug)]
pub(crate) enum Keys {
    Sorted(Box<[u32]>),
    /// A Bloom filter whose test reads one word.
    Filter(Box<[u64]>),
}

fn place(key: u32, words: usize) -> (usize, u64) {
    let word = (u64::from(key.wrapping_mul(0x9E37_79B9)) * words as u64) >> 32;
    (word as usize, (0..4).fold(0, |bits, part| bits | 1 << (key >> (6 * part) & 63)))
}

impl Keys {
    pub fn listed(mut keys: Vec<u32>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        Self::Sorted(keys.into())
    }

    /// A filter of all the keys of some sorted lists.
    pub fn filter_of<'a>(lists: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let lists = lists
            .map(|list| if let Self::Sorted(keys) = list { &keys[..] } else { unreachable!("a filter has no list") });
        let mut words = vec![0; lists.clone().map(<[u32]>::len).sum::<usize>() / 3 + 1];
        for key in lists.flatten() {
            let (word, bits) = place(*key, words.len());
            words[word] |= bits;
        }
        Self::Filter(words.into())
    }

    pub fn may_hold(&self, key: u32) -> bool {
        match self {
            Self::Sorted(keys) => keys.binary_search(&key).is_ok(),
            Self::Filter(words) => {
                let (word, bits) = place(key, words.len());
                words[word] & bits == bits
            }
        }
    }
}

/// Which items may declare a name.
#[derive(Debug)]
pub(crate) struct Index {
    /// Of a name's key and an item's position, sorted.
    pairs: Box<[(u32, u32)]>,
    /// In a long index, where each of these equal shares of all keys starts. A search of it all would miss the cache.
    shares: Box<[u32]>,
}

const PAIRS_PER_SHARE: usize = 8;
const MIN_SHARES: usize = if cfg!(test) { 2 } else { 64 };

fn share_of(key: u32, shares: usize) -> usize {
    ((u64::from(key) * shares as u64) >> 32) as usize
}

impl Index {
    pub fn new(mut pairs: Vec<(u32, u32)>) -> Self {
        pairs.sort_unstable();
        pairs.dedup();
        let count = Some(pairs.len() / PAIRS_PER_SHARE).filter(|count| *count >= MIN_SHARES).unwrap_or(0);
        let mut start = 0;
        let start_of = |share: usize| {
            start += pairs[start..].iter().take_while(|pair| share_of(pair.0, count) < share).count();
            start as u32
        };
        Self { shares: (0..count).map(start_of).collect(), pairs: pairs.into() }
    }

    pub fn keys(&self) -> impl Iterator<Item = u32> {
        self.pairs.iter().map(|pair| pair.0)
    }

    pub fn get(&self, key: u32) -> impl Iterator<Item = u32> {
        let share = share_of(key, self.shares.len());
        let start = self.shares.get(share).map_or(0, |start| *start as usize);
        let end = self.shares.get(share + 1).map_or(self.pairs.len(), |end| *end as usize);
        let near = &self.pairs[start..end];
        let first = near.partition_point(|pair| pair.0 < key);
        near[first..].iter().take_while(move |pair| pair.0 == key).map(|pair| pair.1)
    }
}
