//! Pending timers, on every clock.
//!
//! The [`store`] keeps the timers of each [`wheel`] bucket side by side, with their messages. A
//! timer changes slot when it moves down a level, repeats, or fills the gap left by a cancel, and
//! the [`tables`] are updated to match. Once its tick has begun, a timer is *loose*: it is in no
//! bucket and stays in its slot, so that an [`Entry`] can refer to it.

mod chains;
mod chunks;
mod entry;
mod fire;
mod growth;
mod level;
mod listing;
mod near;
mod search;
mod sort;
mod store;
mod tables;
mod version;
mod wheel;

use crate::mail::{Envelope, Header};
use crate::time::{NEVER, later};
use crate::util::{Map, clone_in_place};
use crate::{Address, Clock, Key, Time, TimerId};
use chunks::Role;
use entry::Entry;
use growth::{grow, set_at};
use store::{Record, Store};
use wheel::Wheel;

pub(crate) use fire::DueList;
pub use listing::PendingTimer;
pub(crate) use listing::{Listed, Place};

/// The end of a chain of slots or chunks.
const NONE: u32 = u32::MAX;
/// The most slots in a chunk: a loose chunk has one bit for each.
const MAX_SLOTS: u32 = u32::BITS;
/// 16.8 ms, about a frame. The tick affects speed only: due times are compared exactly.
const BUS_TICK_BITS: u32 = 24;

/// A timer, apart from its message.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub(crate) id: TimerId,
    pub(crate) clock: Clock,
    pub(crate) due: u64,
    pub(crate) period: Option<u64>,
    pub(crate) key: Option<Key>,
}

/// A timer that was removed before it fired.
pub(crate) struct Ended<M> {
    pub(crate) id: TimerId,
    pub(crate) envelope: Envelope<M>,
    /// How many of its occurrences were held over.
    pub(crate) held: usize,
}

/// A clock and its timers.
struct ClockState {
    now: u64,
    wheel: Wheel,
    /// In the index of duplicates, a cell of time spans `2^cell_bits`.
    cell_bits: u32,
}

clone_in_place!(ClockState { now, wheel, cell_bits });

impl ClockState {
    fn new(clock: Clock, now: u64) -> Self {
        let tick_bits = if clock == Clock::BUS { BUS_TICK_BITS } else { 0 };
        Self { now, wheel: Wheel::new(clock, tick_bits, now), cell_bits: 0 }
    }
}

pub(crate) struct Timers<M> {
    store: Store<M>,
    /// By clock.
    clocks: Vec<ClockState>,
    /// How many of a timer's occurrences are due but wait in the queue.
    held: Map<TimerId, usize>,
    next_sequence: u32,
    /// Set when the first repeat is added.
    pub(crate) clone_message: Option<fn(&M) -> M>,
}

clone_in_place!(Timers<M> { store, clocks, held, next_sequence, clone_message });

