//! The rank of each of a set of numbers, in linear time and with no comparison.
//!
//! Each number sets its bit in a bitmap, and its rank is the count of the bits before that. Numbers
//! too far apart for one bitmap are ranked by their high bits first. The ranks so far then stand for
//! those bits, which leaves out the empty stretches.

/// The bitmap has up to one word for each item, and at least this many.
const MIN_WORDS: usize = 64;

/// Values under distinct keys. It keeps its buffers from one use to the next.
#[derive(Default)]
pub(crate) struct Ranks {
    items: Vec<Item>,
    words: Vec<Word>,
}

struct Item {
    value: u64,
    key: u32,
    /// By the bits of the key that have been looked at.
    rank: u32,
}

#[derive(Clone, Copy, Default)]
struct Word {
    bits: u32,
    /// The bits that are set in the words before.
    before: u32,
}

impl Ranks {
    /// Empties it. Up to `capacity` items then allocate nothing, whatever their keys.
    pub(crate) fn reset(&mut self, capacity: usize) {
        self.items.clear();
        self.words.clear();
        if capacity > 0 {
            self.items.reserve_exact(capacity);
            self.words.reserve_exact(capacity.max(MIN_WORDS));
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, key: u32, value: u64) {
        self.items.push(Item { value, key, rank: 0 });
    }

    /// Each value with the number of smaller keys, in the order of the pushes.
    pub(crate) fn ranked(&mut self) -> impl Iterator<Item = (u32, u64)> {
        let keys = self.items.iter().map(|item| item.key);
        let (least, most) = keys.fold((u32::MAX, 0), |(a, b), key| (key.min(a), key.max(b)));
        let room = (32 * self.items.len().max(MIN_WORDS) as u64).min(u32::MAX.into()) as u32;
        let (mut unread, mut groups) = (u32::BITS - most.saturating_sub(least).leading_zeros(), 1);
        while unread > 0 {
            let width = (room / groups).ilog2().min(unread);
            unread -= width;
            groups = self.refine(groups, width, |key| (key - least) >> unread);
        }
        self.items.iter().map(|item| (item.rank, item.value))
    }

    /// Splits each of the `groups` of equal rank by the low `width` bits of `digits`, and returns how
    /// many there are then.
    fn refine(&mut self, groups: u32, width: u32, digits: impl Fn(u32) -> u32) -> u32 {
        let Self { items, words } = self;
        words.clear();
        words.resize((groups << width).div_ceil(32) as usize, Word::default());
        for Item { key, rank, .. } in items.iter_mut() {
            *rank = *rank << width | digits(*key) & ((1 << width) - 1);
            words[*rank as usize / 32].bits |= 1 << (*rank % 32);
        }
        let mut count = 0;
        for word in words.iter_mut() {
            word.before = count;
            count += word.bits.count_ones();
        }
        for Item { rank, .. } in items.iter_mut() {
            let Word { bits, before } = words[*rank as usize / 32];
            *rank = before + (bits & ((1 << (*rank % 32)) - 1)).count_ones();
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn ranks_are_those_of_a_sort_however_far_apart_the_keys() {
        let (mut rng, mut ranks) = (fastrand::Rng::with_seed(1), Ranks::default());
        for (bits, len) in [0, 1, 2, 70, 900].into_iter().flat_map(|len| (0..32).zip([len; 32])) {
            let starts = [0, rng.u32(..), u32::MAX];
            let key = |_| starts[rng.usize(..=len % 3)] ^ rng.u32(..) >> bits;
            let sorted = BTreeSet::from_iter((0..len).map(key));
            let mut items = Vec::from_iter(sorted.into_iter().zip(0..));
            rng.shuffle(&mut items);
            ranks.reset(len);
            let room = ranks.words.capacity();
            items.iter().for_each(|&(key, rank)| ranks.push(key, rank));
            let found = Vec::from_iter(ranks.ranked().map(|(rank, _)| u64::from(rank)));
            assert_eq!(found, Vec::from_iter(items.iter().map(|item| item.1)));
            assert_eq!(ranks.words.capacity(), room);
        }
    }
}
