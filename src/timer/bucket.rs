//! The timers of one span of time, and the earliest of them.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use super::chunks::List;
use super::store::Store;

/// A search that reads no more timers than this is too cheap to count.
const SHORT_SEARCH: usize = 64;
/// After this many long searches, ordering the bucket's timers is cheaper than going on.
pub(super) const MAX_SEARCHES: u8 = 4;

/// The atomics let a search through `&self` keep its result. Nothing can change the list meanwhile,
/// so searches that race store the same values.
pub(super) struct Bucket {
    pub(super) list: List,
    earliest: AtomicU64,
    /// A timer due at `earliest` was removed, so `earliest` is only a lower bound. A search clears
    /// this with `Release`, so that a thread that sees it clear also sees the new `earliest`.
    stale: AtomicBool,
    long_searches: AtomicU8,
}

impl Clone for Bucket {
    #[inline]
    fn clone(&self) -> Self {
        let stale = self.stale.load(Acquire).into();
        let earliest = self.earliest.load(Relaxed).into();
        let long_searches = self.long_searches.load(Relaxed).into();
        Self { list: self.list, earliest, stale, long_searches }
    }
}

impl Bucket {
    pub(super) const fn new() -> Self {
        Self {
            list: List::EMPTY,
            earliest: AtomicU64::new(u64::MAX),
            stale: AtomicBool::new(false),
            long_searches: AtomicU8::new(0),
        }
    }

    /// No timer here is due before this.
    #[inline(always)]
    pub(super) fn lower_bound(&mut self) -> u64 {
        *self.earliest.get_mut()
    }

    /// Claims a slot in a list that has room.
    #[inline(always)]
    pub(super) fn push(&mut self, due: u64) -> u32 {
        if due <= self.lower_bound() {
            (*self.earliest.get_mut(), *self.stale.get_mut()) = (due, false);
        }
        self.list.push()
    }

    /// Like [`push`](Self::push), for a lower level's small buckets, where a new earliest time is
    /// too common to branch on.
    #[inline(always)]
    pub(super) fn push_branchless(&mut self, due: u64) -> u32 {
        *self.earliest.get_mut() = self.lower_bound().min(due);
        self.list.push()
    }

    /// Call when a timer with this due time leaves.
    #[inline(always)]
    pub(super) fn note_removal(&mut self, due: u64) {
        *self.stale.get_mut() |= due == self.lower_bound();
    }

    /// Whether it has been searched too often, and would have to be searched again.
    #[inline]
    pub(super) fn needs_ordering(&mut self) -> bool {
        *self.long_searches.get_mut() >= MAX_SEARCHES && *self.stale.get_mut()
    }

    /// The earlier of `best` and the due times here.
    pub(super) fn earliest<M>(&self, best: u64, store: &Store<M>) -> u64 {
        let (stale, bound) = (self.stale.load(Acquire), self.earliest.load(Relaxed));
        if !stale || best <= bound {
            return best.min(bound);
        }
        let (mut earliest, mut read) = (u64::MAX, 0);
        let mut slots = store.chunks.slots(&self.list);
        while earliest > bound
            && let Some(slot) = slots.next()
        {
            earliest = earliest.min(store.get(slot).due);
            read += 1;
        }
        if read > SHORT_SEARCH {
            self.long_searches.store(self.long_searches.load(Relaxed).saturating_add(1), Relaxed);
        }
        self.earliest.store(earliest, Relaxed);
        self.stale.store(false, Release);
        best.min(earliest)
    }
}
