//! One ring of the wheel's buckets.

use std::{iter, mem};

use super::bucket::Bucket;
use super::chunks::{List, Role};
use super::store::{Slots, Store};
use crate::Clock;

pub(super) const RING: u64 = 128;

pub(super) struct Level {
    clock: Clock,
    number: u8,
    occupied: u128,
    buckets: [Bucket; RING as usize],
}

impl Clone for Level {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.clock, self.number);
        copy.clone_from(self);
        copy
    }

    /// Skips the buckets that are empty on both sides.
    fn clone_from(&mut self, source: &Self) {
        let either = self.occupied | source.occupied;
        let halves =
            self.buckets.as_chunks_mut::<64>().0.iter_mut().zip(source.buckets.as_chunks::<64>().0);
        for ((ours, theirs), mut bits) in halves.zip([either as u64, (either >> 64) as u64]) {
            while bits != 0 {
                let index = bits.trailing_zeros() as usize;
                ours[index] = theirs[index].clone();
                bits &= bits - 1;
            }
        }
        (self.clock, self.number, self.occupied) = (source.clock, source.number, source.occupied);
    }
}

impl Level {
    pub(super) fn new(clock: Clock, number: u8) -> Self {
        Self { clock, number, occupied: 0, buckets: [const { Bucket::new() }; RING as usize] }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.occupied == 0
    }

    /// The timers in one bucket.
    #[inline]
    pub(super) fn len(&self, index: usize) -> usize {
        self.buckets[index].list.len()
    }

    #[inline]
    pub(super) fn prefetch<M>(&self, tick: u64, store: &Store<M>) {
        let list = &self.buckets[(tick % RING) as usize].list;
        if list.len() > 0 {
            store.prefetch_front(list);
        }
    }

    /// The occupied buckets among the `count` that follow `tick`, in order.
    #[inline]
    pub(super) fn after(&self, tick: u64, count: u64) -> impl Iterator<Item = usize> + use<> {
        let start = (tick.wrapping_add(1) % RING) as u32;
        let wanted = u128::MAX.unbounded_shr((RING - count.min(RING)) as u32);
        let mut bits = self.occupied.rotate_right(start) & wanted;
        iter::from_fn(move || {
            (bits != 0).then(|| {
                let offset = bits.trailing_zeros();
                bits &= bits - 1;
                (start + offset) as usize % RING as usize
            })
        })
    }

    /// Claims a slot in the bucket of `tick`, which the caller must fill.
    #[inline(always)]
    pub(super) fn claim<M>(&mut self, tick: u64, due: u64, store: &mut Store<M>) -> u32 {
        let index = (tick % RING) as usize;
        if Slots::<M>::is_full(&self.buckets[index].list) {
            self.extend(index as u8, store);
        }
        self.buckets[index].push(due)
    }

    #[inline(never)]
    fn extend<M>(&mut self, index: u8, store: &mut Store<M>) {
        let list = &mut self.buckets[usize::from(index) % RING as usize].list;
        self.occupied |= 1 << index;
        store.extend(list, self.clock, Role::Bucket { level: self.number, index });
    }

    /// Frees the last slot of a bucket that has lost a timer with this due time.
    #[inline]
    pub(super) fn pop<M>(&mut self, index: usize, due: u64, chunks: &mut Slots<M>) -> u32 {
        let bucket = &mut self.buckets[index];
        bucket.note_removal(due);
        let last = chunks.pop(&mut bucket.list);
        if bucket.list.len() == 0 {
            self.take(index);
        }
        last
    }

    /// See [`Bucket::needs_ordering`].
    #[inline]
    pub(super) fn needs_ordering(&mut self, index: usize) -> bool {
        self.buckets[index].needs_ordering()
    }

    #[inline]
    pub(super) fn take(&mut self, index: usize) -> List {
        self.occupied &= !(1 << index);
        mem::replace(&mut self.buckets[index], Bucket::new()).list
    }

    /// Moves timers to the level `below`, whose buckets span `2^shift`, until the bucket has `keep`
    /// at most.
    #[inline(never)]
    pub(super) fn move_down<M>(
        &mut self,
        index: usize,
        keep: usize,
        (below, shift): (&mut Self, u32),
        store: &mut Store<M>,
    ) {
        let source = &mut self.buckets[index];
        while source.list.len() > keep {
            let slots = store.chunks.pop_front(&mut source.list);
            store.prefetch_front(&source.list);
            // Move one timer by the general path, then as many as possible by the fast one.
            let mut rest = slots.clone();
            while !rest.is_empty() {
                let due = store.get(rest.start).due;
                source.note_removal(due);
                let to = below.claim(due >> shift, due, store);
                store.relocate(rest.start, to);
                rest.start += 1;
                let earliest = source.lower_bound();
                store.relocate_while(&mut rest, |due| {
                    let bucket = &mut below.buckets[((due >> shift) % RING) as usize];
                    (!Slots::<M>::is_full(&bucket.list) && due != earliest)
                        .then(|| bucket.push_branchless(due))
                });
            }
            store.chunks.free(slots.start);
        }
        if source.list.len() == 0 {
            self.take(index);
        }
    }

    /// The earlier of `best` and the due times here, given that the current tick is `tick`.
    pub(super) fn earliest<M>(
        &self,
        tick: u64,
        best: Option<u64>,
        store: &Store<M>,
    ) -> Option<u64> {
        let Some(index) = self.after(tick, RING).next() else { return best };
        Some(self.buckets[index].earliest(best.unwrap_or(u64::MAX), store))
    }
}
