//! The events of a trace, oldest first.

use std::fmt;
use std::ops::{Index, Range};

use super::TraceEvent;
use crate::util::prefetch_lines_ahead;

/// Not a `VecDeque`, so that a new event can overwrite the oldest in place. An event is large,
/// and most of it seldom changes.
#[derive(Clone, Default)]
pub(crate) struct Ring {
    slots: Vec<TraceEvent>,
    /// The slot of the oldest event. It is 0 until the trace is full.
    oldest: usize,
}

impl Ring {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn range(
        &self,
        indices: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = &TraceEvent> + ExactSizeIterator + Clone {
        indices.map(|index| &self[index])
    }

    pub(crate) fn into_vec(mut self) -> Vec<TraceEvent> {
        self.slots.rotate_left(self.oldest);
        self.slots
    }

    /// In no order.
    pub(super) fn slots_mut(&mut self) -> &mut [TraceEvent] {
        &mut self.slots
    }

    #[inline]
    pub(super) fn newest_mut(&mut self) -> Option<&mut TraceEvent> {
        let end = if self.oldest == 0 { self.slots.len() } else { self.oldest };
        self.slots.get_mut(end.wrapping_sub(1))
    }

    /// Adds a slot. No event may have been overwritten yet.
    pub(super) fn push(&mut self, event: TraceEvent) -> &mut TraceEvent {
        let index = self.slots.len();
        self.slots.push(event);
        &mut self.slots[index]
    }

    /// Makes the oldest event the newest, for the caller to overwrite.
    #[inline]
    pub(super) fn rotate(&mut self) -> Option<&mut TraceEvent> {
        let slot = self.oldest;
        self.oldest = if slot + 1 < self.slots.len() { slot + 1 } else { 0 };
        self.slots.get_mut(slot).inspect(|event| prefetch_lines_ahead::<TraceEvent>(&event.frame))
    }
}

impl Index<usize> for Ring {
    type Output = TraceEvent;

    #[inline]
    fn index(&self, index: usize) -> &TraceEvent {
        let (newer, older) = self.slots.split_at(self.oldest);
        older.get(index).unwrap_or_else(|| &newer[index - older.len()])
    }
}

impl FromIterator<TraceEvent> for Ring {
    fn from_iter<I: IntoIterator<Item = TraceEvent>>(events: I) -> Self {
        Self { slots: Vec::from_iter(events), oldest: 0 }
    }
}

impl fmt::Debug for Ring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.range(0..self.len())).finish()
    }
}
