//! An index of timers by sender, address and rough due time, to find a letter's duplicates.

use std::hash::{BuildHasher, BuildHasherDefault};

use super::{NONE, set_at};
use crate::Clock;
use crate::mail::Header;
use crate::util::{WordHasher, clone_in_place};

#[derive(Clone, Copy)]
struct Link {
    due: u64,
    clock: Clock,
    chain: u32,
    previous: u32,
    next: u32,
}

/// Time is cut into cells at least twice the widest window asked for, so a search reads two chains.
///
/// The index is built by the first search, and thrown away when it is outgrown: a game that sends
/// no unique letters pays one test for each timer.
#[derive(Default)]
pub(super) struct Twins {
    /// For each clock, a cell spans `2^cell_bits`.
    cell_bits: Vec<u32>,
    /// Empty while there is no index. Otherwise its length is a power of two.
    heads: Vec<u32>,
    /// By slot.
    links: Vec<Link>,
    len: usize,
}

clone_in_place!(Twins { cell_bits, heads, links, len });

impl Twins {
    /// Gets ready for a search. True if the index has been emptied, and all `timers` must be added.
    pub(super) fn prepare(&mut self, clock: Clock, window: u64, timers: usize) -> bool {
        let bits = (u64::BITS + 1 - window.leading_zeros()).min(u64::BITS - 1);
        if self.cell_bits.get(clock.index()).is_none_or(|&old| old < bits) {
            self.cell_bits.resize(self.cell_bits.len().max(clock.index() + 1), 0);
            self.cell_bits[clock.index()] = bits;
            self.heads.clear();
        }
        let stale = self.heads.is_empty();
        if stale {
            self.heads.resize((2 * timers + 16).next_power_of_two(), NONE);
            self.len = 0;
        }
        stale
    }

    fn cell(&self, clock: Clock, due: u64) -> u64 {
        due >> self.cell_bits.get(clock.index()).unwrap_or(&0)
    }

    fn chain(&self, header: Header, clock: Clock, cell: u64) -> usize {
        let hasher: BuildHasherDefault<WordHasher> = BuildHasherDefault::default();
        let hash = hasher.hash_one((header.to(), header.sender(), clock));
        // Added last, so that neighbouring cells share a cache line.
        hash.wrapping_add(cell) as usize & (self.heads.len() - 1)
    }

    #[inline]
    pub(super) fn add(&mut self, slot: u32, header: Header, clock: Clock, due: u64) {
        if !self.heads.is_empty() {
            self.link(slot, header, clock, due);
        }
    }

    #[inline(never)]
    fn link(&mut self, slot: u32, header: Header, clock: Clock, due: u64) {
        if self.len == self.heads.len() {
            return self.heads.clear();
        }
        self.len += 1;
        let chain = self.chain(header, clock, self.cell(clock, due));
        let next = std::mem::replace(&mut self.heads[chain], slot);
        if next != NONE {
            self.links[next as usize].previous = slot;
        }
        set_at(
            &mut self.links,
            slot,
            Link { due, clock, chain: chain as u32, previous: NONE, next },
        );
    }

    #[inline]
    pub(super) fn remove(&mut self, slot: u32) {
        if !self.heads.is_empty() {
            self.unlink(slot);
        }
    }

    #[inline(never)]
    fn unlink(&mut self, slot: u32) {
        self.len -= 1;
        let Link { chain, previous, next, .. } = self.links[slot as usize];
        match previous {
            NONE => self.heads[chain as usize] = next,
            _ => self.links[previous as usize].next = next,
        }
        if next != NONE {
            self.links[next as usize].previous = previous;
        }
    }

    /// Whether `test` passes for a slot that may have the sender and address of `header`. It is told
    /// whether the slot is due within `window` of `due`, so that it can be reading the slot while
    /// that is being fetched.
    #[inline]
    pub(super) fn any(
        &self,
        header: Header,
        (clock, due): (Clock, u64),
        window: u64,
        mut test: impl FnMut(u32, bool) -> bool,
    ) -> bool {
        let mut search = |cell: u64| {
            let mut slot = self.heads[self.chain(header, clock, cell)];
            while let Some(link) = self.links.get(slot as usize) {
                if test(slot, (link.clock == clock) & (link.due.abs_diff(due) <= window)) {
                    return true;
                }
                slot = link.next;
            }
            false
        };
        // A twin is most likely in the letter's own cell.
        let own = self.cell(clock, due);
        let ends = [due.saturating_sub(window), due.saturating_add(window)];
        search(own)
            || ends
                .map(|end| self.cell(clock, end))
                .into_iter()
                .any(|cell| cell != own && search(cell))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Topic;

    #[test]
    fn cells_are_at_least_twice_the_widest_window_and_only_a_wider_one_rebuilds() {
        let mut twins = Twins::default();
        let rebuilt = [100, 127, 5, 128].map(|window| twins.prepare(Clock::BUS, window, 1000));
        assert_eq!(rebuilt, [true, false, false, true]);
        assert_eq!([511, 512, 1024].map(|due| twins.cell(Clock::BUS, due)), [0, 1, 2]);
        assert_eq!(twins.heads.len(), 2048);
    }

    #[test]
    fn timers_far_apart_are_in_different_chains_until_the_index_is_outgrown() {
        let (mut twins, header) = (Twins::default(), Header::new(Topic::new(0).into(), None));
        twins.prepare(Clock::BUS, 0, 0);
        (0..16).for_each(|slot| twins.add(slot, header, Clock::BUS, 2 * u64::from(slot)));
        assert!(twins.links.iter().all(|link| link.next == NONE));
        twins.remove(3);
        twins.add(3, header, Clock::BUS, 0);
        assert!(!twins.prepare(Clock::BUS, 0, 16));
        twins.add(16, header, Clock::BUS, 0);
        assert!(twins.prepare(Clock::BUS, 0, 17));
    }
}
