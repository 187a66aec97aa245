//! The bus's end of a lane.

use std::sync::Arc;

use super::pipe::{Head, Tail};
use super::signals::{Signals, State};
use super::{Other, Parcel};
use crate::mail::{Blocks, Outbox};
use crate::util::{Set, Tide};

/// Under loom one message is a burst.
const MESSAGE_FLOOR: usize = if cfg!(tickbus_loom) { 0 } else { Tide::FLOOR };
/// This many spare blocks are too few to be worth freeing.
const BLOCK_FLOOR: usize = 8;

pub(super) struct Reader<M> {
    /// The producer's rank and the lane's serial number, which order the lanes.
    pub(super) place: (u64, u64),
    signals: Arc<Signals>,
    parcels: Head<Parcel<M>>,
    others: Head<Other<M>>,
    spare_blocks: Tail<Box<Outbox<M>>>,
    received: u64,
    taken: u64,
    returned: u64,
    /// The producer is gone, and all that it sent has been taken in.
    pub(super) finished: bool,
    /// How many of the producer's timers have arrived. They do so in the order of their counts.
    arrived: u64,
    /// The counts of timers that were cancelled before they arrived.
    withdrawn: Set<u64>,
    tide: Tide,
    /// Spare blocks are reused in turn, so those of a burst of small batches would each grow to full
    /// size if large batches followed, although the count of messages never fell.
    block_tide: Tide,
}

impl<M> Reader<M> {
    pub(super) fn new(
        place: (u64, u64),
        signals: Arc<Signals>,
        parcels: Head<Parcel<M>>,
        others: Head<Other<M>>,
        spare_blocks: Tail<Box<Outbox<M>>>,
    ) -> Self {
        Self {
            place,
            signals,
            parcels,
            others,
            spare_blocks,
            received: 0,
            taken: 0,
            returned: 0,
            finished: false,
            arrived: 0,
            withdrawn: Set::default(),
            tide: Tide::default(),
            block_tide: Tide::default(),
        }
    }

    /// Moves what has been published to `outbox`. False if there was nothing.
    #[inline]
    pub(super) fn pull(&mut self, outbox: &mut Outbox<M>, blocks: &mut Blocks<M>) -> bool {
        let state = self.signals.read();
        self.finished = state.has(State::DONE);
        let any = state.published() != self.received;
        if any {
            self.receive(state.published(), outbox, blocks);
        }
        any
    }

    /// Refuses all later sends, and moves the earlier ones to `outbox`.
    pub(super) fn close(&mut self, outbox: &mut Outbox<M>) {
        let state = self.signals.raise(State::CLOSED);
        self.receive(state.published(), outbox, &mut Blocks::default());
    }

    fn receive(&mut self, published: u64, outbox: &mut Outbox<M>, blocks: &mut Blocks<M>) {
        let (before, returned_before) = (outbox.len() + blocks.len(), self.returned);
        let Self { parcels, others, spare_blocks, returned, .. } = self;
        parcels.pop_each(published - self.received, |parcel| match parcel {
            Some(envelope) => outbox.mail.push(envelope),
            None => *returned += receive_other(others, spare_blocks, outbox, blocks),
        });
        let messages = outbox.len() + blocks.len() - before;
        self.received = published;
        self.taken += messages as u64;
        self.tide.note(messages);
        self.block_tide.note((self.returned - returned_before) as usize);
        self.parcels.release();
        self.others.release();
        self.signals.set_returned(self.returned);
        self.signals.set_taken(self.taken);
        self.signals.wake_waiter();
    }

    /// Asks the next send to wake the owner. False if a send is here already.
    pub(super) fn alert(&self) -> bool {
        self.signals.raise(State::ALERT).published() == self.received
    }

    /// Cancels the producer's `count`th timer, if it is still in the lane.
    pub(super) fn withdraw(&mut self, count: u64) -> bool {
        (self.arrived..self.signals.issued()).contains(&count) && self.withdrawn.insert(count)
    }

    /// Notes that the `count`th timer has left the lane. False if it was cancelled there.
    #[inline]
    pub(super) fn arrive(&mut self, count: u64) -> bool {
        self.arrived = count + 1;
        self.withdrawn.is_empty() || !self.withdrawn.remove(&count)
    }

    /// Ends a window of drains. True if the producer has been asked to shrink the lane.
    pub(super) fn end_window(&mut self) -> bool {
        self.parcels.release();
        self.others.release();
        let ebbed = self.tide.ebbed(MESSAGE_FLOOR) | self.block_tide.ebbed(BLOCK_FLOOR);
        if ebbed {
            self.withdrawn.shrink_to_fit();
            self.spare_blocks.shrink();
            self.signals.raise(State::SHRINK);
        }
        ebbed
    }
}

/// Returns how many blocks it sent back. Out of line, to keep the loop over plain mail tight.
#[inline(never)]
fn receive_other<M>(
    others: &mut Head<Other<M>>,
    spare_blocks: &mut Tail<Box<Outbox<M>>>,
    outbox: &mut Outbox<M>,
    blocks: &mut Blocks<M>,
) -> u64 {
    match others.pop() {
        Other::Request(request) => {
            outbox.request(request);
            0
        }
        Other::Block(mut block) => {
            blocks.accept(&mut block, outbox);
            spare_blocks.push(block);
            1
        }
    }
}
