//! The producer's end of a lane.

use std::panic;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rtrb::PushError;

use super::pipe::{Head, Tail, pipe};
use super::reader::Reader;
use super::signals::{Signals, State};
use super::sync::{self, Producer, RingBuffer};
use super::{Hub, LaneItem, Placed};
use crate::id::Issuer;
use crate::mail::{Envelope, Outbox, Post, Request};
use crate::{Letter, SendError, TimerId};

/// Under loom everything starts at one slot, so that two sends are enough to make it grow.
const FIRST_SINGLES: usize = if cfg!(tickbus_loom) { 1 } else { 32 };
const FIRST_ITEMS: usize = if cfg!(tickbus_loom) { 1 } else { 4 };

/// Each message is first [`reserve`](Self::reserve)d, which can fail, and then sent, which cannot.
///
/// Aligned so that two producers side by side in a `Vec` do not share a cache line.
#[repr(align(128))]
pub(crate) struct Writer<M> {
    /// Never locked. It makes a producer `Sync`, which engines require of their resources.
    ring: Mutex<Producer<Envelope<M>>>,
    items: Tail<Placed<M>>,
    spare_blocks: Head<Box<Outbox<M>>>,
    signals: Arc<Signals>,
    hub: Arc<Hub<M>>,
    serial: u64,
    singles_sent: u64,
    items_sent: u64,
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
        let (ring, ring_head) = RingBuffer::new(FIRST_SINGLES);
        let (items, items_head) = pipe(FIRST_ITEMS);
        let (spare_tail, spare_blocks) = pipe(FIRST_ITEMS);
        let place = (rank.unwrap_or(serial), serial);
        let reader = Reader::new(place, Arc::clone(&signals), ring_head, items_head, spare_tail);
        if !hub.register(reader) {
            signals.set_flag(State::CLOSED);
        }
        Self {
            ring: Mutex::new(ring),
            items,
            spare_blocks,
            signals,
            hub: Arc::clone(hub),
            serial,
            singles_sent: 0,
            items_sent: 0,
            reserved: 0,
            limit: hub.lane_capacity,
            issued: 0,
            blocks_reused: 0,
        }
    }

    /// Takes room for one message.
    #[inline]
    pub(crate) fn reserve(&mut self) -> Result<(), SendError<()>> {
        self.room_beyond(0)?;
        self.reserved += 1;
        Ok(())
    }

    /// Returns how many more messages are sure to fit after `buffered` ones: at least one.
    #[inline]
    pub(crate) fn room_beyond(&mut self, buffered: u64) -> Result<u64, SendError<()>> {
        let used = self.reserved + buffered;
        if used == self.limit || self.signals.peek().has(State::CLOSED | State::SHRINK) {
            self.refresh(used)?;
        }
        Ok(self.limit - used)
    }

    #[cold]
    fn refresh(&mut self, used: u64) -> Result<(), SendError<()>> {
        if self.signals.peek().has(State::CLOSED) {
            return Err(SendError::Closed(()));
        }
        self.shrink_if_asked();
        self.limit = self.signals.taken().saturating_add(self.hub.lane_capacity);
        if used == self.limit { Err(SendError::Full(())) } else { Ok(()) }
    }

    pub(crate) fn watch(&self) -> FlagWatch {
        FlagWatch(Arc::clone(&self.signals))
    }

    /// Takes room for one message, sleeping up to `timeout` for it.
    pub(crate) fn reserve_within(&mut self, timeout: Duration) -> Result<(), SendError<()>> {
        let mut start: Option<Instant> = None;
        let mut registered = false;
        loop {
            let result = self.reserve();
            if result != Err(SendError::Full(())) {
                return result;
            }
            let left = timeout.saturating_sub(start.get_or_insert_with(Instant::now).elapsed());
            if left.is_zero() {
                return result;
            }
            // Before each sleep, register as the waiter and then check the lane once more.
            if registered {
                sync::park_timeout(left);
            } else {
                self.signals.register_waiter();
            }
            registered = !registered;
        }
    }

    #[inline]
    pub(crate) fn send(&mut self, envelope: Envelope<M>) {
        if let Err(PushError::Full(envelope)) = self.ring.get_mut().push(envelope) {
            self.grow_ring(envelope);
        }
        self.publish(1);
    }

    #[cold]
    fn grow_ring(&mut self, envelope: Envelope<M>) {
        let capacity = self.ring.get_mut().buffer().capacity();
        self.change_ring(2 * capacity);
        let pushed = self.ring.get_mut().push(envelope).is_ok();
        debug_assert!(pushed, "a new ring is empty");
    }

    fn change_ring(&mut self, capacity: usize) {
        let (ring, head) = RingBuffer::new(capacity);
        self.put(LaneItem::Ring(head));
        *self.ring.get_mut() = ring;
    }

    pub(crate) fn request(&mut self, request: Request<M>) {
        self.put(LaneItem::Request(request));
        self.publish(0);
    }

    /// Sends a block. [`room_beyond`](Self::room_beyond) must have found room for it.
    pub(crate) fn send_block(&mut self, block: Box<Outbox<M>>) {
        self.reserved += block.len() as u64;
        self.put(LaneItem::Block(block));
        self.publish(0);
    }

    #[inline]
    fn put(&mut self, item: LaneItem<M>) {
        self.items.push((self.singles_sent, item));
        self.items_sent += 1;
        self.signals.set_items(self.items_sent);
    }

    /// Gives a delayed letter its id.
    #[inline]
    pub(crate) fn assign_id(&mut self, letter: Letter<M>) -> Post<M> {
        let id = letter.options.is_delayed().then(|| {
            let (lane, count) = (self.hub.id_base() + self.serial, self.issued);
            self.issued += 1;
            self.signals.set_issued(self.issued);
            TimerId::new(Issuer::Producer { lane, count })
        });
        Post { letter, id }
    }

    /// Returns an empty block that the bus has sent back.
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
            self.signals.clear_flag(State::SHRINK);
            self.items.shrink();
            if self.ring.get_mut().buffer().capacity() > FIRST_SINGLES {
                self.change_ring(FIRST_SINGLES);
            }
            while self.spare_block().is_some() {}
            self.spare_blocks.release();
        }
    }

    #[inline]
    fn publish(&mut self, singles: u64) {
        self.singles_sent += singles;
        let state = self.signals.publish(singles);
        if state.has(State::CLOSED | State::WAKE) {
            self.handle_flags(state);
        }
    }

    #[cold]
    fn handle_flags(&mut self, state: State) {
        if state.has(State::CLOSED) {
            // The bus was dropped without seeing this send. Dropping the lane drops the message.
            (*self.ring.get_mut(), self.items) = (RingBuffer::new(1).0, pipe(1).0);
            return;
        }
        // Clear the flag first, so that an owner that sleeps again in between is still woken.
        self.signals.clear_flag(State::WAKE);
        if let Err(panic) = self.hub.wake() {
            self.signals.set_flag(State::WAKE);
            // A batch publishes as its thread unwinds, when a second panic would abort.
            if !thread::panicking() {
                panic::resume_unwind(panic);
            }
        }
    }
}

/// Lets a batch see that its lane is closed or should shrink, without going through the writer.
pub(crate) struct FlagWatch(Arc<Signals>);

impl FlagWatch {
    #[inline]
    pub(crate) fn is_flagged(&self) -> bool {
        self.0.peek().has(State::CLOSED | State::SHRINK)
    }
}

impl<M> Drop for Writer<M> {
    fn drop(&mut self) {
        self.signals.set_flag(State::DONE);
    }
}
