//! Finding a pending timer that makes a unique letter a duplicate.
//!
//! An index hashes each timer to a tree, which is ordered by due time. A search walks outwards from
//! the letter's due time and stops at the ends of its window, so no window slows down another.

use super::Timers;
use crate::Clock;
use crate::mail::Header;
use crate::util::{Forest, Toward, clone_in_place, hash_of};

/// What an index hashes, besides the address, the sender and the clock.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grouping {
    /// The cell of time. It keeps the trees tiny, and serves windows no wider than a cell.
    Cell,
    /// Nothing more. It serves any window.
    Route,
    /// The message. It serves any window.
    Message,
}

impl Grouping {
    /// The one for a letter that is not looked up by its hash.
    #[inline]
    fn for_window(clock: Clock, window: u64) -> Self {
        if window <= 1 << cell_bits(clock) { Self::Cell } else { Self::Route }
    }
}

/// A cell spans `2^cell_bits`: on the bus's time 268 ms, which covers the default window.
#[inline]
fn cell_bits(clock: Clock) -> u32 {
    if clock == Clock::BUS { 28 } else { 3 }
}

/// The tree of timers whose messages have not been hashed yet. Hashing runs the game's code, so it
/// waits for a search, where a panic is caught.
const UNHASHED: usize = 0;

/// An index of every pending timer. It is built by a search, and discarded when it is outgrown.
pub(super) struct DuplicateIndex {
    grouping: Grouping,
    /// No trees while it is not built. Otherwise [`UNHASHED`], and a power of two more.
    pub(super) forest: Forest,
}

clone_in_place!(DuplicateIndex { grouping, forest });

impl DuplicateIndex {
    #[inline]
    pub(super) fn is_built(&self) -> bool {
        self.forest.trees() > 0
    }

    /// The timers that it holds before it is outgrown.
    #[inline]
    fn capacity(&self) -> usize {
        self.forest.trees() * 3 / 2
    }

    /// `group` is added last, so that neighbouring cells share a cache line.
    #[inline]
    pub(super) fn tree(&self, header: Header, clock: Clock, group: u64) -> usize {
        let hash = hash_of((header.route(), clock)).wrapping_add(group);
        1 + (hash as usize & (self.forest.trees() - 2))
    }
}

/// The timers that a unique letter is compared with.
#[derive(Clone, Copy)]
pub(crate) struct Nearby {
    /// For its address and sender.
    pub(crate) header: Header,
    pub(crate) clock: Clock,
    pub(crate) due: u64,
    pub(crate) window: u64,
}

impl<M> Timers<M> {
    /// Adds the timer in `slot` to each index of duplicates that is built.
    #[inline]
    pub(super) fn add_duplicate(&mut self, slot: u32, clock: Clock) {
        for index in 0..self.store.tables.duplicates.len() {
            self.add_to_index(index, slot, clock);
        }
    }

    fn add_to_index(&mut self, index: usize, slot: u32, clock: Clock) {
        let capacity = self.store.tables.duplicates[index].capacity();
        let DuplicateIndex { grouping, forest } = &mut self.store.tables.duplicates[index];
        if forest.len() >= capacity {
            return forest.reset(0);
        }
        let group = match grouping {
            Grouping::Cell => self.store.get(slot).due >> cell_bits(clock),
            Grouping::Route => 0,
            Grouping::Message => return forest.push(UNHASHED, slot),
        };
        self.store.insert_duplicate(index, slot, group);
    }

    /// Whether a `nearby` timer has a message that is `equal`.
    pub(crate) fn has_duplicate(&mut self, nearby: Nearby, equal: impl FnMut(&M) -> bool) -> bool {
        let bits = cell_bits(nearby.clock);
        if Grouping::for_window(nearby.clock, nearby.window) == Grouping::Cell {
            let index = self.duplicate_index(Grouping::Cell);
            self.search(index, nearby, |time| time >> bits, equal)
        } else {
            let index = self.duplicate_index(Grouping::Route);
            self.search(index, nearby, |_| 0, equal)
        }
    }

    /// Hashes each message that has not been hashed yet, for
    /// [`has_hashed_duplicate`](Self::has_hashed_duplicate).
    #[inline(never)]
    pub(crate) fn hash_messages(&mut self, mut hash: impl FnMut(&M) -> u64) {
        let index = self.duplicate_index(Grouping::Message);
        while let Some(slot) = self.store.tables.duplicates[index].forest.pop(UNHASHED) {
            let group = hash(&self.store.get(slot).envelope.message);
            self.store.insert_duplicate(index, slot, group);
        }
    }

