//! The atomics that the two ends of a lane share.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::sync::{AtomicU64, Thread, TryLock};

/// The count of single messages published, above five flags.
///
/// They share a word so that a publish and a change of flag, both read-modify-writes, fall in one
/// order: either the producer sees the flag, or the bus sees what was sent. Items are counted
/// apart, so each is followed by a publish of zero messages.
#[derive(Clone, Copy)]
pub(super) struct State(u64);

impl State {
    /// The bus is gone.
    pub(super) const CLOSED: u64 = 1;
    /// The owner may be asleep, so the next send must ask the hub.
    pub(super) const WAKE: u64 = 2;
    /// The lane has been quiet, and should give back its memory.
    pub(super) const SHRINK: u64 = 4;
    /// The producer is gone.
    pub(super) const DONE: u64 = 8;
    /// The bus has finished with some memory, which the producer should free.
    pub(super) const FREE: u64 = 16;
    const SINGLE: u64 = 32;

    #[inline]
    pub(super) fn has(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    /// Returns those of `flags` that are set.
    pub(super) fn only(self, flags: u64) -> u64 {
        self.0 & flags
    }

    #[inline]
    pub(super) fn singles(self) -> u64 {
        self.0 / Self::SINGLE
    }
}

pub(super) struct Signals {
    state: CachePadded<AtomicU64>,
    /// How many items have been sent in all.
    items: AtomicU64,
    /// Messages that the bus has taken in, which frees their room.
    taken: AtomicU64,
    /// Items that the bus has received.
    items_taken: AtomicU64,
    /// 1 if `waiter` should be unparked. Both ends only swap it, and a swap acquires and releases:
    /// either the bus finds the thread, or the thread finds the room or the closed lane.
    waiting: AtomicU64,
    /// The last thread that waited for room. The bus only borrows the handle, so never frees it.
    waiter: TryLock<Option<Thread>>,
    /// Timer ids that the producer has handed out.
    issued: AtomicU64,
}

impl Signals {
    /// A new lane has `WAKE` set, as the owner may have gone to sleep without knowing of it.
    pub(super) fn new() -> Self {
        Self {
            state: CachePadded::new(AtomicU64::new(State::WAKE)),
            items: AtomicU64::new(0),
            taken: AtomicU64::new(0),
            items_taken: AtomicU64::new(0),
            waiting: AtomicU64::new(0),
            waiter: TryLock::new(None),
            issued: AtomicU64::new(0),
        }
    }

    /// Ends a send, which added `singles` to the ring, and returns the flags.
    #[inline]
    pub(super) fn publish(&self, singles: u64) -> State {
        // Release: a bus that comes later finds the message in its ring, and the items counted.
        State(self.state.fetch_add(singles * State::SINGLE, Release))
    }

    /// Returns the state. The bus may receive as many messages as it counts.
    #[inline]
    pub(super) fn read(&self) -> State {
        // Acquire: pairs with `publish`.
        State(self.state.load(Acquire))
    }

    /// Returns the state, of which only the flags may be used.
    #[inline]
    pub(super) fn peek(&self) -> State {
        // Relaxed: a flag that is missed here shows in `publish`, or at the next send.
        State(self.state.load(Relaxed))
    }

    /// Sets a flag, and returns the state before.
    pub(super) fn set_flag(&self, flag: u64) -> State {
        // Release: the hub is armed before `clear_flag` can clear `WAKE`.
        // Acquire: with `CLOSED`, the bus goes on to receive what was published.
        State(self.state.fetch_or(flag, AcqRel))
    }

    pub(super) fn clear_flag(&self, flag: u64) {
        // Acquire: pairs with `set_flag`, so whoever clears `WAKE` then finds the hub armed.
        self.state.fetch_and(!flag, Acquire);
    }

    #[inline]
    pub(super) fn items(&self) -> u64 {
        // Acquire: pairs with `set_items`.
        self.items.load(Acquire)
    }

    #[inline]
    pub(super) fn set_items(&self, count: u64) {
        // Release: the item, and every message before it, is in place before the bus can count it.
        self.items.store(count, Release);
    }

    pub(super) fn taken(&self) -> u64 {
        // Relaxed: a stale value is only less room. `waiting` orders it for a thread that would sleep.
        self.taken.load(Relaxed)
    }

    pub(super) fn items_taken(&self) -> u64 {
        // Relaxed: a stale value only makes an empty lane seem busy.
        self.items_taken.load(Relaxed)
    }

    pub(super) fn set_taken(&self, messages: u64, items: u64) {
        // Relaxed: see the two methods above.
        self.taken.store(messages, Relaxed);
        self.items_taken.store(items, Relaxed);
    }

    /// Names the thread to unpark. Returns false if the bus is unparking the last one just now.
    pub(super) fn set_waiter(&self, thread: Option<Thread>) -> bool {
        self.waiter.try_lock().map(|mut waiter| *waiter = thread).is_some()
    }

    /// Asks to be unparked. The caller must look at the lane once more before it parks.
    pub(super) fn register_waiter(&self) {
        self.waiting.swap(1, AcqRel);
    }

    /// Call after making room, or closing the lane.
    #[inline]
    pub(super) fn wake_waiter(&self) {
        // If the lock is held, a new waiter has yet to register, and will then look at the lane.
        if self.waiting.swap(0, AcqRel) == 1
            && let Some(Some(waiter)) = self.waiter.try_lock().as_deref()
        {
            waiter.unpark();
        }
    }

    pub(super) fn issued(&self) -> u64 {
        // Relaxed: whatever carried an id to the owner also orders its issue before this.
        self.issued.load(Relaxed)
    }

    #[inline]
    pub(super) fn set_issued(&self, count: u64) {
        // Relaxed: see `issued`.
        self.issued.store(count, Relaxed);
    }
}

#[cfg(all(test, not(tickbus_loom)))]
mod tests {
    use super::*;

    #[test]
    fn clearing_a_flag_leaves_the_count_and_the_other_flags() {
        let signals = Signals::new();
        signals.set_flag(State::SHRINK);
        signals.publish(1);
        signals.clear_flag(State::WAKE);
        let state = signals.read();
        assert!(!state.has(State::WAKE) && state.has(State::SHRINK));
        assert_eq!(state.singles(), 1);
    }
}
