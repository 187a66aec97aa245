//! The messages of pending timers, found by slot or by id.

use std::ops::BitXor;
use std::{hint, mem};

use super::page::{PAGE, Page};
use super::{NONE, grow};
use crate::TimerId;
use crate::mail::Envelope;
use crate::util::mix;

/// A slot is *live* while it has an envelope. It is emptied when its timer ends, but freed only
/// when no wheel points to it any more.
#[derive(Clone)]
#[repr(C)] // The id at one end and the envelope's tag at the other, for `prefetch`.
struct Slot<M> {
    /// The [`TimerId`] taken apart, so that `next` fits in what would be its padding.
    count: u64,
    origin: u32,
    /// The next slot in the same chain of the index.
    next: u32,
    envelope: Option<Envelope<M>>,
}

impl<M> Slot<M> {
    #[inline]
    fn id(&self) -> TimerId {
        TimerId { origin: self.origin, count: self.count }
    }
}

pub(super) struct Slab<M> {
    slots: Vec<Slot<M>>,
    free: Vec<u32>,
    /// A chained hash table from ids to live slots. Its length is a power of two, or zero: the table
    /// is dropped when it is outgrown and built by the next lookup, so it grows once for a whole
    /// burst, and timers that are never looked up do not pay for it.
    heads: Vec<u32>,
    pages: Vec<Page>,
    live: usize,
}

impl<M: Clone> Clone for Slab<M> {
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.slots.truncate(source.slots.len());
        self.slots.reserve(source.slots.len() - self.slots.len());
        self.pages.resize_with(source.pages.len(), Page::default);
        for (number, slots) in source.slots.chunks(PAGE).enumerate() {
            if self.pages[number].follow(&source.pages[number]) {
                let old = &mut self.slots[number * PAGE..];
                let (over, beyond) = slots.split_at(slots.len().min(old.len()));
                old[..over.len()].clone_from_slice(over);
                self.slots.extend_from_slice(beyond);
            }
        }
        self.free.clone_from(&source.free);
        self.heads.clone_from(&source.heads);
        self.live = source.live;
    }
}

/// Ids mostly count up. Keeping their low bits makes those collide with nothing and sit side by
/// side; mixing in the rest spreads those that count in strides.
#[inline]
fn chain(id: TimerId, chains: usize) -> usize {
    let offset = mix(u64::from(id.origin) << 32, id.count & !(chains as u64 - 1));
    id.count.wrapping_add(offset) as usize & (chains - 1)
}

