//! Keeping one handler from starting inside another.
//!
//! A rayon thread that waits runs other jobs meanwhile. If it waits in a handler, or in a piece of a
//! handler's `par_iter`, a second handler on top could need a lock that the first one holds.
//! [`Delivering`] tells of the first case, and [`Seat`] of the second.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Marks this thread as one that may be in a handler, of any bus.
pub(crate) struct Delivering(());

impl Delivering {
    #[inline]
    pub(crate) fn begin() -> Self {
        DEPTH.set(DEPTH.get() + 1);
        Self(())
    }

    /// The marks on this thread. A handler that drains another bus adds one.
    pub(super) fn depth() -> usize {
        DEPTH.get()
    }
}

impl Drop for Delivering {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
    }
}

/// Counts a round among those whose handlers may have jobs on a pool.
pub(super) struct Seat(&'static AtomicUsize);

impl Seat {
    pub(super) fn take(rounds: &'static AtomicUsize) -> Self {
        rounds.fetch_add(1, SeqCst);
        Self(rounds)
    }

    pub(super) fn take_if_first(rounds: &'static AtomicUsize) -> Option<Self> {
        rounds.compare_exchange(0, 1, SeqCst, SeqCst).ok().map(|_| Self(rounds))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}
