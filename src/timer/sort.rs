//! Sorting the entries that are due.

use std::mem;

use super::Entry;

/// Sorts single words in place of entries, which takes half the time.
#[derive(Default)]
pub(super) struct Sorter {
    /// The low bits of a due time, above the entry's index.
    keys: Vec<u64>,
    sorted: Vec<Entry>,
}

impl Sorter {
    pub(super) fn sort(&mut self, entries: &mut Vec<Entry>) {
        self.sort_by_due(entries);
        // The keys are wrong only where ties were out of order, or due times were years apart.
        if !entries.is_sorted() {
            entries.sort_unstable();
        }
    }

    fn sort_by_due(&mut self, entries: &mut Vec<Entry>) {
        let index_bits = usize::BITS - entries.len().leading_zeros();
        let earliest = entries.iter().map(|entry| entry.due).min().unwrap_or(0);
        let keys = entries
            .iter()
            .zip(0..)
            .map(|(entry, index): (&Entry, u64)| (entry.due - earliest) << index_bits | index);
        self.keys.clear();
        self.keys.extend(keys);
        self.keys.sort_unstable();
        self.sorted.clear();
        let index_mask: u64 = (1 << index_bits) - 1;
        self.sorted.extend(self.keys.iter().map(|key| entries[(key & index_mask) as usize]));
        mem::swap(entries, &mut self.sorted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(dues: &[u64], sequences: &[u32]) -> Vec<Entry> {
        dues.iter().zip(sequences).map(|(&due, &sequence)| Entry::new(due, sequence, 0)).collect()
    }

    #[test]
    fn the_keys_alone_sort_near_due_times_however_late() {
        let late = (1 << 63) - 2;
        let mut list = entries(&[late + 3, late, late + 9, late + 3, late + 1], &[0, 1, 2, 3, 4]);
        Sorter::default().sort_by_due(&mut list);
        assert_eq!(Vec::from_iter(list.iter().map(|entry| entry.sequence())), [1, 4, 0, 3, 2]);
    }

    #[test]
    fn ties_out_of_order_and_far_due_times_are_sorted_too() {
        let mut list = entries(&[1 << 63, 5, 5, 0], &[0, 2, 1, 3]);
        Sorter::default().sort(&mut list);
        assert_eq!(Vec::from_iter(list.iter().map(|entry| entry.sequence())), [3, 1, 2, 0]);
    }
}
