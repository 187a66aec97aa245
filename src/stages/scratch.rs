//! The buffers that drains reuse, and giving back the memory that a burst took.

use crate::Address;
use crate::Key;
use crate::deliver::RoundLog;
use crate::lane::Lanes;
use crate::mail::{Blocks, Envelope};
use crate::state::BusState;
use crate::timer::DueList;
use crate::util::{Map, PeakUsage};

/// A store of timers this small is not worth compacting.
const TIMER_FLOOR_BYTES: usize = 256 << 10;

/// Between drains the buffers are empty, and no part of the bus's state.
pub(crate) struct DrainScratch<M> {
    /// The mail of the round being delivered.
    pub(super) round: Vec<Envelope<M>>,
    pub(super) blocks: Blocks<M>,
    pub(super) log: RoundLog,
    pub(super) due: DueList,
    /// For each key of a round, the index of the letter that is kept.
    pub(super) survivors: Map<(Address, Key), usize>,
    /// Holds mail while it is looked at one by one.
    pub(super) spare: Vec<Envelope<M>>,
    pub(crate) mail_usage: PeakUsage,
    /// In bytes.
    timer_usage: PeakUsage,
    /// Not the frame count, which a restore rewinds.
    drains: u32,
}

impl<M> Default for DrainScratch<M> {
    fn default() -> Self {
        let (round, blocks, log, due, survivors, spare, mail_usage, timer_usage) =
            Default::default();
        Self { round, blocks, log, due, survivors, spare, mail_usage, timer_usage, drains: 0 }
    }
}

impl<M> DrainScratch<M> {
    /// Counts a drain. True if it ends a window, and [`shrink`](Self::shrink) is due.
    #[inline]
    pub(super) fn count_drain(&mut self) -> bool {
        self.drains = self.drains.wrapping_add(1);
        self.drains.is_multiple_of(PeakUsage::WINDOW)
    }

    /// Gives back the memory that the last window of drains did not need.
    #[cold]
    pub(super) fn shrink<L>(&mut self, state: &mut BusState<M, L>, lanes: &mut Lanes<M>) {
        lanes.end_window();
        state.inboxes.end_window();
        state.inboxes.compact(&mut state.listeners.slots);
        state.listeners.directory.shrink();
        state.topics.shrink();
        let (capacity, peak) = state.timers.take_usage();
        self.timer_usage.note(peak);
        self.timer_usage.set_high(capacity);
        // Compacting moves every timer in one frame, so it waits until they are few.
        let compact = self.timer_usage.should_shrink_below(TIMER_FLOOR_BYTES, 8);
        if compact {
            state.timers.compact();
        }
        let shrink = self.mail_usage.should_shrink(PeakUsage::FLOOR);
        if shrink {
            state.queue.shrink();
            state.listeners.removed.shrink_to_fit();
            (self.blocks, self.spare) = Default::default();
        }
        if shrink || compact {
            (self.round, self.log, self.due, self.survivors) = Default::default();
        }
    }
}
