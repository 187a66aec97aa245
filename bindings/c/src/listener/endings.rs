//! Connections that end while the bus is inside a call.
//!
//! The flags are all Relaxed. In a serial call one thread has them. In a parallel one a handler sets
//! only its own link's, and the end of the round orders that before anything else reads it.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use tickbus::{Context, ListenerId};

use super::{Link, Listener};
use crate::bus::Bus;
use crate::message::tickbus_message;
use crate::pointers::User;
use crate::status::{Error, Result, TICKBUS_RACE};

/// It is the world that handlers are lent.
#[derive(Default)]
pub(crate) struct Endings {
    /// Whether `ended` has any, or the drain may be parallel. A plain call tests only this.
    needs_care: AtomicBool,
    may_be_parallel: AtomicBool,
    has_raced: AtomicBool,
    ended: Mutex<Vec<(ListenerId, Arc<Link>)>>,
}

// The link of the handler that this thread is running with care.
thread_local!(static RUNNING: Cell<*const Link> = const { Cell::new(ptr::null()) });

struct Running(*const Link);

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.set(self.0);
    }
}

/// What a handler gave to `tickbus_fail`, on its way to the end of the drain.
pub(crate) struct Failure(pub(crate) Option<User>);

impl Drop for Failure {
    fn drop(&mut self) {
        // Its `release` may run beside any handler, so no connection is its own to end.
        let _outer = Running(RUNNING.replace(ptr::dangling()));
        self.0 = None;
    }
}

impl Endings {
    #[inline(always)]
    pub(crate) fn needs_care(&self) -> bool {
        self.needs_care.load(Relaxed)
    }

    fn ended(&self) -> MutexGuard<'_, Vec<(ListenerId, Arc<Link>)>> {
        self.ended.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn begin(&self, may_be_parallel: bool) {
        self.may_be_parallel.store(may_be_parallel, Relaxed);
        self.needs_care.store(may_be_parallel || self.needs_care(), Relaxed);
    }

    pub(crate) fn end(&self) -> Result<()> {
        self.may_be_parallel.store(false, Relaxed);
        let has_raced = self.has_raced.load(Relaxed);
        self.has_raced.store(false, Relaxed);
        if has_raced { Err(race()) } else { Ok(()) }
    }

    #[inline(never)]
    pub(super) fn call_with_care(
        &self,
        listener: &Listener,
        message: &tickbus_message,
        cx: &mut Context<'_, tickbus_message, Self>,
    ) -> bool {
        let Some(link) = listener.link.as_ref().filter(|link| !link.has_ended.load(Relaxed)) else {
            return false;
        };
        let _outer = Running(RUNNING.replace(Arc::as_ptr(link)));
        listener.call(message, cx)
    }

    pub(super) fn add(&self, id: ListenerId, link: Arc<Link>) -> Result<()> {
        let running = RUNNING.get();
        // With no other reference, the listener was removed before this drain.
        let is_race = self.may_be_parallel.load(Relaxed)
            && !running.is_null()
            && running != Arc::as_ptr(&link)
            && Arc::strong_count(&link) > 1;
        link.has_ended.store(true, Relaxed);
        self.ended().push((id, link));
        self.needs_care.store(true, Relaxed);
        if is_race {
            self.has_raced.store(true, Relaxed);
            return Err(race());
        }
        Ok(())
    }

    /// A `release` function may end more connections, so it goes on until none is left.
    #[inline(never)]
    pub(crate) fn remove_from(&self, bus: &mut Bus) {
        while self.needs_care() {
            self.needs_care.store(false, Relaxed);
            let mut ended = mem::take(&mut *self.ended());
            // The order of removal decides later ids, so it must not depend on the threads.
            ended.sort_unstable_by_key(|&(id, _)| id);
            for (id, link) in ended {
                let now = bus.get(id).and_then(|listener| listener.link.as_ref());
                if now.is_some_and(|now| Arc::ptr_eq(now, &link)) {
                    bus.remove(id);
                }
            }
        }
    }

    /// Like `remove_from`, once the bus is gone.
    pub(crate) fn forget_all(&self) {
        while self.needs_care.swap(false, Relaxed) {
            // The lock is let go before any `release` runs.
            let ended = mem::take(&mut *self.ended());
            drop(ended);
        }
    }
}

fn race() -> Error {
    Error::new(
        TICKBUS_RACE,
        "a handler ended another listener's connection on a bus whose dispatch is not serial: \
         send that listener a message, and let it end its own",
    )
}
