//! The timers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Addressed, Convert, Queued, SavedSpecial};
use crate::id::Issuer;
use crate::mail::Envelope;
use crate::save::dropped;
use crate::save::error::{LoadError, ensure, refuse};
use crate::save::fields::{Added, Maybe, Number};
use crate::state::BusState;
use crate::timer::{Listed, Place, Special, Timers, Timing};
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
        pub(crate) special: Added<3, Maybe<Box<SavedSpecial>>>,
        pub(crate) letter: Addressed<M>,
    }

    #[derive(Clone, Copy, Hash)]
    pub(crate) enum Repeat {
        Never,
        Every(Number),
        /// A zero period, after its first occurrence.
        EachDrain,
    }
}

impl<'a, M> Timer<&'a M> {
    pub(super) fn of(
        Listed { timing, place, owner, special, .. }: Listed,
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
            special: Added(SavedSpecial::of(special)),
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
        let Self { id, clock, due, repeat, key, owner, special, letter } = self;
        let owner = Added(owner.0.map(|owner| with.address(owner)));
        let letter = letter.convert(dropped::Place::Timer(id), with)?;
        dropped.extend(letter.is_none().then_some(id));
        Ok(letter.map(|letter| Timer { id, clock, due, repeat, key, owner, special, letter }))
    }

    /// `held` has the due times of its occurrences that are held over.
    fn listed(&self, timers: &Timers<M>, held: &[u64]) -> Result<Listed, LoadError> {
        let (id, due, key) = (self.id, self.due.0, self.key.get());
        let clock = self.clock.get().unwrap_or(Clock::BUS);
        let Some(now) = timers.now_on(clock) else { refuse!("{id:?} is on unknown {clock:?}") };
        let special = match &self.special.0 {
            Maybe::Some(special) => special.load()?,
            Maybe::None => Special::default(),
        };
        let (period, place, held_fits) = match self.repeat {
            Repeat::Every(Number(period)) if special.is_spent(held.len()) => {
                (Some(period), Place::Queue, true)
            }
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
        let timing = Timing { id, clock, due, period, key };
        let listed = Listed { timing, place, held: held.len(), owner: self.owner.0.get(), special };
        check_special(&listed, now, timers)?;
        Ok(listed)
    }
}

fn check_special<M>(listed: &Listed, now: u64, timers: &Timers<M>) -> Result<(), LoadError> {
    let Listed { timing: Timing { id, due, period, .. }, place, held, owner, special } = *listed;
    let count_fits = |times| period.is_some() && times as usize >= held.max(1);
    ensure!(special.times.is_none_or(count_fits), "the count of {id:?} does not match it");
    ensure!(!special.is_cooldown || period.is_none() && held == 0, "{id:?} cannot be a cooldown");
    if let Some(pace) = special.pace {
        let is_early = || due < pace.due(pace.speed.rate(timers.specials.speed_of(owner)));
        ensure!(
            pace.since <= now && !(place == Place::Wheel && is_early()),
            "the pace of {id:?} does not match it"
        );
    }
    Ok(())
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
        if let Queued::Occurrence { timer, due, .. } = *queued {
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
        if let Maybe::Some(address @ Address::Listener(owner)) = timer.owner.0 {
            ensure!(state.listeners.may_own(address), "{id:?} has outlived its owner, {owner:?}");
        }
        let listed = timer.listed(&state.timers, held.get(&id).map_or(&[], Vec::as_slice))?;
        if listed.held > 0 {
            clocks.insert(id, listed.timing.clock);
        }
        state.timers.insert_listed(listed, timer.letter.load());
    }
    Ok(clocks)
}
