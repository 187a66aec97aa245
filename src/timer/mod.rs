//! Pending timers, on every clock.
//!
//! The [`store`] keeps the timers of each [`wheel`] bucket side by side, with their messages. A
//! timer changes slot when it moves down a level, repeats, or fills the gap left by a cancel, and
//! the [`tables`] are updated to match. Once its tick has begun, a timer is *loose*: it is in no
//! bucket and stays in its slot, so that an [`Entry`] can refer to it.

mod bucket;
mod chains;
mod chunks;
mod clocks;
mod copy;
mod digest;
mod duplicates;
mod edit;
mod entry;
mod fire;
mod level;
mod lineage;
mod listing;
mod near;
mod owners;
mod pace;
mod repeat;
mod reserve;
mod search;
mod sort;
mod special;
mod store;
mod tables;
mod version;
mod wheel;

use crate::mail::{Envelope, Header};
use crate::util::{Map, grow, set_at};
use crate::{Address, Clock, Key, Time, TimerId};
use chunks::Role;
use clocks::ClockState;
use digest::Scratch;
use entry::Entry;
use lineage::Lineage;
use owners::Owners;
use special::Specials;
use store::{Record, Store};

pub(crate) use duplicates::Nearby;
pub(crate) use fire::{DueList, Occurrence};
pub use listing::PendingTimer;
pub(crate) use listing::{Listed, Place};
pub(crate) use pace::{Pace, parts};
pub(crate) use special::Special;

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

/// A timer's occurrences that are due, but wait in the queue.
#[derive(Clone, Copy)]
struct Held {
    count: usize,
    /// See [`Hold::ticket`](crate::mail::Hold::ticket). It is 0 after a load.
    ticket: u32,
}

pub(crate) struct Timers<M> {
    store: Store<M>,
    /// By clock.
    clocks: Vec<ClockState>,
    /// The added clocks that the next drain visits, in no order.
    active: Vec<Clock>,
    /// Where [`shrink_idle_clocks`](Self::shrink_idle_clocks) stopped.
    last_shrunk: usize,
    held: Map<TimerId, Held>,
    last_ticket: u32,
    pub(crate) owners: Owners,
    pub(crate) specials: Specials,
    next_sequence: u32,
    /// Set when the first repeat is added.
    pub(crate) clone_message: Option<fn(&M) -> M>,
    /// The game has asked for the room, so none is given back. It goes with the buffers, not a copy.
    is_reserved: bool,
    lineage: Lineage,
    scratch: Scratch,
}

impl<M> Timers<M> {
    /// Creates clocks with these readings, and no timers. The first is the bus's time.
    pub(crate) fn new(readings: impl IntoIterator<Item = u64>) -> Self {
        Self {
            store: Store::new(),
            clocks: (0..)
                .zip(readings)
                .map(|(clock, now)| ClockState::new(Clock(clock), now))
                .collect(),
            active: Vec::new(),
            last_shrunk: 0,
            held: Map::default(),
            last_ticket: 0,
            owners: Owners::default(),
            specials: Specials::default(),
            next_sequence: 0,
            clone_message: None,
            is_reserved: false,
            lineage: Lineage::default(),
            scratch: Scratch::default(),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.store.len()
    }

    /// Ends a window of drains. See [`Store::take_usage`]. A reserved store has nothing to spare.
    pub(crate) fn take_usage(&mut self) -> (usize, usize) {
        self.shrink_idle_clocks();
        if self.is_reserved {
            return (0, 0);
        }
        self.owners.shrink();
        self.specials.shrink();
        self.store.take_usage()
    }

    pub(crate) fn contains(&mut self, id: TimerId) -> bool {
        self.find(id).is_some()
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
            Place::EveryDrain => wheel.claim_every_drain(due, sequence, store),
            Place::Queue => store.claim_loose(clock, Role::Loose),
        };
        self.store.insert(slot, Record::new(id, due, sequence, envelope));
        if self.store.tables.in_use || flags != 0 {
            self.index(slot, header, &Timing { id, clock, due, period, key });
        }
        if clock != Clock::BUS {
            self.note_timer(clock, due);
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
        self.owners.remove(id);
        let (mut held, mut place) = (0, Place::Wheel);
        if !self.held.is_empty()
            && let Some(Held { count, .. }) = self.held.remove(&id)
        {
            held = count;
            place = Place::of(role, record.envelope.header, held, &self.specials.of(id));
        }
        self.specials.remove(id);
        if role == Role::Loose && place == Place::Wheel {
            wheel.near.note_end(record.due, |entry| self.store.holds(entry));
        }
        Ended { id, envelope: record.envelope, held }
    }

    pub(crate) fn key_due(&self, to: Address, key: Key) -> Option<Time> {
        let slot = self.find_key(to, key)?;
        Some(Time::join(self.store.chunks.location(slot).0, self.store.get(slot).due))
    }
}

#[cfg(test)]
mod tests;
