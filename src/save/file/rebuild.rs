//! Rebuilds a state from an image, and checks every invariant that a running bus relies on.
//!
//! Memory is allocated for the items that the file holds, never for a number that it claims.

use std::collections::BTreeMap;
use std::{iter, mem};

use super::error::{LoadError, check_counter, ensure, refuse};
use crate::id::Issuer;
use crate::mail::{Detail, Envelope, Extras, Header, Keep, Queue};
use crate::save::v1::{
    Addressed, Image, Keyed, Occupant, Queued, Repeat, SavedSlot, SavedTopic, Timer,
};
use crate::state::{BusState, Counters, Listeners, Slot, Stamp};
use crate::time::NEVER;
use crate::timer::{Listed, Place, Timers, Timing};
use crate::{Address, Clock, Key, ListenerId, Mail, Time, TimerId};

impl<M: Clone, L> Image<M, L> {
    pub(super) fn rebuild(self, lane_bound: u64) -> Result<BusState<M, L>, LoadError> {
        let Self { frame, calls, owner_timers, .. } = self;
        check_counter("frame", frame)?;
        check_counter("calls", calls)?;
        check_counter("owner_timers", owner_timers)?;
        let readings = iter::once(self.now).chain(self.clocks.0);
        ensure!(readings.clone().all(|now| now != NEVER), "a clock is past the end of time");

        let timers = Timers::new(readings);
        let counters = Counters { frame, calls, owner_timers };
        let mut state = BusState { timers, counters, ..BusState::default() };
        state.timers.clone_message = Some(M::clone);
        state.inboxes.clone_message = Some(M::clone);

        state.listeners.free = self.free_slots.0;
        for slot in self.slots.0 {
            add_slot(&mut state, slot)?;
        }
        check_free_slots(&state.listeners)?;
        for topic in self.topics.0 {
            add_topic(&mut state, topic)?;
        }
        let clocks = add_timers(&mut state, self.timers.0, &self.queue.0, lane_bound)?;
        for queued in self.queue.0 {
            enqueue(&mut state.queue, queued, &clocks)?;
        }
        Ok(state)
    }
}

fn add_slot<M, L>(
    BusState { listeners, inboxes, timers, counters, .. }: &mut BusState<M, L>,
    SavedSlot { generation, occupant }: SavedSlot<M, L>,
) -> Result<(), LoadError> {
    let Ok(index) = u32::try_from(listeners.slots.len()) else { refuse!("too many slots") };
    let last = ListenerId::FIXED - u32::from(!matches!(occupant, Occupant::Nobody));
    ensure!((1..=last).contains(&generation), "slot {index} cannot have generation {generation}");
    let mut claim = |fixed: Option<u32>| {
        let id = fixed.map_or(ListenerId::new(index, generation), ListenerId::fixed);
        if id.is_fixed() {
            ensure!(listeners.directory.slot(id).is_none(), "{id:?} is in two slots");
            listeners.directory.insert(id, index);
        }
        Ok((id, Stamp::new(generation, id.is_fixed())))
    };
    let slot = match occupant {
        Occupant::Nobody => Slot::Vacant(generation),
        Occupant::Listener { fixed, state } => {
            listeners.len += 1;
            Slot::Listener(claim(fixed)?.1, state)
        }
        Occupant::Inbox { fixed, mail } => {
            let ((id, stamp), inbox) = (claim(fixed)?, inboxes.add());
            for mail in mail.0.into_iter().map(Mail::from) {
                check_mail(timers, counters.frame, id, &mail)?;
                inboxes.push(inbox, mail);
            }
            Slot::Inbox(stamp, inbox)
        }
    };
    listeners.slots.push(slot);
    Ok(())
}

fn check_mail<M>(
    timers: &Timers<M>,
    frame: u64,
    inbox: ListenerId,
    mail: &Mail<M>,
) -> Result<(), LoadError> {
    ensure!(mail.frame <= frame, "mail in {inbox:?} arrived in a frame yet to come");
    if let Address::Listener(to) = mail.to {
        ensure!(to == inbox, "mail in {inbox:?} is addressed to {to:?}");
    }
    if let Time::Clock(clock, _) = mail.due {
        ensure!(timers.now_on(clock).is_some(), "mail in {inbox:?} is on unknown {clock:?}");
    }
    Ok(())
}

/// Checks that the free list has each reusable slot exactly once.
fn check_free_slots<L>(listeners: &Listeners<L>) -> Result<(), LoadError> {
    let is_free = |slot: &Slot<L>| matches!(*slot, Slot::Vacant(next) if next < ListenerId::FIXED);
    let mut unlisted: Vec<bool> = listeners.slots.iter().map(is_free).collect();
    for &index in &listeners.free {
        let was_unlisted = unlisted.get_mut(index as usize).is_some_and(mem::take);
        ensure!(was_unlisted, "slot {index} is listed as free, but is not, or is listed twice");
    }
    match unlisted.iter().position(|&unlisted| unlisted) {
        Some(index) => refuse!("slot {index} is vacant, but is not listed as free"),
        None => Ok(()),
    }
}

