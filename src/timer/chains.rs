//! A hash table of slots, for timers that move.
//!
//! It stores no keys, and its chains are doubly linked. So removing or moving a slot needs no
//! hashing and no search, and never waits to read a neighbour.

use std::{iter, mem};

use super::{NONE, set_at};
use crate::util::{clone_in_place, cover};

/// Marks a `previous` that is the number of a chain, and not a slot.
const HEAD: u32 = 1 << 31;

#[derive(Clone, Copy)]
struct Link {
    previous: u32,
    next: u32,
}

#[derive(Default)]
pub(super) struct Chains {
    /// Empty while the table is not built. Otherwise its length is a power of two.
    heads: Vec<u32>,
    /// By slot.
    links: Vec<Link>,
    len: usize,
}

clone_in_place!(Chains { heads, links, len });

impl Chains {
    #[inline]
    pub(super) fn is_built(&self) -> bool {
        !self.heads.is_empty()
    }

    /// The number of chains.
    #[inline]
    pub(super) fn width(&self) -> usize {
        self.heads.len()
    }

    /// Whether it has no room for another slot. A table that is not built has none.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len >= self.capacity()
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.heads.len() + self.heads.len() / 2
    }

    pub(super) fn cover(&mut self, slots: usize) {
        cover(&mut self.links, slots, Link { previous: NONE, next: NONE });
    }

    /// Empties the table, and makes room for `slots`.
    pub(super) fn build(&mut self, slots: usize) {
        self.discard();
        self.heads.resize((slots * 3 / 4 + 8).next_power_of_two(), NONE);
    }

    /// Marks the table as not built, and keeps its memory for the next build.
    #[inline]
    pub(super) fn discard(&mut self) {
        self.heads.clear();
        self.len = 0;
    }

    #[inline]
    pub(super) fn insert(&mut self, hash: u64, slot: u32) {
        let chain = hash as usize & (self.heads.len() - 1);
        let next = mem::replace(&mut self.heads[chain], slot);
        set_at(&mut self.links, slot, Link { previous: HEAD | chain as u32, next });
        self.set_previous(next, slot);
        self.len += 1;
    }

    #[inline]
    pub(super) fn remove(&mut self, slot: u32) {
        let Link { previous, next } = self.links[slot as usize];
        self.set_next(previous, next);
        self.set_previous(next, previous);
        self.len -= 1;
    }

    #[inline]
    pub(super) fn relocate(&mut self, from: u32, to: u32) {
        let link = self.links[from as usize];
        set_at(&mut self.links, to, link);
        self.set_next(link.previous, to);
        self.set_previous(link.next, to);
    }

    #[inline]
    fn set_next(&mut self, previous: u32, next: u32) {
        if previous & HEAD == 0 {
            self.links[previous as usize].next = next;
        } else {
            self.heads[(previous & !HEAD) as usize] = next;
        }
    }

    #[inline]
    fn set_previous(&mut self, next: u32, previous: u32) {
        if let Some(link) = self.links.get_mut(next as usize) {
            link.previous = previous;
        }
    }

    /// The slots that may have this hash, the latest first.
    #[inline]
    pub(super) fn chain(&self, hash: u64) -> impl Iterator<Item = u32> {
        let chain = hash as usize & self.heads.len().wrapping_sub(1);
        let mut slot = self.heads.get(chain).copied().unwrap_or(NONE);
        // The link is read before the caller looks at the slot, so the two misses overlap.
        iter::from_fn(move || {
            let next = self.links.get(slot as usize)?.next;
            Some(mem::replace(&mut slot, next))
        })
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = u32> {
        (0..self.heads.len() as u64).flat_map(|chain| self.chain(chain))
    }
}
