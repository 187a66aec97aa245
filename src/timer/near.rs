//! The order of a clock's loose timers.
//!
//! Most are due in the current tick or before. The rest are those of a clock that has too few
//! timers for a wheel, and those of a bucket that was searched too often.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Entry;
use super::sort::Sorter;
use crate::util::clone_in_place;

/// Dead entries are swept when they outnumber the live ones by more than this.
pub(super) const SWEEP_SLACK: usize = 16;

type Heap = BinaryHeap<Reverse<Entry>>;

/// A cancelled timer's entry stays behind, so the methods take an `is_live` test. The earliest entry
/// of each collection is always live, which makes [`earliest`](Self::earliest) quick.
#[derive(Default)]
pub(super) struct Near {
    /// From the wheel's lowest buckets, in order.
    sorted: Vec<Entry>,
    taken: usize,
    /// Added since the last advance. Most are due by the next, so they are not worth ordering.
    recent: Vec<Entry>,
    /// The earliest due time in `recent`, if that is not empty.
    recent_due: u64,
    /// Recent entries that had to be ordered, because the earliest was cancelled.
    recent_heap: Heap,
    /// Not due at the last advance. A heap spares small advances from scanning them.
    waiting: Heap,
    /// The number of dead entries.
    ended: usize,
}

clone_in_place!(Near { sorted, taken, recent, recent_due, recent_heap, waiting, ended });

impl Near {
    pub(super) fn len(&self) -> usize {
        let recent = self.recent.len() + self.recent_heap.len();
        self.sorted.len() - self.taken + recent + self.waiting.len()
    }

    #[inline]
    pub(super) fn push(&mut self, entry: Entry) {
        if self.recent.is_empty() || entry.due < self.recent_due {
            self.recent_due = entry.due;
        }
        self.recent.push(entry);
    }

    /// Adds entries that were not due at the last advance.
    pub(super) fn extend_waiting(&mut self, entries: impl Iterator<Item = Entry>) {
        self.waiting.extend(entries.map(Reverse));
    }

    /// Adds the entries in `sorter`, which are of a later tick than any that were added this way.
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
        if self.recent.len() + self.recent_heap.len() > 0 {
            self.take_recent(now, due);
        }
        let all = due.len();
        if self.ended > 0 {
            due.retain(|&entry| is_live(entry));
            self.ended -= all - due.len();
            self.drop_dead_fronts(is_live);
        }
        all == in_order
    }

    #[inline(never)]
    fn take_recent(&mut self, now: u64, due: &mut Vec<Entry>) {
        if !self.recent_heap.is_empty() {
            self.recent.extend(self.recent_heap.drain().map(|entry| entry.0));
        }
        for entry in self.recent.drain(..) {
            if entry.due <= now { due.push(entry) } else { self.waiting.push(Reverse(entry)) }
        }
    }

    /// Notes that a timer with an entry here, and this due time, has ended.
    pub(super) fn note_end(&mut self, due: u64, is_live: impl Fn(Entry) -> bool) {
        self.ended += 1;
        if due == self.recent_due {
            self.recent_heap.extend(self.recent.drain(..).map(Reverse));
        }
        if 2 * self.ended > self.len() + SWEEP_SLACK {
            self.sorted.drain(..self.taken);
            self.sorted.retain(|&entry| is_live(entry));
            self.recent.retain(|&entry| is_live(entry));
            self.recent_heap.retain(|entry| is_live(entry.0));
            self.waiting.retain(|entry| is_live(entry.0));
            (self.taken, self.ended) = (0, 0);
        } else {
            self.drop_dead_fronts(is_live);
        }
    }

    #[inline(never)]
    fn drop_dead_fronts(&mut self, is_live: impl Fn(Entry) -> bool) {
        while self.sorted.get(self.taken).is_some_and(|&entry| !is_live(entry)) {
            self.taken += 1;
            self.ended -= 1;
        }
        for heap in [&mut self.recent_heap, &mut self.waiting] {
            while heap.peek().is_some_and(|entry| !is_live(entry.0)) {
                heap.pop();
                self.ended -= 1;
            }
        }
    }

    /// The earliest due time that is `from` or later. Only recent entries may be before `from`, and
    /// if one is, they are all read.
    pub(super) fn earliest(&self, from: u64, is_live: impl Fn(Entry) -> bool) -> Option<u64> {
        let top = |heap: &Heap| heap.peek().map(|entry| entry.0.due);
        let unordered = self.recent.first().map(|_| self.recent_due);
        let mut recent = unordered.into_iter().chain(top(&self.recent_heap)).min();
        if recent.is_some_and(|due| due < from) {
            let all = self.recent.iter().chain(self.recent_heap.iter().map(|entry| &entry.0));
            let wanted = all.filter(|&&entry| entry.due >= from && is_live(entry));
            recent = wanted.map(|entry| entry.due).min();
        }
        let sorted = self.sorted.get(self.taken).map(|entry| entry.due);
        [recent, sorted, top(&self.waiting)].into_iter().flatten().min()
    }

    pub(super) fn shrink(&mut self) {
        self.sorted.drain(..self.taken);
        self.taken = 0;
        self.sorted.shrink_to_fit();
        self.recent.shrink_to_fit();
        self.recent_heap.shrink_to_fit();
        self.waiting.shrink_to_fit();
    }
}
