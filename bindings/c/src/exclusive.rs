//! A cell that turns a second call away while one is under way.

use std::cell::UnsafeCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::status::{Error, Result, TICKBUS_BUSY};

/// It is no lock: the game may not start two calls at once. The flag is atomic only because the
/// handlers of a parallel drain may read it, and the start of their round orders that after the store.
pub(crate) struct Exclusive<T> {
    is_busy: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the call that set the flag touches the value.
unsafe impl<T: Send> Sync for Exclusive<T> {}

struct Leave<'a>(&'a AtomicBool);

impl Drop for Leave<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
    }
}

impl<T> Exclusive<T> {
    #[inline(always)]
    pub(crate) fn new(value: T) -> Self {
        Self { is_busy: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    #[inline(always)]
    pub(crate) fn is_busy(&self) -> bool {
        self.is_busy.load(Relaxed)
    }

    /// `what` names the handle in the error.
    #[inline(always)]
    pub(crate) fn with<R>(&self, what: &str, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        if self.is_busy() {
            return Err(busy(what));
        }
        self.is_busy.store(true, Relaxed);
        let _leave = Leave(&self.is_busy);
        // SAFETY: the flag was clear, so there is no other reference.
        work(unsafe { &mut *self.value.get() })
    }
}

#[cold]
#[inline(never)]
pub(crate) fn busy(what: &str) -> Error {
    let hint = if what == "bus" { ": a handler sends through its context" } else { "" };
    Error::new(TICKBUS_BUSY, format_args!("the {what} is inside another call{hint}"))
}
