//! A snapshot: the state, and the results that the owner has not taken yet.

use super::{Convert, Image, SavedDeadLetter, SavedReport, report};
use crate::save::error::{LoadError, ensure};
use crate::save::fields::{List, Number};
use crate::state::{Origin, Results, StateId};
use crate::{ListenerId, Snapshot};

/// Half of the lane numbers that a timer's id can hold, which leaves the rest for the loading bus.
const MAX_LANE_BOUND: u64 = 1 << 38;

saved! {
    pub(crate) struct SavedSnapshot<M, L> {
        /// Every producer's timer id in the file has a lane number below this.
        pub(crate) lane_bound: Number,
        pub(crate) state: Image<M, L>,
        pub(crate) dead_letters: List<SavedDeadLetter<M>>,
        pub(crate) removed: List<(ListenerId, L)>,
        /// How many of `removed` the next drain drops.
        pub(crate) removed_seen: Number,
        pub(crate) last_report: SavedReport,
        /// The counts since the last drain.
        pub(crate) next_report: SavedReport,
    }
}

impl<'a, M, L> SavedSnapshot<&'a M, &'a L> {
    pub(crate) fn of(Snapshot { state, results, origin }: &'a Snapshot<M, L>) -> Self {
        let listeners = &state.listeners;
        Self {
            lane_bound: Number(origin.id_bound),
            state: Image::of(state),
            dead_letters: results.dead_letters.iter().map(SavedDeadLetter::of).collect(),
            removed: listeners.removed.iter().map(|(id, listener)| (*id, listener)).collect(),
            removed_seen: Number(listeners.removed_seen as u64),
            last_report: SavedReport::of(results.last_report),
            next_report: SavedReport::of(results.next_report),
        }
    }
}

impl<M, L> SavedSnapshot<M, L> {
    pub(crate) fn convert<C: Convert<M>>(
        self,
        with: &mut C,
    ) -> Result<SavedSnapshot<C::Message, L>, C::Error> {
        Ok(SavedSnapshot {
            lane_bound: self.lane_bound,
            state: self.state.convert(with)?,
            dead_letters: self.dead_letters.try_filter_map(|letter| letter.convert(with))?,
            removed: self.removed,
            removed_seen: self.removed_seen,
            last_report: self.last_report,
            next_report: self.next_report,
        })
    }

    pub(crate) fn load(self) -> Result<Snapshot<M, L>, LoadError>
    where
        M: Clone,
    {
        let (id_bound, removed, seen) = (self.lane_bound.0, self.removed.0, self.removed_seen.0);
        ensure!(
            id_bound <= MAX_LANE_BOUND,
            "`lane_bound` is {id_bound}, too near the end of its range"
        );
        ensure!(
            seen <= removed.len() as u64,
            "`removed_seen` is {seen}, but {} listeners were removed",
            removed.len()
        );
        let results = Results {
            dead_letters: self.dead_letters.map(SavedDeadLetter::load).0,
            next_report: self.next_report.load(),
            last_report: self.last_report.load(),
        };
        report::check_next(results.next_report)?;

        let mut state = self.state.load(id_bound)?;
        (state.listeners.removed, state.listeners.removed_seen) = (removed, seen as usize);
        let origin = Origin { bus: 0, id_bound, intakes: 0, state: StateId::unique() };
        Ok(Snapshot { state, results, origin })
    }
}
