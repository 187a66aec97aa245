//! A snapshot: the state, and the results that the owner has not taken yet.

use std::sync::Arc;

use super::{Convert, Image, SavedDeadLetter, SavedReport, SavedWiring, report};
use crate::save::error::{LoadError, ensure};
use crate::save::fields::{List, Maybe, Number};
use crate::state::{Origin, Results, StateId};
use crate::{ListenerId, Snapshot};

/// Half of the lane numbers that a timer's id can hold, which leaves the rest for the loading bus.
const MAX_LANE_BOUND: u64 = 1 << 38;

saved! {
    pub(crate) struct SavedSnapshot<M, L> {
        /// Every producer's timer id in the file has a lane number below this.
        pub(crate) lane_bound: Number,
        /// The owner's calls of `take_in` since the last drain, which a rollback must not repeat.
        pub(crate) intakes: Number,
        pub(crate) state: Image<M, L>,
        pub(crate) dead_letters: List<SavedDeadLetter<M>>,
        pub(crate) removed: List<(ListenerId, L)>,
        /// How many of `removed` the next drain drops.
        pub(crate) removed_seen: Number,
        pub(crate) last_report: SavedReport,
        /// The counts since the last drain.
        pub(crate) next_report: SavedReport,
        /// `None` if start-up marked nothing.
        pub(crate) wiring: Maybe<SavedWiring>,
    }
}

impl<'a, M, L> SavedSnapshot<&'a M, &'a L> {
    pub(crate) fn of(Snapshot { state, results, origin }: &'a Snapshot<M, L>) -> Self {
        let listeners = &state.listeners;
        Self {
            lane_bound: Number(origin.id_bound),
            intakes: Number(origin.intakes),
            state: Image::of(state),
            dead_letters: results.dead_letters.iter().map(SavedDeadLetter::of).collect(),
            removed: listeners.removed.iter().map(|(id, listener)| (*id, listener)).collect(),
            removed_seen: Number(listeners.removed_seen as u64),
            last_report: SavedReport::of(results.last_report),
            next_report: SavedReport::of(results.next_report),
            wiring: results.wiring.as_deref().map(SavedWiring::of).into(),
        }
    }
}

impl<M, L> SavedSnapshot<M, L> {
    /// `listener` gets those on the bus in the order of their slots, and then the removed ones.
    pub(crate) fn convert<C: Convert<M>, K>(
        self,
        with: &mut C,
        listener: &mut impl FnMut(L) -> K,
    ) -> Result<SavedSnapshot<C::Message, K>, C::Error> {
        Ok(SavedSnapshot {
            lane_bound: self.lane_bound,
            intakes: self.intakes,
            state: self.state.convert(with, listener)?,
            dead_letters: self.dead_letters.try_filter_map(|letter| letter.convert(with))?,
            removed: self.removed.map(|(id, old)| (id, listener(old))),
            removed_seen: self.removed_seen,
            last_report: self.last_report,
            next_report: self.next_report,
            wiring: self.wiring.map(|wiring| wiring.convert(with)),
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
        let intakes = self.intakes.0;
        ensure!(intakes <= u64::MAX / 2, "`intakes` is {intakes}, too near the end of its range");
        ensure!(
            seen <= removed.len() as u64,
            "`removed_seen` is {seen}, but {} listeners were removed",
            removed.len()
        );
        let mut results = Results {
            dead_letters: self.dead_letters.map(SavedDeadLetter::load).0,
            next_report: self.next_report.load(),
            last_report: self.last_report.load(),
            wiring: None,
        };
        report::check_next(results.next_report)?;

        let mut state = self.state.load(id_bound)?;
        (state.listeners.removed, state.listeners.removed_seen) = (removed, seen as usize);
        let wiring = self.wiring.get().map(|wiring| wiring.load(&state.timers));
        results.wiring = wiring.transpose()?.map(Arc::new);
        Ok(Snapshot { state, results, origin: Origin { intakes, ..Origin::of_file(id_bound) } })
    }
}

impl Origin {
    /// That of a state which no bus in this process has been in.
    pub(crate) fn of_file(id_bound: u64) -> Self {
        Self { id_bound, state: StateId::unique(), ..Self::default() }
    }
}
