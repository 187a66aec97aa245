//! The order of the timers that are due in the current tick or before.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Entry;
use super::sort::Sorter;
use crate::util::clone_in_place;

/// Dead entries are swept when they outnumber the live ones by more than this.
pub(super) const SWEEP_SLACK: usize = 1024;

/// A cancelled timer's entry stays behind, so the methods take an `is_live` test.
#[derive(Default)]
pub(super) struct Near {
    /// From the wheel's lowest buckets, in order.
    sorted: Vec<Entry>,
    taken: usize,
    /// Added since the last advance. Most are due by the next, so they are not worth ordering.
    recent: Vec<Entry>,
    /// Recent entries that were not due yet. A heap spares small advances from scanning them.
    waiting: BinaryHeap<Reverse<Entry>>,
    ended: usize,
}

clone_in_place!(Near { sorted, taken, recent, waiting, ended });

impl Near {
    pub(super) fn len(&self) -> usize {
        self.sorted.len() - self.taken + self.recent.len() + self.waiting.len()
    }

    #[inline]
    pub(super) fn push(&mut self, entry: Entry) {
        self.recent.push(entry);
    }

    /// Adds the entries in `sorter`, which are of a later tick than any here.
    #[inline]
    pub(super) fn open_tick(&mut self, sorter: &mut Sorter, due: &mut Vec<Entry>) {
        due.extend_from_slice(&self.sorted[self.taken..]);
        self.taken = 0;
        sorter.sort_into(&mut self.sorted);
    }

    /// Adds the entries that are due by `now` to `due`. Returns true if `due` is still sorted.
    #[inline]
    pub(super) fn take_due(
        &mut self,
        now: u64,
        due: &mut Vec<Entry>,
        is_live: impl Fn(Entry) -> bool,
    ) -> bool {
        let rest = &self.sorted[self.taken..];
        if rest.first().is_some_and(|first| first.due <= now) {
            let count = rest.partition_point(|entry| entry.due <= now);
            due.extend_from_slice(&rest[..count]);
            self.taken += count;
        }
        let in_order = due.len();
        while let Some(&Reverse(entry)) = self.waiting.peek()
            && entry.due <= now
        {
            self.waiting.pop();
            due.push(entry);
        }
        for entry in self.recent.drain(..) {
            if entry.due <= now { due.push(entry) } else { self.waiting.push(Reverse(entry)) }
        }
        let all = due.len();
        if self.ended > 0 {
            due.retain(|&entry| is_live(entry));
            self.ended -= all - due.len();
        }
        all == in_order
    }

    /// Notes that a timer with an entry here has ended.
    pub(super) fn note_end(&mut self, is_live: impl Fn(Entry) -> bool) {
        self.ended += 1;
        if 2 * self.ended > self.len() + SWEEP_SLACK {
            self.sorted.drain(..self.taken);
            self.sorted.retain(|&entry| is_live(entry));
            self.recent.retain(|&entry| is_live(entry));
            self.waiting.retain(|entry| is_live(entry.0));
            (self.taken, self.ended) = (0, 0);
        }
    }

    /// The earliest due time among the entries that are `wanted`.
    pub(super) fn earliest(&self, wanted: impl Fn(Entry) -> bool) -> Option<u64> {
        let wanted = |entry: &&Entry| wanted(**entry);
        let waiting = match self.waiting.peek() {
            Some(Reverse(first)) if wanted(&first) => Some(first),
            _ => self.waiting.iter().map(|entry| &entry.0).filter(wanted).min(),
        };
        let sorted = self.sorted[self.taken..].iter().find(wanted);
        self.recent.iter().filter(wanted).chain(waiting).chain(sorted).map(|entry| entry.due).min()
    }
}
