//! The pending timers as a plain list, and a store built from one.

use super::{Entry, Held, Role, Special, Timers, Timing};
use crate::mail::{Envelope, Header};
use crate::{Address, Clock, Key, ListenerId, Time, TimerId};

/// A timer that has yet to be delivered. See [`Bus::timers`](crate::Bus::timers).
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::<_>::new();
/// # let inbox = bus.add_inbox();
/// let id = bus.send_every(Duration::from_secs(2), inbox, "regenerate");
/// let timer: PendingTimer<'_, _> = bus.timers()[0];
/// assert_eq!((timer.id, timer.message), (id, &"regenerate"));
/// assert_eq!(timer.period, Some(Duration::from_secs(2).into()));
/// ```
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PendingTimer<'a, M> {
    /// The id that cancels it.
    pub id: TimerId,
    /// When it is next due. A time too far off to represent reads as the largest there is.
    pub due: Time,
    /// Where it goes.
    pub to: Address,
    /// The listener that set it.
    pub from: Option<ListenerId>,
    /// Its period, if it repeats.
    pub period: Option<Time>,
    /// Its key, if it has one.
    pub key: Option<Key>,
    /// The listener or entity that it [ends with](crate::Letter::owned_by).
    pub owner: Option<Address>,
    /// How many more times it will be delivered, if it has a [count](crate::Letter::times).
    pub times: Option<u32>,
    /// How much of its own time is left until it is next due, which stands still in a
    /// [pause](crate::retime::Change::PAUSE).
    pub left: Time,
    /// Its message.
    pub message: &'a M,
}

impl<M> Clone for PendingTimer<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for PendingTimer<'_, M> {}

/// Where a timer waits for its next occurrence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Wheel,
    /// A repeat with a zero period that has fired before.
    EveryDrain,
    /// It is held over, and has no other occurrence to come.
    Queue,
}

impl Place {
    /// The place of a timer with `held` occurrences held over, in a chunk with this role.
    #[inline]
    pub(super) fn of(role: Role, header: Header, held: usize, special: &Special) -> Self {
        match role {
            Role::EveryDrain => Self::EveryDrain,
            _ if held > 0 && (!header.has(Header::REPEATS) || special.is_spent(held)) => {
                Self::Queue
            }
            _ => Self::Wheel,
        }
    }
}

/// A timer without its message, in a form that does not depend on the store.
#[derive(Clone, Copy)]
pub(crate) struct Listed {
    pub(crate) timing: Timing,
    pub(crate) place: Place,
    /// How many of its occurrences are held over.
    pub(crate) held: usize,
    pub(crate) owner: Option<Address>,
    pub(crate) special: Special,
}

impl<M> Timers<M> {
    /// The slots in use, in the order of intake.
    pub(super) fn slots(&self) -> impl ExactSizeIterator<Item = u32> + use<M> {
        let mut slots: Vec<(u32, u32)> = Vec::with_capacity(self.len());
        slots.extend(self.store.iter().map(|(slot, record)| (record.sequence, slot)));
        slots.sort_unstable_by_key(|&(sequence, _)| sequence);
        slots.into_iter().map(|(_, slot)| slot)
    }

    pub(super) fn describe(&self, slot: u32) -> Listed {
        let (record, tables) = (self.store.get(slot), &self.store.tables);
        let (id, header) = (record.id(), record.envelope.header);
        let (clock, role) = self.store.chunks.location(slot);
        let (period, key) = (tables.period(slot, header), tables.key(slot, header));
        let (held, special) = (self.held_count(id), self.specials.of(id));
        let timing = Timing { id, clock, due: record.due, period, key };
        let place = Place::of(role, header, held, &special);
        Listed { timing, place, held, owner: self.owners.of(id), special }
    }

    /// Every timer, in the order of intake.
    pub(crate) fn list(&self) -> impl ExactSizeIterator<Item = (Listed, &Envelope<M>)> {
        self.slots().map(|slot| (self.describe(slot), &self.store.get(slot).envelope))
    }

    /// Adds a timer as [`list`](Self::list) gave it. Its clock must exist, and its id and key must
    /// be free.
    pub(crate) fn insert_listed(&mut self, listed: Listed, envelope: Envelope<M>) {
        self.insert(listed.timing, listed.place, envelope);
        if listed.held > 0 {
            self.held.insert(listed.timing.id, Held { count: listed.held, ticket: 0 });
        }
        if listed.special != Special::default() {
            self.specials.set(listed.timing.id, listed.special);
        }
        if let Some(owner) = listed.owner {
            self.owners.insert(listed.timing.id, owner);
        }
    }

    /// Moves the timers to a new store, which is no larger than they need and numbers them from one.
    #[cold]
    pub(crate) fn compact(&mut self) {
        let mut compact = Self::new(self.clocks.iter().map(|state| state.now));
        compact.clone_message = self.clone_message;
        for slot in self.slots() {
            compact.insert_listed(self.describe(slot), self.store.take_unindexed(slot));
        }
        // The queue's entries name these tickets.
        compact.held.iter_mut().for_each(|(id, held)| *held = self.held[id]);
        compact.last_ticket = self.last_ticket;
        self.specials.speeds().for_each(|(owner, speed)| compact.specials.set_speed(owner, speed));
        *self = compact;
    }

    /// Every timer, in the order of delivery within each clock.
    pub(crate) fn pending(&self) -> Vec<PendingTimer<'_, M>> {
        let mut order: Vec<(Clock, Entry)> = Vec::with_capacity(self.len());
        let clock = |slot: u32| self.store.chunks.location(slot).0;
        order.extend(self.store.iter().map(|(slot, record)| (clock(slot), record.entry(slot))));
        order.sort_unstable();
        order
            .into_iter()
            .map(|(_, entry)| (self.describe(entry.slot()), &self.store.get(entry.slot()).envelope))
            .map(|(listed @ Listed { timing, owner, .. }, envelope)| PendingTimer {
                id: timing.id,
                due: Time::join(timing.clock, timing.due),
                to: envelope.header.to(),
                from: envelope.header.sender(),
                period: timing.period.map(|period| Time::join(timing.clock, period)),
                key: timing.key,
                owner,
                times: listed.special.times,
                left: Time::join(timing.clock, self.units_left(&listed)),
                message: &envelope.message,
            })
            .collect()
    }

    fn units_left(&self, listed: &Listed) -> u64 {
        let now = self.clocks[listed.timing.clock.index()].now;
        listed.pace(now, self.specials.speed_of(listed.owner)).units_left()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Topic;
    use crate::id::Issuer;

    #[test]
    fn ties_keep_their_order_when_the_sequence_numbers_run_out() {
        let mut timers = Timers::new([0]);
        timers.next_sequence = u32::MAX - 2;
        for count in 0..5 {
            let id = TimerId::new(Issuer::Owner { count });
            let timing = Timing { id, clock: Clock::BUS, due: 7, period: None, key: None };
            timers.insert(timing, Place::Wheel, Envelope::new(Topic::new(0).into(), None, count));
        }
        let order: Vec<u64> = timers.pending().iter().map(|timer| *timer.message).collect();
        assert_eq!(order, [0, 1, 2, 3, 4]);
    }
}
