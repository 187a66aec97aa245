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
        // The keys are wrong only where ties were out of order, or due times were centuries apart.
        if !entries.is_sorted() {
            entries.sort_unstable();
        }
    }
}
