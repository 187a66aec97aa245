//! The memory that a producer has added to its lane.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use super::Placed;
use super::pipe::Segment;
use super::sync::{self, Consumer, Producer};
use crate::mail::{Block, Envelope};
use crate::util::reserve_by_moving;

/// Holds a handle to each buffer until the bus has dropped its own, so that the bus's is never the
/// last, and the producer is the one to free it.
pub(super) struct Buffers<M> {
    /// The thread that allocated most recently, or 0 if none has.
    pub(super) allocated_by: u64,
    old_rings: Vec<Producer<Envelope<M>>>,
    segments: Vec<Arc<Segment<Placed<M>>>>,
    /// In the order that they were sent.
    blocks: VecDeque<Block<M>>,
    /// The ring that was in use when the lane ended. The bus puts it here.
    pub(super) last_ring: Option<Consumer<Envelope<M>>>,
}

impl<M> Default for Buffers<M> {
    fn default() -> Self {
        Self {
            allocated_by: 0,
            old_rings: Vec::new(),
            segments: Vec::new(),
            blocks: VecDeque::new(),
            last_ring: None,
        }
    }
}

impl<M> Buffers<M> {
    pub(super) fn note_allocation(&mut self) {
        self.allocated_by = sync::thread_id();
    }

    pub(super) fn keep_ring(&mut self, ring: Producer<Envelope<M>>) {
        reserve_by_moving(&mut self.old_rings);
        self.old_rings.push(ring);
    }

    pub(super) fn keep_segment(&mut self, segment: Arc<Segment<Placed<M>>>) {
        reserve_by_moving(&mut self.segments);
        self.segments.push(segment);
    }

    #[inline]
    pub(super) fn keep_block(&mut self, block: Block<M>) {
        if self.blocks.len() == self.blocks.capacity() {
            let mut blocks = Vec::from(mem::take(&mut self.blocks));
            reserve_by_moving(&mut blocks);
            self.blocks = blocks.into();
        }
        self.blocks.push_back(block);
    }

    /// Takes the oldest block, if the bus has finished with it.
    #[inline]
    pub(super) fn spare_block(&mut self) -> Option<Block<M>> {
        if self.blocks.front_mut()?.is_unique() { self.blocks.pop_front() } else { None }
    }

    /// Frees the rings and segments that both ends have left.
    pub(super) fn free_outgrown(&mut self) {
        self.old_rings.retain(|ring| !ring.is_abandoned());
        self.segments.retain(|segment| Arc::strong_count(segment) > 1);
    }

    pub(super) fn free_spare_blocks(&mut self) {
        while self.spare_block().is_some() {}
        self.blocks = self.blocks.drain(..).collect();
    }

    /// Roughly how much memory this holds. Call it only once the bus has finished with the blocks.
    pub(super) fn bytes(&self) -> usize {
        let old_rings = self.old_rings.iter().map(|ring| ring.buffer().capacity());
        let last_ring = self.last_ring.iter().map(|ring| ring.buffer().capacity());
        let items: usize = self.segments.iter().map(|segment| segment.capacity).sum();
        old_rings.chain(last_ring).sum::<usize>() * size_of::<Envelope<M>>()
            + items * size_of::<Placed<M>>()
            + self.blocks.iter().map(Block::bytes).sum::<usize>()
    }
}
