//! The producer's end of a lane.

mod boxed;
mod memory;

use std::sync::Arc;
use std::time::Duration;
use std::{mem, panic, thread};

use rtrb::PushError;

use super::buffers::Buffers;
use super::pipe::{Tail, pipe};
use super::shared::{Heads, Lane};
use super::signals::{Signals, State};
use super::sync::{self, Handoff, Producer, RingBuffer};
use super::{CloneItem, FIRST_ITEMS, FIRST_SINGLES, Hub, LaneItem, Placed};
use crate::id::Issuer;
use crate::mail::{Block, Envelope, Post, Request};
use crate::util::{Timeout, TryLock};
use crate::{Letter, SendError, TimerId};

pub(crate) use boxed::BoxedWriter;

/// The flags that a send looks at before it takes room.
const BEFORE_SEND: u64 = State::CLOSED | State::SHRINK | State::FREE;

/// Each message is first [`reserve`](Self::reserve)d, which can fail, and then sent, which cannot.
///
/// Aligned so that two producers side by side in a `Vec` do not share a cache line.
#[repr(align(128))]
pub(crate) struct Writer<M> {
    /// The rings are never locked. The wrapper makes a producer `Sync`, which engines require.
    ring: TryLock<Producer<Envelope<M>>>,
    /// The ring that the lane was opened with, while another is in use.
    first_ring: TryLock<Option<Producer<Envelope<M>>>>,
    items: Tail<Placed<M>>,
    buffers: TryLock<Buffers<M>>,
    /// After the queues, so that the lane is the last to hold them when this is dropped.
    lane: Arc<Lane<M>>,
    hub: Arc<Hub<M>>,
    singles_sent: u64,
    items_sent: u64,
    reserved: u64,
    /// Up to this count, there is known to be room.
    limit: u64,
    issued: u64,
    /// The thread that the lane has as its waiter, or 0.
    waiter: u64,
}

impl<M> Writer<M> {
    /// Opens a lane. It is drained among those of the producer `rank`, or else as a new producer.
    pub(crate) fn open(
        hub: &Arc<Hub<M>>,
        rank: Option<u64>,
        redelivery: Option<CloneItem<M>>,
    ) -> Self {
        hub.bin.empty();
        let serial = hub.next_serial();
        let (ring, first_ring) = RingBuffer::new(FIRST_SINGLES);
        let (items, items_head) = pipe(FIRST_ITEMS);
        let heads = Heads { first_ring, later_ring: None, items: items_head };
        let lane = Arc::new(Lane {
            signals: Signals::new(),
            place: (rank.unwrap_or(serial), serial),
            redelivery,
            opened_by: sync::thread_id(),
            heads: sync::TryLock::new(Some(heads)),
            buffers: Handoff::new(),
            next: Handoff::new(),
            writer_box: TryLock::default(),
        });
        if !hub.register(&lane) {
            lane.signals.set_flag(State::CLOSED);
        }
        Self {
            ring: TryLock::new(ring),
            first_ring: TryLock::new(None),
            items,
            buffers: TryLock::default(),
            lane,
            hub: Arc::clone(hub),
            singles_sent: 0,
            items_sent: 0,
            reserved: 0,
            limit: hub.lane_capacity,
            issued: 0,
            waiter: 0,
        }
    }

    /// Opens a lane that follows this one in each intake, and is redelivered.
    pub(crate) fn open_redelivering(&self, clone: CloneItem<M>) -> Self {
        Self::open(&self.hub, Some(self.lane.place.0), Some(clone))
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
        if used == self.limit || self.lane.signals.peek().has(BEFORE_SEND) {
            self.refresh(used)?;
        }
        Ok(self.limit - used)
    }

    #[cold]
    fn refresh(&mut self, used: u64) -> Result<(), SendError<()>> {
        if self.is_closed() {
            return Err(SendError::Closed(()));
        }
        self.free_if_asked();
        self.limit = self.lane.signals.taken().saturating_add(self.hub.lane_capacity);
        if used == self.limit { Err(SendError::Full(())) } else { Ok(()) }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.lane.signals.peek().has(State::CLOSED)
    }

    pub(crate) fn watch(&self) -> FlagWatch<M> {
        FlagWatch(Arc::clone(&self.lane))
    }