fn add_topic<M, L>(
    BusState { topics, listeners, .. }: &mut BusState<M, L>,
    SavedTopic { topic, subscribers }: SavedTopic,
) -> Result<(), LoadError> {
    ensure!(topics.subscribers(topic).len() == 0, "{topic:?} is listed twice");
    for (id, priority) in subscribers.0 {
        ensure!(listeners.contains(id), "{id:?} subscribes to {topic:?}, but is not on the bus");
        ensure!(
            topics.subscribe(id, topic, Some(priority)),
            "{id:?} subscribes to {topic:?} twice"
        );
    }
    Ok(())
}

/// Returns the clocks of the timers that are held over in `queue`.
fn add_timers<M, L>(
    state: &mut BusState<M, L>,
    timers: Vec<Timer<M>>,
    queue: &[Queued<M>],
    lane_bound: u64,
) -> Result<BTreeMap<TimerId, Clock>, LoadError> {
    let mut held: BTreeMap<TimerId, Vec<u64>> = BTreeMap::new();
    for queued in queue {
        if let Queued::Occurrence { timer, due } = *queued {
            held.entry(timer).or_default().push(due);
        }
    }
    let mut clocks = BTreeMap::new();
    for timer in timers {
        let (id, to) = (timer.id, timer.letter.to.into());
        let issued = match id.issuer() {
            Issuer::Owner { count } => count < state.counters.owner_timers,
            Issuer::Handler { call, .. } => call < state.counters.calls,
            Issuer::Producer { lane, .. } => lane < lane_bound,
        };
        ensure!(issued, "{id:?} is ahead of the counter that issues it");
        ensure!(!state.timers.contains(id), "{id:?} is listed twice");
        if let Some(key) = timer.key {
            ensure!(state.timers.key_due(to, key).is_none(), "two timers to {to:?} have {key:?}");
        }
        let listed = timer.listed(&state.timers, held.get(&id).map_or(&[], Vec::as_slice))?;
        if listed.held > 0 {
            clocks.insert(id, listed.timing.clock);
        }
        state.timers.insert_listed(listed, timer.letter.into_envelope());
    }
    Ok(clocks)
}

impl<M> Timer<M> {
    /// `held` has the due times of its occurrences that are held over.
    fn listed(&self, timers: &Timers<M>, held: &[u64]) -> Result<Listed, LoadError> {
        let Self { id, due, key, .. } = *self;
        let clock = self.clock.unwrap_or(Clock::BUS);
        let Some(now) = timers.now_on(clock) else { refuse!("{id:?} is on unknown {clock:?}") };
        let (period, place, held_fits) = match self.repeat {
            Repeat::Never if held.is_empty() => (None, Place::Wheel, true),
            Repeat::Never => (None, Place::Queue, held == [due]),
            // It has not fired yet, or it would be `EachDrain`.
            Repeat::Every(0) => (Some(0), Place::Wheel, held.is_empty()),
            Repeat::Every(period) => (Some(period), Place::Wheel, held.iter().all(|&at| at < due)),
            Repeat::EachDrain => (Some(0), Place::EveryDrain, held.iter().all(|&at| at == due)),
        };
        ensure!(held_fits, "the held-over occurrences of {id:?} do not match it");
        let fired = (place == Place::EveryDrain).then_some(&due);
        ensure!(held.iter().chain(fired).all(|&at| at <= now), "{id:?} fired before it was due");
        Ok(Listed { timing: Timing { id, clock, due, period, key }, place, held: held.len() })
    }
}

fn enqueue<M>(
    queue: &mut Queue<M>,
    queued: Queued<M>,
    clocks: &BTreeMap<TimerId, Clock>,
) -> Result<(), LoadError> {
    match queued {
        Queued::Mail { key, letter } => {
            let (extras, envelope) = (Extras::blank(letter.from), letter.into_envelope());
            match key.map(Keyed::split) {
                Some((key, keep)) => {
                    queue.push_with(envelope, Extras { detail: Detail::Keyed(key, keep), ..extras })
                }
                None => queue.push(envelope),
            }
        }
        Queued::Occurrence { timer: id, due } => {
            let Some(&clock) = clocks.get(&id) else {
                refuse!("{id:?} is held over, but is not pending");
            };
            queue.push_held(id, clock, due);
        }
    }
    Ok(())
}

impl Keyed {
    pub(super) fn split(self) -> (Key, Keep) {
        match self {
            Self::KeepFirst(key) => (key, Keep::First),
            Self::KeepLatest(key) => (key, Keep::Latest),
        }
    }
}

impl<M> Addressed<M> {
    pub(super) fn into_envelope(self) -> Envelope<M> {
        let flags = if self.harmless { Header::HARMLESS } else { 0 };
        Envelope {
            header: Header::new(self.to.into(), self.from).with(flags),
            message: self.message,
        }
    }
}
