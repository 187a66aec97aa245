//! The messages of pending timers, found by slot or by id.

use std::mem;

use super::{NONE, grow};
use crate::TimerId;
use crate::mail::Envelope;
use crate::util::{clone_in_place, mix};

/// A slot is *live* while it has an envelope. It is emptied when its timer ends, but freed only
/// when no wheel points to it any more.
#[derive(Clone)]
struct Slot<M> {
    envelope: Option<Envelope<M>>,
    /// The [`TimerId`] taken apart, so that `next` fits in what would be its padding.
    count: u64,
    origin: u32,
    /// The next slot in the same chain of the index.
    next: u32,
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
    /// A chained hash table from ids to live slots. Its length is a power of two.
    heads: Vec<u32>,
    live: usize,
}

clone_in_place!(Slab<M> { slots, free, heads, live });

/// Ids mostly count up. Keeping their low bits makes those collide with nothing and sit side by
/// side; mixing in the rest spreads those that count in strides.
#[inline]
fn chain(id: TimerId, chains: usize) -> usize {
    let offset = mix(u64::from(id.origin) << 32, id.count & !(chains as u64 - 1));
    id.count.wrapping_add(offset) as usize & (chains - 1)
}

impl<M> Slab<M> {
    pub(super) fn new() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), heads: vec![NONE; 8], live: 0 }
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
        if self.live > self.heads.len() + self.heads.len() / 2 {
            self.reindex();
        }
        self.live += 1;
        let index = self.free.pop().unwrap_or(self.slots.len() as u32);
        let chain = chain(id, self.heads.len());
        let next = mem::replace(&mut self.heads[chain], index);
        let slot = Slot { envelope: Some(envelope), count: id.count, origin: id.origin, next };
        match self.slots.get_mut(index as usize) {
            Some(free) => *free = slot,
            None => grow(&mut self.slots, slot),
        }
        index
    }

    #[cold]
    fn reindex(&mut self) {
        self.heads = vec![NONE; 2 * self.heads.len()];
        for (slot, index) in self.slots.iter_mut().zip(0..) {
            if slot.envelope.is_some() {
                let chain = chain(slot.id(), self.heads.len());
                slot.next = mem::replace(&mut self.heads[chain], index);
            }
        }
    }

    #[inline]
    pub(super) fn find(&self, id: TimerId) -> Option<u32> {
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
        self.slots[index as usize].envelope.is_some()
    }

    #[inline]
    pub(super) fn get(&self, index: u32) -> &Envelope<M> {
        self.slots[index as usize].envelope.as_ref().expect("the slot is live")
    }

    /// Empties a live slot, and forgets its id.
    #[inline(always)]
    pub(super) fn take(&mut self, index: u32) -> Envelope<M> {
        let slot = &self.slots[index as usize];
        let (chain, next) = (chain(slot.id(), self.heads.len()), slot.next);
        let mut link = &mut self.heads[chain];
        while *link != index {
            let earlier = *link as usize;
            link = &mut self.slots[earlier].next;
        }
        *link = next;
        self.live -= 1;
        self.slots[index as usize].envelope.take().expect("the slot is live")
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
        }
    }
}
