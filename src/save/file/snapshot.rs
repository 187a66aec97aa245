//! A snapshot in a file: the state, and the results that the owner has not taken yet.

use super::error::{LoadError, check_counter, ensure};
use crate::Snapshot;
use crate::save::v1::{DeadLetter, Image, List, Report, SavedSnapshot};
use crate::state::{Origin, Results};

/// Half of the lane numbers that a timer's id can hold, which leaves the rest for the loading bus.
const MAX_LANE_BOUND: u64 = 1 << 38;

impl<'a, M, L> SavedSnapshot<&'a M, &'a L> {
    pub(super) fn of(Snapshot { state, results, origin }: &'a Snapshot<M, L>) -> Self {
        let listeners = &state.listeners;
        Self {
            lane_bound: origin.id_bound,
            state: Image::of(state),
            dead_letters: results.dead_letters.iter().map(DeadLetter::of).collect(),
            removed: listeners.removed.iter().map(|(id, listener)| (*id, listener)).collect(),
            removed_seen: listeners.removed_seen as u64,
            last_report: results.last_report.into(),
            next_report: results.next_report.into(),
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
        let results = Results {
            dead_letters: dead_letters.into_iter().map(Into::into).collect(),
            next_report: next_report.into(),
            last_report: last_report.into(),
        };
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
