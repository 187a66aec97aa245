//! Sorting the entries that are due.

use super::Entry;

/// Up to this many, comparing every pair in vector registers beats a sort that has to branch.
const FEW: usize = 48;

/// Sorts one-word keys. A key's high bits come from the entry, and its low bits are an index.
#[derive(Default)]
pub(super) struct Sorter {
    pub(super) unsorted: Vec<Entry>,
    keys: Vec<u64>,
}

impl Sorter {
    /// Replaces the contents of `sorted`, and leaves `unsorted` empty.
    pub(super) fn sort_into(&mut self, sorted: &mut Vec<Entry>) {
        self.sort_by_due(sorted);
        // The keys are wrong only where ties were out of order, or due times were far apart.
        if !sorted.is_sorted() {
            sorted.sort_unstable();
        }
    }

    #[inline]
    fn sort_by_due(&mut self, sorted: &mut Vec<Entry>) {
        match self.unsorted.len() {
            0..=16 => rank::<16>(&self.unsorted, sorted),
            17..=32 => rank::<32>(&self.unsorted, sorted),
            33..=FEW => rank::<FEW>(&self.unsorted, sorted),
            _ => self.sort_many(sorted),
        }
        self.unsorted.clear();
    }

    fn sort_many(&mut self, sorted: &mut Vec<Entry>) {
        let entries = &self.unsorted;
        let index_mask = u64::MAX >> (entries.len() as u64).leading_zeros();
        // A key leaves out the leading bits that all entries share. Repeats reach a bucket in any
        // order, so ties need as much of their rank as fits.
        let first = entries[0];
        let (dues, ranks) = entries.iter().fold((1, 1), |(dues, ranks): (u64, u64), entry| {
            (dues | (entry.due ^ first.due), ranks | (entry.rank ^ first.rank))
        });
        let (due_shift, rank_shift) = (dues.leading_zeros(), ranks.leading_zeros());
        let keys = entries.iter().zip(0..).map(|(entry, index): (&Entry, u64)| {
            let tie = entry.rank << rank_shift >> (u64::BITS - due_shift).min(63);
            (entry.due << due_shift | tie) & !index_mask | index
        });
        self.keys.clear();
        self.keys.extend(keys);
        self.keys.sort_unstable();
        sorted.clear();
        sorted.extend(self.keys.iter().map(|key| entries[(key & index_mask) as usize]));
    }
}

/// Puts each entry after as many as have a smaller key. The keys hold due times within `2^25` of
/// the first, which is two of the bus's ticks.
fn rank<const MOST: usize>(entries: &[Entry], sorted: &mut Vec<Entry>) {
    sorted.resize(entries.len(), Entry::default());
    let mut keys = [i32::MAX; MOST];
    for ((key, entry), index) in keys.iter_mut().zip(entries).zip(0..) {
        *key = (entry.due.wrapping_sub(entries[0].due) as i32) << 6 | index;
    }
    let mut ranks = [0u32; MOST];
    // With a fixed trip count, the compiler would vectorise this loop instead of the inner one.
    for other in keys.iter().take_while(|&&key| key != i32::MAX) {
        for (rank, key) in ranks.iter_mut().zip(&keys) {
            *rank += u32::from(other < key);
        }
    }
    for (&rank, &entry) in ranks.iter().zip(entries) {
        sorted[rank as usize] = entry;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorter(dues: impl IntoIterator<Item = u64>) -> Sorter {
        let entries = dues.into_iter().zip(0..).map(|(due, sequence)| Entry::new(due, sequence, 0));
        Sorter { unsorted: entries.collect(), keys: Vec::new() }
    }

    #[test]
    fn the_keys_alone_sort_the_due_times_of_a_tick_however_late() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut sorted = Vec::new();
        for len in (0..3 * FEW).chain((0..FEW).rev()) {
            let mut sorter = sorter((0..len).map(|_| (1 << 63) - 2 + (rng.u64(..=16) << 20)));
            let mut expected = sorter.unsorted.clone();
            expected.sort();
            sorter.sort_by_due(&mut sorted);
            assert_eq!(sorted, expected);
        }
    }

    #[test]
    fn the_keys_alone_sort_many_ties_that_are_out_of_order() {
        let mut rng = fastrand::Rng::with_seed(2);
        let (mut sorter, mut sorted) = (sorter((0..1000).map(|_| rng.u64(..16) << 20)), Vec::new());
        let mut expected = sorter.unsorted.clone();
        expected.sort();
        rng.shuffle(&mut sorter.unsorted);
        sorter.sort_by_due(&mut sorted);
        assert_eq!(sorted, expected);
    }

    #[test]
    fn many_entries_whose_keys_overflow_are_sorted_too() {
        let mut rng = fastrand::Rng::with_seed(3);
        for bits in 0..64 {
            let entries =
                (0..2 * FEW).map(|_| Entry::new(rng.u64(..4) << bits >> 1, rng.u32(..), 0));
            let mut sorter = Sorter { unsorted: entries.collect(), keys: Vec::new() };
            let (mut expected, mut sorted) = (sorter.unsorted.clone(), Vec::new());
            expected.sort();
            sorter.sort_into(&mut sorted);
            assert_eq!(sorted, expected);
        }
    }

    #[test]
    fn ties_out_of_order_and_far_due_times_are_sorted_too() {
        let (mut sorter, mut sorted) = (sorter([1 << 63, 5, 5, 0]), Vec::new());
        sorter.unsorted.swap(1, 2);
        sorter.sort_into(&mut sorted);
        assert_eq!(Vec::from_iter(sorted.iter().map(|entry| entry.sequence())), [3, 1, 2, 0]);
    }
}
