//! What a bus shares with all of its producers: new lanes, closing, and waking the owner.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::task::Waker;

use super::reader::Reader;
use super::sync::{AtomicCell, AtomicU64, Mutex, OnceLock};
use super::wakers::Wakers;
use crate::util::Panic;

const CLOSED: u64 = 1;
/// The owner is asleep, and nobody has woken it yet.
const ARMED: u64 = 2;

/// A link in the chain of new lanes. Producers extend it under a lock; the bus follows it without.
pub(super) struct Link<M> {
    /// One pointer, so the cell is a plain atomic and not one of crossbeam's fallback locks.
    reader: AtomicCell<Option<Box<Reader<M>>>>,
    next: OnceLock<Arc<Link<M>>>,
}

impl<M> Link<M> {
    fn new(reader: Option<Box<Reader<M>>>) -> Arc<Self> {
        Arc::new(Self { reader: AtomicCell::new(reader), next: OnceLock::new() })
    }

    /// Moves `link` on to the next lane, if one has been opened.
    #[inline]
    pub(super) fn follow(link: &mut Arc<Self>) -> Option<Box<Reader<M>>> {
        *link = Arc::clone(link.next.get()?);
        link.reader.take()
    }
}

pub(crate) struct Hub<M> {
    /// Changed only by read-modify-writes, so all threads see the changes in one order.
    flags: AtomicU64,
    last: Mutex<Arc<Link<M>>>,
    wakers: Wakers,
    // These two are Relaxed throughout: each is a number, and guards no other data.
    serials: AtomicU64,
    /// Added to a lane's serial number in its timer ids, to keep them clear of a save file's.
    id_base: AtomicU64,
    /// How many times a lane has been asked to shrink.
    shrinks: AtomicU64,
    pub(super) lane_capacity: u64,
}

impl<M> Hub<M> {
    pub(super) fn new(lane_capacity: usize) -> (Arc<Self>, Arc<Link<M>>) {
        let first = Link::new(None);
        let hub = Self {
            flags: AtomicU64::new(0),
            last: Mutex::new(Arc::clone(&first)),
            wakers: Wakers::new(),
            serials: AtomicU64::new(0),
            id_base: AtomicU64::new(0),
            shrinks: AtomicU64::new(0),
            lane_capacity: lane_capacity as u64,
        };
        (Arc::new(hub), first)
    }

    /// Returns a number for a new producer or lane, higher than all earlier ones.
    pub(crate) fn next_serial(&self) -> u64 {
        self.serials.fetch_add(1, Relaxed)
    }

    pub(super) fn serials(&self) -> u64 {
        self.serials.load(Relaxed)
    }

    /// Hands a new lane to the bus. Returns false if the bus is gone: the caller must then close it.
    pub(super) fn register(&self, reader: Reader<M>) -> bool {
        let link = Link::new(Some(Box::new(reader)));
        {
            let mut last = self.last.lock();
            let linked = last.next.set(Arc::clone(&link)).is_ok();
            debug_assert!(linked, "the lock keeps `last` the last");
            *last = link;
        }
        // Release: if `close` or `arm` comes later in the order of `flags`, it finds the link.
        self.flags.fetch_or(0, Release) & CLOSED == 0
    }

    pub(super) fn close(&self) {
        self.set_flag(CLOSED);
    }

    pub(super) fn arm(&self) {
        self.set_flag(ARMED);
    }

    fn set_flag(&self, flag: u64) {
        // Acquire: pairs with `register`, so the bus finds every lane that missed the flag.
        // Release: `wake` finds the waker that was set before.
        self.flags.fetch_or(flag, AcqRel);
    }

    pub(super) fn disarm(&self) {
        // Relaxed: if a producer misses this, it only wakes an owner that is awake.
        self.flags.fetch_and(!ARMED, Relaxed);
    }

    /// Wakes the owner, unless it is awake or another producer has done so.
    pub(super) fn wake(&self) -> Result<(), Panic> {
        // Acquire: pairs with `set_flag`. The send needs no release here: its lane's count has one.
        if self.flags.fetch_and(!ARMED, Acquire) & ARMED == 0 {
            return Ok(());
        }
        let Some(waker) = self.wakers.current() else { return Ok(()) };
        // After a panic the owner may still be asleep, so the next send tries again.
        panic::catch_unwind(AssertUnwindSafe(|| waker.wake_by_ref())).inspect_err(|_| self.arm())
    }

    pub(super) fn set_waker(&self, waker: Waker) {
        self.wakers.replace(waker);
    }

    #[inline]
    pub(super) fn id_base(&self) -> u64 {
        self.id_base.load(Relaxed)
    }

    pub(super) fn set_id_base(&self, base: u64) {
        self.id_base.store(base, Relaxed);
    }

    #[inline]
    pub(crate) fn shrinks(&self) -> u64 {
        // Acquire: pairs with `count_shrink`.
        self.shrinks.load(Acquire)
    }

    pub(super) fn count_shrink(&self) {
        // Release: a producer that sees the count also sees which lane was asked.
        self.shrinks.fetch_add(1, Release);
    }
}