impl<M> Timers<M> {
    /// Creates clocks with these readings, and no timers. The first is the bus's time.
    pub(crate) fn new(readings: impl IntoIterator<Item = u64>) -> Self {
        Self {
            store: Store::new(),
            clocks: (0..)
                .zip(readings)
                .map(|(clock, now)| ClockState::new(Clock(clock), now))
                .collect(),
            held: Map::default(),
            next_sequence: 0,
            clone_message: None,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.store.len()
    }

    /// See [`Store::take_usage`].
    pub(crate) fn take_usage(&mut self) -> (usize, usize) {
        self.store.take_usage()
    }

    pub(crate) fn contains(&mut self, id: TimerId) -> bool {
        self.find(id).is_some()
    }

    pub(crate) fn add_clock(&mut self) -> Clock {
        let clock = Clock(u32::try_from(self.clocks.len()).expect("fewer than 2^32 clocks"));
        self.clocks.push(ClockState::new(clock, 0));
        clock
    }

    #[inline]
    pub(crate) fn clocks(&self) -> impl Iterator<Item = Clock> + use<M> {
        (0..self.clocks.len() as u32).map(Clock)
    }

    #[inline]
    pub(crate) fn now(&self) -> u64 {
        self.clocks[Clock::BUS.index()].now
    }

    #[inline]
    pub(crate) fn now_on(&self, clock: Clock) -> Option<u64> {
        self.clocks.get(clock.index()).map(|state| state.now)
    }

    /// Returns false if there is no such clock.
    #[inline]
    pub(crate) fn advance(&mut self, clock: Clock, units: u64) -> bool {
        self.clocks
            .get_mut(clock.index())
            .map(|state| state.now = later(state.now, units))
            .is_some()
    }

    /// Adds a timer. Its clock must exist, and its id and key must be free.
    #[inline(always)]
    pub(crate) fn insert(&mut self, timing: Timing, place: Place, mut envelope: Envelope<M>) {
        if self.next_sequence == u32::MAX {
            self.compact();
        }
        self.next_sequence += 1;
        let (Timing { id, clock, due, period, key }, sequence) = (timing, self.next_sequence);
        let flags = period.map_or(0, |_| Header::REPEATS) | key.map_or(0, |_| Header::KEYED);
        let header = envelope.header.with_sender(envelope.header.sender()).with(flags);
        envelope.header = header;
        let (wheel, store) = (&mut self.clocks[clock.index()].wheel, &mut self.store);
        let slot = match place {
            Place::Wheel => wheel.claim(due, sequence, store),
            Place::EveryDrain => wheel.claim_every_drain(store),
            Place::Queue => wheel.claim_loose(store),
        };
        self.store.insert(slot, Record::new(id, due, sequence, envelope));
        if self.store.tables.in_use || flags != 0 {
            self.index(slot, header, &Timing { id, clock, due, period, key });
        }
    }

    #[inline(always)]
    pub(crate) fn end(&mut self, id: TimerId) -> Option<Ended<M>> {
        self.find(id).map(|slot| self.end_slot(slot))
    }

    pub(crate) fn end_key(&mut self, to: Address, key: Key) -> Option<Ended<M>> {
        self.find_key(to, key).map(|slot| self.end_slot(slot))
    }

    #[inline(always)]
    fn end_slot(&mut self, slot: u32) -> Ended<M> {
        let (clock, role) = self.store.chunks.location(slot);
        let wheel = &mut self.clocks[clock.index()].wheel;
        let record = self.store.remove(slot);
        wheel.close_gap(slot, role, record.due, &mut self.store);
        let id = record.id();
        let held = if self.held.is_empty() { 0 } else { self.held.remove(&id).unwrap_or(0) };
        if role == Role::Loose && Place::of(role, record.envelope.header, held) == Place::Wheel {
            wheel.near.note_end(|entry| self.store.holds(entry));
        }
        Ended { id, envelope: record.envelope, held }
    }

    pub(crate) fn key_due(&self, to: Address, key: Key) -> Option<Time> {
        let slot = self.find_key(to, key)?;
        Some(Time::join(self.store.chunks.location(slot).0, self.store.get(slot).due))
    }

    /// The earliest due time on `clock` that is `from` or later. `from` must be at most one after
    /// the time of the last drain.
    pub(crate) fn next_due(&self, clock: Clock, from: u64) -> Option<u64> {
        let due = self.clocks.get(clock.index())?.wheel.earliest(from, &self.store);
        due.filter(|&due| due != NEVER)
    }

    /// Whether a drain now would find a timer due, on any clock.
    pub(crate) fn any_due(&self) -> bool {
        let is_due = |(clock, state): (Clock, &ClockState)| {
            self.next_due(clock, 0).is_some_and(|due| due <= state.now)
        };
        self.clocks().zip(&self.clocks).any(is_due)
    }
}

#[cfg(test)]
mod tests;
