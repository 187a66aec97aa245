//! Freeing the lanes of dropped producers.
//!
//! A drain frees what its own thread allocated. It leaves the rest in a [`Bin`], which any other
//! thread empties when it opens, grows or drops a lane. Every thread that makes garbage does one of
//! those first, so garbage cannot pile up.
//!
//! If no producer comes, a burst's memory must still go back. So after two windows of drains the
//! owner frees all but [`ALLOWANCE`] itself, and may then wait for another thread's allocator.

use std::sync::Arc;

use super::buffers::Buffers;
use super::shared::Lane;
use super::sync::{self, TryLock};
use crate::mail::Envelope;

/// This many bytes may wait for a producer for ever.
const ALLOWANCE: usize = 64 << 10;

enum Memory<M> {
    /// What a lane started with.
    Lane(Arc<Lane<M>>),
    /// What it grew by, often on another thread.
    Buffers(Buffers<M>),
}

impl<M> Memory<M> {
    fn allocated_by(&self) -> u64 {
        match self {
            Self::Lane(lane) => lane.opened_by,
            Self::Buffers(buffers) => buffers.allocated_by,
        }
    }

    /// A writer holds its lane until the end of its drop, and the hub holds the newest lane.
    fn is_unique(&self) -> bool {
        !matches!(self, Self::Lane(lane) if Arc::strong_count(lane) > 1)
    }

    fn bytes(&self) -> usize {
        match self {
            // The queues' own fields and the writer take about twice as much as the lane.
            Self::Lane(_) => {
                3 * size_of::<Lane<M>>() + super::FIRST_SINGLES * size_of::<Envelope<M>>()
            }
            Self::Buffers(buffers) => buffers.bytes(),
        }
    }
}

struct Entry<M> {
    memory: Memory<M>,
    /// How many windows had ended when the lane did.
    window: u64,
}

/// Memory that waits for a producer to free it.
pub(super) struct Bin<M>(TryLock<Contents<M>>);

struct Contents<M> {
    /// The thread that drains, which must not take the entries.
    owner: u64,
    /// Only the owner grows or shrinks this buffer.
    entries: Vec<Entry<M>>,
}

impl<M> Bin<M> {
    pub(super) fn new() -> Self {
        Self(TryLock::new(Contents { owner: 0, entries: Vec::new() }))
    }

    /// Frees the entries, unless this is the owner's thread or another thread has the lock.
    pub(super) fn empty(&self) {
        let thread = sync::thread_id();
        let pop = || self.0.try_lock().filter(|bin| bin.owner != thread)?.entries.pop();
        // Each is dropped with the lock released, as freeing may be slow.
        while pop().is_some() {}
    }

    /// Frees the entries when the bus is dropped, as producers may keep the bin for much longer.
    pub(super) fn close(&self) {
        if let Some(mut bin) = self.0.try_lock() {
            bin.entries = Vec::new();
        }
    }
}

/// The owner's side: memory that cannot be freed or put in the bin yet.
pub(super) struct Garbage<M> {
    pending: Vec<Entry<M>>,
    windows: u64,
}

impl<M> Garbage<M> {
    pub(super) fn new() -> Self {
        Self { pending: Vec::new(), windows: 0 }
    }

    /// Takes a lane whose producer is gone, and whose messages have all been received.
    pub(super) fn add(&mut self, lane: Arc<Lane<M>>) {
        let mut buffers = lane.buffers.take();
        if let Some(heads) = lane.heads.try_lock().expect("the producer is gone").as_mut() {
            buffers.last_ring = heads.later_ring.take();
            heads.items.rewind();
        }
        for memory in [Memory::Buffers(buffers), Memory::Lane(lane)] {
            let is_ours = [0, sync::thread_id()].contains(&memory.allocated_by());
            if !(is_ours && memory.is_unique()) {
                self.pending.push(Entry { memory, window: self.windows });
            }
        }
    }

    /// Frees what it can, and offers the rest. Call it when no round holds a block.
    #[inline]
    pub(super) fn hand_over(&mut self, bin: &Bin<M>) {
        if self.pending.iter().any(|entry| entry.memory.is_unique()) {
            self.hand_over_unique(bin);
        }
    }

    #[cold]
    fn hand_over_unique(&mut self, bin: &Bin<M>) {
        let thread = sync::thread_id();
        let is_ours = |entry: &Entry<M>| entry.memory.allocated_by() == thread;
        self.pending.retain(|entry| !(is_ours(entry) && entry.memory.is_unique()));
        if let Some(mut bin) = bin.0.try_lock() {
            bin.owner = thread;
            let ready = |entry: &mut Entry<M>| !is_ours(entry) && entry.memory.is_unique();
            bin.entries.extend(self.pending.extract_if(.., ready));
        }
    }

    /// Frees what has waited too long. Returns true if the bin still holds something.
    pub(super) fn end_window(&mut self, bin: &Bin<M>) -> bool {
        self.windows += 1;
        let mut kept = 0;
        let mut free_overdue = |entries: &mut Vec<Entry<M>>| {
            entries.retain(|Entry { memory, window }| {
                if self.windows - window <= 2 || !memory.is_unique() {
                    return true;
                }
                let total = kept + memory.bytes();
                if total <= ALLOWANCE {
                    kept = total;
                }
                total <= ALLOWANCE
            });
            entries.shrink_to(2 * entries.len() + 16);
        };
        free_overdue(&mut self.pending);
        let Some(mut bin) = bin.0.try_lock() else { return false };
        free_overdue(&mut bin.entries);
        !bin.entries.is_empty()
    }
}