    /// Takes room for one message, sleeping up to `timeout` for it.
    pub(crate) fn reserve_within(&mut self, timeout: Duration) -> Result<(), SendError<()>> {
        let mut timeout = Timeout::new(timeout);
        let mut registered = false;
        loop {
            let result = self.reserve();
            if result != Err(SendError::Full(())) {
                return result;
            }
            let left = timeout.left();
            if left.is_zero() {
                return result;
            }
            // Before each sleep, register as the waiter and then check the lane once more.
            if registered {
                sync::park_timeout(left);
                registered = false;
            } else {
                registered = self.register_waiter();
            }
        }
    }

    /// Returns false if the bus is still unparking an earlier thread, and this must be tried again.
    fn register_waiter(&mut self) -> bool {
        let thread = sync::thread_id();
        if self.waiter != thread && !self.lane.signals.set_waiter(Some(sync::current())) {
            sync::yield_now();
            return false;
        }
        self.waiter = thread;
        self.lane.signals.register_waiter();
        true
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
        let capacity = self.ring_capacity();
        self.change_ring(2 * capacity);
        let pushed = self.ring.get_mut().push(envelope).is_ok();
        debug_assert!(pushed, "a new ring is empty");
    }

    pub(crate) fn request(&mut self, request: Request<M>) {
        self.put(LaneItem::Request(request));
        self.publish(0);
    }

    /// Sends a block. [`room_beyond`](Self::room_beyond) must have found room for it.
    pub(crate) fn send_block(&mut self, block: Block<M>, messages: usize) {
        self.reserved += messages as u64;
        self.buffers.get_mut().keep_block(block.share());
        self.put(LaneItem::Block(block));
        self.publish(0);
    }

    #[inline]
    fn put(&mut self, item: LaneItem<M>) {
        if self.items.is_full() {
            self.make_room_for_item();
        }
        self.items.push((self.singles_sent, item));
        self.items_sent += 1;
        self.lane.signals.set_items(self.items_sent);
    }

    /// Gives a delayed letter its id.
    #[inline]
    pub(crate) fn assign_id(&mut self, letter: Letter<M>) -> Post<M> {
        let id = letter.options.is_delayed().then(|| {
            let (lane, count) = (self.hub.id_base() + self.lane.place.1, self.issued);
            self.issued += 1;
            self.lane.signals.set_issued(self.issued);
            TimerId::new(Issuer::Producer { lane, count })
        });
        Post { letter, id }
    }

    /// Tells the drain of the items sent so far, and of `singles` more single messages.
    #[inline]
    fn publish(&mut self, singles: u64) {
        self.singles_sent += singles;
        let state = self.lane.signals.publish(singles);
        if state.has(State::CLOSED | State::WAKE) {
            self.handle_flags(state);
        }
    }

    #[cold]
    fn handle_flags(&mut self, state: State) {
        if state.has(State::CLOSED) {
            // The bus was dropped without seeing this send. Dropping the lane drops the message.
            (*self.ring.get_mut(), self.items) = (RingBuffer::new(1).0, pipe(1).0);
            let heads = self.lane.heads.try_lock().and_then(|mut heads| heads.take());
            drop((heads, self.first_ring.get_mut().take(), mem::take(self.buffers.get_mut())));
            return;
        }
        // Clear the flag first, so that an owner that sleeps again in between is still woken.
        self.lane.signals.clear_flag(State::WAKE);
        if let Err(panic) = self.hub.wake() {
            self.lane.signals.set_flag(State::WAKE);
            // A batch publishes as its thread unwinds, when a second panic would abort.
            if !thread::panicking() {
                panic::resume_unwind(panic);
            }
        }
    }
}

/// Lets a batch see its lane's flags without going through the writer.
pub(crate) struct FlagWatch<M>(Arc<Lane<M>>);

impl<M> FlagWatch<M> {
    /// Whether the next send must go through [`Writer::room_beyond`].
    #[inline]
    pub(crate) fn is_flagged(&self) -> bool {
        self.0.signals.peek().has(BEFORE_SEND)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.0.signals.peek().has(State::CLOSED)
    }
}

impl<M> Drop for Writer<M> {
    fn drop(&mut self) {
        self.leave_buffers();
        if self.waiter != 0 {
            self.lane.signals.set_waiter(None);
        }
        self.lane.signals.set_flag(State::DONE);
    }
}
