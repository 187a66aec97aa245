//! The state of a bus as plain lists, in one order whatever its layout in memory.

use std::collections::BTreeSet;
use std::iter;

use super::convert::rename_topics;
use super::{Convert, KeptTopic, OwnerSpeed, Queued, SavedSlot, SavedTopic, Timer, slots, timers};
use crate::save::error::{LoadError, check_counter, ensure};
use crate::save::fields::{Added, List, Number};
use crate::state::{BusState, Counters};
use crate::time::NEVER;
use crate::timer::Timers;
use crate::{ListenerId, Topic};

saved! {
    /// Everything that decides what a bus does next.
    #[derive(Hash)]
    pub(crate) struct Image<M, L> {
        pub(crate) frame: Number,
        /// In nanoseconds.
        pub(crate) now: Number,
        /// The readings of the clocks that the owner added.
        pub(crate) clocks: List<Number>,
        pub(crate) calls: Number,
        pub(crate) owner_timers: Number,
        /// Every spawned listener's id has a number below this.
        pub(crate) spawn_numbers: Added<2, Number>,
        /// The delivery hash, or 0 if none is kept.
        pub(crate) delivery_hash: Added<9, Number>,
        pub(crate) slots: List<SavedSlot<M, L>>,
        /// The last one is reused first.
        pub(crate) free_slots: List<Number<u32>>,
        /// Sorted by number.
        pub(crate) topics: List<SavedTopic>,
        /// Sorted by topic.
        pub(crate) kept: Added<6, List<KeptTopic<M>>>,
        /// The subscriptions that have yet to be given a last value.
        pub(crate) owed: Added<7, List<(ListenerId, Topic)>>,
        pub(crate) speeds: Added<8, List<OwnerSpeed>>,
        /// In the order of intake, which settles ties.
        pub(crate) timers: List<Timer<M>>,
        pub(crate) queue: List<Queued<M>>,
    }
}

impl<'a, M, L> Image<&'a M, &'a L> {
    pub(crate) fn of(state: &'a BusState<M, L>) -> Self {
        Self::with(state, |_, listener| listener)
    }
}

impl<'a, M, S> Image<&'a M, S> {
    /// With what `save` gives in place of each listener.
    pub(crate) fn with<L>(
        state: &'a BusState<M, L>,
        mut save: impl FnMut(ListenerId, &'a L) -> S,
    ) -> Self {
        let BusState { timers, listeners, counters, .. } = state;
        let readings = timers.clocks().skip(1).filter_map(|clock| timers.now_on(clock));
        Self {
            frame: Number(counters.frame),
            now: Number(timers.now()),
            clocks: readings.map(Number).collect(),
            calls: Number(counters.positions),
            owner_timers: Number(counters.owner_timers),
            spawn_numbers: Added(Number(counters.spawn_numbers)),
            delivery_hash: Added(Number(counters.delivery_hash)),
            slots: (0..listeners.slots.len())
                .map(|index| SavedSlot::of(state, index, &mut save))
                .collect(),
            free_slots: listeners.free.iter().copied().map(Number).collect(),
            topics: SavedTopic::list(&state.topics),
            kept: Added(KeptTopic::list(&state.kept)),
            owed: Added(List(state.topics.owed())),
            speeds: Added(OwnerSpeed::list(timers)),
            timers: timers.list().map(|(listed, envelope)| Timer::of(listed, envelope)).collect(),
            queue: Queued::list(state),
        }
    }
}

impl<M, L> Image<M, L> {
    pub(super) fn convert<C: Convert<M>, K>(
        self,
        with: &mut C,
        listener: &mut impl FnMut(L) -> K,
    ) -> Result<Image<C::Message, K>, C::Error> {
        let slots =
            (0..).zip(self.slots.0).map(|(index, slot)| slot.convert(index, with, listener));
        let slots = slots.collect::<Result<_, _>>()?;
        let mut kept = self.kept.0.try_filter_map(|topic| topic.convert(with).map(Some))?;
        let speeds =
            self.speeds.0.map(|speed| OwnerSpeed { owner: with.address(speed.owner), ..speed });
        let mut dropped = BTreeSet::new();
        let timers = self.timers.try_filter_map(|timer| timer.convert(with, &mut dropped))?;
        let queue = self.queue.try_filter_map(|queued| queued.convert(with, &dropped))?;
        let Self {
            frame, now, clocks, calls, owner_timers, free_slots, mut topics, mut owed, ..
        } = self;
        rename_topics(with, &mut topics, &mut kept, &mut owed.0);
        Ok(Image {
            frame,
            now,
            clocks,
            calls,
            owner_timers,
            spawn_numbers: self.spawn_numbers,
            delivery_hash: self.delivery_hash,
            slots,
            free_slots,
            topics,
            kept: Added(kept),
            owed,
            speeds: Added(speeds),
            timers,
            queue,
        })
    }

    /// Checks every invariant that a running bus relies on.
    pub(super) fn load(self, lane_bound: u64) -> Result<BusState<M, L>, LoadError>
    where
        M: Clone,
    {
        let (frame, calls, owner_timers) = (self.frame.0, self.calls.0, self.owner_timers.0);
        check_counter("frame", frame)?;
        check_counter("calls", calls)?;
        check_counter("owner_timers", owner_timers)?;
        let Added(Number(spawn_numbers)) = self.spawn_numbers;
        ensure!(
            spawn_numbers <= ListenerId::SPAWN_NUMBERS,
            "`spawn_numbers` is {spawn_numbers}, past the end of its range"
        );
        let readings = iter::once(self.now).chain(self.clocks.0).map(|reading| reading.0);
        ensure!(readings.clone().all(|now| now != NEVER), "a clock is past the end of time");

        let Added(Number(delivery_hash)) = self.delivery_hash;
        let counters =
            Counters { frame, positions: calls, owner_timers, spawn_numbers, delivery_hash };
        let mut state = BusState { timers: Timers::new(readings), counters, ..BusState::default() };
        state.timers.clone_message = Some(M::clone);
        state.inboxes.clone_message = Some(M::clone);
        state.kept.clone_message = Some(M::clone);

        state.listeners.free = self.free_slots.map(|index| index.0).0;
        self.slots.0.into_iter().try_for_each(|slot| slot.load(&mut state))?;
        slots::check_free_slots(&state.listeners)?;
        self.topics.0.into_iter().try_for_each(|topic| topic.load(&mut state))?;
        self.kept.0.0.into_iter().try_for_each(|topic| topic.load(&mut state.kept))?;
        for (id, topic) in self.owed.0.0 {
            let is_owed = state.topics.has(id, topic) && state.topics.owe(id, topic);
            ensure!(is_owed, "{id:?} is owed the value of {topic:?} twice, or does not subscribe");
        }
        self.speeds.0.0.into_iter().try_for_each(|speed| speed.load(&mut state))?;
        let clocks = timers::load_all(&mut state, self.timers.0, &self.queue.0, lane_bound)?;
        self.queue.0.into_iter().try_for_each(|queued| queued.load(&mut state, &clocks))?;
        Ok(state)
    }
}
