//! The timers, and the queue, where a due timer can be held over.

use std::collections::{BTreeMap, BTreeSet};

use super::{Addressed, Convert, Keyed};
use crate::id::Issuer;
use crate::mail::{Detail, Envelope, Extras, Queue, Waiting};
use crate::save::error::{LoadError, ensure, refuse};
use crate::save::fields::{Added, List, Maybe, Number};
use crate::state::BusState;
use crate::timer::{Listed, Place, Timers, Timing};
use crate::{Address, Clock, Key, TimerId};

saved! {
    #[derive(Hash)]
    pub(crate) struct Timer<M> {
        pub(crate) id: TimerId,
        /// `None` for the bus's time.
        pub(crate) clock: Maybe<Clock>,
        pub(crate) due: Number,
        pub(crate) repeat: Repeat,
        pub(crate) key: Maybe<Key>,
        pub(crate) owner: Added<1, Maybe<Address>>,
        pub(crate) letter: Addressed<M>,
    }

    #[derive(Clone, Copy, Hash)]
    pub(crate) enum Repeat {
        Never,
        Every(Number),
        /// A zero period, after its first occurrence.
        EachDrain,
    }

    #[derive(Hash)]
    pub(crate) enum Queued<M> {
        Mail { key: Maybe<Keyed>, letter: Addressed<M> },
        /// A due timer that is held over.
        Occurrence { timer: TimerId, due: Number },
    }
}

impl<'a, M> Timer<&'a M> {
    pub(super) fn of(
        Listed { timing, place, owner, .. }: Listed,
        envelope: &'a Envelope<M>,
    ) -> Self {
        let repeat = match (place, timing.period) {
            (Place::EveryDrain, _) => Repeat::EachDrain,
            (Place::Wheel | Place::Queue, Some(period)) => Repeat::Every(Number(period)),
            (Place::Wheel | Place::Queue, None) => Repeat::Never,
        };
        Self {
            id: timing.id,
            clock: timing.clock.added().into(),
            due: Number(timing.due),
            repeat,
            key: timing.key.into(),
            owner: Added(owner.into()),
            letter: Addressed::of(envelope),
        }
    }
}

impl<M> Timer<M> {
    pub(super) fn convert<C: Convert<M>>(
        self,
        with: &mut C,
        dropped: &mut BTreeSet<TimerId>,
    ) -> Result<Option<Timer<C::Message>>, C::Error> {
        let Self { id, clock, due, repeat, key, owner, letter } = self;
        let owner = Added(owner.0.map(|owner| with.address(owner)));
        let letter = letter.convert(with)?;
        dropped.extend(letter.is_none().then_some(id));
        Ok(letter.map(|letter| Timer { id, clock, due, repeat, key, owner, letter }))
    }

    /// `held` has the due times of its occurrences that are held over.
    fn listed(&self, timers: &Timers<M>, held: &[u64]) -> Result<Listed, LoadError> {
        let (id, due, key) = (self.id, self.due.0, self.key.get());
        let clock = self.clock.get().unwrap_or(Clock::BUS);
        let Some(now) = timers.now_on(clock) else { refuse!("{id:?} is on unknown {clock:?}") };
        let (period, place, held_fits) = match self.repeat {
            Repeat::Never if held.is_empty() => (None, Place::Wheel, true),
            Repeat::Never => (None, Place::Queue, held == [due]),
            // It has not fired yet, or it would be `EachDrain`.
            Repeat::Every(Number(0)) => (Some(0), Place::Wheel, held.is_empty()),
            Repeat::Every(Number(period)) => {
                (Some(period), Place::Wheel, held.iter().all(|&at| at < due))
            }
            Repeat::EachDrain => (Some(0), Place::EveryDrain, held.iter().all(|&at| at == due)),
        };
        ensure!(held_fits, "the held-over occurrences of {id:?} do not match it");
        let fired = (place == Place::EveryDrain).then_some(&due);
        ensure!(held.iter().chain(fired).all(|&at| at <= now), "{id:?} fired before it was due");
        Ok(Listed {
            timing: Timing { id, clock, due, period, key },
            place,
            held: held.len(),
            owner: self.owner.0.get(),
        })
    }
}

