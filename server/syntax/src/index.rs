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

/// A Bloom filter whose test reads one word.
#[derive(Debug)]
pub(crate) struct Filter<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Default for Filter<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

impl<const WORDS: usize> Filter<WORDS> {
    fn place(key: u32) -> (usize, u64) {
        ((key >> 24) as usize % WORDS, (0..4).fold(0, |bits, part| bits | 1 << (key >> (6 * part) & 63)))
    }

    pub fn insert(&mut self, key: u32) {
        let (word, bits) = Self::place(key);
        self.0[word] |= bits;
    }

    pub fn may_hold(&self, key: u32) -> bool {
        let (word, bits) = Self::place(key);
        self.0[word] & bits == bits
    }
}

/// Which items may declare a name, as sorted pairs of the name's key and the item's position.
#[derive(Debug)]
pub(crate) struct Index {
    pairs: Box<[(u32, u32)]>,
    /// Spares most chunks of a long list the search.
    filter: Option<Box<Filter<64>>>,
}

impl Index {
    pub fn new(mut pairs: Vec<(u32, u32)>) -> Self {
        pairs.sort_unstable();
        pairs.dedup();
        let mut filter = (64..2048).contains(&pairs.len()).then(Box::<Filter<64>>::default);
        filter.iter_mut().for_each(|filter| pairs.iter().for_each(|pair| filter.insert(pair.0)));
        Self { pairs: pairs.into(), filter }
    }

    pub fn pairs(&self) -> &[(u32, u32)] {
        &self.pairs
    }

    #[inline]
    pub fn get(&self, key: u32) -> impl Iterator<Item = u32> {
        let pairs = if self.filter.as_ref().is_none_or(|filter| filter.may_hold(key)) { &self.pairs[..] } else { &[] };
        let first = pairs.partition_point(|pair| pair.0 < key);
        pairs[first..].iter().take_while(move |pair| pair.0 == key).map(|pair| pair.1)
    }
}
