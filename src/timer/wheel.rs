//! A hierarchical timer wheel. It reads no clock, and looks only at due times.
//!
//! A bucket of each level spans 64 of the level below, but each level is a ring of 128. So a level
//! has room for the whole of the *next* bucket above it, and that bucket moves down a little at each
//! advance during the span before its own, rather than all in one frame.

use std::mem;

use super::Entry;
use super::chunks::Role;
use super::level::{Level, RING};
use super::near::Near;
use super::sort::Sorter;
use super::store::{Record, Store};
use crate::Clock;
use crate::util::clone_in_place;

const LEVEL_BITS: u32 = 6;
/// An added clock keeps this many timers loose before it gets levels, which take 3 KiB each.
pub(super) const FEW_TIMERS: usize = 512;

pub(super) struct Wheel {
    clock: Clock,
    /// The time of the last advance.
    now: u64,
    /// The lowest level's buckets span `2^tick_bits`.
    tick_bits: u32,
    levels: Vec<Level>,
    pub(super) near: Near,
    /// Repeats with a zero period, after their first occurrence. An advance drops the dead entries.
    every_drain: Vec<Entry>,
}

clone_in_place!(Wheel { clock, now, tick_bits, levels, near, every_drain });

impl Wheel {
    pub(super) fn new(clock: Clock, tick_bits: u32, now: u64) -> Self {
        let (levels, near) = (Vec::new(), Near::default());
        Self { clock, now, tick_bits, levels, near, every_drain: Vec::new() }
    }

    #[inline]
    fn bucket_bits(&self, level: usize) -> u32 {
        self.tick_bits + LEVEL_BITS * level as u32
    }

    /// Claims a slot for a timer, which the caller must fill.
    #[inline(always)]
    pub(super) fn claim<M>(&mut self, due: u64, sequence: u32, store: &mut Store<M>) -> u32 {
        let (mut tick, mut now) = (due >> self.tick_bits, self.now >> self.tick_bits);
        if tick <= now {
            return self.claim_near(due, sequence, store);
        }
        let mut level = 0;
        while tick - now >= RING {
            (tick, now, level) = (tick >> LEVEL_BITS, now >> LEVEL_BITS, level + 1);
        }
        match self.levels.get_mut(level) {
            Some(level) => level.claim(tick, due, store),
            None => self.claim_above(level, due, sequence, store),
        }
    }

    /// Claims a slot for a timer that belongs on the level `top`, which does not exist yet.
    #[cold]
    fn claim_above<M>(&mut self, top: usize, due: u64, sequence: u32, store: &mut Store<M>) -> u32 {
        if self.clock != Clock::BUS && self.levels.is_empty() && self.near.len() < FEW_TIMERS {
            return self.claim_near(due, sequence, store);
        }
        self.levels.reserve_exact(top + 1 - self.levels.len());
        let new = self.levels.len() as u8..=top as u8;
        self.levels.extend(new.map(|number| Level::new(self.clock, number)));
        let tick = due >> self.bucket_bits(top);
        self.levels[top].claim(tick, due, store)
    }

    #[inline(never)]
    fn claim_near<M>(&mut self, due: u64, sequence: u32, store: &mut Store<M>) -> u32 {
        let slot = store.claim_loose(self.clock, Role::Loose);
        self.near.push(Entry::new(due, sequence, slot));
        slot
    }

    /// Claims a slot for a timer that is due at every advance.
    pub(super) fn claim_every_drain<M>(
        &mut self,
        due: u64,
        sequence: u32,
        store: &mut Store<M>,
    ) -> u32 {
        let slot = store.claim_loose(self.clock, Role::EveryDrain);
        self.every_drain.push(Entry::new(due, sequence, slot));
        slot
    }

    #[inline]
    pub(super) fn fires_every_drain(&self) -> bool {
        !self.every_drain.is_empty()
    }

    /// Closes the gap that a timer with this due time has left in a chunk with this `role`.
    #[inline(always)]
    pub(super) fn close_gap<M>(&mut self, slot: u32, role: Role, due: u64, store: &mut Store<M>) {
        let Role::Bucket { level, index } = role else { return store.chunks.release(slot) };
        let (level, index) = (usize::from(level), usize::from(index));
        let ring = &mut self.levels[level];
        let last = ring.pop(index, due, &mut store.chunks);
        store.prefetch(last.wrapping_sub(2), 1);
        if last != slot {
            store.relocate(last, slot);
            store.chunks.touch(slot);
        }
        if ring.needs_ordering(index) {
            self.order_bucket(level, index, store);
        }
    }

