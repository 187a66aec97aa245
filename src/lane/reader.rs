//! The bus's end of a lane.

use std::mem;
use std::sync::Arc;

use super::pipe::{Head, Tail};
use super::signals::{Signals, State};
use super::sync::Consumer;
use super::{LaneItem, Placed};
use crate::mail::{Blocks, Envelope, Outbox};
use crate::util::{PeakUsage, Set};

/// Under loom one message is a burst.
const MESSAGE_FLOOR: usize = if cfg!(tickbus_loom) { 0 } else { PeakUsage::FLOOR };
/// This many spare blocks are too few to be worth freeing.
const BLOCK_FLOOR: usize = 8;

pub(super) struct Reader<M> {
    /// The producer's rank and the lane's serial number, which order the lanes.
    pub(super) place: (u64, u64),
    signals: Arc<Signals>,
    ring: Consumer<Envelope<M>>,
    items: Head<Placed<M>>,
    spare_blocks: Tail<Box<Outbox<M>>>,
    singles_received: u64,
    items_received: u64,
    taken: u64,
    returned: u64,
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
}

impl<M> Reader<M> {
    pub(super) fn new(
        place: (u64, u64),
        signals: Arc<Signals>,
        ring: Consumer<Envelope<M>>,
        items: Head<Placed<M>>,
        spare_blocks: Tail<Box<Outbox<M>>>,
    ) -> Self {
        Self {
            place,
            signals,
            ring,
            items,
            spare_blocks,
            singles_received: 0,
            items_received: 0,
            taken: 0,
            returned: 0,
            finished: false,
            arrived: 0,
            withdrawn: Set::default(),
            usage: PeakUsage::default(),
            block_usage: PeakUsage::default(),
        }
    }

    /// Moves what has been published to `outbox`. Returns false if there was nothing.
    #[inline]
    pub(super) fn pull(&mut self, outbox: &mut Outbox<M>, blocks: &mut Blocks<M>) -> bool {
        let state = self.signals.read();
        self.finished = state.has(State::DONE);
        let any = self.has_unread(state);
        if any {
            self.receive(state, outbox, blocks);
        }
        any
    }

    /// Refuses all later sends, and moves the earlier ones to `outbox`.
    pub(super) fn close(&mut self, outbox: &mut Outbox<M>) {
        let state = self.signals.set_flag(State::CLOSED);
        self.receive(state, outbox, &mut Blocks::default());
    }

    #[inline]
    fn has_unread(&self, state: State) -> bool {
        state.singles() > self.singles_received || self.signals.items() > self.items_received
    }

    /// The items are counted after `state` was read, so they include every ring that it needs.
    fn receive(&mut self, state: State, outbox: &mut Outbox<M>, blocks: &mut Blocks<M>) {
        let (before, returned_before) = (outbox.len() + blocks.len(), self.returned);
        let items = self.signals.items();
        for _ in mem::replace(&mut self.items_received, items)..items {
            let (singles, item) = self.items.pop();
            self.receive_singles(singles, outbox);
            match item {
                LaneItem::Request(request) => outbox.request(request),
                LaneItem::Ring(ring) => self.ring = ring,
                LaneItem::Block(mut block) => {
                    blocks.accept(&mut block, outbox);
                    self.spare_blocks.push(block);
                    self.returned += 1;
                }
            }
        }
        self.receive_singles(state.singles(), outbox);
        let messages = outbox.len() + blocks.len() - before;
        self.taken += messages as u64;
        self.usage.note(messages);
        self.block_usage.note((self.returned - returned_before) as usize);
        self.items.release();
        self.signals.set_returned(self.returned);
        self.signals.set_taken(self.taken);
        self.signals.wake_waiter();
    }

    /// Moves single messages to `outbox`, until `total` have been received in all.
    #[inline]
    fn receive_singles(&mut self, total: u64, outbox: &mut Outbox<M>) {
        if total > self.singles_received {
            let count = total - mem::replace(&mut self.singles_received, total);
            let chunk = self.ring.read_chunk(count as usize).expect("they were counted");
            outbox.mail.extend(chunk);
        }
    }

    /// Asks the next send to wake the owner. Returns false if the lane is not empty.
    pub(super) fn request_wake(&self) -> bool {
        !self.has_unread(self.signals.set_flag(State::WAKE))
    }

    /// Cancels the producer's `count`th timer, if it is still in the lane.
    pub(super) fn withdraw(&mut self, count: u64) -> bool {
        (self.arrived..self.signals.issued()).contains(&count) && self.withdrawn.insert(count)
    }

    /// Notes that the `count`th timer has left the lane. Returns false if it was cancelled there.
    #[inline]
    pub(super) fn arrive(&mut self, count: u64) -> bool {
        self.arrived = count + 1;
        self.withdrawn.is_empty() || !self.withdrawn.remove(&count)
    }

    /// Ends a window of drains. Returns true if the producer has been asked to shrink the lane.
    pub(super) fn end_window(&mut self) -> bool {
        self.items.release();
        let shrink =
            self.usage.should_shrink(MESSAGE_FLOOR) | self.block_usage.should_shrink(BLOCK_FLOOR);
        if shrink {
            self.withdrawn.shrink_to_fit();
            self.spare_blocks.shrink();
            self.signals.set_flag(State::SHRINK);
        }
        shrink
    }
}