    /// Like [`has_duplicate`](Self::has_duplicate), but skips most messages with another `hash`.
    #[inline(never)]
    pub(crate) fn has_hashed_duplicate(
        &mut self,
        nearby: Nearby,
        hash: u64,
        equal: impl FnMut(&M) -> bool,
    ) -> bool {
        let index = self.duplicate_index(Grouping::Message);
        self.search(index, nearby, |_| hash, equal)
    }

    /// `group` gives the group of a due time. Each half of the window must span two at most.
    #[inline(always)]
    fn search(
        &self,
        index: usize,
        nearby: Nearby,
        group: impl Fn(u64) -> u64,
        mut equal: impl FnMut(&M) -> bool,
    ) -> bool {
        let index = &self.store.tables.duplicates[index];
        // Most trees are tiny, and each step down one misses the cache twice.
        let root = index.forest.root(index.tree(nearby.header, nearby.clock, group(nearby.due)));
        root.is_some_and(|root| {
            self.is_in_window(root, &nearby) && self.is_like(root, &nearby, &mut equal)
        }) || self.search_below(index, (nearby, root), group, equal)
    }

    #[inline(always)]
    fn is_in_window(&self, slot: u32, nearby: &Nearby) -> bool {
        self.store.get(slot).due.abs_diff(nearby.due) <= nearby.window
    }

    #[inline(always)]
    fn is_like(&self, slot: u32, nearby: &Nearby, equal: &mut impl FnMut(&M) -> bool) -> bool {
        let other = &self.store.get(slot).envelope;
        other.header.route() == nearby.header.route()
            && self.store.chunks.location(slot).0 == nearby.clock
            && equal(&other.message)
    }

    /// The rest of a search, which has looked at `root`.
    #[inline(never)]
    fn search_below(
        &self,
        index: &DuplicateIndex,
        (nearby @ Nearby { header, clock, due, window }, root): (Nearby, Option<u32>),
        group: impl Fn(u64) -> u64,
        mut equal: impl FnMut(&M) -> bool,
    ) -> bool {
        let parts = [
            // A duplicate is most likely a recent timer with the same delay, so look back first.
            (due, Toward::Lower),
            (due, Toward::Higher),
            (due.saturating_sub(window), Toward::Lower),
            (due.saturating_add(window), Toward::Higher),
        ];
        for (part, (time, toward)) in parts.into_iter().enumerate() {
            if part >= 2 && group(time) == group(due) {
                continue;
            }
            let tree = index.tree(header, clock, group(time));
            for slot in index.forest.walk(tree, toward, |slot| self.store.get(slot).due <= due) {
                if !self.is_in_window(slot, &nearby) {
                    break;
                }
                if Some(slot) != root && self.is_like(slot, &nearby, &mut equal) {
                    return true;
                }
            }
        }
        false
    }

    /// The position of the index with this grouping, which is built if need be.
    #[inline]
    fn duplicate_index(&mut self, grouping: Grouping) -> usize {
        let indexes = &mut self.store.tables.duplicates;
        let index = indexes.iter().position(|index| index.grouping == grouping);
        let index = index.unwrap_or_else(|| {
            indexes.push(DuplicateIndex { grouping, forest: Forest::default() });
            indexes.len() - 1
        });
        if !indexes[index].is_built() {
            self.build_duplicate_index(index, self.len());
        }
        index
    }

    pub(super) fn reserve_duplicate_index(
        &mut self,
        (clock, window, is_hashed): (Clock, u64, bool),
        timers: usize,
        slots: usize,
    ) {
        let grouping =
            if is_hashed { Grouping::Message } else { Grouping::for_window(clock, window) };
        let index = self.duplicate_index(grouping);
        self.store.tables.duplicates[index].forest.cover(slots);
        if self.store.tables.duplicates[index].capacity() < timers {
            self.build_duplicate_index(index, timers);
        }
    }

    #[cold]
    fn build_duplicate_index(&mut self, index: usize, room: usize) {
        let trees = 1 + (room * 3 / 4 + 8).next_power_of_two();
        self.store.tables.in_use = true;
        self.store.tables.duplicates[index].forest.reset(trees);
        for slot in self.slots() {
            self.add_to_index(index, slot, self.store.chunks.location(slot).0);
        }
    }
}
