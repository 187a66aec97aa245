//! The bus's end of a lane.

use std::mem;
use std::sync::Arc;

use super::pipe::{Head, Tail};
use super::signals::{Signals, State};
use super::sync::Consumer;
use super::{Parcel, Placed};
use crate::mail::{Blocks, Envelope, Outbox};
use crate::util::{Set, Tide};

/// Under loom one message is a burst.
const MESSAGE_FLOOR: usize = if cfg!(tickbus_loom) { 0 } else { Tide::FLOOR };
/// This many spare blocks are too few to be worth freeing.
const BLOCK_FLOOR: usize = 8;

pub(super) struct Reader<M> {
    /// The producer's rank and the lane's serial number, which order the lanes.
    pub(super) place: (u64, u64),
    signals: Arc<Signals>,
    ring: Consumer<Envelope<M>>,
    parcels: Head<Placed<M>>,
    spare_blocks: Tail<Box<Outbox<M>>>,
    singles_received: u64,
    parcels_received: u64,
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
        ring: Consumer<Envelope<M>>,
        parcels: Head<Placed<M>>,
        spare_blocks: Tail<Box<Outbox<M>>>,
    ) -> Self {
        Self {
            place,
            signals,
            ring,
            parcels,
            spare_blocks,
            singles_received: 0,
            parcels_received: 0,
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
        let any = self.is_behind(state);
        if any {
            self.receive(state, outbox, blocks);
        }
        any
    }

    /// Refuses all later sends, and moves the earlier ones to `outbox`.
    pub(super) fn close(&mut self, outbox: &mut Outbox<M>) {
        let state = self.signals.raise(State::CLOSED);
        self.receive(state, outbox, &mut Blocks::default());
    }

    #[inline]
    fn is_behind(&self, state: State) -> bool {
        state.singles() > self.singles_received || self.signals.parcels() > self.parcels_received
    }

    /// The parcels are counted after `state` was read, so they include every ring that it needs.
    fn receive(&mut self, state: State, outbox: &mut Outbox<M>, blocks: &mut Blocks<M>) {
        let (before, returned_before) = (outbox.len() + blocks.len(), self.returned);
        let parcels = self.signals.parcels();
        for _ in mem::replace(&mut self.parcels_received, parcels)..parcels {
            let (singles, parcel) = self.parcels.pop();
            self.receive_singles(singles, outbox);
            match parcel {
                Parcel::Request(request) => outbox.request(request),
                Parcel::Ring(ring) => self.ring = ring,
                Parcel::Block(mut block) => {
                    blocks.accept(&mut block, outbox);
                    self.spare_blocks.push(block);
                    self.returned += 1;
                }
            }
        }
        self.receive_singles(state.singles(), outbox);
        let messages = outbox.len() + blocks.len() - before;
        self.taken += messages as u64;
        self.tide.note(messages);
        self.block_tide.note((self.returned - returned_before) as usize);
        self.parcels.release();
        self.signals.set_returned(self.returned);
        self.signals.set_taken(self.taken);
        self.signals.wake_waiter();
    }

    /// Moves single messages to `outbox`, until the lane has given `total` of them.
    #[inline]
    fn receive_singles(&mut self, total: u64, outbox: &mut Outbox<M>) {
        if total > self.singles_received {
            let count = total - mem::replace(&mut self.singles_received, total);
            let chunk = self.ring.read_chunk(count as usize).expect("they were counted");
            outbox.mail.extend(chunk);
        }
    }

    /// Asks the next send to wake the owner. False if a send is here already.
    pub(super) fn alert(&self) -> bool {
        !self.is_behind(self.signals.raise(State::ALERT))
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
        let ebbed = self.tide.ebbed(MESSAGE_FLOOR) | self.block_tide.ebbed(BLOCK_FLOOR);
        if ebbed {
            self.withdrawn.shrink_to_fit();
            self.spare_blocks.shrink();
            self.signals.raise(State::SHRINK);
        }
        ebbed
    }
}
