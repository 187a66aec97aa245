//! The bus's end of a lane.

use std::mem;
use std::sync::Arc;

use super::LaneItem;
use super::shared::{Heads, Lane};
use super::signals::{Signals, State};
use crate::mail::{Blocks, Outbox};
use crate::util::{PeakUsage, Set};

/// Under loom one message is a burst.
const MESSAGE_FLOOR: usize = if cfg!(tickbus_loom) { 0 } else { PeakUsage::FLOOR };
/// This many spare blocks are too few to be worth freeing.
const BLOCK_FLOOR: usize = 8;

pub(super) struct Reader<M> {
    pub(super) lane: Arc<Lane<M>>,
    /// A copy of the lane's, for sorting.
    pub(super) place: (u64, u64),
    progress: Progress,
    taken: u64,
    /// The producer is gone, and all that it sent has been taken in.
    pub(super) finished: bool,
    /// How many of the producer's timers have arrived. They arrive in the order of their counts.
    arrived: u64,
    /// The counts of timers that were cancelled before they arrived.
    withdrawn: Set<u64>,
    usage: PeakUsage,
    /// Blocks are counted apart from messages. Many small batches leave many spare blocks, and each
    /// would grow to full size if large batches followed.
    block_usage: PeakUsage,
    /// The producer was asked to shrink the lane, and may not have freed the old buffers yet.
    shrinking: bool,
}

impl<M> Reader<M> {
    pub(super) fn new(lane: Arc<Lane<M>>) -> Self {
        Self {
            place: lane.place,
            lane,
            progress: Progress::default(),
            taken: 0,
            finished: false,
            arrived: 0,
            withdrawn: Set::default(),
            usage: PeakUsage::default(),
            block_usage: PeakUsage::default(),
            shrinking: false,
        }
    }

    /// Moves what has been published to `outbox`. Returns false if there was nothing.
    #[inline]
    pub(super) fn pull(&mut self, outbox: &mut Outbox<M>, blocks: &mut Blocks<M>) -> bool {
        let state = self.lane.signals.read();
        self.finished = state.has(State::DONE);
        let any = self.has_unread(state);
        if any {
            self.receive(state, outbox, blocks);
        }
        any
    }

    /// Refuses all later sends, and moves the earlier ones to `outbox`. Returns the queues, which
    /// may hold the message of a send that raced with this.
    pub(super) fn close(&mut self, outbox: &mut Outbox<M>) -> Option<Heads<M>> {
        let Lane { signals, heads, .. } = &*self.lane;
        let take_heads = || heads.try_lock()?.take();
        // Take them first, as a producer that finds the lane closed drops whatever is still in it.
        let heads = take_heads();
        let state = signals.set_flag(State::CLOSED);
        signals.wake_waiter();
        // If the producer was shrinking the empty lane, it may have finished and sent more.
        let mut heads = heads.or_else(take_heads)?;
        self.progress.receive(&mut heads, signals, state, outbox, &mut Blocks::default());
        Some(heads)
    }

    #[inline]
    fn has_unread(&self, state: State) -> bool {
        state.singles() > self.progress.singles || self.lane.signals.items() > self.progress.items
    }

    fn receive(&mut self, state: State, outbox: &mut Outbox<M>, blocks: &mut Blocks<M>) {
        let Lane { signals, heads, .. } = &*self.lane;
        let before = outbox.len() + blocks.len();
        let mut guard = heads.try_lock().expect("a producer locks only an empty lane");
        let heads = guard.as_mut().expect("the lane is open");
        let seen = self.progress.receive(heads, signals, state, outbox, blocks);
        let outgrown = heads.items.release() | seen.changed_ring;
        drop(guard);
        let messages = outbox.len() + blocks.len() - before;
        self.taken += messages as u64;
        self.usage.note(messages);
        self.block_usage.note(seen.blocks);
        if outgrown {
            self.ask_to_free();
        }
        signals.set_taken(self.taken, self.progress.items);
        signals.wake_waiter();
    }

    /// Asks the next send to free the memory that the bus has finished with.
    pub(super) fn ask_to_free(&self) {
        self.lane.signals.set_flag(State::FREE);
    }

    /// Asks the next send to wake the owner. Returns false if the lane is not empty.
    pub(super) fn request_wake(&self) -> bool {
        !self.has_unread(self.lane.signals.set_flag(State::WAKE))
    }

    /// Cancels the producer's `count`th timer, if it is still in the lane.
    pub(super) fn withdraw(&mut self, count: u64) -> bool {
        (self.arrived..self.lane.signals.issued()).contains(&count) && self.withdrawn.insert(count)
    }

    /// Notes that the `count`th timer has left the lane. Returns false if it was cancelled there.
    #[inline]
    pub(super) fn arrive(&mut self, count: u64) -> bool {
        self.arrived = count + 1;
        self.withdrawn.is_empty() || !self.withdrawn.remove(&count)
    }

    /// Ends a window of drains. Returns true if the lane has memory to free at its next send.
    pub(super) fn end_window(&mut self) -> bool {
        if self.usage.should_shrink(MESSAGE_FLOOR) | self.block_usage.should_shrink(BLOCK_FLOOR) {
            self.withdrawn.shrink_to_fit();
            self.lane.signals.set_flag(State::SHRINK);
            self.shrinking = true;
            return true;
        }
        if !self.shrinking {
            return false;
        }
        // A lane that was not empty when it shrank has kept its old buffers for the bus to read.
        let state = self.lane.signals.read();
        self.shrinking = state.has(State::SHRINK) || self.has_unread(state);
        !self.shrinking && state.has(State::FREE)
    }
}

/// How many single messages and items have been received in all.
#[derive(Default)]
struct Progress {
    singles: u64,
    items: u64,
}

/// What came with the messages.
#[derive(Default)]
struct Seen {
    blocks: usize,
    changed_ring: bool,
}

impl Progress {
    /// The items are counted after `state` was read, so they include every ring that it needs.
    fn receive<M>(
        &mut self,
        heads: &mut Heads<M>,
        signals: &Signals,
        state: State,
        outbox: &mut Outbox<M>,
        blocks: &mut Blocks<M>,
    ) -> Seen {
        let mut seen = Seen::default();
        let items = signals.items();
        for _ in mem::replace(&mut self.items, items)..items {
            let (singles, item) = heads.items.pop();
            self.receive_singles(heads, singles, outbox);
            match item {
                LaneItem::Request(request) => outbox.request(request),
                LaneItem::Ring(ring) => (heads.later_ring, seen.changed_ring) = (Some(ring), true),
                LaneItem::Block(block) => {
                    blocks.accept(block, outbox);
                    seen.blocks += 1;
                }
            }
        }
        self.receive_singles(heads, state.singles(), outbox);
        seen
    }

    /// Moves single messages to `outbox`, until `total` have been received in all.
    #[inline]
    fn receive_singles<M>(&mut self, heads: &mut Heads<M>, total: u64, outbox: &mut Outbox<M>) {
        if total > self.singles {
            let count = total - mem::replace(&mut self.singles, total);
            let chunk = heads.ring().read_chunk(count as usize).expect("they were counted");
            // A range tells the vector its length, so the loop tests no capacity.
            let mut chunk = chunk.into_iter();
            outbox.mail.extend((0..count).map(|_| chunk.next().expect("they were counted")));
        }
    }
}