impl<M> Slab<M> {
    pub(super) fn new() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), heads: Vec::new(), pages: Vec::new(), live: 0 }
    }

    #[inline]
    pub(super) fn live(&self) -> usize {
        self.live
    }

    /// Live slots, and emptied ones that are not yet free.
    #[inline]
    pub(super) fn occupied(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, id: TimerId, envelope: Envelope<M>) -> u32 {
        self.live += 1;
        let index = self.free.pop().unwrap_or(self.slots.len() as u32);
        let next = if self.live <= self.heads.len() + self.heads.len() / 2 {
            let chain = chain(id, self.heads.len());
            mem::replace(&mut self.heads[chain], index)
        } else {
            self.heads.clear();
            NONE
        };
        let slot = Slot { envelope: Some(envelope), count: id.count, origin: id.origin, next };
        match self.slots.get_mut(index as usize) {
            Some(free) => *free = slot,
            None => grow(&mut self.slots, slot),
        }
        if index as usize / PAGE == self.pages.len() {
            grow(&mut self.pages, Page::default());
        }
        self.pages[index as usize / PAGE].flip(index);
        index
    }

    #[cold]
    fn build_index(&mut self) {
        self.heads.resize((self.slots.len() * 3 / 4 + 8).next_power_of_two(), NONE);
        self.pages.iter_mut().for_each(Page::touch);
        for (slot, index) in self.slots.iter_mut().zip(0..) {
            if slot.envelope.is_some() {
                let chain = chain(slot.id(), self.heads.len());
                slot.next = mem::replace(&mut self.heads[chain], index);
            }
        }
    }

    #[inline]
    pub(super) fn find(&mut self, id: TimerId) -> Option<u32> {
        if self.heads.is_empty() {
            self.build_index();
        }
        let mut index = self.heads[chain(id, self.heads.len())];
        loop {
            let slot = self.slots.get(index as usize)?;
            if slot.id() == id {
                return Some(index);
            }
            index = slot.next;
        }
    }

    #[inline]
    pub(super) fn id(&self, index: u32) -> TimerId {
        self.slots[index as usize].id()
    }

    #[inline]
    pub(super) fn is_live(&self, index: u32) -> bool {
        self.pages[index as usize / PAGE].is_live(index)
    }

    #[inline]
    pub(super) fn get(&self, index: u32) -> &Envelope<M> {
        self.slots[index as usize].envelope.as_ref().expect("the slot is live")
    }

    /// Reads what [`take`](Self::take) will need of each slot. A loop this tight has many cache misses
    /// under way at once, where firing would wait for them one by one.
    #[inline]
    pub(super) fn prefetch(&self, indices: impl Iterator<Item = u32> + Clone) {
        let slots = indices.filter_map(|index| self.slots.get(index as usize));
        let ends = |slot: &Slot<M>| slot.origin ^ u32::from(slot.envelope.is_some());
        hint::black_box(slots.clone().map(ends).fold(0, u32::bitxor));
        if !self.heads.is_empty() {
            let head = |slot: &Slot<M>| self.heads[chain(slot.id(), self.heads.len())];
            hint::black_box(slots.map(head).fold(0, u32::bitxor));
        }
    }

    /// Empties a live slot, and forgets its id.
    #[inline(always)]
    pub(super) fn take(&mut self, index: u32) -> Envelope<M> {
        if !self.heads.is_empty() {
            self.unlink(index);
        }
        self.live -= 1;
        self.pages[index as usize / PAGE].flip(index);
        self.slots[index as usize].envelope.take().expect("the slot is live")
    }

    #[inline]
    fn unlink(&mut self, index: u32) {
        let slot = &self.slots[index as usize];
        let (chain, next) = (chain(slot.id(), self.heads.len()), slot.next);
        let mut link = &mut self.heads[chain];
        while *link != index {
            let earlier = *link as usize;
            self.pages[earlier / PAGE].touch();
            link = &mut self.slots[earlier].next;
        }
        *link = next;
    }

    /// For a slot whose entry is out of its wheel: true if it is live, or else frees it.
    #[inline]
    pub(super) fn keep_if_live(&mut self, index: u32) -> bool {
        let live = self.is_live(index);
        if !live {
            self.release(index);
        }
        live
    }

    /// Frees an empty slot.
    #[inline]
    pub(super) fn release(&mut self, index: u32) {
        self.free.push(index);
        // Start afresh when possible: slots in order are far kinder to the cache than a free list.
        if self.occupied() == 0 {
            self.free.clear();
            self.slots.clear();
            self.pages.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The longest of 1,024 chains that hold as many ids.
    fn longest_chain(id: impl Fn(u32) -> (u32, u64)) -> usize {
        let mut lengths = [0; 1024];
        for (origin, count) in (0..1024).map(id) {
            lengths[chain(TimerId { origin, count }, 1024)] += 1;
        }
        lengths.into_iter().max().unwrap()
    }

    #[test]
    fn the_index_is_built_to_fit_and_kept_until_half_again_as_full() {
        let mut slab = Slab::new();
        let mut fill_to = |live: u64| {
            for count in slab.live() as u64..live {
                let envelope = Envelope::new(crate::Topic::new(0).into(), None, ());
                slab.insert(TimerId { origin: 0, count }, envelope);
            }
            let before = slab.heads.len();
            assert_eq!(slab.find(TimerId { origin: 0, count: 7 }), Some(7));
            (before, slab.heads.len())
        };
        assert_eq!(
            [fill_to(1200), fill_to(1536), fill_to(1537)],
            [(0, 1024), (1024, 1024), (0, 2048)]
        );
    }

    #[test]
    fn ids_that_count_up_never_collide_and_others_seldom() {
        assert_eq!(longest_chain(|n| (0, 4096 + u64::from(n))), 1);
        assert!(longest_chain(|n| (0, 1024 * u64::from(n))) < 10);
        assert!(longest_chain(|n| (n, 0)) < 10);
    }
}
