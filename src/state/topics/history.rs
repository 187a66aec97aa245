//! Which subscriptions have changed lately, so that a copy can pass over the rest.
//!
//! A copy gives its source a *stamp*, a number that no other state has had, and takes it too. From
//! then on each of them lists its changes. Two tables that once had the same stamp differ only in
//! what either has listed since. That holds for a snapshot from a future that was rolled back, too.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::{ListenerId, Topic};

/// In place of a stamp: no copy could use a list of changes, so none is kept.
const UNTRACKED: u64 = 0;
/// In place of a stamp: there has been a change since the last one.
const CHANGED: u64 = 1;

#[derive(Clone, Copy)]
struct Change {
    /// The stamp of the state before it, or [`CHANGED`].
    before: u64,
    id: ListenerId,
    topic: Topic,
}

#[derive(Default)]
pub(super) struct History {
    /// It is atomic so that a copy can stamp its source. It guards no data, so `Relaxed` will do.
    stamp: AtomicU64,
    /// The oldest first.
    changes: VecDeque<Change>,
}

/// Where two histories part: how many changes of each came before their last common stamp.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    ours: usize,
    theirs: usize,
}

/// At least this many changes are kept, and there is room for twice as many. Applying more would cost
/// as much as copying the tables.
fn limit(subscriptions: usize) -> usize {
    subscriptions / 8 + 64
}

impl History {
    /// Call when a subscription begins, ends, or gets another place or priority.
    #[inline]
    pub(super) fn note(&mut self, id: ListenerId, topic: Topic, subscriptions: usize) {
        if *self.stamp.get_mut() != UNTRACKED {
            self.push(id, topic, subscriptions);
        }
    }

    /// Like [`note`](Self::note), for each of `ids`.
    pub(super) fn note_all(
        &mut self,
        mut ids: impl Iterator<Item = ListenerId>,
        topic: Topic,
        subscriptions: usize,
    ) {
        while *self.stamp.get_mut() != UNTRACKED
            && let Some(id) = ids.next()
        {
            self.push(id, topic, subscriptions);
        }
    }

    #[inline(always)]
    fn push(&mut self, id: ListenerId, topic: Topic, subscriptions: usize) {
        let before = mem::replace(self.stamp.get_mut(), CHANGED);
        if self.changes.len() == self.changes.capacity() {
            self.make_room(1, limit(subscriptions));
            if self.changes.is_empty() && before == CHANGED {
                return *self.stamp.get_mut() = UNTRACKED;
            }
        }
        self.changes.push_back(Change { before, id, topic });
    }

    /// Forgets the oldest changes, if `more` would pass the limit. It allocates for many at once.
    #[cold]
    fn make_room(&mut self, more: usize, limit: usize) {
        let excess = (self.changes.len() + more).saturating_sub(limit).min(self.changes.len());
        let useless = self.changes.range(excess..).take_while(|change| change.before == CHANGED);
        self.changes.drain(..excess + useless.count());
        if more > 0 && self.changes.capacity() < more.max(limit + limit / 2) {
            self.changes.reserve_exact(more.max(2 * limit) - self.changes.len());
        }
    }

    /// The stamp of the present state, which gets one if it has none.
    #[inline]
    fn stamp(&self) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(CHANGED + 1);
        let old = self.stamp.load(Relaxed);
        if old > CHANGED {
            return old;
        }
        let new = NEXT.fetch_add(1, Relaxed);
        self.stamp.compare_exchange(old, new, Relaxed, Relaxed).map_or_else(|first| first, |_| new)
    }

    /// Whether the two states are known to be the same. It stamps `source`.
    #[inline]
    pub(super) fn is_copy_of(&mut self, source: &Self) -> bool {
        *self.stamp.get_mut() == source.stamp()
    }

    /// Each stamp and the number of changes before it. The latest is first, and is the largest.
    fn stamps(&self) -> impl Iterator<Item = (u64, usize)> {
        let past = self.changes.iter().enumerate().rev().map(|(at, change)| (change.before, at));
        let present = (self.stamp.load(Relaxed), self.changes.len());
        [present].into_iter().chain(past).filter(|&(stamp, _)| stamp > CHANGED)
    }

    pub(super) fn fork(&self, source: &Self) -> Option<Fork> {
        let (mut our_stamps, mut their_stamps) = (self.stamps(), source.stamps());
        let (mut ours, mut theirs) = (our_stamps.next()?, their_stamps.next()?);
        while ours.0 != theirs.0 {
            if ours.0 > theirs.0 {
                ours = our_stamps.next()?;
            } else {
                theirs = their_stamps.next()?;
            }
        }
        Some(Fork { ours: ours.1, theirs: theirs.1 })
    }

    /// The subscriptions that may differ. One may be listed several times.
    pub(super) fn differences<'a>(
        &'a self,
        source: &'a Self,
        fork: Fork,
    ) -> impl Iterator<Item = (ListenerId, Topic)> {
        let changes = self.changes.range(fork.ours..).chain(source.changes.range(fork.theirs..));
        changes.map(|change| (change.id, change.topic))
    }

    /// Becomes the history of a copy of `source`.
    pub(super) fn follow(&mut self, source: &Self, fork: Option<Fork>, subscriptions: usize) {
        let Fork { ours, theirs } = fork.unwrap_or(Fork { ours: 0, theirs: 0 });
        let new = source.changes.range(theirs..);
        self.changes.truncate(ours);
        self.make_room(new.len(), limit(subscriptions));
        self.changes.extend(new);
        *self.stamp.get_mut() = source.stamp();
    }

    /// Gives back the room of subscriptions that have mostly ended.
    pub(super) fn shrink(&mut self, subscriptions: usize) {
        let room = 4 * limit(subscriptions);
        if self.changes.capacity() > 2 * room {
            self.make_room(0, limit(subscriptions));
            self.changes.shrink_to(room);
        }
    }
}