    /// Loosens a bucket early. Its earliest timer keeps being cancelled, and a heap finds the next
    /// one without a search.
    #[cold]
    fn order_bucket<M>(&mut self, level: usize, index: usize, store: &mut Store<M>) {
        let mut list = self.levels[level].take(index);
        while list.len() > 0 {
            let slots = store.chunks.pop_front(&mut list);
            self.near.extend_waiting(store.entries(slots.clone()));
            store.chunks.loosen(slots);
        }
    }

    /// Moves to `now`, and fills the empty `due` with the timers due by then, in order.
    #[inline]
    pub(super) fn advance<M>(
        &mut self,
        (now, is_new_frame): (u64, bool),
        store: &mut Store<M>,
        sorter: &mut Sorter,
        due: &mut Vec<Entry>,
    ) {
        let before = mem::replace(&mut self.now, now);
        if self.levels.first().is_some_and(|lowest| !lowest.is_empty()) {
            self.open_ticks(before, store, sorter, due);
        }
        // Go upwards, to empty a level's expired buckets before moving timers into it.
        for level in 1..self.levels.len() {
            if !self.levels[level].is_empty() {
                self.lower_level(level, before, store);
            }
        }
        let in_order = self.near.take_due(now, due, |entry| store.holds(entry));
        if !in_order || (self.fires_every_drain() && is_new_frame) {
            if is_new_frame {
                self.every_drain.retain(|&entry| store.holds(entry));
                sorter.unsorted.extend_from_slice(&self.every_drain);
            }
            sorter.unsorted.append(due);
            sorter.sort_into(due);
        }
    }

    /// Takes the timers out of the lowest buckets whose tick has begun since `before`.
    #[inline]
    fn open_ticks<M>(
        &mut self,
        before: u64,
        store: &mut Store<M>,
        sorter: &mut Sorter,
        due: &mut Vec<Entry>,
    ) {
        let (from, to) = (before >> self.tick_bits, self.now >> self.tick_bits);
        for index in self.levels[0].after(from, to - from) {
            let mut list = self.levels[0].take(index);
            while list.len() > 0 {
                let slots = store.chunks.pop_front(&mut list);
                sorter.unsorted.extend(store.entries(slots.clone()));
                store.chunks.loosen(slots);
            }
            self.levels[0].prefetch(to + 1, store);
            self.near.open_tick(sorter, due);
        }
    }

    /// Empties the buckets whose span has begun since `before`. Also moves down part of the next
    /// bucket, in proportion to the time that has passed, so that it is empty when its span begins.
    fn lower_level<M>(&mut self, level: usize, before: u64, store: &mut Store<M>) {
        let shift = self.bucket_bits(level);
        let (from, to) = (before >> shift, self.now >> shift);
        if from != to {
            self.cascade(level, from, to, store);
        }
        let (index, shift_below) = (((to + 1) % RING) as usize, self.bucket_bits(level - 1));
        let [below, ring] = &mut self.levels[level - 1..=level] else { unreachable!() };
        let len = ring.len(index);
        let since = before.max(to << shift);
        if len > 0 && self.now > since {
            let steps = (((to + 1) << shift) - since) / (self.now - since);
            let share = (len as u64).div_ceil(steps) as usize;
            ring.move_down(index, len - share, (below, shift_below), store);
        }
    }

    /// Finds new places for the timers in the buckets after `from`, up to `to`.
    #[inline(never)]
    fn cascade<M>(&mut self, level: usize, from: u64, to: u64, store: &mut Store<M>) {
        for index in self.levels[level].after(from, to - from) {
            let mut list = self.levels[level].take(index);
            while list.len() > 0 {
                let slots = store.chunks.pop_front(&mut list);
                for slot in slots.clone() {
                    let &Record { due, sequence, .. } = store.get(slot);
                    let to = self.claim(due, sequence, store);
                    store.relocate(slot, to);
                }
                store.chunks.free(slots.start);
            }
        }
    }

    /// The earliest due time that is `from` or later. `from` must be at most one after
    /// the last advance.
    pub(super) fn earliest<M>(&self, from: u64, store: &Store<M>) -> Option<u64> {
        let near = self.near.earliest(from, |entry| store.holds(entry));
        self.levels.iter().enumerate().fold(near, |best, (number, level)| {
            level.earliest(self.now >> self.bucket_bits(number), best, store)
        })
    }

    /// Gives back spare memory.
    pub(super) fn shrink(&mut self) {
        if self.levels.iter().all(Level::is_empty) {
            self.levels = Vec::new();
        }
        self.near.shrink();
        self.every_drain.shrink_to_fit();
    }
}
