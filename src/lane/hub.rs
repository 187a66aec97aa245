//! What a bus shares with all of its producers: new lanes, closing, and waking the owner.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};
use std::task::Waker;

use super::garbage::Bin;
use super::shared::Lane;
use super::sync::{AtomicU64, Handoff, Mutex};
use super::wakers::Wakers;
use crate::EntityId;
use crate::util::Panic;

const CLOSED: u64 = 1;
/// The owner is asleep, and nobody has woken it yet.
const ARMED: u64 = 2;
/// The count of lanes opened is kept above the flags.
const LANE: u64 = 4;

pub(crate) struct Hub<M> {
    /// Changed only by read-modify-writes, so all threads see the changes in one order.
    flags: AtomicU64,
    /// New lanes form a chain. Producers extend it under the lock, and the bus follows it without.
    first: Handoff<Arc<Lane<M>>>,
    last: Mutex<Option<Arc<Lane<M>>>>,
    pub(super) bin: Bin<M>,
    wakers: Wakers,
    // These two are Relaxed throughout: each is a number, and guards no other data.
    serials: AtomicU64,
    /// Added to a lane's serial number in its timer ids, to keep them clear of a save file's.
    id_base: AtomicU64,
    /// How many times a lane has been asked to shrink.
    shrinks: AtomicU64,
    pub(super) lane_capacity: u64,
    /// Reads the entity that sent a message, on a bus whose messages hold that.
    pub(crate) entity_sender: OnceLock<fn(&M) -> Option<EntityId>>,
}

impl<M> Hub<M> {
    pub(super) fn new(lane_capacity: usize) -> Arc<Self> {
        Arc::new(Self {
            flags: AtomicU64::new(0),
            first: Handoff::new(),
            last: Mutex::new(None),
            bin: Bin::new(),
            wakers: Wakers::new(),
            serials: AtomicU64::new(0),
            id_base: AtomicU64::new(0),
            shrinks: AtomicU64::new(0),
            lane_capacity: lane_capacity as u64,
            entity_sender: OnceLock::new(),
        })
    }

    /// Returns a number for a new producer or lane, higher than all earlier ones.
    pub(crate) fn next_serial(&self) -> u64 {
        self.serials.fetch_add(1, Relaxed)
    }

    pub(super) fn serials(&self) -> u64 {
        self.serials.load(Relaxed)
    }

    /// Hands a new lane to the bus. Returns false if the bus is gone: the caller must then close it.
    pub(super) fn register(&self, lane: &Arc<Lane<M>>) -> bool {
        // Nobody follows the chain of a closed hub, so it must stop growing.
        if self.is_closed() {
            return false;
        }
        let mut last = self.last.lock();
        self.link_after(last.as_deref()).put(Arc::clone(lane));
        *last = Some(Arc::clone(lane));
        // Release: a bus that counts the lane finds it in the chain.
        self.flags.fetch_add(LANE, Release) & CLOSED == 0
    }

    /// How many lanes have been put in the chain.
    #[inline]
    pub(super) fn opened(&self) -> u64 {
        // Acquire: pairs with `register`.
        self.flags.load(Acquire) / LANE
    }

    pub(super) fn link_after<'a>(&'a self, lane: Option<&'a Lane<M>>) -> &'a Handoff<Arc<Lane<M>>> {
        lane.map_or(&self.first, |lane| &lane.next)
    }

    pub(crate) fn is_closed(&self) -> bool {
        // Relaxed: `register` looks again, and nothing else depends on the answer.
        self.flags.load(Relaxed) & CLOSED != 0
    }

    pub(super) fn close(&self) {
        self.set_flag(CLOSED);
    }

    pub(super) fn arm(&self) {
        self.set_flag(ARMED);
    }

    fn set_flag(&self, flag: u64) {
        // Release: `wake` finds the waker that was set before.
        self.flags.fetch_or(flag, Release);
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
