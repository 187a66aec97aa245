//! Hash tables for keys of a few integers, where SipHash would cost more than a delivery.
//!
//! No result depends on the order of these tables.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

pub(crate) type Map<K, V> = HashMap<K, V, BuildHasherDefault<WordHasher>>;
pub(crate) type Set<K> = HashSet<K, BuildHasherDefault<WordHasher>>;

/// Makes room for `count` entries, and has the system supply that memory now. Otherwise nearly every
/// insertion into a large, new table would wait for a page. `entry` must give different keys.
pub(crate) fn reserve_warm<K: Hash + Eq, V>(
    map: &mut Map<K, V>,
    count: usize,
    entry: impl Fn(u64) -> (K, V),
) {
    if map.capacity() < count {
        let mut larger: Map<K, V> = (0..count).map(|nth| entry(nth as u64)).collect();
        larger.clear();
        larger.extend(map.drain());
        *map = larger;
    }
}

/// Folds `word` into `state`, so that each of its bits reaches both ends of the result.
#[inline]
pub(crate) fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
pub(crate) fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<WordHasher>::default().hash_one(value)
}

#[derive(Default)]
pub(crate) struct WordHasher(u64);

impl Hasher for WordHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = mix(self.0, word);
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
