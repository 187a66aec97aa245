//! The messages of pending timers, found by slot or by id.

use super::{NONE, grow};
use crate::TimerId;
use crate::mail::Envelope;
use crate::util::{clone_in_place, mix};

/// A [`TimerId`] taken apart, so that `next` fits in what would be its padding.
#[derive(Clone, Copy)]
struct Label {
    count: u64,
    origin: u32,
    /// The next slot in the same chain of the index.
    next: u32,
}

impl Label {
    #[inline]
    fn id(self) -> TimerId {
        TimerId { origin: self.origin, count: self.count }
    }
}

/// A slot is *live* while it has an envelope. It is emptied when its timer ends, but freed only
/// when no wheel points to it any more.
pub(super) struct Slab<M> {
    envelopes: Vec<Option<Envelope<M>>>,
    /// Apart from the envelopes, so that looking up an id walks 16 bytes a timer.
    labels: Vec<Label>,
    free: Vec<u32>,
    /// A chained hash table from ids to live slots. Its length is a power of two.
    heads: Vec<u32>,
    live: usize,
}

clone_in_place!(Slab<M> { envelopes, labels, free, heads, live });

impl<M> Slab<M> {
    pub(super) fn new() -> Self {
        Self {
            envelopes: Vec::new(),
            labels: Vec::new(),
            free: Vec::new(),
            heads: vec![NONE; 8],
            live: 0,
        }
    }

    #[inline]
    pub(super) fn live(&self) -> usize {
        self.live
    }

    /// Live slots, and emptied ones that are not yet free.
    #[inline]
    pub(super) fn occupied(&self) -> usize {
        self.labels.len() - self.free.len()
    }

    /// Ids mostly count up. Keeping their low bits makes those collide with nothing and sit side by
    /// side; mixing in the rest spreads those that count in strides.
    #[inline]
    fn chain(&self, id: TimerId) -> usize {
        let offset = mix(u64::from(id.origin) << 32, id.count >> self.heads.len().trailing_zeros());
        id.count.wrapping_add(offset) as usize & (self.heads.len() - 1)
    }

    #[inline]
    pub(super) fn insert(&mut self, id: TimerId, envelope: Envelope<M>) -> u32 {
        if self.live > self.heads.len() + self.heads.len() / 2 {
            self.reindex();
        }
        self.live += 1;
        let chain = self.chain(id);
        let label = Label { count: id.count, origin: id.origin, next: self.heads[chain] };
        let slot = if let Some(slot) = self.free.pop() {
            self.envelopes[slot as usize] = Some(envelope);
            self.labels[slot as usize] = label;
            slot
        } else {
            grow(&mut self.envelopes, Some(envelope));
            grow(&mut self.labels, label);
            self.labels.len() as u32 - 1
        };
        self.heads[chain] = slot;
        slot
    }

    #[cold]
    fn reindex(&mut self) {
        self.heads = vec![NONE; 2 * self.heads.len()];
        for slot in 0..self.labels.len() {
            if self.envelopes[slot].is_some() {
                let chain = self.chain(self.labels[slot].id());
                self.labels[slot].next = std::mem::replace(&mut self.heads[chain], slot as u32);
            }
        }
    }

    #[inline]
    pub(super) fn find(&self, id: TimerId) -> Option<u32> {
        let mut slot = self.heads[self.chain(id)];
        loop {
            let label = self.labels.get(slot as usize)?;
            if label.id() == id {
                return Some(slot);
            }
            slot = label.next;
        }
    }

    #[inline]
    pub(super) fn id(&self, slot: u32) -> TimerId {
        self.labels[slot as usize].id()
    }

    #[inline]
    pub(super) fn is_live(&self, slot: u32) -> bool {
        self.envelopes[slot as usize].is_some()
    }

    #[inline]
    pub(super) fn get(&self, slot: u32) -> &Envelope<M> {
        self.envelopes[slot as usize].as_ref().expect("the slot is live")
    }

    /// Empties a live slot, and forgets its id.
    #[inline]
    pub(super) fn take(&mut self, slot: u32) -> Envelope<M> {
        let label = self.labels[slot as usize];
        let chain = self.chain(label.id());
        let mut link = &mut self.heads[chain];
        while *link != slot {
            let earlier = *link as usize;
            link = &mut self.labels[earlier].next;
        }
        *link = label.next;
        self.live -= 1;
        self.envelopes[slot as usize].take().expect("the slot is live")
    }

    /// For a slot whose entry is out of its wheel: true if it is live, or else frees it.
    #[inline]
    pub(super) fn keep_if_live(&mut self, slot: u32) -> bool {
        let live = self.is_live(slot);
        if !live {
            self.release(slot);
        }
        live
    }

    /// Frees an empty slot.
    #[inline]
    pub(super) fn release(&mut self, slot: u32) {
        self.free.push(slot);
        // Start afresh when possible: slots in order are far kinder to the cache than a free list.
        if self.occupied() == 0 {
            self.free.clear();
            self.labels.clear();
            self.envelopes.clear();
        }
    }
}
