//! A hierarchical timer wheel. It reads no clock and knows nothing of what its entries stand for.
//!
//! A bucket of each level spans 64 of the level below, but each level is a ring of 128. So a level
//! has room for the whole of the *next* bucket above it, and that bucket moves down a little at each
//! advance during the span before its own, rather than all in one frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;
use std::mem;

use super::chunks::{Bucket, Chunks, Entry};
use crate::util::clone_in_place;

const LEVEL_BITS: u32 = 6;
const RING: u64 = 128;

#[derive(Clone, Copy)]
struct Level {
    occupied: u128,
    buckets: [Bucket; RING as usize],
}

impl Level {
    const EMPTY: Self = Self { occupied: 0, buckets: [Bucket::EMPTY; RING as usize] };

    /// The occupied buckets among the `count` that follow `tick`, in order.
    #[inline]
    fn after(&self, tick: u64, count: u64) -> impl Iterator<Item = usize> + use<> {
        let start = (tick.wrapping_add(1) % RING) as u32;
        let wanted = u128::MAX.unbounded_shr((RING - count.min(RING)) as u32);
        let mut bits = self.occupied.rotate_right(start) & wanted;
        std::iter::from_fn(move || {
            (bits != 0).then(|| {
                let offset = bits.trailing_zeros();
                bits &= bits - 1;
                (start + offset) as usize % RING as usize
            })
        })
    }

    #[inline]
    fn take(&mut self, index: usize) -> Bucket {
        self.occupied &= !(1 << index);
        mem::replace(&mut self.buckets[index], Bucket::EMPTY)
    }

    fn put(&mut self, index: usize, bucket: Bucket) {
        if bucket.len() > 0 {
            self.occupied |= 1 << index;
            self.buckets[index] = bucket;
        }
    }
}

pub(super) struct Wheel {
    /// The time of the last advance.
    now: u64,
    /// The lowest level's buckets span `2^tick_bits`.
    tick_bits: u32,
    levels: Vec<Level>,
    chunks: Chunks,
    /// Entries due in the current tick or before. Most are due by the next advance, so they are not
    /// worth ordering.
    near: Vec<Entry>,
    /// Those that were not, ordered so that many small advances do not scan them each time.
    lingering: BinaryHeap<Reverse<Entry>>,
}

clone_in_place!(Wheel { now, tick_bits, levels, chunks, near, lingering });

impl Wheel {
    pub(super) const fn new(tick_bits: u32, now: u64) -> Self {
        Self {
            now,
            tick_bits,
            levels: Vec::new(),
            chunks: Chunks::new(),
            near: Vec::new(),
            lingering: BinaryHeap::new(),
        }
    }

    #[inline]
    fn shift(&self, level: usize) -> u32 {
        self.tick_bits + LEVEL_BITS * level as u32
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, entry: Entry) {
        let (mut tick, mut now) = (entry.due >> self.tick_bits, self.now >> self.tick_bits);
        if tick <= now {
            return self.near.push(entry);
        }
        let mut level = 0;
        while tick - now >= RING {
            (tick, now, level) = (tick >> LEVEL_BITS, now >> LEVEL_BITS, level + 1);
        }
        if level >= self.levels.len() {
            self.add_levels(level + 1);
        }
        let (level, index) = (&mut self.levels[level], (tick % RING) as usize);
        if level.buckets[index].is_full() {
            level.occupied |= 1 << index;
            self.chunks.extend(&mut level.buckets[index]);
        }
        self.chunks.push(&mut level.buckets[index], entry);
    }

    #[cold]
    fn add_levels(&mut self, count: usize) {
        self.levels.reserve_exact(count - self.levels.len());
        self.levels.resize(count, Level::EMPTY);
    }

    /// Moves to `now`, and adds the entries due by then to `due`, in no order.
    #[inline]
    pub(super) fn advance(&mut self, now: u64, due: &mut Vec<Entry>) {
        let before = mem::replace(&mut self.now, now);
        while let Some(&Reverse(entry)) = self.lingering.peek()
            && entry.due <= now
        {
            self.lingering.pop();
            due.push(entry);
        }
        for entry in self.near.drain(..) {
            if entry.due <= now { due.push(entry) } else { self.lingering.push(Reverse(entry)) }
        }
        // Upwards, so that a ring has given up its past before entries come down into its future.
        for level in 0..self.levels.len() {
            if self.levels[level].occupied != 0 {
                self.open_buckets(level, before, due);
                self.lower_next_bucket(level, before);
            }
        }
    }

