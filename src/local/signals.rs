//! How a receiver learns of mail, and how it is woken.
//!
//! One word holds the count of published mail, and says whether the receiver waits. Both ends change
//! it with read-modify-writes, so either the bus finds the receiver waiting, or the receiver finds
//! the mail.
//!
//! The bus only borrows a waiter, so that it frees nothing of the receiver's. A receiver often wants
//! to wait again before the bus has returned from waking it, so there are two slots for waiters. The
//! bus holds one at a time, and so neither end waits for the other.

use std::mem;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::task::Waker;

use crossbeam_utils::CachePadded;

use crate::lane::sync::{self, AtomicU64, Thread, TryLock};
use crate::util::Faults;

const CLOSED: u64 = 1;
/// For each slot: its waiter is to be woken.
const WAITING: [u64; 2] = [2, 4];
const ANY_WAITING: u64 = WAITING[0] | WAITING[1];
/// The count of published mail is kept above the flags.
const MAIL: u64 = 8;

pub(super) enum Waiter {
    Thread(Thread),
    Task(Waker),
}

pub(super) struct Signals {
    state: CachePadded<AtomicU64>,
    slots: [TryLock<Option<Waiter>>; 2],
}

impl Signals {
    pub(super) fn new() -> Self {
        let slots = [TryLock::new(None), TryLock::new(None)];
        Self { state: CachePadded::new(AtomicU64::new(0)), slots }
    }

    /// Adds to the count of mail, and wakes the receiver. Only one call may close.
    #[inline(never)]
    pub(super) fn publish(&self, mail: u64, closes: bool, faults: &mut Faults) {
        let change = mail * MAIL + if closes { CLOSED } else { 0 };
        // Release: a receiver that counts the mail finds it in the ring.
        if self.state.fetch_add(change, Release) & ANY_WAITING == 0 {
            return;
        }
        // Acquire: pairs with `wait_as`, whose hold of the slot is then seen to be over.
        let state = self.state.fetch_and(!ANY_WAITING, Acquire);
        for (slot, flag) in self.slots.iter().zip(WAITING).filter(|(_, flag)| state & flag != 0) {
            // If it is locked, the receiver is awake, and will look for mail before it sleeps.
            match slot.try_lock().as_deref() {
                Some(Some(Waiter::Thread(thread))) => thread.unpark(),
                Some(Some(Waiter::Task(waker))) => self.wake_task(waker, flag, faults),
                _ => {}
            }
        }
    }

    fn wake_task(&self, waker: &Waker, flag: u64, faults: &mut Faults) {
        if faults.guard(|| waker.wake_by_ref()).is_none() {
            // The task may still be asleep, so the next publish tries again.
            // Relaxed: only this end reads the flag.
            self.state.fetch_or(flag, Relaxed);
        }
    }

    /// How much mail has been published in all, and whether that is the last.
    #[inline]
    pub(super) fn read(&self) -> (u64, bool) {
        // Acquire: pairs with `publish`.
        let state = self.state.load(Acquire);
        (state / MAIL, state & CLOSED != 0)
    }

    pub(super) fn is_closed(&self) -> bool {
        // Relaxed: nothing else depends on the answer.
        self.state.load(Relaxed) & CLOSED != 0
    }

    /// Asks to be woken. The caller must look for mail once more before it sleeps.
    pub(super) fn wait_as(&self, waiter: Waiter) {
        let mut waiter = Some(waiter);
        loop {
            for (slot, flag) in self.slots.iter().zip(WAITING) {
                // The old waiter is dropped last, as a waker's `Drop` may be slow or panic.
                if slot.try_lock().map(|mut old| mem::swap(&mut *old, &mut waiter)).is_some() {
                    // Release: pairs with `publish`.
                    self.state.fetch_or(flag, Release);
                    return;
                }
            }
            // The bus went from one slot to the other meanwhile, so one is free by now.
            sync::yield_now();
        }
    }

    /// Drops the waiters, except one that the other end is using just now.
    pub(super) fn forget_waiters(&self, faults: &mut Faults) {
        faults.discard_all(self.slots.iter().map(|slot| slot.try_lock()?.take()));
    }
}
