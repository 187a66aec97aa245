//! The producer's end of a lane.

use std::panic;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::pipe::{Head, Tail, pipe};
use super::reader::Reader;
use super::signals::{Signals, State};
use super::{Hub, Other, Parcel, sync};
use crate::id::Issuer;
use crate::mail::{Envelope, Outbox, Post, Request};
use crate::{Letter, SendError, TimerId};

/// Under loom the pipes start at one slot, so that two sends are enough to make them grow.
const FIRST_PARCELS: usize = if cfg!(tickbus_loom) { 1 } else { 32 };
const FIRST_OTHERS: usize = if cfg!(tickbus_loom) { 1 } else { 4 };

/// Each message is first [`reserve`](Self::reserve)d, which can fail, and then sent, which cannot.
///
/// Aligned so that two producers side by side in a `Vec` do not share a cache line.
#[repr(align(128))]
pub(crate) struct Writer<M> {
    parcels: Tail<Parcel<M>>,
    others: Tail<Other<M>>,
    spare_blocks: Head<Box<Outbox<M>>>,
    signals: Arc<Signals>,
    hub: Arc<Hub<M>>,
    serial: u64,
    reserved: u64,
    /// Up to this count, there is known to be room.
    limit: u64,
    issued: u64,
    blocks_reused: u64,
}

impl<M> Writer<M> {
    /// Opens a lane. It is drained among those of the producer `rank`, or else as a new producer.
    pub(crate) fn open(hub: &Arc<Hub<M>>, rank: Option<u64>) -> Self {
        let serial = hub.next_serial();
        let signals = Arc::new(Signals::new());
        let (parcels, parcels_head) = pipe(FIRST_PARCELS);
        let (others, others_head) = pipe(FIRST_OTHERS);
        let (spare_tail, spare_blocks) = pipe(FIRST_OTHERS);
        let place = (rank.unwrap_or(serial), serial);
        let reader =
            Reader::new(place, Arc::clone(&signals), parcels_head, others_head, spare_tail);
        if !hub.register(reader) {
            signals.raise(State::CLOSED);
        }
        Self {
            parcels,
            others,
            spare_blocks,
            signals,
            hub: Arc::clone(hub),
            serial,
            reserved: 0,
            limit: hub.lane_capacity,
            issued: 0,
            blocks_reused: 0,
        }
    }

    /// Takes room for one message.
    #[inline]
    pub(crate) fn reserve(&mut self) -> Result<(), SendError<()>> {
        if self.reserved == self.limit || self.signals.peek().has(State::CLOSED | State::SHRINK) {
            self.refresh()?;
        }
        self.reserved += 1;
        Ok(())
    }

    #[cold]
    fn refresh(&mut self) -> Result<(), SendError<()>> {
        if self.signals.peek().has(State::CLOSED) {
            return Err(SendError::Closed(()));
        }
        self.shrink_if_asked();
        self.limit = self.signals.taken().saturating_add(self.hub.lane_capacity);
        if self.reserved == self.limit { Err(SendError::Full(())) } else { Ok(()) }
    }

    /// Takes room for one message, sleeping up to `timeout` for it.
    pub(crate) fn reserve_within(&mut self, timeout: Duration) -> Result<(), SendError<()>> {
        let mut start: Option<Instant> = None;
        let mut enlisted = false;
        loop {
            let result = self.reserve();
            if result != Err(SendError::Full(())) {
                return result;
            }
            let left = timeout.saturating_sub(start.get_or_insert_with(Instant::now).elapsed());
            if left.is_zero() {
                return result;
            }
            // Each sleep follows an enlisting and then one more look at the lane.
            if enlisted {
                sync::park_timeout(left);
            } else {
                self.signals.enlist_waiter();
            }
            enlisted = !enlisted;
        }
    }

    #[inline]
    pub(crate) fn send(&mut self, envelope: Envelope<M>) {
        self.publish(Some(envelope));
    }

    pub(crate) fn request(&mut self, request: Request<M>) {
        self.send_other(Other::Request(request));
    }

    pub(crate) fn send_block(&mut self, block: Box<Outbox<M>>) {
        self.send_other(Other::Block(block));
    }

    fn send_other(&mut self, other: Other<M>) {
        self.others.push(other);
        self.publish(None);
    }

    /// Gives a delayed letter its id.
    #[inline]
    pub(crate) fn stamp(&mut self, letter: Letter<M>) -> Post<M> {
        let id = letter.options.is_delayed().then(|| {
            let (lane, count) = (self.hub.id_base() + self.serial, self.issued);
            self.issued += 1;
            self.signals.set_issued(self.issued);
            TimerId::new(Issuer::Producer { lane, count })
        });
        Post { letter, id }
    }

    /// An empty block that the bus has sent back.
    pub(crate) fn spare_block(&mut self) -> Option<Box<Outbox<M>>> {
        (self.blocks_reused < self.signals.returned()).then(|| {
            self.blocks_reused += 1;
            let block = self.spare_blocks.pop();
            self.spare_blocks.release();
            block
        })
    }

    pub(crate) fn shrink_if_asked(&mut self) {
        if self.signals.peek().has(State::SHRINK) {
            self.signals.lower(State::SHRINK);
            self.parcels.shrink();
            self.others.shrink();
            while self.spare_block().is_some() {}
            self.spare_blocks.release();
        }
    }

    #[inline]
    fn publish(&mut self, parcel: Parcel<M>) {
        self.parcels.push(parcel);
        let state = self.signals.publish();
        if state.has(State::CLOSED | State::ALERT) {
            self.attend(state);
        }
    }

    #[cold]
    fn attend(&mut self, state: State) {
        if state.has(State::CLOSED) {
            // The bus went without seeing this parcel. Letting go of the pipes drops it.
            (self.parcels, self.others) = (pipe(1).0, pipe(1).0);
            return;
        }
        // In this order: if the owner sleeps again between the two, it is woken, not missed.
        self.signals.lower(State::ALERT);
        if let Err(panic) = self.hub.wake() {
            self.signals.raise(State::ALERT);
            // A batch publishes as its thread unwinds, when a second panic would abort.
            if !thread::panicking() {
                panic::resume_unwind(panic);
            }
        }
    }
}

impl<M> Drop for Writer<M> {
    fn drop(&mut self) {
        self.signals.raise(State::DONE);
    }
}
