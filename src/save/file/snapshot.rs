//! A snapshot in a file: its image, and what the owner has yet to look at.

use super::error::{LoadError, check_counter, ensure};
use crate::save::image::{Image, List, saved};
use crate::state::{Origin, Results};
use crate::{DeadLetter, ListenerId, Report, Snapshot};

/// Half of the lane numbers that a timer's id can hold. The loading bus counts on from the file's.
const MAX_LANE_BOUND: u64 = 1 << 38;

saved! {
    pub(super) struct SavedSnapshot<M, L> {
        /// Every producer's timer id in the file has a lane number below this.
        lane_bound: u64,
        state: Image<M, L>,
        dead_letters: List<DeadLetter<M>>,
        removed: List<(ListenerId, L)>,
        /// How many of `removed` the next drain drops.
        removed_seen: u64,
        last_report: Report,
        /// The counts since the last drain.
        next_report: Report,
    }
}

impl<'a, M, L> SavedSnapshot<&'a M, &'a L> {
    pub(super) fn of(Snapshot { state, results, origin }: &'a Snapshot<M, L>) -> Self {
        let listeners = &state.listeners;
        let dead_letters = results.dead_letters.iter().map(|letter| {
            let DeadLetter { to, from, ref message, reason } = *letter;
            DeadLetter { to, from, message, reason }
        });
        Self {
            lane_bound: origin.id_bound,
            state: Image::of(state),
            dead_letters: dead_letters.collect(),
            removed: listeners.removed.iter().map(|(id, listener)| (*id, listener)).collect(),
            removed_seen: listeners.removed_seen as u64,
            last_report: results.last_report,
            next_report: results.next_report,
        }
    }
}

impl<M: Clone, L> SavedSnapshot<M, L> {
    pub(super) fn load(self) -> Result<Snapshot<M, L>, LoadError> {
        let Self { lane_bound, removed: List(removed), removed_seen, .. } = self;
        ensure!(
            lane_bound <= MAX_LANE_BOUND,
            "`lane_bound` is {lane_bound}, too near the end of its range"
        );
        ensure!(
            removed_seen <= removed.len() as u64,
            "`removed_seen` is {removed_seen}, but {} listeners were removed",
            removed.len()
        );
        check_report(self.next_report)?;

        let Self { dead_letters: List(dead_letters), last_report, next_report, .. } = self;
        let mut state = self.state.rebuild(lane_bound)?;
        (state.listeners.removed, state.listeners.removed_seen) = (removed, removed_seen as usize);
        let results = Results { dead_letters, next_report, last_report };
        Ok(Snapshot { state, results, origin: Origin { bus: 0, id_bound: lane_bound } })
    }
}

/// Checks the counts that the next drain adds to. `skipped` saturates, and `held_over` is replaced.
fn check_report(report: Report) -> Result<(), LoadError> {
    [
        ("delivered", report.delivered),
        ("unhandled", report.unhandled),
        ("inboxed", report.inboxed),
        ("dead", report.dead),
        ("cancelled", report.cancelled),
        ("merged", report.merged),
        ("panicked", report.panicked),
        ("rounds", report.rounds),
    ]
    .into_iter()
    .try_for_each(|(name, count)| check_counter(name, count))
}