/// Returns the clocks of the timers that are held over in `queue`.
pub(super) fn load_all<M, L>(
    state: &mut BusState<M, L>,
    timers: Vec<Timer<M>>,
    queue: &[Queued<M>],
    lane_bound: u64,
) -> Result<BTreeMap<TimerId, Clock>, LoadError> {
    let mut held: BTreeMap<TimerId, Vec<u64>> = BTreeMap::new();
    for queued in queue {
        if let Queued::Occurrence { timer, due } = *queued {
            held.entry(timer).or_default().push(due.0);
        }
    }
    let mut clocks = BTreeMap::new();
    for timer in timers {
        let (id, to) = (timer.id, timer.letter.to);
        let issued = match id.issuer() {
            Issuer::Owner { count } => count < state.counters.owner_timers,
            Issuer::Handler { call, .. } => call < state.counters.positions,
            Issuer::Producer { lane, .. } => lane < lane_bound,
        };
        ensure!(issued, "{id:?} is ahead of the counter that issues it");
        ensure!(!state.timers.contains(id), "{id:?} is listed twice");
        if let Some(key) = timer.key.get() {
            ensure!(state.timers.key_due(to, key).is_none(), "two timers to {to:?} have {key:?}");
        }
        if let Maybe::Some(Address::Listener(owner)) = timer.owner.0 {
            ensure!(state.listeners.contains(owner), "{id:?} has outlived its owner, {owner:?}");
        }
        let listed = timer.listed(&state.timers, held.get(&id).map_or(&[], Vec::as_slice))?;
        if listed.held > 0 {
            clocks.insert(id, listed.timing.clock);
        }
        state.timers.insert_listed(listed, timer.letter.load());
    }
    Ok(clocks)
}

impl<'a, M> Queued<&'a M> {
    pub(super) fn list<L>(BusState { queue, timers, .. }: &'a BusState<M, L>) -> List<Self> {
        let mail = |envelope: &'a Envelope<M>| {
            let extras = envelope.header.read(queue.extras());
            let key = match extras.detail {
                Detail::None => Maybe::None,
                Detail::Keyed(key, keep) => Maybe::Some(Keyed::of(key, keep)),
                Detail::Timer(_) => {
                    unreachable!("a timer that has fired is in its drain's first round")
                }
            };
            Self::Mail { key, letter: Addressed::sent_by(extras.from, envelope) }
        };
        let save = |waiting| match waiting {
            Waiting::Mail(envelope) => mail(envelope),
            Waiting::Timer { id, due, .. } => Self::Occurrence { timer: id, due: Number(due) },
        };
        queue.iter(|id| timers.is_held(id)).map(save).collect()
    }
}

impl<M> Queued<M> {
    pub(super) fn convert<C: Convert<M>>(
        self,
        with: &mut C,
        dropped: &BTreeSet<TimerId>,
    ) -> Result<Option<Queued<C::Message>>, C::Error> {
        Ok(match self {
            Self::Mail { key, letter } => {
                letter.convert(with)?.map(|letter| Queued::Mail { key, letter })
            }
            Self::Occurrence { timer, due } => {
                (!dropped.contains(&timer)).then_some(Queued::Occurrence { timer, due })
            }
        })
    }

    /// `clocks` has those of the timers that are held over.
    pub(super) fn load(
        self,
        queue: &mut Queue<M>,
        clocks: &BTreeMap<TimerId, Clock>,
    ) -> Result<(), LoadError> {
        match self {
            Self::Mail { key, letter } => {
                let (extras, envelope) = (Extras::blank(letter.from.load()), letter.load());
                match key.get().map(Keyed::load) {
                    Some((key, keep)) => queue
                        .push_with(envelope, Extras { detail: Detail::Keyed(key, keep), ..extras }),
                    None => queue.push(envelope),
                }
            }
            Self::Occurrence { timer: id, due } => {
                let Some(&clock) = clocks.get(&id) else {
                    refuse!("{id:?} is held over, but is not pending");
                };
                queue.push_held(id, clock, due.0);
            }
        }
        Ok(())
    }
}
