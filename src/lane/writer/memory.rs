//! Growing and shrinking a lane.

use std::mem;
use std::sync::Arc;

use super::Writer;
use crate::lane::pipe::Segment;
use crate::lane::signals::State;
use crate::lane::sync::{self, RingBuffer};
use crate::lane::{FIRST_ITEMS, FIRST_SINGLES, LaneItem, Placed};
use crate::mail::Block;

impl<M> Writer<M> {
    pub(super) fn ring_capacity(&mut self) -> usize {
        self.ring.get_mut().buffer().capacity()
    }

    pub(super) fn change_ring(&mut self, capacity: usize) {
        self.note_allocation();
        let (ring, head) = RingBuffer::new(capacity);
        let old = mem::replace(self.ring.get_mut(), ring);
        match self.first_ring.get_mut() {
            Some(_) => self.buffers.get_mut().keep_ring(old),
            first => *first = Some(old),
        }
        self.put(LaneItem::Ring(head));
    }

    #[cold]
    pub(super) fn make_room_for_item(&mut self) {
        if let Some(segment) = self.items.make_room() {
            self.keep_segment(segment);
        }
    }

    fn keep_segment(&mut self, segment: Arc<Segment<Placed<M>>>) {
        self.note_allocation();
        self.buffers.get_mut().keep_segment(segment);
    }

    /// Returns a block that the bus has finished with, or else a new one.
    pub(crate) fn empty_block(&mut self) -> Block<M> {
        self.buffers.get_mut().spare_block().unwrap_or_else(|| {
            self.note_allocation();
            Block::new()
        })
    }

    /// A thread that adds memory first frees that of dropped producers, so that it cannot pile up.
    #[cold]
    fn note_allocation(&mut self) {
        self.hub.bin.empty();
        self.buffers.get_mut().note_allocation();
    }

    pub(crate) fn free_if_asked(&mut self) {
        let state = self.lane.signals.peek();
        if !state.has(State::SHRINK | State::FREE) {
            return;
        }
        if state.has(State::SHRINK) {
            self.shrink();
        }
        // After shrinking, so that a bus that finds the flag clear also finds the new buffers.
        self.lane.signals.clear_flag(state.only(State::SHRINK | State::FREE));
        self.buffers.get_mut().free_outgrown();
        self.hub.bin.empty();
    }

    fn shrink(&mut self) {
        self.buffers.get_mut().free_spare_blocks();
        if self.rewind() {
            return;
        }
        let segment = self.items.shrink_to(FIRST_ITEMS);
        // A new segment gets a new ring too, as the bus moves on only when it finds an item.
        if segment.is_some() || self.ring_capacity() > FIRST_SINGLES {
            segment.into_iter().for_each(|segment| self.keep_segment(segment));
            self.change_ring(FIRST_SINGLES);
        }
    }

    /// Moves both ends of an empty lane back to its first buffers, so that the others can be freed
    /// without waiting for a drain. Returns false if the lane is not empty.
    fn rewind(&mut self) -> bool {
        let signals = &self.lane.signals;
        if (signals.taken(), signals.items_taken()) != (self.reserved, self.items_sent) {
            return false;
        }
        let mut heads = self.lane.heads.try_lock();
        let Some(Some(heads)) = heads.as_deref_mut() else { return false };
        self.items.rewind(&mut heads.items);
        if let Some(first) = self.first_ring.get_mut().take() {
            (*self.ring.get_mut(), heads.later_ring) = (first, None);
        }
        true
    }

    /// Frees what this thread can, and leaves the rest in the lane for the bus to read.
    pub(super) fn leave_buffers(&mut self) {
        if self.buffers.get_mut().allocated_by == sync::thread_id() {
            self.rewind();
            self.buffers.get_mut().free_spare_blocks();
            self.buffers.get_mut().free_outgrown();
        }
        self.lane.buffers.put(mem::take(self.buffers.get_mut()));
        self.hub.bin.empty();
    }
}
