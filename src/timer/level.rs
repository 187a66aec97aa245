//! One ring of the wheel's buckets.

use std::{iter, mem};

use super::chunks::{List, Role};
use super::store::{Slots, Store};
use crate::Clock;

pub(super) const RING: u64 = 128;

#[derive(Clone, Copy)]
struct Bucket {
    list: List,
    /// A timer due at `earliest` was removed, so `earliest` is only a lower bound.
    stale: bool,
    earliest: u64,
}

impl Bucket {
    const EMPTY: Self = Self { list: List::EMPTY, stale: false, earliest: u64::MAX };

    /// Does not branch, because a new earliest time is common in a lower level's small buckets.
    #[inline(always)]
    fn push(&mut self, due: u64) -> u32 {
        self.earliest = self.earliest.min(due);
        self.list.push()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Level {
    clock: Clock,
    number: u8,
    occupied: u128,
    buckets: [Bucket; RING as usize],
}

impl Level {
    pub(super) fn new(clock: Clock, number: u8) -> Self {
        Self { clock, number, occupied: 0, buckets: [Bucket::EMPTY; RING as usize] }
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
        let bucket = &mut self.buckets[index];
        if due <= bucket.earliest {
            (bucket.earliest, bucket.stale) = (due, false);
        }
        bucket.list.push()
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
        bucket.stale |= due == bucket.earliest;
        let last = chunks.pop(&mut bucket.list);
        if bucket.list.len() == 0 {
            self.take(index);
        }
        last
    }

    #[inline]
    pub(super) fn take(&mut self, index: usize) -> List {
        self.occupied &= !(1 << index);
        mem::replace(&mut self.buckets[index], Bucket::EMPTY).list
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
        let Bucket { list, stale, earliest } = &mut self.buckets[index];
        while list.len() > keep {
            let slots = store.chunks.pop_front(list);
            store.prefetch_front(list);
            // Move one timer by the general path, then as many as possible by the fast one.
            let mut rest = slots.clone();
            while !rest.is_empty() {
                let due = store.get(rest.start).due;
                *stale |= due == *earliest;
                let to = below.claim(due >> shift, due, store);
                store.relocate(rest.start, to);
                rest.start += 1;
                let earliest = *earliest;
                store.relocate_while(&mut rest, |due| {
                    let bucket = &mut below.buckets[((due >> shift) % RING) as usize];
                    (!Slots::<M>::is_full(&bucket.list) && due != earliest)
                        .then(|| bucket.push(due))
                });
            }
            store.chunks.free(slots.start);
        }
        if list.len() == 0 {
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
        let Bucket { list, stale, earliest } = &self.buckets[index];
        let mut best = best.unwrap_or(u64::MAX);
        if !stale {
            return Some(best.min(*earliest));
        }
        let mut slots = store.chunks.slots(list);
        while best > *earliest
            && let Some(slot) = slots.next()
        {
            best = best.min(store.get(slot).due);
        }
        Some(best)
    }
}