    /// Empties the buckets whose span has begun since `before`.
    fn open_buckets(&mut self, level: usize, before: u64, due: &mut Vec<Entry>) {
        let (from, to) = (before >> self.shift(level), self.now >> self.shift(level));
        for index in self.levels[level].after(from, to - from) {
            let mut bucket = self.levels[level].take(index);
            while bucket.len() > 0 {
                for entry in self.chunks.pop(&mut bucket) {
                    if level == 0 {
                        // Either is as likely, so the choice is of a pointer and not of a branch.
                        select_unpredictable(entry.due <= self.now, &mut *due, &mut self.near)
                            .push(entry);
                    } else if entry.due <= self.now {
                        due.push(entry);
                    } else {
                        self.insert(entry);
                    }
                }
            }
        }
    }

    /// Moves down as large a share of the next bucket as has passed of the time left to do it in.
    fn lower_next_bucket(&mut self, level: usize, before: u64) {
        let shift = self.shift(level);
        let tick = self.now >> shift;
        let Some(index) = self.levels[level].after(tick, 1).next().filter(|_| level > 0) else {
            return;
        };
        let since = before.max(tick << shift);
        let (passed, allowed) = (self.now - since, ((tick + 1) << shift) - since);
        let mut bucket = self.levels[level].take(index);
        let share = (bucket.len() as u128 * u128::from(passed)).div_ceil(allowed.into());
        let keep = bucket.len() - share as usize;
        while bucket.len() > keep {
            self.chunks.pop(&mut bucket).for_each(|entry| self.insert(entry));
        }
        self.levels[level].put(index, bucket);
    }

    /// The earliest due time among the entries that are `wanted`.
    pub(super) fn earliest(&self, wanted: impl Fn(Entry) -> bool) -> Option<u64> {
        let lingering = match self.lingering.peek() {
            Some(&Reverse(first)) if wanted(first) => Some(first),
            _ => self.lingering.iter().map(|entry| entry.0).filter(|&entry| wanted(entry)).min(),
        };
        let near = self.near.iter().copied().filter(|&entry| wanted(entry));
        let mut best = near.chain(lingering).min();
        for (number, level) in self.levels.iter().enumerate() {
            let found = level
                .after(self.now >> self.shift(number), RING)
                .map(|index| &level.buckets[index])
                .take_while(|bucket| best.is_none_or(|best| bucket.first.due < best.due))
                .find_map(|bucket| match bucket.first {
                    first if wanted(first) => Some(first),
                    _ => self.chunks.iter(bucket).filter(|&entry| wanted(entry)).min(),
                });
            best = best.into_iter().chain(found).min();
        }
        best.map(|entry| entry.due)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Entry> {
        let buckets = self.levels.iter().flat_map(|level| &level.buckets);
        let lingering = self.lingering.iter().map(|entry| entry.0);
        let near = self.near.iter().copied().chain(lingering);
        near.chain(buckets.flat_map(|bucket| self.chunks.iter(bucket)))
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(Entry) -> bool) {
        self.near.retain(|&entry| keep(entry));
        self.lingering.retain(|entry| keep(entry.0));
        for level in &mut self.levels {
            for index in level.after(0, RING) {
                let (mut old, mut new) = (level.take(index), Bucket::EMPTY);
                while old.len() > 0 {
                    for entry in self.chunks.pop(&mut old).filter(|&entry| keep(entry)) {
                        if new.is_full() {
                            self.chunks.extend(&mut new);
                        }
                        self.chunks.push(&mut new, entry);
                    }
                }
                level.put(index, new);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wheel_of(dues: impl IntoIterator<Item = u64>) -> Wheel {
        let mut wheel = Wheel::new(0, 0);
        dues.into_iter().zip(0..).for_each(|(due, n)| wheel.insert(Entry::new(due, n, n)));
        wheel
    }

    fn level_len(wheel: &Wheel, level: usize) -> usize {
        wheel.levels[level].buckets.iter().map(Bucket::len).sum()
    }

    #[test]
    fn the_lowest_ring_ends_127_ticks_ahead() {
        let wheel = wheel_of([0, 1, 127, 128]);
        assert_eq!((wheel.near.len(), level_len(&wheel, 0), level_len(&wheel, 1)), (1, 2, 1));
    }

    #[test]
    fn a_bucket_moves_down_evenly_over_the_span_before_it() {
        let mut wheel = wheel_of([150; 64 * 16]);
        let mut due = Vec::new();
        for now in 1..=128 {
            wheel.advance(now, &mut due);
            assert_eq!(level_len(&wheel, 0), 16 * now.saturating_sub(64) as usize, "at {now}");
        }
        assert!(due.is_empty());
    }

    #[test]
    fn a_jump_to_the_end_of_time_leaves_only_what_is_never_due() {
        let mut wheel = wheel_of([1, 1 << 40, u64::MAX - 1, u64::MAX]);
        let mut due = Vec::new();
        wheel.advance(u64::MAX - 1, &mut due);
        assert_eq!(due.len(), 3);
        assert_eq!(wheel.iter().map(|entry| entry.due).collect::<Vec<_>>(), [u64::MAX]);
    }
}
